import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../files";
import { eventually, startServer } from "../servers";
import { tool } from "../tools";
import { openChannel } from "./channel";
import { type Disk, serialOf } from "./disks";
import { type Image, ROOT_PARTUUID } from "./image";
import { networkArguments } from "./network";

export interface MachineOptions {
  image: Image;
  /** The overlay on the image. */
  root: Disk;
  /** Every disk in the order of the bus, the root too. */
  disks: readonly Disk[];
  /** A tar archive that is unpacked over the root before systemd starts. */
  archive: string;
  ports: readonly number[];
  uuid: string;
  kernelArguments: readonly string[];
}

const KERNEL_ARGUMENTS = [
  `root=PARTUUID=${ROOT_PARTUUID} rootwait rw init=/usr/local/sbin/test-init.sh`,
  "console=ttyS0 quiet panic=-1 net.ifnames=0 systemd.show_status=error systemd.unit=multi-user.target",
  // QEMU keeps translated code by its address, so with random addresses every new process is translated afresh.
  "norandmaps nokaslr",
  "mitigations=off init_on_alloc=0 audit=0 apparmor=0 selinux=0 ipv6.disable=1 cryptomgr.notests",
  // A busy host must not look like broken hardware. NVMe keeps its timeout, because now and then a read from QEMU's disk
  // never ends, and the timeout is what makes the kernel look for its answer or send it again.
  "no_timer_check tsc=reliable nowatchdog systemd.default_timeout_start_sec=600",
];

const deviceOf = (disk: Disk) => ({
  driver: disk.bus ? "virtio-blk-pci" : "nvme",
  id: disk.volumeId,
  drive: disk.volumeId,
  serial: serialOf(disk),
});

const rawFile = (filename: string) => ({
  driver: "raw",
  file: { driver: "file", filename, cache: { "no-flush": true }, discard: "unmap" },
  discard: "unmap",
});

/** One run of QEMU, from power on to power off. It returns once the guest's agent answers. */
export async function startMachine({ image, root, disks, archive, ports, uuid, kernelArguments }: MachineOptions) {
  const folder = scratch();
  const monitorPath = join(folder, "monitor");
  const agentPath = join(folder, "agent");
  const consolePath = join(folder, "console");
  const [monitor, agent] = await Promise.all([openChannel(monitorPath), openChannel(agentPath)]);
  const blockdev = (disk: Disk) => ({
    "node-name": disk.volumeId,
    ...rawFile(disk.file),
    ...(disk === root && { driver: "qcow2", backing: rawFile(image.disk) }),
  });

  const qemu = startServer(tool("qemu-system-x86_64"), [
    // One CPU: a second one boots no sooner, and makes each new process dearer.
    ...["-accel", "tcg", "-cpu", "qemu64", "-smp", "1", "-m", "1024", "-uuid", uuid],
    ...["-nodefaults", "-display", "none", "-no-reboot", "-serial", `file:${consolePath}`],
    ...["-kernel", image.kernel, "-append", [...KERNEL_ARGUMENTS, ...kernelArguments].join(" ")],
    ...["-qmp", `unix:${monitorPath}`, "-fw_cfg", `name=opt/files,file=${archive}`, "-device", "virtio-rng-pci"],
    ...["-chardev", `socket,id=agent,path=${agentPath}`],
    ...["-device", "virtio-serial-pci,max_ports=2", "-device", "virtserialport,chardev=agent,nr=1"],
    ...networkArguments(ports),
    ...disks.flatMap((disk) => [
      "-blockdev",
      JSON.stringify(blockdev(disk)),
      "-device",
      JSON.stringify(deviceOf(disk)),
    ]),
  ]);
  const log = () => qemu.log() + (existsSync(consolePath) ? readFileSync(consolePath, "utf8") : "");
  const command = (execute: string, parameters = {}) =>
    monitor.call(`answer to ${execute}`, { execute, arguments: parameters }, 60);
  const stopped = () => eventually("the guest to stop", monitor.isClosed, 300);

  try {
    await monitor.next("QEMU's greeting", (message) => message.QMP, 60);
    await Promise.all([
      command("qmp_capabilities"),
      agent.next("the agent's greeting", (message) => message.event === "READY", 300),
    ]);
  } catch (error) {
    await qemu.stop();
    throw new Error(`The guest did not start:\n${log()}`, { cause: error });
  }

  return {
    log,
    stopped,
    kill: qemu.stop,
    exec: (script: string, stdin: Buffer, seconds: number): Promise<{ code: number; stdout: string; stderr: string }> =>
      agent.call(`the end of \`${script.trim().slice(0, 200)}\``, { script, stdin: stdin.toString("hex") }, seconds),
    async plug(disk: Disk) {
      await command("blockdev-add", blockdev(disk));
      await command("device_add", deviceOf(disk));
    },
    async whileFrozen(action: () => void) {
      await command("stop");
      action();
      await command("cont");
    },
    grow: ({ volumeId }: Disk, size: number) => command("block_resize", { "node-name": volumeId, size }),
    async unplug({ volumeId }: Disk) {
      const isGone = ({ event, data }) => event === "DEVICE_DELETED" && data.device === volumeId;
      await Promise.all([monitor.next(`${volumeId} to go`, isGone, 120), command("device_del", { id: volumeId })]);
      await eventually(`${volumeId} to be let go`, () => command("blockdev-del", { "node-name": volumeId }));
    },
  };
}

export type Machine = Awaited<ReturnType<typeof startMachine>>;
