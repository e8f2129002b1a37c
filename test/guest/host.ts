import { createHash } from "node:crypto";
import { type GuestContext, guestScript } from "../../src/bootstrap/script";
import type { InstanceGroupSpec } from "../../src";
import { unpack } from "../bootstrap/unpack";
import { type Disk, type Guest, pathInGuest } from "../testbed/guest";

export const MINUTES = 60_000;
export const GPT_TYPE = "b10c0000-0000-8000-8000-000069766f6c";

/** The UUID of a volume as docs/reference/guest.md defines it, from an EBS volume id or from `MACHINE_ID/NAME`. */
export function volumeUuid(name: string) {
  const hash = createHash("sha256").update(`ivol:${name}`).digest("hex");
  return `${hash.slice(0, 8)}-${hash.slice(8, 12)}-8${hash.slice(13, 16)}-8${hash.slice(17, 20)}-${hash.slice(20, 24)}69766f6c`;
}

/** The text of /etc/ivol/env. By default the endpoints are a closed port of the guest itself. */
export const environment = (settings: Record<string, string | number> = {}) =>
  Object.entries({
    IVOL_METADATA_ENDPOINT: "http://127.0.0.1:9",
    IVOL_EC2_ENDPOINT: "http://127.0.0.1:9",
    IVOL_S3_ENDPOINT: "http://127.0.0.1:9",
    ...settings,
  })
    .map(([name, value]) => `${name}=${value}\n`)
    .join("");

/** The last state that the bootstrap's output gives each volume, as `STATE: DETAIL` by name. */
export const statesIn = (output: string): Record<string, string> =>
  Object.fromEntries(
    [...output.matchAll(/^(\S+): ((?:failed|ready|would be ready|planned|registered|warning): .*)$/gm)].map(
      ([, name, state]) => [name, state],
    ),
  );

/** Puts a spec's program in its place, with no units, for tests that run it by hand. */
export const load = (guest: Guest, spec: InstanceGroupSpec, context: Partial<GuestContext> = {}) =>
  guest.write("/usr/local/sbin/ivol-guest", unpack(guestScript(spec, { tagVolumes: false, ...context })!));

/** Runs the installed program in a process group of its own, after these lines of shell. */
export async function ivolGuest(guest: Guest, command = "prepare", before = "") {
  const { code, stdout, stderr } = await guest.exec(`${before}\nsetsid -w /usr/local/sbin/ivol-guest ${command}`);
  return { code, states: statesIn(stdout), output: stdout + stderr };
}

/** Makes the link that Amazon Linux would. */
export const linkAs = (guest: Guest, disk: Disk, device: string) => guest.sh(`ln -sf ${pathInGuest(disk)} ${device}`);

/** Shell that makes a loop device of zeros, as `$f` and linked as /dev/test/NAME. */
export const loop = (name: string, mib = 32) =>
  `truncate -s ${mib}M /srv/${name}; f=$(losetup -fP --show /srv/${name}); mkdir -p /dev/test; ln -sf $f /dev/test/${name}`;
