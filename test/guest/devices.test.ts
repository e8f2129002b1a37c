// One boot, in which the bootstrap is run by hand against many devices.
import { randomBytes } from "node:crypto";
import { copyFileSync } from "node:fs";
import { guestScript } from "../../src/bootstrap/script";
import type { InstanceGroupSpec, LocalVolume } from "../../src";
import {
  createGuest,
  describeGuest,
  type Disk,
  type Guest,
  hashDisk,
  MiB,
  newDisk,
  pathInGuest,
} from "../testbed/guest";
import { environment, GPT_TYPE, ivolGuest, linkAs, load, loop, MINUTES, volumeUuid } from "./host";
import { expectToSurviveKills, killUntilDone, MOUNT, PAIRS } from "./kill-loop";
import { expectMountOptionsToMount } from "./mount-options";
import { expectReleasedDisksToOpen } from "./released-disks";

jest.setTimeout(10 * MINUTES);

const BLOCK = { mode: "Block" } as const;
const XFS = { storageClassName: "xfs" };
const storageClasses = [{ name: "xfs", fsType: "xfs" }];
const raw = (name: string, devicePath: string, more: Partial<LocalVolume> = {}) => ({
  name,
  rawBlockDevice: { devicePath },
  ...more,
});

/** Commands that leave someone else's data on the device `$f`, and what the refusal must say. */
const FOREIGN = {
  ext4: ["mkfs.ext4 -q $f", /holds ext4/],
  xfs: ["TEST_DIR=1 TEST_DEV=1 QA_CHECK_FS=1 mkfs.xfs -q $f", /holds xfs/],
  mbr: ["echo , | sfdisk -q --no-tell-kernel $f", /holds dos/],
  gpt: ["echo , | sfdisk -q --no-tell-kernel -X gpt $f", /holds .*gpt/i],
  lvm: ["pvcreate -q $f", /holds LVM2_member/],
  luks: [
    "printf key | cryptsetup luksFormat -q --pbkdf pbkdf2 --pbkdf-force-iterations 1000 $f -",
    /holds crypto_LUKS/,
  ],
  raid: ["mdadm -C /dev/md9 -R -e 1.0 -l 1 -n 2 $f missing; udevadm settle; mdadm -S /dev/md9", /holds linux_raid/],
  ceph: ["printf 'bluestore block device\\n' >$f", /holds ceph_bluestore/],
  start: ["printf x | dd of=$f bs=1 seek=70000", /start or end is not zeros/],
  end: ["printf x | dd of=$f bs=1 seek=$((32 * 2 ** 20 - 1))", /start or end is not zeros/],
} as const;

/** An EBS volume for each kind of foreign data. Local volumes reach the same disk as /dev/test/KIND. */
const foreignVolumes = Object.entries(FOREIGN).map(([kind, [command, refusal]], index) => ({
  kind,
  command,
  refusal: expect.stringMatching(new RegExp(`^failed: .*${refusal.source}`, "i")),
  device: `/dev/xvdb${"abcdefghij"[index]}`,
}));

describeGuest("the bootstrap on a running host", () => {
  let guest: Guest;
  const foreign = foreignVolumes.map((volume) => ({ ...volume, disk: newDisk(32) }));
  const localUuid = (name: string) => volumeUuid(`${guest.machineId}/${name}`);

  async function prepare(spec: InstanceGroupSpec, command = "prepare") {
    await load(guest, { storageClasses, ...spec });
    return ivolGuest(guest, command);
  }

  async function plugAs(device: string, disk: Disk) {
    await guest.plug(disk);
    await linkAs(guest, disk, device);
    return disk;
  }

  function snapshotOf(source: Disk) {
    const copy = newDisk(1);
    copyFileSync(source.file, copy.file);
    return copy;
  }

  beforeAll(async () => {
    guest = await createGuest({ files: { "/etc/ivol/env": environment({ IVOL_DISK_SECONDS: 0 }) } });
    await guest.boot({ disks: foreign.map(({ disk }) => disk) });
    // No array may assemble itself, which would write to its member.
    await guest.sh("mkdir /dev/test; rm -f /lib/udev/rules.d/*md-raid*; udevadm control --reload");
  });
  afterAll(() => guest?.stop());

  describe("with someone else's data", () => {
    let before: string[];

    async function digests() {
      await guest.sh("sync");
      return Promise.all(foreign.map(({ disk }) => hashDisk(disk)));
    }

    async function expectRefusals(refusals: string[][]) {
      const { code, states, output } = await ivolGuest(guest);
      expect([code, states]).toEqual([1, Object.fromEntries(refusals)]);
      expect(output).not.toContain("run:");
      expect(await digests()).toEqual(before);
    }

    beforeAll(async () => {
      for (const { kind, command, device, disk } of foreign) {
        await guest.sh(
          `f=$(realpath ${pathInGuest(disk)}); ln -s $f ${device}; ln -s $f /dev/test/${kind}; ${command}`,
        );
      }
      await guest.sh("udevadm settle");
      before = await digests();
    });
    // The guest's bus has room for about 25 disks.
    afterAll(() => Promise.all(foreign.map(({ disk }) => guest.unplug(disk))));

    describe.each(["Filesystem", "Block"] as const)("in %s mode, each kind stays the same and is refused", (mode) => {
      const persistentVolume = { mode };
      const volumes = (disks: typeof foreign, more = {}) =>
        disks.map(({ device }) => ({ device, size: 1, persistentVolume, ...more }));
      const byDevice = (disks: typeof foreign) => disks.map(({ device, refusal }) => [device, refusal]);

      test("as a local volume", async () => {
        await load(guest, {
          localVolumes: foreign.map(({ kind }) => raw(kind, `/dev/test/${kind}`, { persistentVolume })),
        });
        await expectRefusals(foreign.map(({ kind, refusal }) => [kind, refusal]));
      });

      test("as an EBS volume from a snapshot", async () => {
        await load(guest, { volumes: volumes(foreign, { snapshotId: "snap-0a1b2c3d" }) });
        await expectRefusals(byDevice(foreign));
      });

      test("as a slot's volume", async () => {
        const slotVolumeIds = Object.fromEntries(foreign.map(({ device, disk }) => [device, disk.volumeId]));
        await load(guest, { volumes: volumes(foreign, { persistent: true }) }, { slotVolumeIds });
        await expectRefusals(byDevice(foreign));
      });

      // Stray bytes can't protect a volume that was made with the instance, since a new one may read as random.
      test("as a new EBS volume, if it has a signature", async () => {
        const signed = foreign.filter(({ kind }) => !["start", "end"].includes(kind));
        await load(guest, { volumes: volumes(signed) });
        await expectRefusals(byDevice(signed));
      });
    });

    test("the boot disk, its partitions, an MBR partition, and a mounted or held device are refused", async () => {
      await guest.sh(`
        ${loop("mounted")}; mkfs.ext4 -q $f; mount $f /mnt
        ${loop("held")}; dmsetup create holder --table "0 2048 linear $f 0"
        partx -u /dev/test/mbr; ln -s "$(realpath /dev/test/mbr)p1" /dev/test/mbr1`);
      const { states, output } = await prepare({
        localVolumes: [
          raw("boot", pathInGuest(guest.root), { adopt: true, persistentVolume: BLOCK }),
          raw("root", `${pathInGuest(guest.root)}-part1`, { adopt: true }),
          raw("mbr1", "/dev/test/mbr1", { persistentVolume: BLOCK }),
          raw("mounted", "/dev/test/mounted", { adopt: true }),
          raw("held", "/dev/test/held"),
        ],
      });
      await guest.sh("umount /mnt");
      expect(states).toEqual({
        boot: expect.stringMatching(/^failed: .* boot disk/),
        root: expect.stringMatching(/^failed: .* boot disk/),
        mbr1: expect.stringMatching(/^failed: .* MBR partition/),
        mounted: expect.stringMatching(/^failed: .* mounted at \/mnt/),
        held: expect.stringMatching(/^failed: .* held by/),
      });
      expect(output).not.toContain("run:");
    });

    test("adopt takes a filesystem or a partition unchanged, and nothing else", async () => {
      const inner = "0a1b2c3d-0000-4000-8000-000000000002";
      await guest.sh(`
        truncate -s 32M /srv/inner; mkfs.ext4 -q -U ${inner} -E offset=1048576 /srv/inner 16M
        echo , | sfdisk -q --no-tell-kernel -X gpt -W never /srv/inner; ${loop("inner")}; udevadm settle`);
      const { states } = await prepare({
        localVolumes: [
          raw("ext4", "/dev/test/ext4", { adopt: true }),
          raw("gpt", "/dev/test/gpt", { adopt: true, persistentVolume: BLOCK }),
          raw("inner", "/dev/test/inner", { adopt: true }),
          raw("luks", "/dev/test/luks", { adopt: true }),
          raw("xfs", "/dev/test/xfs", { adopt: true }),
        ],
      });
      const uuids = await guest.sh("blkid -po value -s UUID /dev/test/ext4; sfdisk --part-uuid /dev/test/gpt 1");
      const [filesystem, partition] = uuids.toLowerCase().split("\n");
      expect(states).toEqual({
        ext4: expect.stringContaining(`ready: /dev/disk/by-uuid/${filesystem}`),
        gpt: expect.stringContaining(`ready: /dev/disk/by-partuuid/${partition}`),
        inner: expect.stringContaining(`ready: /dev/disk/by-uuid/${inner}`),
        luks: expect.stringMatching(/^failed: .* holds crypto_LUKS, not ext4/),
        xfs: expect.stringMatching(/^failed: .* holds xfs, not ext4/),
      });
      expect(await digests()).toEqual(before);
    });
  });

  test("a Block partition or logical volume with a signature needs adopt, but only the first time", async () => {
    await guest.sh(`
      ${loop("parts")}; printf ',8M\\n,8M\\n' | flock $f sfdisk -q -X gpt $f; udevadm settle
      ln -s \${f}p1 /dev/test/used; ln -s \${f}p2 /dev/test/fresh; mkfs.ext4 -q /dev/test/used
      ${loop("group")}; vgcreate -q old $f; lvcreate -qy -L 8M -n logical old; mkswap -q /dev/old/logical`);
    const offered = (more = {}) => ({
      localVolumes: [
        raw("fresh", "/dev/test/fresh", { persistentVolume: BLOCK }),
        raw("used", "/dev/test/used", { persistentVolume: BLOCK, ...more }),
        { name: "logical", lvmLogicalVolume: { vgName: "old", size: "8Mi" }, persistentVolume: BLOCK, ...more },
      ],
    });
    expect((await prepare(offered())).states).toEqual({
      fresh: expect.stringMatching(/^ready/),
      used: expect.stringMatching(/^failed: .* holds ext4/),
      logical: expect.stringMatching(/^failed: .* holds swap/),
    });
    // A pod has written to the one that was offered.
    await guest.sh("printf 'bluestore block device\\n' >/dev/test/fresh");
    expect(await prepare(offered({ adopt: true }))).toMatchObject({ code: 0 });
  });

  test.each([
    ["on the whole disk", "ext4", ""],
    ["in a GPT partition", "xfs", "gpt"],
    ["in an MBR partition", "ext4", "dos"],
  ])("a slot takes over a plain server's filesystem %s, with its files unchanged", async (_, filesystem, table) => {
    const disk = newDisk(320);
    const listing = (folder: string) =>
      `cd ${folder}; find . -printf '%p %U:%G %m %T@ %l\\n' | sort; find . -type f -exec sha256sum {} +; findmnt -no UUID .`;
    await guest.plug(disk);
    const before = await guest.sh(`
      f=$(realpath ${pathInGuest(disk)})
      ${table && `echo , | flock $f sfdisk -q -X ${table} $f; udevadm settle; f=\${f}p1`}
      mkfs.${filesystem} -q $f; mount $f /mnt
      install -d -o 105 -g 110 -m 700 /mnt/db; head -c 1M /dev/urandom >/mnt/db/rows; ln -s db /mnt/link
      (${listing("/mnt")}); umount /mnt`);
    const spec = {
      volumes: [{ device: "/dev/xvdp", size: 1, persistent: true, adopt: true }],
      volumeMounts: [{ device: "/dev/xvdp", path: "/taken", filesystem: filesystem as "ext4" }],
    };
    const slot = { name: "a", subnet: "a", volumes: [{ device: "/dev/xvdp", volumeId: disk.volumeId }] };
    await load(guest, spec, { slot, slotVolumeIds: { "/dev/xvdp": disk.volumeId } });
    expect(await ivolGuest(guest)).toMatchObject({ code: 0 });
    expect(await guest.sh(`(${listing("/taken")}); umount /taken`)).toBe(before);

    if (!table) {
      await guest.resize(disk, 640);
      expect(await ivolGuest(guest)).toMatchObject({ code: 0 });
      expect(parseInt(await guest.sh("df -BM --output=size /taken | tail -1; umount /taken"))).toBeGreaterThan(500);
    }
    await guest.unplug(disk);
  });

  test("a missing mdadm, lvm2 or xfsprogs is named, with the way to install it", async () => {
    await load(guest, {
      localVolumes: [
        { name: "array", instanceStore: { raid0: true } },
        { name: "lv", lvmLogicalVolume: { vgName: "none", size: "8Mi" } },
        { name: "files", sparseLoopDevice: { size: "300Mi" }, persistentVolume: XFS },
      ],
      storageClasses,
    });
    await guest.sh("mkdir /srv/hidden; mv /usr/sbin/{mdadm,lvs,mkfs.xfs} /srv/hidden");
    const { states } = await ivolGuest(guest);
    await guest.sh("mv /srv/hidden/* /usr/sbin");
    const asksFor = (name: string) => expect.stringContaining(`is not installed: add ${name} to packages`);
    expect(states).toEqual({ array: asksFor("mdadm"), lv: asksFor("lvm2"), files: asksFor("xfsprogs") });
  });

  describe("with EBS volumes", () => {
    const random = () => newDisk(16, { content: randomBytes(16 * MiB) });
    const disks: Record<string, Disk> = {};
    const volume = (letter: string, persistentVolume = {}) => ({
      device: `/dev/xvd${letter}`,
      size: 1,
      persistentVolume,
    });
    const originals = [volume("d", BLOCK), volume("e"), volume("f", XFS)];
    const copies = [volume("g", BLOCK), volume("h"), volume("i", XFS)];
    const pathOf = (letter: string) =>
      `/dev/disk/by-${"dg".includes(letter) ? "part" : ""}uuid/${volumeUuid(disks[letter].volumeId)}`;
    const hashes = async (letters: string) => {
      await guest.sh("sync");
      return Promise.all([...letters].map((letter) => hashDisk(disks[letter])));
    };

    beforeAll(async () => {
      disks.d = await plugAs("/dev/xvdd", random());
      disks.e = await plugAs("/dev/sde", random());
      disks.f = await plugAs("/dev/xvdf", newDisk(300));
    });

    test("a dry run says what it would do, and neither writes nor installs", async () => {
      const before = await hashes("def");
      const localVolumes = [{ name: "dry", sparseLoopDevice: { size: "16Mi" } }];
      const volumeMounts = [{ device: "/dev/xvde", path: "/dry" }];
      const volumes = [volume("d", BLOCK), { device: "/dev/xvde", size: 1 }];
      const script = guestScript({ volumes, volumeMounts, localVolumes }, { tagVolumes: false })!;
      const listing = () => guest.sh("find /var/lib/ivol /etc/systemd/system /dry -printf '%p %T@\\n' 2>&1 || :");
      const files = await listing();
      const output = await guest.sh("bash -s dry-run", { stdin: script });
      for (const tool of ["sfdisk", "mkfs.ext4", "losetup", "mount"])
        expect(output).toMatch(new RegExp(`would run:.* ${tool} `));
      expect(await listing()).toBe(files);
      expect(await hashes("def")).toEqual(before);
    });

    test("new ones are prepared, even full of random bytes", async () => {
      const { code, states } = await prepare({ volumes: originals });
      for (const letter of "def") expect(states[`/dev/xvd${letter}`]).toContain(`ready: ${pathOf(letter)}`);
      expect(code).toBe(0);
      const { partitiontable } = JSON.parse(await guest.sh("sfdisk -J /dev/xvdd"));
      expect(partitiontable.partitions).toMatchObject([{ start: 2048, size: 14 * 2048, type: GPT_TYPE.toUpperCase() }]);
    });

    test("a changed mode or filesystem is an error, also on a host that has not seen the disk", async () => {
      const before = await hashes("def");
      await guest.sh("rm /var/lib/ivol/*.path");
      const { states } = await prepare({ volumes: [volume("d"), volume("e", BLOCK), volume("f")] });
      expect(states).toEqual({
        "/dev/xvdd": "failed: it was prepared in Block mode",
        "/dev/xvde": "failed: it was prepared in Filesystem mode",
        "/dev/xvdf": expect.stringMatching(/^failed: .* holds xfs, not ext4/),
      });
      expect(await hashes("def")).toEqual(before);
    });

    test("a copy from a snapshot keeps its data and gets its own UUID, beside its source", async () => {
      // The snapshots are of mounted filesystems, so their journals are not clean.
      await guest.sh(`
        printf 'bluestore block device\\n' >${pathOf("d")}
        mkdir /mnt/e /mnt/f; mount ${pathOf("e")} /mnt/e; mount ${pathOf("f")} /mnt/f
        echo e >/mnt/e/data; echo f >/mnt/f/data; sync`);
      for (const [copy, source] of ["gd", "he", "if"])
        disks[copy] = await plugAs(`/dev/xvd${copy}`, snapshotOf(disks[source]));
      const { code, output } = await prepare({ volumes: [...originals, ...copies] });
      expect({ code, output }).toMatchObject({ code: 0 });
      const data = await guest.sh(`
        head -n 1 ${pathOf("g")}
        mkdir /mnt/h /mnt/i; mount ${pathOf("h")} /mnt/h; mount ${pathOf("i")} /mnt/i
        cat /mnt/{h,i}/data; umount /mnt/{e,f,h,i}
        [[ ${pathOf("e")} -ef /dev/sde && ${pathOf("f")} -ef /dev/xvdf && ${pathOf("d")} -ef $(realpath /dev/xvdd)p1 ]]`);
      expect(data).toBe("bluestore block device\ne\nf");
    });

    test("a grown disk keeps its data, and its partition or filesystem grows once", async () => {
      for (const [letter, mib] of Object.entries({ g: 80, h: 80, i: 400 })) await guest.resize(disks[letter], mib);
      await guest.sh(`udevadm wait --settle ${pathOf("g")} ${pathOf("h")} ${pathOf("i")}`);
      await load(guest, { volumes: copies, storageClasses });
      // A pod has the partition open, and another has a filesystem mounted.
      const { code, output } = await ivolGuest(guest, "prepare", `exec 5<${pathOf("g")}; mount ${pathOf("i")} /mnt/i`);
      expect({ code, output }).toMatchObject({ code: 0 });
      const [block, data, ext4, xfs, ...files] = (
        await guest.sh(`
          blockdev --getsize64 ${pathOf("g")}; head -n 1 ${pathOf("g")}; mount ${pathOf("h")} /mnt/h
          df -BM --output=size /mnt/{h,i} | tail -n 2; cat /mnt/{h,i}/data; umount /mnt/{h,i}`)
      ).split("\n");
      expect([Number(block), data, files]).toEqual([78 * MiB, "bluestore block device", ["e", "f"]]);
      expect(parseInt(ext4)).toBeGreaterThan(64);
      expect(parseInt(xfs)).toBeGreaterThan(300);
      expect((await ivolGuest(guest)).output).not.toMatch(/run: (?!install)/);
    });

    test("a prepared disk that has lost its superblock is not taken for a new one, even if it looks blank", async () => {
      await guest.sh("wipefs -qa /dev/xvdh; blkdiscard -fz /dev/xvdi");
      const before = await hashes("hi");
      const { states } = await prepare({ volumes: [volume("h"), volume("i", XFS)] });
      for (const letter of "hi") expect(states[`/dev/xvd${letter}`]).toMatch(/^failed: .* not as it was prepared/);
      expect(await hashes("hi")).toEqual(before);
    });

    test("a slot's new instance refuses that disk too, and takes random bytes for new only on a volume that is", async () => {
      disks.j = await plugAs("/dev/xvdj", random());
      await guest.sh(`rm /var/lib/ivol/${volumeUuid(disks.h.volumeId)}.path`);
      const before = await hashes("hj");
      const spec = { volumes: [..."hj"].map((letter) => ({ ...volume(letter), persistent: true })) };
      const slotVolumeIds = { "/dev/xvdh": disks.h.volumeId, "/dev/xvdj": disks.j.volumeId };
      const slot = { name: "a", subnet: "a", volumes: [{ device: "/dev/sdj", volumeId: disks.j.volumeId }] };
      await load(guest, spec, { slotVolumeIds, slot });
      const { states } = await ivolGuest(guest);
      for (const letter of "hj") expect(states[`/dev/xvd${letter}`]).toMatch(/^failed: .* not zeros/);
      expect(await hashes("hj")).toEqual(before);

      await load(guest, spec, { slotVolumeIds });
      expect((await ivolGuest(guest)).states).toMatchObject({
        "/dev/xvdh": states["/dev/xvdh"],
        "/dev/xvdj": expect.stringMatching(/^ready/),
      });
    });

    test("a signature protects one that is otherwise as random as a new one", async () => {
      const content = Buffer.concat([Buffer.from("bluestore block device\n"), randomBytes(15 * MiB)]);
      disks.b = await plugAs("/dev/xvdb", newDisk(16, { content }));
      const before = await hashes("b");
      for (const mode of [{}, BLOCK]) {
        const { states } = await prepare({ volumes: [volume("b", mode)] });
        expect(states["/dev/xvdb"]).toMatch(/^failed: .* holds ceph_bluestore/);
      }
      expect(await hashes("b")).toEqual(before);
    });

    test("a disk is found by its NVMe vendor data, with or without /dev/ in it", async () => {
      // QEMU has no vendor data, so this stands in for nvme-cli. Another disk has a longer name that starts alike.
      const nvme = `#!/bin/bash
        [[ $3 -ef /dev/xvdd ]] && name=sdq; [[ $3 -ef /dev/sde ]] && name=/dev/xvdr; [[ $3 -ef /dev/xvdf ]] && name=xvdqa
        head -c 3072 /dev/zero; printf %-32s "$name"; head -c 992 /dev/zero`;
      await guest.write("/usr/local/sbin/nvme", nvme);
      const { states } = await prepare({ volumes: [volume("q", BLOCK), volume("r")] });
      await guest.sh("rm /usr/local/sbin/nvme");
      expect(states["/dev/xvdq"]).toContain(`ready: ${pathOf("d")}`);
      expect(states["/dev/xvdr"]).toContain(`ready: ${pathOf("e")}`);
    });

    test("a local volume is refused a disk that another volume has", async () => {
      const { states } = await prepare({
        volumes: [volume("d", BLOCK)],
        localVolumes: [raw("twice", "/dev/xvdd"), raw("neighbour", "/dev/sde")],
      });
      expect(states.twice).toMatch(/^failed: .* already taken by \/dev\/xvdd/);
      expect(states.neighbour).toMatch(/^failed: .* not this volume's/);
    });
  });

  test("a missing disk fails alone, its mount point takes no writes, and the disk is mounted once it comes", async () => {
    const spec = {
      volumes: ["/dev/xvdm", "/dev/xvdn"].map((device) => ({ device, size: 1 })),
      volumeMounts: [
        { device: "/dev/xvdm", path: "/data/late" },
        { device: "/dev/xvdn", path: "/data" },
      ],
    };
    await plugAs("/dev/xvdn", newDisk(16));
    const { code, states } = await prepare(spec);
    expect([code, states]).toEqual([
      1,
      { "/dev/xvdm": expect.stringMatching(/^failed: .*waited 0 s/), "/dev/xvdn": expect.stringMatching(/^ready/) },
    ]);
    expect(await ivolGuest(guest, "status")).toMatchObject({ code, states });
    expect((await guest.exec("touch /data/late/file")).stderr).toContain("Read-only file system");

    await guest.write("/etc/ivol/env", environment());
    const late = newDisk(16);
    const run = ivolGuest(guest);
    await guest.sh("until [[ ! -e /run/ivol/prepare/_dev_xvdm.status ]]; do sleep 0.2; done");
    await plugAs("/dev/xvdm", late);
    expect(await run).toMatchObject({ code: 0 });
    await guest.write("/etc/ivol/env", environment({ IVOL_DISK_SECONDS: 0 }));
    expect(await guest.sh("touch /data/late/file; findmnt -no UUID /data/late")).toBe(volumeUuid(late.volumeId));
  });

  test("a service's folder starts with the image's files, also on instance store that comes back blank", async () => {
    const volumeMounts = [{ device: "/dev/test/store", path: "/var/lib/containerd" }];
    const remount = async (meanwhile: string) => {
      await guest.sh(meanwhile);
      expect(await prepare({ volumeMounts })).toMatchObject({ code: 0 });
      return guest.sh("mountpoint -q /var/lib/containerd; cat /var/lib/containerd/pause");
    };
    const unmount = "umount /var/lib/containerd";
    expect(await remount(`${loop("store")}; mkdir /var/lib/containerd; echo image >/var/lib/containerd/pause`)).toBe(
      "image",
    );
    expect(await remount(`echo newer >/var/lib/containerd/pause; ${unmount}`)).toBe("newer");
    expect(await remount(`${unmount}; blkdiscard -f /dev/test/store; udevadm settle`)).toBe("image");
  });

  test("a copy of a service's folder that was cut short is made again by the next run", async () => {
    const volumeMounts = [{ device: "/dev/test/docker", path: "/var/lib/docker" }];
    await guest.sh(`${loop("docker")}; mkdir /var/lib/docker; cd /var/lib/docker; echo one >a; echo two >b`);
    await guest.write("/usr/local/sbin/cp", '#!/bin/sh\nmkdir "$3"; echo half | tee "$3/a" >"$3/stale"; exit 1');
    await guest.sh("chmod +x /usr/local/sbin/cp");
    const first = await prepare({ volumeMounts }).finally(() => guest.sh("rm /usr/local/sbin/cp"));
    expect([first.code, (await prepare({ volumeMounts })).code]).toEqual([1, 0]);
    expect(await guest.sh("cd /var/lib/docker; ls -A; cat a b")).toBe("a\nb\nlost+found\none\ntwo");
  });

  test("a larger size grows a sparse file and a logical volume with their data, and a smaller one shrinks neither", async () => {
    const file = `/dev/disk/by-partuuid/${localUuid("growing-file")}`;
    const volume = `/dev/disk/by-uuid/${localUuid("growing-volume")}`;
    const sized = async (size: string) => {
      const localVolumes = [
        { name: "growing-file", sparseLoopDevice: { size }, persistentVolume: BLOCK },
        { name: "growing-volume", lvmLogicalVolume: { vgName: "growing", size } },
      ];
      expect(await prepare({ localVolumes })).toMatchObject({ code: 0 });
    };
    await guest.sh(`${loop("growing", 96)}; vgcreate -q growing $f`);
    await sized("16Mi");
    await guest.sh(`printf raw | dd of=${file} conv=fsync; mount ${volume} /mnt; echo kept >/mnt/data; umount /mnt`);
    await sized("64Mi");
    await sized("32Mi");
    const found = await guest.sh(`
      head -c 3 ${file}; echo; blockdev --getsize64 ${file}
      mount ${volume} /mnt; cat /mnt/data; df -BM --output=size /mnt | tail -1; umount /mnt`);
    const [raw, bytes, kept, mebibytes] = found.split("\n");
    expect([raw, Number(bytes), kept]).toEqual(["raw", 62 * MiB, "kept"]);
    expect(parseInt(mebibytes!)).toBeGreaterThan(48);
  });

  test("paths, options and labels stay text, also those that Terraform fills in", async () => {
    const nasty = `a b'"$(>/pwned)\`>/pwned\`\\ dry_run`;
    const late = { label: `${nasty}\nexit\n!\n>/pwned`, options: ["-L", "$(>/pwned)"] };
    const tokens = new Map<unknown, string>([["LABEL", late.label]]);
    const mkfsOptions = ["OPTIONS"];
    tokens.set(mkfsOptions, late.options.join("\n"));
    await guest.sh(loop("text"));
    const script = guestScript(
      {
        volumeMounts: [{ device: "/dev/test/text", path: `/srv/${nasty}`, formatOptions: ["-L", "' $(>/pwned)"] }],
        storageClasses: [{ name: "text", mkfsOptions, mountOptions: [nasty] }],
        localVolumes: [
          {
            name: "text",
            sparseLoopDevice: { size: "8Mi" },
            persistentVolume: { storageClassName: "text", labels: { now: nasty, late: "LABEL" } },
          },
        ],
      },
      { tagVolumes: false, deferred: (value) => tokens.get(value) },
    )!;
    await guest.write("/srv/script", script);
    await guest.sh("/srv/script prepare; [[ ! -e /pwned ]]");
    expect(await guest.sh("findmnt -no TARGET /dev/test/text; e2label /dev/test/text")).toBe(
      `/srv/${nasty}\n' $(>/pwned)`,
    );
    expect(await guest.sh("e2label /var/lib/ivol/text.img")).toBe("$(>/pwned)");
    expect(JSON.parse(await guest.sh(`cat /var/lib/ivol/manifests/ivol-${localUuid("text")}.json`))).toMatchObject({
      metadata: { labels: { now: nasty, late: late.label.replaceAll("\n", " ") } },
      spec: { mountOptions: [nasty] },
    });
  });

  test("the mount options that validation accepts are those that the kernel takes", () =>
    expectMountOptionsToMount(guest));

  test("disks that the release prepared open whole, in each backing and mode", () => expectReleasedDisksToOpen(guest));

  describe("killed after each step in turn", () => {
    // kill-loop.long.test.ts has all eight pairs. These two have every step of a sparse file and a logical volume.
    test.each(["sparse-block", "logical-files"])("%s ends as an unbroken run leaves it", (name) =>
      expectToSurviveKills(guest, PAIRS[name]),
    );

    test("a mount ends as an unbroken run leaves it", () => expectToSurviveKills(guest, MOUNT));

    test("a copy that is also larger ends with its data, its own UUID and its size", async () => {
      const disk = await plugAs("/dev/xvdk", newDisk(80));
      await guest.sh(`mkdir /srv/seed; echo kept >/srv/seed/data
        mkfs.ext4 -q -U ${volumeUuid("vol-source")} -d /srv/seed /dev/xvdk 16M`);
      await load(guest, { volumes: [{ device: "/dev/xvdk", size: 1, persistentVolume: {} }] });
      expect(await killUntilDone(guest)).toEqual(expect.arrayContaining(["unshare", "tune2fs"]));
      const path = `/dev/disk/by-uuid/${volumeUuid(disk.volumeId)}`;
      const facts = await guest.sh(`e2fsck -fn ${path} >&2; debugfs -R 'cat data' ${path}; dumpe2fs -h ${path}`);
      expect(facts).toMatch(/^kept\n.*Block count: +81920\n/s);
    });
  });
});
