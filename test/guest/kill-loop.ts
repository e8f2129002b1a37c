// Kills the bootstrap after each of its steps in turn, and compares the end with that of an unbroken run.
import type { InstanceGroupSpec } from "../../src/spec/group";
import { type Guest, newDisk } from "../testbed/guest";
import { ivolGuest, linkAs, load, loop, volumeUuid } from "./host";
import { offeredAs } from "./pairs";

// Each command that changes something kills the whole run the first time that it is given. Before that, mkfs is
// killed half way: ext4 then has bytes but no signature, and xfs a superblock that says so. So is mdadm, which then
// has marked one member of two. Instance store's names are random, and do not make a command a new one.
const KILLER = `
      once() {
        local line=$*
        [[ $line != *instance-store* && $line != *--create* ]] || line="$1 \${line//[0-9a-f]/}"
        [[ $'\\n'$(</srv/killed)$'\\n' != *$'\\n'"$line"$'\\n'* ]] && echo "$line" >>/srv/killed
      }
      step() {
        [[ $1 == mkfs.ext4 ]] && once half "$@" && { echo half a filesystem >"\${!#}"; kill -KILL 0; }
        command "$@" || return
        [[ $1 == mkfs.xfs ]] && once half "$@" && { xfs_db -x -c sb -c 'write inprogress 1' "\${!#}"; kill -KILL 0; }
        [[ $* == "mdadm --create"* ]] && once half "$@" && {
          udevadm settle; command mdadm --stop $3; command mdadm --zero-superblock "\${!#}"; kill -KILL 0
        }
        case $* in "mdadm --examine"* | "flock 9" | "install -d"* | "rm -f"* | "losetup -n"* | "wipefs -n"*) return 0 ;; esac
        ! once "$@" || kill -KILL 0
      }
      for tool in blkdiscard chattr flock install ln losetup lvcreate lvremove lvrename mdadm mkdir mkfs.ext4 mkfs.xfs \\
        mount partx rm truncate tune2fs unshare wipefs xfs_admin; do eval "$tool() { step $tool \\"\\$@\\"; }"; done`;

/** Runs the loaded program until it is no longer killed. Gives the steps after which it was. */
export async function killUntilDone(guest: Guest) {
  await guest.sh(`cp /etc/ivol/env /srv/env; : >/srv/killed; cat >>/etc/ivol/env`, { stdin: KILLER });
  let result = await ivolGuest(guest);
  for (let runs = 0; ![0, 1].includes(result.code) && runs < 30; runs++) result = await ivolGuest(guest);
  const killed = await guest.sh("cp /srv/env /etc/ivol/env; cat /srv/killed");
  expect(result).toMatchObject({ code: 0 });
  return killed.split("\n").map((line) => line.split(" ")[0]);
}

interface Subject {
  spec: InstanceGroupSpec;
  /** Provides the backing, and gives the volume's UUID. */
  setUp: (guest: Guest) => Promise<string>;
  /** Shell that puts the backing back as `setUp` left it. */
  undo: string;
  /** Steps that the run must have been killed after, among others. */
  steps: string[];
}

/** The `setUp` of a local volume, from shell. */
const onHost = (name: string, script: string) => async (guest: Guest) => {
  await guest.sh(`${script}\nudevadm settle`);
  return volumeUuid(`${guest.machineId}/${name}`);
};

const local = (name: string, backing: object) => ({
  localVolumes: [{ name, ...backing, persistentVolume: offeredAs(name) }],
});

function wholeDisk(name: string, device: string, steps: string[]): Subject {
  return {
    spec: { volumes: [{ device, size: 1, persistentVolume: offeredAs(name) }] },
    async setUp(guest) {
      const disk = newDisk(16);
      await guest.plug(disk);
      await linkAs(guest, disk, device);
      return volumeUuid(disk.volumeId);
    },
    undo: `blkdiscard -fz ${device}; udevadm settle; blockdev --rereadpt ${device}`,
    steps,
  };
}

function partition(name: string, steps: string[]): Subject {
  const devicePath = `/dev/test/${name}-1`;
  return {
    spec: local(name, { rawBlockDevice: { devicePath } }),
    setUp: onHost(name, `${loop(name)}; echo , | flock $f sfdisk -q -X gpt $f; ln -s \${f}p1 ${devicePath}`),
    undo: `blkdiscard -f ${devicePath}`,
    steps,
  };
}

function logicalVolume(name: string, steps: string[]): Subject {
  return {
    spec: local(name, { lvmLogicalVolume: { vgName: name, size: "16Mi" } }),
    // The group's free extents hold someone's old bytes.
    setUp: onHost(name, `${loop(name)}; head -c 32M /dev/zero | tr '\\0' x >$f; vgcreate -q ${name} $f`),
    undo: `lvremove -qy ${name}/${name}`,
    steps: ["lvcreate", "blkdiscard", "lvrename", ...steps],
  };
}

function sparseFile(name: string, steps: string[]): Subject {
  const file = `/var/lib/ivol/${name}.img`;
  return {
    spec: local(name, { sparseLoopDevice: { size: "16Mi" } }),
    setUp: onHost(name, ""),
    undo: `losetup -d $(losetup -nO NAME -j ${file}); rm ${file}`,
    steps: ["truncate", "losetup", ...steps],
  };
}

// sfdisk runs under flock. The pin is made by ln, and the manifest by install.
const RECORDING = ["ln", "install"];
const PARTITIONING = ["flock", ...RECORDING];
const FORMATTING = ["half", "mkfs.ext4", ...RECORDING];

export const PAIRS: Record<string, Subject> = {
  "disk-block": wholeDisk("disk-block", "/dev/xvdy", PARTITIONING),
  "disk-files": wholeDisk("disk-files", "/dev/xvdz", FORMATTING),
  "partition-block": partition("partition-block", RECORDING),
  "partition-files": partition("partition-files", FORMATTING),
  "logical-block": logicalVolume("logical-block", RECORDING),
  "logical-files": logicalVolume("logical-files", FORMATTING),
  "sparse-block": sparseFile("sparse-block", PARTITIONING),
  "sparse-files": sparseFile("sparse-files", FORMATTING),
};

export const MOUNT: Subject = {
  spec: { volumeMounts: [{ device: "/dev/test/kill", filesystem: "xfs", path: "/kill" }] },
  setUp: onHost("/dev/test/kill", loop("kill", 300)),
  undo: "umount /kill; chattr -i /kill; rmdir /kill; blkdiscard -f /dev/test/kill",
  steps: ["half", "mkfs.xfs", "chattr", "mount"],
};

/** All that the bootstrap leaves behind for a volume, without the kernel's numbering and LVM's random id. */
async function stateOf(guest: Guest, uuid: string) {
  const state = await guest.sh(`
    path=$(readlink /var/lib/ivol/${uuid}.path || echo /dev/disk/by-uuid/${uuid}) # instance store has no pin
    echo $path; blockdev --getsize64 $path; blkid -p -o export $path | grep -vE '^(DEVNAME|PART_ENTRY_DISK)=' || :
    findmnt -no TARGET,OPTIONS $(realpath $path) || grep -rh ${uuid} /var/lib/ivol/manifests
    losetup -nO BACK-FILE | sort; lvs --noheadings -o name,size; ls /run/ivol /var/lib/ivol`);
  const lvmId = /dm-uuid-LVM-\w{32}(\w{32})/.exec(state)?.[1];
  return lvmId ? state.replace(new RegExp(lvmId, "gi"), "ID") : state;
}

export async function expectToSurviveKills(guest: Guest, { spec, setUp, undo, steps }: Subject) {
  const uuid = await setUp(guest);
  await load(guest, spec);
  expect(await ivolGuest(guest)).toMatchObject({ code: 0 });
  const unbroken = await stateOf(guest, uuid);
  await guest.sh(`${undo}; rm -f /var/lib/ivol/{${uuid}.path,manifests/*}; udevadm settle`);
  expect(await killUntilDone(guest)).toEqual(expect.arrayContaining(steps));
  expect(await stateOf(guest, uuid)).toBe(unbroken);
}
