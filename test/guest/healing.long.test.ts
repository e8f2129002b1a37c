// A slot's node with a real kubelet, whose disks come late and then grow. Nobody logs in to help it.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createGuest, describeGuest, type Disk, type Guest, MiB, newDisk } from "../testbed/guest";
import type { Kubernetes } from "../testbed/kubernetes";
import { eventually } from "../testbed/servers";
import { persistentVolumes, startCluster } from "./cluster";
import { type DeployedSlot, deploySlot } from "./deployed-slot";
import { DENIED } from "./ec2-gateway";
import { linkAs, MINUTES } from "./host";
import { offeredAs } from "./pairs";
import { reportOf, statefulSet } from "./pod";

jest.setTimeout(10 * MINUTES);

const VOLUMES = [
  { device: "/dev/xvdd", size: 1, persistent: true, persistentVolume: offeredAs("disk-block") },
  { device: "/dev/xvde", size: 1, persistent: true, persistentVolume: offeredAs("disk-files") },
];

/** Any write that fails ends the pod. */
const KEEP_WRITING = `while sleep 1; do
  date >>/disk-files/log
  dd if=/dev/urandom of=/dev/disk-block bs=4k seek=512 count=1 conv=fsync status=none
done`;

describeGuest("a node that heals", () => {
  let [cluster, slot, guest]: [Kubernetes, DeployedSlot, Guest] = [] as never;
  const disks: Record<string, Disk> = {};
  const untilReported = (state: RegExp) =>
    eventually(`the state ${state}`, () => state.test(slot.reported().at(-1) ?? ""), 180);

  beforeAll(async () => {
    cluster = await startCluster({ kubelets: true });
    const bootstrap = await cluster.bootstrapKubeconfig();
    const join = `#!/bin/sh\ncat >/etc/kubernetes/bootstrap-kubelet.conf <<END\n${bootstrap}END\nsystemctl enable --now kubelet`;
    const additionalUserData = [{ name: "join.sh", type: "text/x-shellscript", content: join }];
    slot = await deploySlot({ volumes: VOLUMES, additionalUserData }, { running: () => guest, mibOf: () => 32 });
    // EC2 attaches the volumes, but their disks do not show.
    slot.gateway.hooks.after = async ({ Action, Device, VolumeId }) => {
      if (Action === "AttachVolume") disks[Device] = { ...newDisk(32, { volumeId: VolumeId }), bus: "virtio" };
    };
    const instance = await slot.instance({ IVOL_DISK_SECONDS: 5 });
    guest = await createGuest({ ...instance, imageName: "kubernetes-node", ports: [...instance.ports, cluster.port] });
    await guest.boot();
  });
  afterAll(() => Promise.all([guest, slot, cluster].map((part) => part?.stop())));

  test("shows as failed, with the reason, once its disks are overdue", async () => {
    await untilReported(/^failed/);
    expect(slot.reported()[0]).toBe("starting");
    expect(await slot.status()).toMatchObject({
      code: 1,
      state: "failed",
      reason: expect.stringMatching(/^\/dev\/xvdd: vol-\w+ has not appeared as a disk/),
    });
  });

  test("becomes ready by itself when they come, though it can't say so at first", async () => {
    const refusals = [DENIED, DENIED];
    slot.gateway.hooks.refuse = (call) => (call["Tag.1.Value"] === "ready" ? refusals.pop() : undefined);
    expect(slot.reported()).not.toContain("ready");
    for (const [device, disk] of Object.entries(disks)) {
      await guest.plug(disk);
      await linkAs(guest, disk, device);
    }
    await untilReported(/^ready$/);
    await eventually("ivol status to show it", async () => (await slot.status()).state === "ready");
    expect([refusals, await slot.status()]).toMatchObject([[], { code: 0, reason: null }]);
    await guest.sh("until systemctl -q is-active ivol; do sleep 1; done", { seconds: 60 });
  });

  test("follows disks that grow while a pod writes to them, with larger PersistentVolumes and the same data", async () => {
    await cluster.apply(statefulSet("db", VOLUMES, KEEP_WRITING));
    const written = await reportOf(cluster, guest, "db-0");
    const sizes = async () =>
      Object.fromEntries(
        (await persistentVolumes(cluster)).map(({ spec }) => [spec.volumeMode, spec.capacity.storage]),
      );
    expect(await sizes()).toEqual({ Block: "30Mi", Filesystem: "32Mi" });

    for (const disk of Object.values(disks)) await guest.resize(disk, 96);
    await eventually(
      "larger volumes",
      async () =>
        Object.values(await sizes())
          .sort()
          .join() === "94Mi,96Mi",
      120,
    );
    const [block, files, digest] = (
      await guest.sh(
        `
        cd /var/lib/kubelet/pods/*/volumes/kubernetes.io~local-volume/*
        lines=$(wc -l <log); until (($(wc -l <log) > lines + 1)); do sleep 1; done
        blockdev --getsize64 $(realpath /dev/xvdd)1; stat -fc '%b * %S' .
        sha256sum <data | head -c 64`,
        { seconds: 60 },
      )
    ).split("\n");
    const [blocks, blockSize] = files.split(" * ").map(Number);
    expect([Number(block), digest]).toEqual([94 * MiB, written["disk-files"].digest]);
    expect(blocks * blockSize).toBeGreaterThan(80 * MiB);
    const partition = readFileSync(disks["/dev/xvdd"].file).subarray(MiB, 2 * MiB);
    expect(createHash("sha256").update(partition).digest("hex")).toBe(written["disk-block"].digest);
    const { status } = await cluster.get("/api/v1/namespaces/default/pods/db-0");
    expect(status.containerStatuses).toMatchObject([{ restartCount: 0, ready: true }]);
    expect([slot.reported().at(-1), slot.emulator.iam.refusals()]).toEqual(["ready", []]);
  });
});
