// A slot whose program comes from S3, with RAID 0 on instance store: its first boot, a reboot, and a stop.
import { truncateSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { DescribeVolumesCommand } from "@aws-sdk/client-ec2";
import { guestScript } from "../../src/bootstrap/script";
import { ivol, spawnIvol } from "../testbed/cli";
import {
  createGuest,
  describeGuest,
  type Guest,
  INSTANCE_STORE_MODEL,
  MiB,
  newStoreDisk,
  storeNode,
} from "../testbed/guest";
import { asEnvironment, instanceCredentials } from "../testbed/iam";
import type { Kubernetes } from "../testbed/kubernetes";
import { nodeLabel, registered } from "../testbed/registered";
import { eventually } from "../testbed/servers";
import { tool } from "../testbed/tools";
import { claimBlockVolume, persistentVolumes, startCluster } from "./cluster";
import { type DeployedSlot, deploySlot } from "./deployed-slot";
import { ivolGuest, MINUTES, statesIn } from "./host";
import { offeredAs } from "./pairs";
import { statefulSet } from "./pod";

jest.setTimeout(10 * MINUTES);

const FAST = { name: "fast", instanceStore: { raid0: true }, persistentVolume: offeredAs("fast-block") };
const DB = {
  machineType: "i3.large",
  guest: { bucket: "programs" },
  slots: [{ name: "b", subnet: "", paused: true }],
  volumes: [{ device: "/dev/xvdd", size: 1, persistent: true }],
  volumeMounts: [{ device: "/dev/xvdd", path: "/data" }],
  localVolumes: [FAST],
};
const USER_DATA = "/var/lib/cloud/instance/scripts/00-ivol.sh";

describeGuest("a slot with a bucket and instance store", () => {
  let [cluster, slot, guest]: [Kubernetes, DeployedSlot, Guest] = [] as never;
  const store = [newStoreDisk(24), newStoreDisk(24)];
  let first;

  const untilRegistered = () =>
    guest.sh("until ivol-guest status | grep fast:.registered; do sleep 2; done", { seconds: 90 });
  const onStore = async () => (await persistentVolumes(cluster)).filter(({ metadata }) => metadata.labels.name);
  const podNode = async () => (await cluster.get("/api/v1/namespaces/default/pods/db-0")).spec.nodeName;
  const members = () => guest.sh(`echo ${store.map(storeNode).join(" ")}`);

  beforeAll(async () => {
    cluster = await startCluster();
    slot = await deploySlot(DB, { running: () => guest, mibOf: () => 32 });
    const instance = await slot.instance();
    await cluster.addNode("node", { spec: { providerID: `aws:///us-east-1a/${instance.instanceId}` } });
    const kubeconfig = cluster.kubeconfigFor(await cluster.nodeCertificate("node"), cluster.guestUrl);
    guest = await createGuest({
      ...instance,
      ports: [...instance.ports, cluster.port],
      files: { ...instance.files, ...INSTANCE_STORE_MODEL, "/var/lib/kubelet/kubeconfig": kubeconfig },
    });
    slot.gateway.hooks.object = (text) => `touch /ran\n${text}`;
    await guest.boot({ disks: store });
  });
  afterAll(() => Promise.all([guest, slot, cluster].map((part) => part?.stop())));

  test("runs nothing of an object with the wrong hash, and says so", async () => {
    expect(await guest.sh("ls -d /ran /data /var/lib/ivol /usr/local/sbin/ivol-guest 2>/dev/null || :")).toBe("");
    expect(await slot.status()).toMatchObject({
      state: "failed",
      reason: expect.stringMatching(/^s3:..programs\/ivol\/prod\/db\/\w{64}.sh has the wrong hash/),
    });
  });

  test("waits for S3, and then prepares the disks as the inline program does", async () => {
    let outages = 2;
    slot.gateway.hooks.object = (text) => (outages-- > 0 ? undefined : text);
    const states = statesIn(await guest.sh(USER_DATA));
    await untilRegistered();
    [first] = await onStore();
    expect(first.spec).toMatchObject({ volumeMode: "Block", capacity: { storage: expect.stringMatching(/^4\dMi/) } });

    const manifest = await guest.sh("cat /var/lib/ivol/manifests/*");
    const slotVolumeIds = { "/dev/xvdd": slot.attached["/dev/xvdd"].volumeId };
    const inline = await guest.sh("bash -s prepare", { stdin: guestScript(DB, { tagVolumes: true, slotVolumeIds }) });
    expect(inline).not.toMatch(/run: (?!install)/);
    expect(statesIn(inline)).toEqual({ ...states, fast: expect.stringContaining(`ready: ${first.spec.local.path}`) });
    expect(await guest.sh("cat /var/lib/ivol/manifests/*")).toBe(manifest);
    await eventually("the state", async () => (await slot.status()).state === "ready");
  });

  test("mounts at a second boot with S3 down, and finds the array's data on renamed disks", async () => {
    await guest.sh(`echo rows >${first.spec.local.path}; echo log >/data/file; sync`);
    const before = await members();
    slot.gateway.hooks.object = () => undefined;
    slot.gateway.fetched.length = 0;
    await guest.stop();
    await guest.boot({ disks: [store[1], slot.attached["/dev/xvdd"], guest.root, store[0]], cloudInit: false });
    await untilRegistered();
    expect(await members()).not.toBe(before);
    expect(await guest.sh(`head -n 1 ${first.spec.local.path}; cat /data/file`)).toBe("rows\nlog");
    expect([slot.gateway.fetched, await onStore()]).toEqual([[], [first]]);
    expect(await ivolGuest(guest, "status")).toMatchObject({ code: 0 });
  });

  test("after a stop has a new PersistentVolume, and prune frees the pod and leaves a paused slot's claim", async () => {
    await cluster.apply(statefulSet("db", [FAST]));
    await eventually("the pod's node", podNode);
    const Filters = [{ Name: "tag:ivol:slot", Values: ["b"] }];
    const { Volumes } = await slot.emulator.ec2.send(new DescribeVolumesCommand({ Filters }));
    const paused = await registered({ volumeId: Volumes![0].VolumeId });
    await cluster.apply({ ...paused, spec: { ...paused.spec, claimRef: { name: "paused", namespace: "default" } } });
    await claimBlockVolume(cluster, "paused");

    await guest.stop();
    for (const { file } of store) for (const size of [0, 24 * MiB]) truncateSync(file, size);
    await guest.boot({ disks: [...store, slot.attached["/dev/xvdd"]], cloudInit: false });
    await untilRegistered();
    const [fresh] = (await onStore()).filter(({ metadata }) => metadata.name !== first.metadata.name);
    const { labels } = (await cluster.get("/api/v1/nodes/node")).metadata;
    expect(Object.keys(labels).filter((key) => key.startsWith("volume."))).toEqual(Object.keys(nodeLabel(fresh)));
    await cluster.must("DELETE", "/api/v1/namespaces/default/pods/db-0?gracePeriodSeconds=0");
    const isWaiting = async () =>
      (await cluster.get("/api/v1/namespaces/default/pods/db-0")).status.conditions[0].reason === "Unschedulable";
    await eventually("the pod to wait", isWaiting);

    const role = await slot.emulator.iam.assumeNewRole("prune", (await ivol(["schema", "iam", "prune"])).json);
    const PATH = [dirname(tool("kubectl")), process.env.PATH].join(delimiter);
    const env = { ...slot.emulator.env, ...asEnvironment(role), PATH, KUBECONFIG: cluster.kubeconfig };
    const { json } = await spawnIvol(["prune", "--cluster", "prod", "--yes", "--format", "json"], { env });
    expect(json).toMatchObject({
      persistentVolumes: [{ name: first.metadata.name, outcome: "removed" }],
      kept: [{ name: paused.metadata.name, claim: "default/paused" }],
    });
    expect(await eventually("the pod's node", podNode)).toBe("node");
    const claims = (await cluster.get("/api/v1/namespaces/default/persistentvolumeclaims")).items;
    expect(claims.map(({ spec }) => spec.volumeName)).toEqual([fresh.metadata.name, paused.metadata.name]);
  });

  test("has had no call refused by IAM, and may read no other group's program", async () => {
    expect(slot.emulator.iam.refusals()).toEqual([]);
    const { accessKeyId } = instanceCredentials(guest.instanceId);
    const headers = { authorization: `AWS4-HMAC-SHA256 Credential=${accessKeyId}/20000101/us-east-1/s3/aws4_request` };
    const answer = await fetch(`${slot.emulator.endpoint}/programs/ivol/prod/db2/a.sh`, { headers });
    expect(await answer.text()).toContain("ImplicitlyDenied");
  });

  test("loses its old object only after its groups have moved to the next release's", async () => {
    await guest.stop();
    const { resource } = slot.configuration;
    resource.aws_s3_object.ivol_db.key = "ivol/prod/db/next.sh";
    for (const name of ["ivol_db__a", "ivol_db__b"]) resource.aws_launch_template[name].user_data = btoa("next");
    slot.terraform.write("main.tf.json", JSON.stringify(slot.configuration));
    const { stdout } = await slot.terraform.apply();
    const steps = stdout.matchAll(
      /^aws_(s3_object|autoscaling_group)\..*: (Creation complete|Modifications complete|Destroying)/gm,
    );
    expect([...steps].map(([, type, step]) => `${type} ${step}`)).toEqual([
      "s3_object Creation complete",
      ...Array(2).fill("autoscaling_group Modifications complete"),
      "s3_object Destroying",
    ]);
  });
});
