import { readFileSync } from "node:fs";
import { join } from "node:path";
import { succeed } from "./cli";
import { scratch } from "./files";
import { tool } from "./tools";

/** A throwaway certificate authority. */
export async function certificateAuthority() {
  const folder = scratch();
  let made = 0;

  async function make(subject: string, extensions: string[], signer: string[]) {
    const stem = join(folder, String(made++));
    const [certFile, keyFile] = [`${stem}.crt`, `${stem}.key`];
    await succeed(tool("openssl"), [
      ...["req", "-config", "/dev/null", "-x509", "-days", "2", "-subj", subject, "-out", certFile],
      ...["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", keyFile],
      ...extensions.flatMap((extension) => ["-addext", extension]),
      ...signer,
    ]);
    return { certFile, keyFile, cert: readFileSync(certFile, "utf8"), key: readFileSync(keyFile, "utf8") };
  }

  const root = await make("/CN=test", ["basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign"], []);
  const signer = ["-CA", root.certFile, "-CAkey", root.keyFile];
  return {
    cert: root.cert,
    certFile: root.certFile,
    keyFile: root.keyFile,
    client: (user: string, group: string) => make(`/O=${group}/CN=${user}`, ["extendedKeyUsage=clientAuth"], signer),
    server: (addresses: string[]) =>
      make(
        "/CN=server",
        ["extendedKeyUsage=serverAuth", `subjectAltName=${addresses.map((address) => `IP:${address}`).join(",")}`],
        signer,
      ),
  };
}
