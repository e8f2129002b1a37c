import { createHash, randomBytes } from "node:crypto";
import { createReadStream, truncateSync } from "node:fs";
import { scratchFile } from "../files";

export const MiB = 2 ** 20;

/** An EBS volume: a raw image on the host, which the guest sees as an NVMe disk. */
export interface Disk {
  readonly volumeId: string;
  readonly file: string;
  /** A virtio disk stands in for Xen's. Unlike QEMU's NVMe, it can grow while it is in use. */
  readonly bus?: "virtio";
}

export const ec2Id = (prefix: string) => `${prefix}-0${randomBytes(8).toString("hex")}`;

/** A sparse disk of zeros, after `content` if there is any. */
export function newDisk(sizeMiB: number, { volumeId = ec2Id("vol"), content = Buffer.alloc(0) as Buffer } = {}): Disk {
  const file = scratchFile("disk.img", content);
  truncateSync(file, sizeMiB * MiB);
  return { volumeId, file };
}

/** As on Nitro, the serial is the volume id without its dash. */
export const serialOf = (disk: Disk) => disk.volumeId.replace("-", "");

/** A link that udev makes in the guest, by which a test finds the disk whatever its number. */
export const pathInGuest = (disk: Disk) =>
  `/dev/disk/by-id/${disk.bus ? "virtio-" : "nvme-QEMU_NVMe_Ctrl_"}${serialOf(disk)}`;

/** A disk with the serial of instance store. It gets the model from {@link INSTANCE_STORE_MODEL}. */
export const newStoreDisk = (sizeMiB: number) => newDisk(sizeMiB, { volumeId: ec2Id("AWS").toUpperCase() });

/** Shell for the node of such a disk, whose link changes with its model. */
export const storeNode = (disk: Disk) => `$(realpath /dev/disk/by-id/nvme-*_${serialOf(disk)} | head -1)`;

/** QEMU's model can't be set, so this program lays Amazon's over it in sysfs: before each prepare, or when it is run. */
export const INSTANCE_STORE_MODEL = {
  "/usr/local/sbin/test-model": `#!/bin/bash
    printf '%-40s\\n' 'Amazon EC2 NVMe Instance Storage' >/run/test-model
    for disk in /sys/block/nvme*n1/device; do
      [[ $(<$disk/serial) != AWS* || $(<$disk/model) == Amazon* ]] || mount --bind /run/test-model $disk/model
    done`,
  "/etc/systemd/system/ivol.service.d/model.conf": "[Service]\nExecStartPre=/usr/local/sbin/test-model\n",
};

/** A digest of the whole image. What the guest still holds in its page cache is not in it: `sync` first. */
export async function hashDisk(disk: Disk) {
  const hash = createHash("sha1");
  for await (const chunk of createReadStream(disk.file, { highWaterMark: 4 * MiB })) hash.update(chunk);
  return hash.digest("hex");
}
