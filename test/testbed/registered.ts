import { randomUUID } from "node:crypto";
import { succeed } from "./cli";
import { ROOT } from "./files";

/** The guest's functions, on a disk that is only a size: nothing is looked at or written. */
const SCRIPT = `set -eu
for file in identity block prepare manifest; do source "$1/templates/guest/$file.sh"; done
blockdev() { echo 512; }
act() { cat; }
STATE=state RUN=run device=disk bytes=$2 mode=$3 class=$4 volume_id=$5
derive_uuid "\${volume_id:-$6}"
path=/dev/disk/by-uuid/$uuid capacity=$bytes
if [[ $mode == Block ]]; then
  dry_run=1 partition=disk1 sectors=$(usable_sectors) path=/dev/disk/by-partuuid/$uuid
  announce_partition
fi
write_manifest`;

/** The PersistentVolume that the guest of the package at `root` registers for a blank disk; a local one with no `volumeId`. */
export async function registered({ root = ROOT, bytes = 2 ** 30, mode = "Block", className = "ivol", volumeId = "" }) {
  const args = [root, String(bytes), mode, className, volumeId, randomUUID()];
  return (await succeed("bash", ["-c", SCRIPT, "guest", ...args])).json;
}

/** The label by which its Node offers a PersistentVolume. */
export const nodeLabel = ({ metadata }) => ({ [metadata.name.replace("ivol-", "volume.ivol.dev/")]: "true" });
