import { randomBytes } from "node:crypto";
import { chmodSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { succeed } from "../cli";
import { scratch } from "../files";
import { type Disk, ec2Id, MiB, pathInGuest } from "./disks";
import { guestImage, guestObstacle, type ImageName, writeOverlay } from "./image";
import { type Machine, startMachine } from "./machine";

/** Asks again and again, since `--wait` would hang if it missed systemd's one signal. A boot that does hang says where. */
const AWAIT_BOOT = `
until state=$(timeout 20 systemctl is-system-running --wait || :) && [[ $state ]]; do
  ((SECONDS < 450)) || { systemctl list-jobs; systemd-cgls; journalctl -n 50 -o cat; exit 1; }
  sleep 1
done
echo "$state"`;

/** Contents by absolute path. One that starts with `#!` is executable. */
export type GuestFiles = Record<string, string | Buffer>;

export interface GuestOptions {
  imageName?: ImageName;
  /** As EC2 holds it, before base64: a script, MIME or gzip. With none, cloud-init does not run. */
  userData?: string | Buffer;
  /** In place before the first boot's systemd starts. */
  files?: GuestFiles;
  /** The host's loopback ports that the guest can reach. */
  ports?: number[];
  hostname?: string;
  machineId?: string;
  instanceId?: string;
  rootVolumeId?: string;
}

export interface BootOptions {
  /** In the order of their NVMe numbers. The root comes first, unless `guest.root` is listed. */
  disks?: readonly Disk[];
  /** In place before this boot's systemd starts. */
  files?: GuestFiles;
  /** Return when systemd and cloud-init have finished, or else as soon as scripts can be run. */
  wait?: boolean;
  /** Leaving cloud-init out of a later boot saves time. */
  cloudInit?: boolean;
}

const SEED = "/var/lib/cloud/seed/nocloud";

async function archiveOf(files: GuestFiles) {
  const folder = scratch(files);
  for (const [path, content] of Object.entries(files)) {
    chmodSync(join(folder, path), content.toString().startsWith("#!") ? 0o755 : 0o644);
  }
  const archive = join(scratch(), "files.tar");
  const names = Object.keys(files).map((path) => `.${path}\n`);
  await succeed("tar", ["-c", "-f", archive, "-C", folder, "-T", "-"], { stdin: names.join("") });
  return archive;
}

/** A Debian machine with a root disk of its own, switched off. */
export async function createGuest({
  imageName,
  userData,
  files = {},
  ports = [],
  hostname = "guest",
  machineId = randomBytes(16).toString("hex"),
  instanceId = ec2Id("i"),
  rootVolumeId = ec2Id("vol"),
}: GuestOptions = {}) {
  const root: Disk = { volumeId: rootVolumeId, file: join(scratch(), "root.qcow2") };
  const image = await guestImage(imageName);
  writeOverlay(root.file, image.disk);
  let firstFiles: GuestFiles = {
    "/etc/hostname": `${hostname}\n`,
    "/etc/hosts": `127.0.0.1 localhost ${hostname}\n`,
    "/etc/machine-id": `${machineId}\n`,
    [`${SEED}/meta-data`]: JSON.stringify({ "instance-id": instanceId, "local-hostname": hostname }),
    [`${SEED}/user-data`]: userData ?? "",
    ...files,
  };
  let machine: Machine | undefined;

  function running() {
    if (!machine) throw new Error("The guest is switched off.");
    return machine;
  }

  /** Runs a bash script as root. Several can run at once. */
  const exec = (script: string, { stdin = "" as string | Buffer, seconds = 300 } = {}) =>
    running().exec(script, Buffer.from(stdin), seconds);

  /** Runs a script under `set -euo pipefail` and returns its trimmed output. A failure throws. */
  async function sh(script: string, options?: Parameters<typeof exec>[1]) {
    const { code, stdout, stderr } = await exec(`set -euo pipefail\n${script}`, options);
    if (code !== 0) throw new Error(`In the guest, this exited ${code}:\n${script}\n${stdout}\n${stderr}`);
    return stdout.trim();
  }

  /** Waits for the end of the boot: `running`, or `degraded` if a unit has failed. */
  const booted = () => sh(AWAIT_BOOT, { seconds: 540 });

  async function boot({ disks = [], files = {}, wait = true, cloudInit = userData !== undefined }: BootOptions = {}) {
    if (machine) throw new Error("The guest is already running.");
    machine = await startMachine({
      image,
      root,
      disks: disks.includes(root) ? disks : [root, ...disks],
      archive: await archiveOf({ ...firstFiles, ...files }),
      ports,
      uuid: machineId.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
      kernelArguments: cloudInit ? [] : ["cloud-init=disabled"],
    });
    firstFiles = {};
    if (wait) await booted();
  }

  /** Cuts the power. What the guest has not written out is lost. */
  async function stop() {
    await machine?.kill();
    machine = undefined;
  }

  /** Shuts down in good order. */
  async function powerOff() {
    // The answer may not get out before the agent is ended.
    await exec("systemctl --no-block start poweroff.target --job-mode=replace-irreversibly").catch(() => undefined);
    await running().stopped();
    await stop();
  }

  /** Attaches a disk to the running guest, and by default waits until udev has seen it. */
  async function plug(disk: Disk, { wait = true } = {}) {
    await running().plug(disk);
    if (wait) await sh(`udevadm wait --timeout=120 --settle ${pathInGuest(disk)}`);
  }

  const unplug = (disk: Disk) => running().unplug(disk);

  /** QEMU's NVMe disk keeps the size that it came with, so it goes and comes back: unmount first. Virtio's stays. */
  async function resize(disk: Disk, sizeMiB: number) {
    if (machine && disk.bus) return machine.grow(disk, sizeMiB * MiB);
    if (machine) await unplug(disk);
    truncateSync(disk.file, sizeMiB * MiB);
    if (machine) await plug(disk);
  }

  return {
    hostname,
    machineId,
    instanceId,
    root,
    boot,
    booted,
    powerOff,
    stop,
    exec,
    sh,
    write: (path: string, content: string | Buffer) => sh(`install -D /dev/stdin '${path}'`, { stdin: content }),
    plug,
    unplug,
    resize,
    /** Runs an action at one instant of the guest's, such as copying its disks as a multi-volume snapshot does. */
    whileFrozen: (action: () => void) => running().whileFrozen(action),
    /** What QEMU and the guest's console have printed in this boot. */
    log: () => running().log(),
  };
}

export type Guest = Awaited<ReturnType<typeof createGuest>>;

/** A suite that needs the guest. Where there can be none it is skipped with the reason, but in CI it fails. */
export function describeGuest(name: string, suite: () => void) {
  const obstacle = guestObstacle();
  if (!obstacle) {
    describe(name, () => {
      beforeAll(() => guestImage(), 600_000);
      suite();
    });
  } else if (process.env.CI) {
    test(name, () => {
      throw new Error(`The guest can't run here: ${obstacle}.`);
    });
  } else {
    process.stderr.write(`Skipping "${name}". The guest can't run here: ${obstacle}.\n`);
    describe.skip(name, suite);
  }
}
