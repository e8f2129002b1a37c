import { ivol } from "../testbed/cli";
import { type Guest, hashDisk, newDisk } from "../testbed/guest";
import { spawnRelease } from "../testbed/release";
import { linkAs, statesIn } from "./host";
import { localBackings, offeredAs } from "./pairs";

const EBS = [
  { device: "/dev/xvds", mib: 16, persistentVolume: offeredAs("disk-block") },
  { device: "/dev/xvdt", mib: 16, persistentVolume: offeredAs("disk-files") },
  { device: "/dev/xvdu", mib: 300, persistentVolume: offeredAs("xfs-files", "xfs") },
];

/**
 * Has a released version prepare each pair of backing and mode, and fills them. Today's script must then find the same
 * paths, PersistentVolumes and data, and write to no disk: on that host, and on one that has no record of them.
 */
export async function expectReleasedDisksToOpen(guest: Guest) {
  const local = localBackings("released-");
  const stdin = JSON.stringify({
    apiVersion: "ivol.dev/v1alpha1",
    kind: "InstanceGroup",
    metadata: { name: "db", labels: { "ivol.dev/cluster": "prod" } },
    spec: {
      storageClasses: [{ name: "xfs", fsType: "xfs", mountOptions: ["noatime"] }],
      volumes: EBS.map(({ device, persistentVolume }) => ({
        device,
        size: 1,
        deleteOnTermination: true,
        persistentVolume,
      })),
      localVolumes: local.volumes,
    },
  });
  const [released, today] = await Promise.all([spawnRelease, ivol].map((run) => run(["bootstrap", "-"], { stdin })));
  expect([released, today]).toMatchObject([{ code: 0 }, { code: 0 }]);

  const disks = [...EBS.map(({ mib }) => newDisk(mib)), ...(await local.newDisks())];
  for (const disk of disks) await guest.plug(disk);
  for (const [index, { device }] of EBS.entries()) await linkAs(guest, disks[index], device);
  await guest.sh(`${local.makeVolumeGroup}; rm -rf /var/lib/ivol/manifests`);

  async function prepare(script: string) {
    const output = await guest.sh("bash -s prepare", { stdin: script });
    const manifests = (await guest.sh("cat /var/lib/ivol/manifests/*")).split("\n").map((line) => JSON.parse(line));
    return { states: statesIn(output), manifests };
  }

  async function digests() {
    const sparseFiles = await guest.sh("sync; cksum /var/lib/ivol/released-*.img");
    return [sparseFiles, ...(await Promise.all(disks.map(hashDisk)))];
  }

  const prepared = await prepare(released.stdout);
  expect(prepared.manifests).toHaveLength(9);
  const names = prepared.manifests.map(({ metadata }) => metadata.name);
  const onEach = (command: (name: string, file: string) => string) =>
    guest.sh(
      prepared.manifests
        .map(({ metadata: { name }, spec }) =>
          spec.volumeMode === "Block"
            ? command(name, spec.local.path)
            : `mount ${spec.local.path} /mnt; ${command(name, "/mnt/data")}; umount /mnt`,
        )
        .join("\n"),
    );
  await onEach((name, file) => `echo ${name} >${file}`);
  const filled = await digests();

  // The pins are on the root disk, which a new instance does not inherit.
  for (const forget of ["", "rm /var/lib/ivol/*.path"]) {
    await guest.sh(`rm -r /run/ivol /var/lib/ivol/manifests; ${forget}`);
    expect(await prepare(today.stdout)).toEqual(prepared);
    expect(await digests()).toEqual(filled);
  }
  expect((await onEach((_, file) => `head -n 1 ${file}`)).split("\n")).toEqual(names);
}
