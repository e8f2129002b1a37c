import { chmodSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import {
  CreateSnapshotCommand,
  CreateVolumeCommand,
  DeleteVolumeCommand,
  RunInstancesCommand,
} from "@aws-sdk/client-ec2";
import { spawnIvol } from "../../testbed/cli";
import { IMAGE, startEmulator } from "../../testbed/emulator";
import { ROOT, scratch, scratchFile } from "../../testbed/files";
import { asEnvironment } from "../../testbed/iam";
import { type Kubernetes, startKubernetes } from "../../testbed/kubernetes";
import { ACCOUNT, badReply, PROXY_PAGE, usePagingServer } from "../../testbed/paging";
import { nodeLabel, registered } from "../../testbed/registered";
import { inRelease } from "../../testbed/release";
import { eventually } from "../../testbed/servers";
import { tool } from "../../testbed/tools";
import { flowed, PROD, slot } from "../clusters";
import { RandomFaults } from "../random-faults";
import { CLAIM, CLAIMS } from "../claims";

const VOLUMES = "/api/v1/persistentvolumes";
const PODS = "/api/v1/namespaces/default/pods";
const NODES = "/api/v1/nodes";
const SETS = "/apis/apps/v1/namespaces/default/statefulsets";

const aws = usePagingServer();
let cluster: Kubernetes;
let serial = 0;
const home = scratch();

beforeAll(async () => {
  cluster = await startKubernetes({ controllers: true });
  await cluster.apply({
    ...{ apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata: { name: "ivol" } },
    ...{ provisioner: "kubernetes.io/no-provisioner", volumeBindingMode: "WaitForFirstConsumer" },
  });
}, 240_000);

afterAll(() => cluster?.stop());

afterEach(async () => {
  for (const path of [SETS, `${PODS}?gracePeriodSeconds=0`, CLAIMS, VOLUMES, NODES]) {
    await eventually(`${path} to be empty`, async () => (await cluster.must("DELETE", path)).items.length === 0);
  }
});

function run(
  args: string[],
  { kubeconfig = cluster.kubeconfig, first = [] as string[], account = aws.env as NodeJS.ProcessEnv } = {},
) {
  const PATH = [...first, dirname(tool("kubectl")), process.env.PATH].join(delimiter);
  return spawnIvol(args, { env: { ...account, PATH, HOME: home, KUBECONFIG: kubeconfig } });
}
const PRUNE = ["prune", "--cluster", "prod", "--format", "json"];
const prune = (...flags: string[]) => run([...PRUNE, ...flags]);
const outcomes = ({ json }) => json.persistentVolumes.map(({ outcome }) => outcome);
const isUntouched = async (path: string) => {
  const { ok, body } = await cluster.request("GET", path);
  return ok && body.metadata.deletionTimestamp === undefined;
};

/** A PersistentVolume as the oldest release registers it. */
async function offer(volumeId?: string) {
  const volume = await cluster.must("POST", VOLUMES, await registered({ root: inRelease(""), volumeId }));
  return { ...volume, name: volume.metadata.name, path: `${VOLUMES}/${volume.metadata.name}` };
}

/** An instance of `prod` and its Node, which has these volumes' disks. */
async function addInstance(...volumes) {
  const instance = aws.region().instance(null, { "/dev/xvda": {} }, { tags: PROD });
  const name = `node-${++serial}`;
  const labels = Object.assign({}, ...volumes.map(nodeLabel));
  await cluster.addNode(name, { labels, spec: { providerID: `aws:///us-east-1a/${instance.id}` } });
  return name;
}

const CONTAINERS = [{ name: "db", image: "none", volumeDevices: [{ name: "data", devicePath: "/dev/data" }] }];

async function claim(name: string, volume) {
  await cluster.must("POST", CLAIMS, { metadata: { name }, spec: { ...CLAIM, volumeName: volume.name } });
  await eventually("the binding", async () => (await cluster.get(`${CLAIMS}/${name}`)).status.phase === "Bound");
  return `${CLAIMS}/${name}`;
}

function barePod(name: string, claimName: string, spec = {}) {
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName } }];
  return cluster.must("POST", PODS, { metadata: { name }, spec: { containers: CONTAINERS, volumes, ...spec } });
}

const placement = (pod: string) =>
  eventually(`a node for ${pod}`, async () => (await cluster.get(`${PODS}/${pod}`)).spec.nodeName);

/** A StatefulSet whose pod ran on this disk until its Node went, and now waits for it. */
async function strand(name: string, volumeId: string) {
  const volume = await offer(volumeId);
  const node = await addInstance(volume);
  const labels = { app: name };
  await cluster.must("POST", SETS, {
    metadata: { name },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: CONTAINERS } },
      volumeClaimTemplates: [{ metadata: { name: "data" }, spec: CLAIM }],
    },
  });
  expect(await placement(`${name}-0`)).toBe(node);
  await cluster.must("DELETE", `${NODES}/${node}`);
  await eventually("the pod to wait", async () => {
    const { spec, status } = await cluster.get(`${PODS}/${name}-0`);
    // The pod garbage collector would do this, after a minute. The scheduler may place the next pod on that Node too.
    if (spec.nodeName) await cluster.must("DELETE", `${PODS}/${name}-0?gracePeriodSeconds=0`);
    return !spec.nodeName && status.conditions[0].reason === "Unschedulable";
  });
  return volume;
}

/** A bound PersistentVolume whose disk is in no region, in a cluster with one Node. */
async function stale() {
  const node = await addInstance();
  const volume = await offer("vol-dead");
  const paths = [volume.path, await claim("data", volume)];
  return { node, volume, untouched: async () => (await Promise.all(paths.map(isUntouched))).every(Boolean) };
}

test("the docs' commands free the pod whose disk is gone, and leave a paused slot's and a retained one's alone", async () => {
  const page = readFileSync(join(ROOT, "docs/kubernetes.md"), "utf8");
  const [look, confirm] = [...page.matchAll(/^ivol (prune.*)/gm)].map((match) => match[1]!.split(" "));
  const [paused, retained] = [slot(aws.region(), "a", 0).volume, aws.region().volume({ ...PROD })];
  const kept = [await strand("paused", paused.id), await strand("retained", retained.id)];
  const gone = await strand("db", "vol-dead");
  const blank = await offer(aws.region().volume({ ...PROD }).id);
  const replacement = await addInstance(blank);
  const others = ["paused", "retained"].flatMap((name) => [`${PODS}/${name}-0`, `${CLAIMS}/data-${name}-0`]);
  const uids = () => Promise.all(others.map(async (path) => (await cluster.get(path)).metadata.uid));
  const before = await uids();

  const plan = await prune();
  expect(plan).toMatchObject({ code: 1, stderr: 'Using the Kubernetes context "test".\n' });
  expect(plan.json.persistentVolumes).toMatchObject([
    { name: gone.name, claim: "default/data-db-0", pods: ["default/db-0"], outcome: "planned" },
  ]);
  expect(plan.json.kept.map(({ name }) => name).sort()).toEqual(kept.map(({ name }) => name).sort());
  expect((await run(look!)).stdout).toContain("This would remove 1 PersistentVolume and 1 claim.");
  expect(await isUntouched(gone.path)).toBe(true);

  const done = await run(confirm!);
  expect(done).toMatchObject({ code: 0, stdout: expect.stringContaining("Removed 1 PersistentVolume and 1 claim.") });
  expect(await placement("db-0")).toBe(replacement);
  expect((await cluster.get(`${CLAIMS}/data-db-0`)).spec.volumeName).toBe(blank.name);
  expect((await cluster.request("GET", gone.path)).status).toBe(404);
  expect(await uids()).toEqual(before);
  for (const path of [...others, ...kept.map(({ path }) => path)]) expect(await isUntouched(path)).toBe(true);
  expect(await prune()).toMatchObject({ code: 0, json: { persistentVolumes: [] } });
  expect(aws.changes).toEqual([]);
}, 300_000);

test("on the emulator, under its own IAM policy, a volume is kept until EC2 has deleted it", async () => {
  const emulator = await startEmulator();
  try {
    const Tags = [{ Key: "ivol:cluster", Value: "prod" }];
    const launch = { ImageId: IMAGE, MinCount: 1, MaxCount: 1 };
    const { Instances } = await emulator.ec2.send(
      new RunInstancesCommand({ ...launch, TagSpecifications: [{ ResourceType: "instance", Tags }] }),
    );
    await cluster.addNode(Instances![0]!.InstanceId!);
    const { VolumeId } = await emulator.ec2.send(new CreateVolumeCommand({ AvailabilityZone: "us-east-1a", Size: 1 }));
    await claim("data", await offer(VolumeId));
    const role = await emulator.iam.assumeNewRole("prune", (await run(["schema", "iam", "prune"])).json);
    const account = { ...emulator.env, ...asEnvironment(role) };

    expect(await run([...PRUNE, "--yes"], { account })).toMatchObject({
      code: 0,
      json: { kept: [{ volumeId: VolumeId }] },
    });
    const ofRemovedSlot = [...Tags, { Key: "ivol:group", Value: "db" }, { Key: "ivol:slot", Value: "a" }];
    const TagSpecifications = [{ ResourceType: "snapshot" as const, Tags: ofRemovedSlot }];
    await emulator.ec2.send(new CreateSnapshotCommand({ VolumeId, TagSpecifications }));
    await emulator.ec2.send(new DeleteVolumeCommand({ VolumeId }));
    expect(outcomes(await run([...PRUNE, "--yes"], { account }))).toEqual(["removed"]);
    expect([emulator.iam.refusals(), await emulator.iam.unusedGrants()]).toEqual([[], { prune: [] }]);
  } finally {
    await emulator.stop();
  }
}, 300_000);

describe("a disk is not taken for gone", () => {
  const anotherAccount = () =>
    cluster.addNode("far", { spec: { providerID: "aws:///us-east-1a/i-0123456789abcdef0" } });

  test.each([
    ["in the wrong account", () => aws.reset(), "Check --cluster, --context and --profile"],
    [
      "in an account that has another cluster of this name",
      () => (aws.reset(), aws.region().instance(null, { "/dev/xvda": { tags: PROD } }, { tags: PROD })),
      "Check --cluster, --context and --profile",
    ],
    [
      "with the context of another cluster",
      () => (aws.region().instances[0]!.tags = { "ivol:cluster": "prod-2" }),
      "Did you mean prod-2?",
    ],
    ["when a Node's instance is in another account", anotherAccount, "The Node far is Ready"],
    ["when a proxy answers for EC2", () => aws.before("DescribeVolumes", badReply(PROXY_PAGE)), "Something other"],
  ])("%s", async (_, arrange, reason) => {
    const { untouched } = await stale();
    await arrange();
    const result = await prune("--yes");
    expect([result.code, outcomes(result), await untouched()]).toEqual([2, ["unknown"], true]);
    expect(result.stderr).toContain(reason);
  });

  test("when it is in another region, whichever region is named", async () => {
    const { untouched } = await stale();
    aws.region("eu-west-1").volume({}, { id: "vol-dead" });
    for (const flags of [[], ["--region", "us-east-1"], ["--region", "us-west-2"]]) {
      const kept = [{ reason: "available in eu-west-1a" }];
      expect(await prune("--yes", ...flags)).toMatchObject({ code: 0, json: { persistentVolumes: [], kept } });
    }
    expect(await untouched()).toBe(true);
  });

  test("when a region is forbidden, until the cluster's own are named", async () => {
    await stale();
    const forbidden = aws.region("eu-west-1");
    aws.refuse("DescribeVolumes", "UnauthorizedOperation", ({ region }) => region === forbidden);
    expect(await prune("--yes")).toMatchObject({ code: 2, stderr: expect.stringContaining("with --region") });
    expect(outcomes(await prune("--yes", "--region", "us-east-1,eu-west-1"))).toEqual(["unknown"]);
    const named = await prune("--yes", "--region", "us-east-1");
    expect([outcomes(named), named.json.notes]).toEqual([["removed"], [expect.stringContaining("eu-west-1")]]);
  });

  test("when it may be in the account of a Node that is not Ready", async () => {
    const { untouched } = await stale();
    await anotherAccount();
    await cluster.must("PATCH", `${NODES}/far/status`, {
      status: { conditions: [{ type: "Ready", status: "False" }] },
    });
    const result = await prune("--yes");
    expect([result.code, outcomes(result), await untouched()]).toEqual([1, ["unknown"], true]);
  });

  test("when its label names another account, or it has none and another's label does", async () => {
    const { untouched } = await stale();
    const labelled = async (volumeId: string, account: string) =>
      cluster.must("PATCH", (await offer(volumeId)).path, { metadata: { labels: { "ivol.dev/account": account } } });
    await labelled("vol-fa0", "999999999999");
    await labelled("vol-0c", ACCOUNT);
    const rows = (await prune("--yes")).json.persistentVolumes;
    const byVolume = Object.fromEntries(rows.map(({ volumeId, outcome }) => [volumeId, outcome]));
    expect(byVolume).toEqual({ "vol-dead": "unknown", "vol-fa0": "unknown", "vol-0c": "removed" });
    expect(await untouched()).toBe(true);
  });

  test("while it is in the Recycle Bin", async () => {
    const { untouched } = await stale();
    aws.region("eu-west-1").recycleBin.push(aws.region("eu-west-1").volume({}, { id: "vol-dead" }));
    aws.region("eu-west-1").volumes = [];
    const kept = [{ reason: expect.stringContaining("ivol undelete vol-dead") }];
    expect(await prune("--yes")).toMatchObject({ code: 0, json: { persistentVolumes: [], kept } });
    expect(await untouched()).toBe(true);
  });

  test("while its claim waits for a rebind, also one that was interrupted, and until its slot is removed", async () => {
    const { volume, untouched } = await stale();
    const restored = slot(aws.region(), "a");
    aws.region().snapshot("vol-dead", restored.volume.tags);
    const kept = {
      volumeId: "vol-dead",
      reason: expect.stringContaining("ivol rebind --cluster prod --group db --slot a"),
    };
    const waits = { code: 0, json: { kept: expect.arrayContaining([expect.objectContaining(kept)]) } };
    expect(await prune("--yes")).toMatchObject(waits);
    expect(await untouched()).toBe(true);

    const successor = await offer(restored.volume.id);
    await cluster.must("PATCH", successor.path, { spec: { claimRef: { namespace: "default", name: "data" } } });
    await cluster.must("DELETE", `${CLAIMS}/data`);
    await eventually("the release", async () => (await cluster.get(volume.path)).status.phase === "Released");
    expect(await prune("--yes")).toMatchObject(waits);

    aws.region().groups = [];
    aws.region().remove(restored.volume);
    expect(outcomes(await prune("--yes"))).toEqual(["removed", "removed"]);
  });

  test("while a Node has its label, or a pod runs on it", async () => {
    const { node, volume, untouched } = await stale();
    const held = (reason: string) => ({
      code: 1,
      json: { persistentVolumes: [{ outcome: "unknown", reason: expect.stringContaining(reason) }] },
    });
    await barePod("user", "data", { nodeName: node });
    await cluster.must("PATCH", `${PODS}/user/status`, { status: { phase: "Running" } });
    expect(await prune("--yes")).toMatchObject(held("the pod user is Running"));
    const carrier = await addInstance(volume);
    expect(await prune("--yes")).toMatchObject(held(`the Node ${carrier} has its label`));
    expect(await untouched()).toBe(true);
  });

  test("when it is a local volume's", async () => {
    const [lost, present] = [await offer(), await offer()];
    await addInstance(present);
    const result = await prune("--yes");
    expect(result).toMatchObject({ code: 1, json: { persistentVolumes: [{ name: lost.name, outcome: "unknown" }] } });
    expect(await isUntouched(lost.path)).toBe(true);
  });
});

test("instance store is gone with its instance, at a stop or with a later generation, and on no other evidence", async () => {
  const GENERATION = "ivol.dev/instance-store";
  const cases = [
    { state: "terminated", outcome: "removed" },
    { state: "stopped", outcome: "removed" },
    { state: "running", node: { generation: "later" }, outcome: "removed" },
    { state: "terminated", node: { generation: "own", carries: true, ready: "False" }, outcome: "unknown" },
    { state: "stopped", node: { generation: "own", carries: true }, outcome: "unknown" },
    { state: "running", outcome: "unknown" },
    { state: "running", node: { generation: "own" }, outcome: "unknown" },
    { state: "running", node: { generation: "own", carries: true }, outcome: undefined },
  ];
  const names: string[] = [];
  await addInstance();
  for (const { state, node } of cases) {
    const { id } = aws.region().instance(null, {}, { tags: PROD, state });
    const volume = await offer();
    await cluster.must("PATCH", volume.path, { metadata: { labels: { [GENERATION]: `${id}.own` } } });
    names.push(volume.name);
    if (!node) continue;
    await cluster.addNode(id, {
      labels: { [GENERATION]: `${id}.${node.generation}`, ...(node.carries && nodeLabel(volume)) },
    });
    const conditions = [{ type: "Ready", status: node.ready ?? "True" }];
    await cluster.must("PATCH", `${NODES}/${id}/status`, { status: { conditions } });
  }
  const { persistentVolumes } = (await prune("--yes")).json;
  expect(names.map((name) => persistentVolumes.find((row) => row.name === name)?.outcome)).toEqual(
    cases.map(({ outcome }) => outcome),
  );
});

describe("between the plan and the deletion", () => {
  const atSecondLook = (change: () => unknown) => aws.before("DescribeVolumes", (_, count) => count === 2 && change());

  test.each([
    ["the disk comes back", "skipped", () => aws.region().volume({}, { id: "vol-dead" })],
    ["a Node takes the label", "skipped", (volume) => addInstance(volume)],
    ["EC2 stops answering", "failed", badReply(PROXY_PAGE)],
  ])("%s, and nothing is deleted", async (_, outcome, change) => {
    const { volume, untouched } = await stale();
    atSecondLook(() => change(volume));
    expect([outcomes(await prune("--yes")), await untouched()]).toEqual([[outcome], true]);
  });

  test("a PersistentVolume that is made again after the last look survives", async () => {
    await addInstance();
    const { name, path } = await offer("vol-dead");
    const again = scratchFile("pv.json", JSON.stringify(await registered({ volumeId: "vol-dead" })));
    const kubectl = `'${tool("kubectl")}'`;
    const replace = `${kubectl} delete pv ${name} && ${kubectl} create -f '${again}'`;
    const folder = scratch({ kubectl: `#!/bin/sh\n[ "$2" != delete ] || { ${replace}; } >&2\nexec ${kubectl} "$@"` });
    chmodSync(join(folder, "kubectl"), 0o755);
    const { uid } = (await cluster.get(path)).metadata;
    await run([...PRUNE, "--yes"], { first: [folder] });
    expect(await isUntouched(path)).toBe(true);
    expect((await cluster.get(path)).metadata.uid).not.toBe(uid);
  });
});

test("a new claim with the old one's name stays, and so does a PersistentVolume that only has our label", async () => {
  const { volume } = await stale();
  await cluster.must("DELETE", `${CLAIMS}/data`);
  await eventually("the release", async () => (await cluster.get(volume.path)).status.phase === "Released");
  const successor = await claim("data", await offer(aws.region().volume().id));
  await cluster.must("POST", VOLUMES, {
    metadata: { name: "copy", labels: volume.metadata.labels },
    spec: volume.spec,
  });
  expect((await prune("--yes")).json.persistentVolumes).toMatchObject([{ claim: null, outcome: "removed" }]);
  expect([await isUntouched(successor), await isUntouched(`${VOLUMES}/copy`)]).toEqual([true, true]);
});

test("a pod with no controller is kept, and starts once its claim is made again", async () => {
  await stale();
  await barePod("lone", "data");
  const { code, stdout } = await run(["prune", "--cluster", "prod", "--context", "test", "--yes"]);
  expect([code, flowed(stdout)]).toEqual([0, expect.stringContaining("waits for that: default/lone.")]);
  const node = await addInstance(await offer(aws.region().volume().id));
  await cluster.must("POST", CLAIMS, { metadata: { name: "data" }, spec: CLAIM });
  expect(await placement("lone")).toBe(node);
});

test("a claim that a finalizer holds is not called removed", async () => {
  await stale();
  await cluster.must("PATCH", `${CLAIMS}/data`, { metadata: { finalizers: ["example.com/hold"] } });
  const result = await prune("--yes");
  await cluster.must("PATCH", `${CLAIMS}/data`, { metadata: { finalizers: null } });
  expect([result.code, outcomes(result)]).toEqual([1, ["terminating"]]);
});

test("a user who may only read gets the plan, and a failure with --yes", async () => {
  const { untouched } = await stale();
  const apiVersion = "rbac.authorization.k8s.io/v1";
  const resources = ["persistentvolumes", "persistentvolumeclaims", "pods", "nodes"];
  const metadata = { name: "reader" };
  await cluster.apply([
    { apiVersion, kind: "ClusterRole", metadata, rules: [{ apiGroups: [""], resources, verbs: ["list"] }] },
    {
      ...{ apiVersion, kind: "ClusterRoleBinding", metadata, roleRef: { kind: "ClusterRole", name: "reader" } },
      subjects: [{ kind: "ServiceAccount", name: "default", namespace: "default" }],
    },
  ]);
  const { status } = await cluster.must("POST", "/api/v1/namespaces/default/serviceaccounts/default/token", {});
  const kubeconfig = scratchFile("kubeconfig", cluster.kubeconfigFor({ token: status.token }));
  expect(outcomes(await run(PRUNE, { kubeconfig }))).toEqual(["planned"]);
  const result = await run([...PRUNE, "--yes"], { kubeconfig });
  expect([result.code, outcomes(result), await untouched()]).toEqual([2, ["failed"], true]);
  expect(result.stderr).toContain("Forbidden");
});

test("under seeded faults, no claim is deleted whose data can come back, and no exit 0 is false", async () => {
  const region = aws.region();
  await addInstance();
  const restored = slot(region, "a").volume;
  region.snapshot("vol-01d", restored.tags);
  region.recycleBin.push({ ...restored, id: "vol-b1" });
  const recoverable: string[] = [];
  for (const id of ["vol-01d", "vol-b1", aws.region("eu-west-1").volume().id]) {
    const volume = await offer(id);
    recoverable.push(volume.path, await claim(id, volume));
  }
  const codes = new Set<number | null>();
  for (let seed = 1; seed <= Number(process.env.IVOL_FAULT_SEEDS ?? 12); seed++) {
    const gone = await offer(`vol-dead${seed}`);
    aws.forgetFaults();
    aws.calls = [];
    const faults = new RandomFaults(aws, seed);
    // An apply that is half done has deleted the slot's Auto Scaling group.
    const groups = region.groups;
    if (faults.strikes("group missing", 0.5)) region.groups = [];
    const { code } = await run([...PRUNE, "--yes"], { account: { ...aws.env, AWS_MAX_ATTEMPTS: "2" } });
    region.groups = groups;
    codes.add(code);
    for (const path of recoverable) expect([seed, path, await isUntouched(path)]).toEqual([seed, path, true]);
    if (code === 0) expect((await cluster.request("GET", gone.path)).status).toBe(404);
    await cluster.request("DELETE", gone.path);
  }
  expect([...codes]).toEqual(expect.arrayContaining([0, 2]));
}, 300_000);

test.each([
  [["prune"], "--cluster"],
  [["prune", "--cluster", "prod", "--context", ""], "empty"],
  [["prune", "--cluster", "prod", "--context", "other"], "other"],
])("%j exits 2, and says why", async (args, reason) => {
  aws.region();
  expect(await run(args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(reason) });
});
