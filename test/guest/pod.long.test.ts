// Pods that run: a real kubelet and containerd join the control plane from a slot's user data.
import { createHash } from "node:crypto";
import { readFileSync, truncateSync } from "node:fs";
import { DescribeVolumesCommand } from "@aws-sdk/client-ec2";
import { createGuest, describeGuest, type Disk, type Guest, MiB, newDisk } from "../testbed/guest";
import type { Kubernetes } from "../testbed/kubernetes";
import { eventually } from "../testbed/servers";
import { persistentVolumes, startCluster } from "./cluster";
import { type DeployedSlot, deploySlot } from "./deployed-slot";
import { ivolGuest, MINUTES, volumeUuid } from "./host";
import { localBackings, offeredAs } from "./pairs";
import { reportOf, statefulSet } from "./pod";

jest.setTimeout(20 * MINUTES);

const storageClasses = [
  { name: "ext4", mountOptions: ["noatime", "commit=30"] },
  { name: "xfs", fsType: "xfs", mountOptions: ["nosuid", "logbufs=4"] },
];

/** The slot's own volumes, with their sizes in the guest. */
const PERSISTENT = [
  { device: "/dev/xvdd", mib: 32, persistentVolume: offeredAs("disk-block") },
  { device: "/dev/xvde", mib: 32, persistentVolume: offeredAs("ext4-files", "ext4") },
  { device: "/dev/xvdf", mib: 300, persistentVolume: offeredAs("xfs-files", "xfs") },
];

const MOUNTS = [
  { device: "/dev/xvdg", path: "/var/lib/containerd" },
  { device: "/dev/xvdh", path: "/var/lib/kubelet" },
];

describeGuest("a slot's node with a real kubelet", () => {
  let [cluster, slot, guest]: [Kubernetes, DeployedSlot, Guest] = [] as never;
  const local = localBackings();
  let ownDisks: Disk[];
  let written: Awaited<ReturnType<typeof reportOf>>;

  const nodeOf = (name: string) => cluster.get(`/api/v1/nodes/${name}`);
  const podOf = (name: string) => cluster.get(`/api/v1/namespaces/default/pods/${name}`);

  /** A disk for a volume that was made with the instance. */
  async function diskAt(instanceId: string, device: string) {
    const Filters = [
      { Name: "attachment.instance-id", Values: [instanceId] },
      { Name: "attachment.device", Values: [device] },
    ];
    const { Volumes } = await slot.emulator.ec2.send(new DescribeVolumesCommand({ Filters }));
    return newDisk(512, { volumeId: Volumes![0].VolumeId });
  }

  /** Boots the slot's instance with new disks, apart from those that it attaches itself. */
  async function launch(hostname: string) {
    const instance = await slot.instance();
    const ports = [...instance.ports, cluster.port];
    guest = await createGuest({ ...instance, imageName: "kubernetes-node", hostname, ports });
    const mounted = await Promise.all(MOUNTS.map(({ device }) => diskAt(instance.instanceId, device)));
    ownDisks = [...mounted, ...(await local.newDisks())];
    await guest.boot({ disks: ownDisks });
  }

  beforeAll(async () => {
    cluster = await startCluster({ kubelets: true }, storageClasses);
    const bootstrap = await cluster.bootstrapKubeconfig();
    const join = `#!/bin/sh\ncat >/etc/kubernetes/bootstrap-kubelet.conf <<END\n${bootstrap}END\nsystemctl enable --now kubelet`;
    slot = await deploySlot(
      {
        // Every kind of volume at once leaves no room for the kubelet's credentials.
        guest: { bucket: "programs" },
        storageClasses,
        volumes: [
          ...PERSISTENT.map(({ device, persistentVolume }) => ({
            device,
            size: 1,
            persistent: true,
            persistentVolume,
          })),
          ...MOUNTS.map(({ device }) => ({ device, size: 1 })),
        ],
        volumeMounts: MOUNTS,
        localVolumes: local.volumes,
        additionalUserData: [local.userData, { name: "join.sh", type: "text/x-shellscript", content: join }],
      },
      { running: () => guest, mibOf: (device) => PERSISTENT.find((volume) => volume.device === device)!.mib },
    );
    await launch("old");
  });
  afterAll(() => Promise.all([guest, slot, cluster].map((part) => part?.stop())));

  test("gives a pod a Block volume to write to, and filesystems with their class's mount options", async () => {
    await cluster.apply(statefulSet("db", PERSISTENT));
    await cluster.apply(statefulSet("scratch", local.volumes));
    written = await reportOf(cluster, guest, "db-0");
    expect(written["ext4-files"]).toMatchObject({
      type: "ext4",
      options: expect.arrayContaining(["noatime", "commit=30"]),
    });
    expect(written["xfs-files"]).toMatchObject({
      type: "xfs",
      options: expect.arrayContaining(["nosuid", "logbufs=4"]),
    });

    const partition = readFileSync(slot.attached["/dev/xvdd"].file).subarray(MiB, 2 * MiB);
    expect(written["disk-block"]).toEqual({ digest: createHash("sha256").update(partition).digest("hex"), mib: 30 });
  });

  test("gives a pod a partition, a logical volume and a sparse file, in both modes", async () => {
    const report = await reportOf(cluster, guest, "scratch-0");
    const volumes = await persistentVolumes(cluster);
    for (const { name } of local.volumes) {
      const { spec } = volumes.find(({ metadata }) => metadata.labels.name === name);
      const read = name.endsWith("block") ? "head -c 1M" : "debugfs -R 'cat data'";
      expect(await guest.sh(`${read} ${spec.local.path} | sha256sum`)).toBe(`${report[name].digest}  -`);
    }
  });

  test("runs from its mounted folders, where containerd still finds the image that the root disk had", async () => {
    const filesystems = await guest.sh(`
      for folder in $(grep -oP 'upperdir=\\K[^,]*' /proc/mounts) /var/lib/kubelet/pods/*; do
        findmnt -no UUID -T $folder
      done | uniq`);
    expect(filesystems.split("\n")).toEqual(ownDisks.slice(0, 2).map(({ volumeId }) => volumeUuid(volumeId)));
  });

  test("prepares again while the pods hold their volumes, and changes nothing", async () => {
    const { code, output } = await ivolGuest(guest);
    expect({ code, output }).toMatchObject({ code: 0, output: expect.not.stringMatching(/run: (?!install)/) });
  });

  test("gives both pods the same bytes after a power cut, with the disks in another order", async () => {
    const reports = () => Promise.all(["db-0", "scratch-0"].map((pod) => reportOf(cluster, guest, pod)));
    const before = await reports();
    await guest.stop();
    await guest.boot({ disks: [...ownDisks, ...Object.values(slot.attached)].reverse(), cloudInit: false });
    expect(await reports()).toEqual(before);
    expect(await ivolGuest(guest, "status")).toMatchObject({ code: 0 });
  });

  describe("whose instance dies and is replaced, while its volumes grow", () => {
    let volumes: string[];
    const bound = async () =>
      (await persistentVolumes(cluster))
        .filter(({ spec }) => spec.claimRef?.name.endsWith("db-0"))
        .map(({ metadata, status }) => `${metadata.uid} ${status.phase}`);

    beforeAll(async () => {
      volumes = await bound();
      await guest.stop();
      await slot.replaceInstance();
      for (const { device, mib } of PERSISTENT) truncateSync(slot.attached[device].file, (mib + 64) * MiB);
      await launch("new");
    });

    test("leaves the pod on the old Node, tainted as unreachable, until that is deleted", async () => {
      const isUnreachable = ({ key }) => key === "node.kubernetes.io/unreachable";
      await eventually("the taint", async () => (await nodeOf("old")).spec.taints.some(isUnreachable), 300);
      expect((await podOf("db-0")).spec.nodeName).toBe("old");
      expect(await cluster.kubectl(["delete", "node", "old"])).toMatchObject({ code: 0 });
    });

    test("gives the pod the same bytes on the new node, through the same PersistentVolumes", async () => {
      const read = await reportOf(cluster, guest, "db-0");
      for (const [name, { digest, options, mib }] of Object.entries(written)) {
        expect(read[name]).toMatchObject({ digest, ...(options && { options }) });
        expect(read[name].mib).toBeGreaterThan(mib + 48);
      }
      expect(volumes).toHaveLength(3);
      expect(await bound()).toEqual(volumes);
      expect(slot.emulator.iam.refusals()).toEqual([]);
    });
  });
});
