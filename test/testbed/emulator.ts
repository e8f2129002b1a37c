import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { AutoScalingClient } from "@aws-sdk/client-auto-scaling";
import { DescribeSubnetsCommand, EC2Client } from "@aws-sdk/client-ec2";
import { scratch, scratchFile } from "./files";
import { iamOf } from "./iam";
import { offers } from "./price-list";
import { eventually, freePort, startServer } from "./servers";
import { tool, TOOLS } from "./tools";

// The SDK warns of the end of its support for Node 20 at its first client, in the middle of the demo.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

/** An image that the emulator has. Its root is `/dev/sda1`. */
export const IMAGE = "ami-1e749f67";
const REGION = "us-east-1";

/**
 * A mirror of the installed provider, under the registry names of both Terraform and OpenTofu. It holds a script that
 * starts the provider, because each command hashes what the mirror holds, and the provider has 1.2 GB.
 */
function providerMirror(mirror: string) {
  const installed = join(process.env.IVOL_PROVIDER_MIRROR ?? join(TOOLS, "aws/plugins"), "registry.terraform.io");
  const files = readdirSync(installed, { recursive: true, encoding: "utf8" });
  for (const file of files.filter((path) => basename(path).startsWith("terraform-provider-"))) {
    for (const registry of ["registry.terraform.io", "registry.opentofu.org"]) {
      const script = join(mirror, registry, file);
      mkdirSync(dirname(script), { recursive: true });
      writeFileSync(script, `#!/bin/sh\nexec '${join(installed, file).replaceAll("'", "'\\''")}' "$@"\n`, {
        mode: 0o755,
      });
    }
  }
  return mirror;
}

/** The environment in which Terraform finds its provider with no network, and nothing finds real AWS credentials. */
export function offlineEnvironment(): NodeJS.ProcessEnv {
  const folder = scratch();
  const mirror = providerMirror(join(folder, "mirror"));
  const configuration = join(folder, "terraformrc");
  writeFileSync(
    configuration,
    `provider_installation {\n  filesystem_mirror { path = ${JSON.stringify(mirror)} }\n}\n`,
  );
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(AWS_|TF_)|_proxy$/i.test(name))),
    PATH: [dirname(tool("terraform")), process.env.PATH].join(delimiter),
    TF_CLI_CONFIG_FILE: configuration,
    TF_IN_AUTOMATION: "1",
    CHECKPOINT_DISABLE: "1",
    CDKTF_HOME: folder,
    XDG_CACHE_HOME: folder,
    AWS_CONFIG_FILE: join(folder, "none"),
    AWS_SHARED_CREDENTIALS_FILE: join(folder, "none"),
    KUBECONFIG: join(folder, "none"),
    AWS_EC2_METADATA_DISABLED: "true",
  };
}

/** Starts the AWS emulator on loopback, as `emulator.py` corrects it. Its `env` and clients are the administrator's. */
export async function startEmulator() {
  const port = await freePort();
  const endpoint = `http://127.0.0.1:${port}`;
  const env: NodeJS.ProcessEnv = {
    ...offlineEnvironment(),
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: "testing",
    AWS_SECRET_ACCESS_KEY: "testing",
    AWS_REGION: REGION,
  };
  const python = join(dirname(tool("moto_server")), "python3");
  const { settings: enforcement, ...iam } = iamOf(endpoint);
  const args = [join(__dirname, "emulator.py"), "-H", "127.0.0.1", "-p", String(port)];
  const IVOL_PRICE_LIST = scratchFile("offers.json", JSON.stringify(offers()));
  const server = startServer(python, args, { ...env, ...enforcement, IVOL_PRICE_LIST });
  const settings = { endpoint, region: REGION, credentials: { accessKeyId: "testing", secretAccessKey: "testing" } };
  const ec2 = new EC2Client(settings);
  const autoScaling = new AutoScalingClient(settings);
  /** Calls Data Lifecycle Manager or the Recycle Bin as the administrator. */
  async function rest(service: "dlm" | "rbin" | "outages", method: string, path: string, body?: object) {
    const authorization = `AWS4-HMAC-SHA256 Credential=testing/20000101/${REGION}/${service}/aws4_request`;
    const headers = { authorization, "content-type": "application/json" };
    const answer = await fetch(endpoint + path, { method, headers, body: JSON.stringify(body) });
    const text = await answer.text();
    if (!answer.ok) throw new Error(`${service} ${method} ${path} failed: ${text}`);
    return text ? JSON.parse(text) : undefined;
  }
  /** Runs each backup policy once, as if it were this time. */
  const runPolicies = (at = new Date()) => rest("dlm", "POST", "/testbed/run", { at });
  /** Switches on these faults of outages.py, and switches off all others. */
  const setOutages = (faults: object) => rest("outages", "POST", "/testbed/set", faults);
  const stop = async () => {
    ec2.destroy();
    autoScaling.destroy();
    await server.stop();
  };
  try {
    const { Subnets = [] } = await eventually("the emulator", () => ec2.send(new DescribeSubnetsCommand({})), 120);
    // The default VPC's, one for each zone from us-east-1a on.
    const subnets = Subnets.toSorted((a, b) => a.AvailabilityZone!.localeCompare(b.AvailabilityZone!)).map(
      (subnet) => subnet.SubnetId!,
    );
    return { endpoint, env, ec2, autoScaling, iam, subnets, rest, runPolicies, setOutages, log: server.log, stop };
  } catch (error) {
    await stop();
    throw new Error(`The emulator did not start:\n${server.log()}`, { cause: error });
  }
}

export type Emulator = Awaited<ReturnType<typeof startEmulator>>;
