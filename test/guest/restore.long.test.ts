// A restore as a pod sees it. The emulator's snapshots hold no bytes, so the test copies a disk's file when one is taken.
import { DescribeVolumesCommand } from "@aws-sdk/client-ec2";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { runbook } from "../docs/runbooks";
import { spawnIvol } from "../testbed/cli";
import { scratch } from "../testbed/files";
import { createGuest, describeGuest, type Disk, type Guest, newDisk } from "../testbed/guest";
import type { Kubernetes } from "../testbed/kubernetes";
import { eventually } from "../testbed/servers";
import { BASE_PROPS } from "../testbed/synth";
import { plannedActions } from "../testbed/terraform";
import { tool } from "../testbed/tools";
import { persistentVolumes, startCluster } from "./cluster";
import { type DeployedSlot, deploySlot } from "./deployed-slot";
import { MINUTES } from "./host";
import { offeredAs } from "./pairs";
import { reportOf, statefulSet } from "./pod";

jest.setTimeout(20 * MINUTES);

const MIB = 32;
const LATER = "written after the backup";
const PATHS = ["data-files", "log-files"];
/** Three volumes that no claim can tell apart. The one that is left unclaimed is the blank spare. */
const volumes = [..."def"].map((letter) => ({
  device: `/dev/xvd${letter}`,
  size: 1,
  persistent: true,
  persistentVolume: {},
}));

describeGuest("a slot that is backed up, written to and restored", () => {
  let [cluster, slot, guest]: [Kubernetes, DeployedSlot, Guest] = [] as never;
  const folder = scratch();
  const disks = new Map<string, Disk>();
  const bytesOfSnapshot = new Map<string, Buffer>();
  let first: Awaited<ReturnType<typeof reportOf>>;
  let claimed: string[];

  async function run(args: string[]) {
    const PATH = [dirname(tool("kubectl")), process.env.PATH].join(delimiter);
    const env = { ...slot.emulator.env, PATH, HOME: folder, KUBECONFIG: cluster.kubeconfig };
    const result = await spawnIvol(args, { cwd: folder, env });
    expect(result).toMatchObject({ code: 0 });
    return result;
  }

  async function plug({ Action, VolumeId }: Record<string, string>) {
    if (Action !== "AttachVolume") return;
    const { Volumes } = await slot.emulator.ec2.send(new DescribeVolumesCommand({ VolumeIds: [VolumeId] }));
    disks.set(VolumeId, newDisk(MIB, { volumeId: VolumeId, content: bytesOfSnapshot.get(Volumes![0].SnapshotId!) }));
    await guest.plug(disks.get(VolumeId)!, { wait: false });
  }

  async function launch(hostname: string) {
    const instance = await slot.instance();
    const ports = [...instance.ports, cluster.port];
    guest = await createGuest({ ...instance, imageName: "kubernetes-node", hostname, ports });
    await guest.boot({ disks: [] });
  }

  const volumeIds = async (isWanted: (volume) => boolean) =>
    (await persistentVolumes(cluster)).filter(isWanted).map(({ metadata }) => metadata.labels["ivol.dev/volume-id"]);

  beforeAll(async () => {
    cluster = await startCluster({ kubelets: true });
    const bootstrap = await cluster.bootstrapKubeconfig();
    const content = `#!/bin/sh\ncat >/etc/kubernetes/bootstrap-kubelet.conf <<END\n${bootstrap}END\nsystemctl enable --now kubelet`;
    const props = { volumes, additionalUserData: [{ name: "join.sh", type: "text/x-shellscript", content }] };
    const other = { name: "b", subnet: "", paused: true };
    slot = await deploySlot({ ...props, slots: [other] }, { running: () => guest, mibOf: () => MIB });
    slot.gateway.hooks.after = plug;

    const slots = [{ name: "a" }, other].map((each) => ({ ...each, subnet: slot.emulator.subnets[0] }));
    const spec = { image: BASE_PROPS.image, machineType: BASE_PROPS.machineType, ...props, slots };
    const metadata = { name: "db", labels: { "ivol.dev/cluster": "prod" } };
    const manifest = { apiVersion: "ivol.dev/v1alpha1", kind: "InstanceGroup", metadata, spec };
    writeFileSync(join(folder, "db.yaml"), JSON.stringify(manifest));
    await launch("old");
  });
  afterAll(() => Promise.all([guest, slot, cluster].map((part) => part?.stop())));

  test("has a pod that writes to two of its volumes, before a backup and after it", async () => {
    const set = statefulSet(
      "db",
      PATHS.map((name) => ({ persistentVolume: offeredAs(name) })),
    );
    for (const { spec } of set.spec.volumeClaimTemplates) Reflect.deleteProperty(spec, "selector");
    await cluster.apply(set);
    first = await reportOf(cluster, guest, "db-0");
    await eventually("the spare", async () => (await persistentVolumes(cluster)).length === 3);
    claimed = await volumeIds(({ spec }) => spec.claimRef);
    expect([claimed.length, new Set(PATHS.map((path) => first[path].digest)).size]).toEqual([2, 2]);

    const { json } = await run([...runbook("Back up").at(-1)!, "--slot", "a", "--format", "json"]);
    for (const { id, volumeId } of json.snapshots) bytesOfSnapshot.set(id, readFileSync(disks.get(volumeId)!.file));
    expect(bytesOfSnapshot.size).toBe(3);
    await guest.sh(`
      for file in /var/lib/kubelet/pods/*/volumes/kubernetes.io~local-volume/*/data; do echo '${LATER}' >$file; done
      sync`);
  });

  test("gives the pod the first bytes, each at its own path, and touches no other slot", async () => {
    const [, restore] = runbook("Bad data in one slot", { "2026-03-01T12:00Z": new Date().toISOString() });
    const [rebind] = runbook("Bind Kubernetes claims again");
    const { commands } = (await run([...restore!, "--format", "json"])).json;
    expect(commands).toEqual([rebind!.join(" ").replace(/^(.*) --yes/, "ivol $1 --region us-east-1 --yes")]);
    await guest.stop();
    rmSync(join(slot.terraform.folder, "main.tf.json"));
    await run(["synth", "db.yaml", "--out", slot.terraform.folder]);
    const actions = plannedActions(await slot.terraform.plan());
    expect(Object.keys(actions).filter((address) => address.includes("ivol_db__b"))).toEqual([]);

    await slot.terraform.apply("tfplan");
    expect(await cluster.kubectl(["delete", "node", "old"])).toMatchObject({ code: 0 });
    await Promise.all([run([...commands[0].split(" ").slice(1), "--timeout", "10m"]), launch("new")]);

    const read = await reportOf(cluster, guest, "db-0");
    expect(PATHS.map((path) => read[path].digest)).toEqual(PATHS.map((path) => first[path].digest));
    expect((await volumeIds(() => true)).filter((id) => claimed.includes(id))).toEqual([]);
  });

  test("keeps the later bytes on its previous volumes", async () => {
    const { Volumes } = await slot.emulator.ec2.send(new DescribeVolumesCommand({ VolumeIds: claimed }));
    expect(
      Volumes!.map(({ VolumeId, State }) => [State, readFileSync(disks.get(VolumeId!)!.file).includes(LATER)]),
    ).toEqual(Array(2).fill(["available", true]));
    expect([...bytesOfSnapshot.values()].some((bytes) => bytes.includes(LATER))).toBe(false);
  });
});
