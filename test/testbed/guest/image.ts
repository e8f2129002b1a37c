import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { succeed } from "../cli";
import { findTool, tool, TOOLS } from "../tools";

export const ROOT_PARTUUID = "0b007d15-0000-4000-8000-000000000001";

const BUILDER = join(__dirname, "build-image.sh");

/** Each image: the folders that are copied over its root, and the programs of the host's that the builder is given. */
const IMAGES = {
  plain: { overlays: ["root"], programs: [] },
  postgres: { overlays: ["root", "postgres"], programs: [] },
  "kubernetes-node": { overlays: ["root", "kubernetes-node"], programs: ["kubelet"] },
};

export type ImageName = keyof typeof IMAGES;

const filesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile())
    .sort();

/** An image is named after what it is built from, so that a change there builds another. */
function imageFolder(name: ImageName) {
  const { overlays, programs } = IMAGES[name];
  const files = [
    BUILDER,
    ...overlays.flatMap((overlay) => filesUnder(join(__dirname, overlay))),
    ...programs.map(tool),
  ];
  const hash = createHash("sha256");
  for (const file of files) hash.update(readFileSync(file));
  return join(TOOLS, "guest", hash.digest("hex").slice(0, 12));
}

/** Why this machine can't run the guest, if it can't. */
export function guestObstacle() {
  if (!findTool("qemu-system-x86_64")) return "QEMU is not installed (Debian's qemu-system-x86)";
  if (existsSync(imageFolder("plain"))) return undefined;
  const release = existsSync("/etc/os-release") ? readFileSync("/etc/os-release", "utf8") : "";
  if (process.arch !== "x64" || !/^VERSION_CODENAME=bookworm$/m.test(release)) {
    return "its image is built with apt, on Debian 12 for x86-64";
  }
  const needed = ["apt-get", "dpkg-deb", "sfdisk", "mkfs.ext4", ...(process.getuid?.() === 0 ? [] : ["fakeroot"])];
  const missing = needed.filter((name) => !findTool(name));
  return missing.length > 0 ? `building its image needs ${missing.join(", ")}` : undefined;
}

/** A guest's kernel and disk, built on first use. */
export async function guestImage(name: ImageName = "plain") {
  const folder = imageFolder(name);
  if (!existsSync(folder)) {
    await succeed("bash", [BUILDER, folder, ROOT_PARTUUID, name, ...IMAGES[name].programs.map(tool)]).catch((error) => {
      // Another Jest worker may have finished the same image first.
      if (!existsSync(folder)) throw error;
    });
  }
  return { kernel: join(folder, "vmlinuz"), disk: join(folder, "disk.img") };
}

export type Image = Awaited<ReturnType<typeof guestImage>>;

/** Writes an empty qcow2 (version 2) over a raw image, which spares the tests a dependency on qemu-img. */
export function writeOverlay(path: string, backing: string) {
  const clusterBits = 16;
  const cluster = 2 ** clusterBits;
  const [refcountTable, refcountBlock, l1Table, end] = [cluster, 2 * cluster, 3 * cluster, 4 * cluster];
  const backingName = 512;
  const { size } = statSync(backing);
  const image = Buffer.alloc(end);
  image.write("QFI\xfb", 0, "latin1");
  image.writeUInt32BE(2, 4);
  image.writeBigUInt64BE(BigInt(backingName), 8);
  image.writeUInt32BE(image.write(backing, backingName), 16);
  image.writeUInt32BE(clusterBits, 20);
  image.writeBigUInt64BE(BigInt(size), 24);
  image.writeUInt32BE(Math.ceil(size / (cluster * (cluster / 8))), 36);
  image.writeBigUInt64BE(BigInt(l1Table), 40);
  image.writeBigUInt64BE(BigInt(refcountTable), 48);
  image.writeUInt32BE(1, 56);
  image.writeBigUInt64BE(BigInt(refcountBlock), refcountTable);
  for (let index = 0; index < end / cluster; index++) image.writeUInt16BE(1, refcountBlock + 2 * index);
  writeFileSync(path, image);
}
