import { checkMountOptions } from "../../src/mount-options";
import { FILESYSTEMS } from "../../src/mount-options/table";
import { everyOption } from "../mount-options/every-option";
import type { Guest } from "../testbed/guest";

/** Options that a plain filesystem on a plain disk can't show. */
const SPECIAL = {
  "persistent memory": /^dax(=always)?$/,
  SELinux: /context=/,
  "a second device": /^(journal_dev|journal_path|logdev|rtdev)=/,
  "a filesystem made with stripes": /^(sunit|swidth)=/,
  "the old format of xfs": /^noattr2$/,
  "a backup superblock at that place": /^sb=/,
};

const MKFS = { ext4: "mkfs.ext4 -q -b 4096", xfs: "mkfs.xfs -q" };
// ext4 takes prjquota only with these features.
const FEATURES = { prjquota: "-O quota,project" };

/** Mounts a new filesystem with each list of options in turn. Gives those that did not mount. */
async function refusedBy(guest: Guest, filesystem: string, lists: string[], mkfsOptions = "") {
  const output = await guest.exec(
    `set -eu
    work=$(mktemp -d /var/tmp/options.XXXXXX)
    mkdir "$work/mnt"
    truncate --size 320M "$work/disk"
    ${MKFS[filesystem]} ${mkfsOptions} "$work/disk"
    device=$(losetup --find --show "$work/disk")
    trap 'losetup --detach "$device"; rm -r "$work"' EXIT
    while read -r options; do
      if mount -t ${filesystem} -o "$options" "$device" "$work/mnt"; then umount "$work/mnt"; else echo "$options"; fi
    done`,
    { stdin: lists.map((list) => `${list}\n`).join(""), seconds: 600 },
  );
  if (output.code !== 0) throw new Error(output.stderr);
  return output.stdout.split("\n").filter(Boolean);
}

/** A mount is slow in an emulated guest, so options share one where they may. Read-only would excuse too much. */
function packed(filesystem: string, lists: string[][]) {
  const mounts: string[][] = [];
  for (const options of lists) {
    const fits = (together: string[]) =>
      together.length <= 6 &&
      !together.some((option) => ["ro", "norecovery", "noload"].includes(option)) &&
      checkMountOptions({ source: "local", filesystem }, together).length === 0;
    const shared = mounts.find((mount) => fits([...mount, ...options]));
    if (shared) shared.push(...options);
    else mounts.push([...options]);
  }
  return mounts.map((options) => options.join());
}

/** Holds the table of mount options against the guest's kernel. It needs no disk, and leaves nothing behind. */
export async function expectMountOptionsToMount(guest: Guest) {
  for (const [filesystem, table] of Object.entries(FILESYSTEMS)) {
    const accepted = everyOption(filesystem).filter(
      ([option]) => !Object.values(SPECIAL).some((special) => special.test(option!)),
    );
    const featureOf = ([option]: string[]) => (filesystem === "ext4" ? FEATURES[option!] : undefined);
    const refused = [...table.removed, "noatiem", filesystem === "xfs" ? "norecovery" : "journal_async_commit"];
    for (const option of refused) expect(checkMountOptions({ source: "local", filesystem }, [option])).not.toEqual([]);

    const plain = packed(
      filesystem,
      accepted.filter((options) => !featureOf(options)),
    );
    expect(await refusedBy(guest, filesystem, [...plain, ...refused])).toEqual(refused);
    for (const options of accepted.filter(featureOf)) {
      expect(await refusedBy(guest, filesystem, [options.join()], featureOf(options))).toEqual([]);
    }
  }
}
