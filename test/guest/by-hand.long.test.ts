// One boot, in which the bootstrap and its healer are run by hand: instance store, and what healing must not do.
import { randomBytes } from "node:crypto";
import type { InstanceGroupSpec } from "../../src";
import {
  createGuest,
  describeGuest,
  type Disk,
  type Guest,
  hashDisk,
  INSTANCE_STORE_MODEL,
  MiB,
  newDisk,
  newStoreDisk,
  pathInGuest,
  serialOf,
  storeNode,
} from "../testbed/guest";
import { environment, ivolGuest, linkAs, load, loop, MINUTES, volumeUuid } from "./host";
import { killUntilDone } from "./kill-loop";

jest.setTimeout(10 * MINUTES);

describeGuest("the bootstrap by hand", () => {
  let guest: Guest;
  const store = [newStoreDisk(24), newStoreDisk(24)];
  const random = newDisk(16, { content: randomBytes(16 * MiB) });
  const [first, second] = store.map(storeNode);

  async function prepare(spec: InstanceGroupSpec, command = "prepare") {
    await load(guest, spec);
    return ivolGuest(guest, command);
  }

  async function hashes(...disks: Disk[]) {
    await guest.sh("sync");
    return Promise.all(disks.map(hashDisk));
  }

  beforeAll(async () => {
    const env = environment({ IVOL_DISK_SECONDS: 0 });
    guest = await createGuest({ files: { ...INSTANCE_STORE_MODEL, "/etc/ivol/env": env } });
    await guest.boot({ disks: [store[0], random, store[1]] });
  });
  afterAll(() => guest?.stop());

  describe("on instance store", () => {
    const offered = (instanceStore: object, mode: "Block" | "Filesystem") => ({
      localVolumes: [{ name: "fast", instanceStore, persistentVolume: { mode } }],
    });
    const STOP_ARRAY = "udevadm settle; mdadm --stop --scan";
    const wipe = (...paths: string[]) =>
      guest.sh(
        `${STOP_ARRAY}; for disk in ${paths.join(" ")}; do blkdiscard -fz $disk; blockdev --rereadpt $disk; done; udevadm settle`,
      );
    const pathIn = (state: string) => /^ready: (\S+)/.exec(state)?.[1] ?? state;
    const names = store.map((disk) => `fast/${serialOf(disk)}`);

    test("a serial without Amazon's model is not enough", async () => {
      const { states } = await prepare(offered({}, "Block"));
      expect(states).toEqual({ fast: expect.stringMatching(/^failed: this instance has no NVMe instance store/) });
      await guest.sh("test-model");
    });

    test("a dry run writes nothing, and a disk that the image uses is refused", async () => {
      const blank = await hashes(...store);
      const dry = await prepare(offered({ raid0: true }, "Block"), "dry-run");
      expect(dry).toMatchObject({ code: 0, output: expect.stringContaining("would run: mdadm --create") });
      expect(await hashes(...store)).toEqual(blank);

      await guest.sh(`mdadm -C /dev/md/kubernetes -R -l 0 -n 2 ${first} ${second}; udevadm settle`);
      const taken = await hashes(...store);
      expect((await ivolGuest(guest)).states.fast).toMatch(/^failed: .* is held by: raid0/);
      await guest.sh(STOP_ARRAY);
      const { states } = await prepare(offered({}, "Filesystem"));
      for (const name of names) expect(states[name]).toMatch(/^failed: .* holds linux_raid_member/);
      expect(await hashes(...store)).toEqual(taken);
      await wipe(first, second);
    });

    test("each disk is a volume that keeps its path, until it is blank and gets a new one", async () => {
      const ebs = await hashes(random);
      const paths = async () => {
        const { states } = await prepare(offered({}, "Block"));
        return names.map((name) => pathIn(states[name]));
      };
      const before = await paths();
      expect(before).toEqual(names.map(() => expect.stringMatching(/^\/dev\/disk\/by-partuuid\/.*69766f6c$/)));
      await wipe(second);
      const after = await paths();
      expect(after[0]).toBe(before[0]);
      expect(after[1]).toMatch(/^\/dev/);
      expect(after[1]).not.toBe(before[1]);
      expect(await guest.sh("ls /var/lib/ivol/manifests | wc -l")).toBe("2");
      expect(await hashes(random)).toEqual(ebs);
      await wipe(first, second);
    });

    test("an array survives being killed after each step, and can be mounted", async () => {
      await load(guest, {
        localVolumes: [{ name: "fast", instanceStore: { raid0: true } }],
        volumeMounts: [{ device: "/dev/ivol/fast", path: "/fast" }],
      });
      expect(await killUntilDone(guest)).toEqual(expect.arrayContaining(["half", "mdadm", "mkfs.ext4", "ln", "mount"]));
      const facts = await guest.sh(`
        echo kept >/fast/data; array=$(findmnt -no SOURCE /fast); umount /fast; e2fsck -fn $array >&2; mdadm --detail $array`);
      expect(facts).toMatch(/Raid Level : raid0.*Raid Devices : 2.*Active Devices : 2/s);
    });

    test("an array with a missing member fails until that is back, and one with a blank member is not made anew", async () => {
      await guest.sh(STOP_ARRAY);
      await guest.unplug(store[1]);
      expect((await ivolGuest(guest)).states.fast).toBe("failed: the array has 1 of its 2 disks");
      await guest.plug(store[1]);
      expect(await ivolGuest(guest, "prepare", "test-model")).toMatchObject({ code: 0 });
      expect(await guest.sh("cat /fast/data; umount /fast")).toBe("kept");

      await wipe(second);
      const before = await hashes(...store);
      expect((await ivolGuest(guest)).states.fast).toMatch(/^failed: .* not a member of the array/);
      expect(await hashes(...store)).toEqual(before);
    });

    test("the manual's way to give up a broken array starts a new one, without stopping the instance", async () => {
      await guest.sh(`mdadm --stop --scan; blkdiscard -f ${first}; blkdiscard -f ${second}`);
      expect(await ivolGuest(guest)).toMatchObject({ code: 0 });
      expect(await guest.sh("ls /fast; umount /fast")).toBe("lost+found");
    });

    test.each([{}, { raid0: true }])("new disks that read as noise are prepared, as %j", async (instanceStore) => {
      await wipe(first, second);
      await guest.sh(`for disk in ${first} ${second}; do head -c 24M /dev/urandom >$disk; done; sync`);
      expect(await prepare(offered(instanceStore, "Filesystem"))).toMatchObject({
        code: 0,
        output: expect.stringContaining("mkfs.ext4"),
      });
    });
  });

  test("a mount by the guest's name takes random bytes for new only on a volume that is declared", async () => {
    const volumeMounts = [{ device: await guest.sh(`realpath ${pathInGuest(random)}`), path: "/kops" }];
    const before = await hashes(random);
    await linkAs(guest, random, "/dev/xvdd");
    for (const volumes of [[], [{ device: "/dev/xvdd", snapshotId: "snap-1" }]]) {
      const { states } = await prepare({ volumeMounts, volumes });
      expect(Object.values(states)).toEqual([expect.stringMatching(/^failed: .* not zeros/)]);
    }
    expect(await hashes(random)).toEqual(before);
    expect(await prepare({ volumeMounts, volumes: [{ device: "/dev/xvdd", size: 1 }] })).toMatchObject({ code: 0 });
    expect(await guest.sh("findmnt -no FSTYPE /kops")).toBe("ext4");
  });

  test("ext4 gets the safe repairs before it is mounted, and what needs a person fails with the reason", async () => {
    const damage = (commands: string) =>
      guest.sh(`umount /checked; printf '${commands}\\nssv state 2\\n' | debugfs -w -f - /dev/test/checked`);
    await guest.sh(loop("checked"));
    await prepare({ volumeMounts: [{ device: "/dev/test/checked", path: "/checked" }] });
    await guest.sh("mkdir /checked/folder; echo kept >/checked/folder/data");
    await damage("sif folder/data links_count 7");
    expect(await ivolGuest(guest)).toMatchObject({ code: 0 });
    expect(await guest.sh("stat -c %h /checked/folder/data")).toBe("1");

    await damage("unlink folder");
    const { states } = await ivolGuest(guest);
    expect(states["/dev/test/checked"]).toMatch(/^failed: .* needs fsck by hand: .*Unconnected directory/);
    expect(await guest.sh("findmnt -no SOURCE /checked")).toBe("ivol-missing");
  });

  test("the healer mounts a late disk and the folder within it, and leaves a refused disk alone though it is now blank", async () => {
    const [late, inner] = [newDisk(16), newDisk(16)];
    await guest.plug(inner);
    await linkAs(guest, inner, "/dev/xvdn");
    await guest.sh(`${loop("theirs")}; mkfs.ext4 -q $f; ${loop("within")}; mkfs.ext4 -q $f`);
    const { states } = await prepare({
      volumes: ["/dev/xvdm", "/dev/xvdn"].map((device) => ({ device, size: 1 })),
      volumeMounts: [
        { device: "/dev/xvdm", path: "/late" },
        { device: "/dev/xvdn", path: "/late/inner" },
        { device: "/dev/test/within", path: "/late/theirs" },
      ],
      localVolumes: [
        { name: "theirs", rawBlockDevice: { devicePath: "/dev/test/theirs" } },
        { name: "unnamed", rawBlockDevice: { devicePath: "/dev/sdz" } },
      ],
    });
    expect(Object.values(states)).toEqual(Array(5).fill(expect.stringMatching(/^failed/)));

    await guest.sh("blkdiscard -fz /dev/test/within");
    await guest.sh(`blkdiscard -fz /dev/test/theirs; ${loop("next")}; ln -s $f /dev/sdz`);
    await guest.plug(late);
    await linkAs(guest, late, "/dev/xvdm");
    await guest.sh("systemd-run -q -u healer ivol-guest heal; until mountpoint -q /late/inner; do sleep 1; done", {
      seconds: 90,
    });
    expect(await guest.sh("findmnt -no UUID /late; findmnt -no UUID /late/inner")).toBe(
      [late, inner].map(({ volumeId }) => volumeUuid(volumeId)).join("\n"),
    );
    await guest.sh(
      "flock /run/ivol/prepare/.lock true; for disk in theirs within next; do cmp -n 32M /dev/test/$disk /dev/zero; done",
    );
    expect((await ivolGuest(guest, "status")).states).toMatchObject({ theirs: states.theirs, unnamed: states.unnamed });
  });
});
