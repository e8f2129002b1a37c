import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { parse } from "yaml";
import { clusterManifest } from "../../src/bootstrap/cluster";
import { BIN, succeed } from "../testbed/cli";
import { ROOT, scratch } from "../testbed/files";
import { type Credentials, type Kubernetes, startKubernetes } from "../testbed/kubernetes";
import { eventually } from "../testbed/servers";
import { tool } from "../testbed/tools";

const VOLUMES = "/api/v1/persistentvolumes";
const CLAIMS = "/api/v1/namespaces/default/persistentvolumeclaims";
const PODS = "/api/v1/namespaces/default/pods";

const PAGE = readFileSync(join(ROOT, "docs/kubernetes.md"), "utf8");

/** The page's one code block that holds this text. */
function block(text: string) {
  const blocks = [...PAGE.matchAll(/^```\w+\n(.*?)^```$/gms)].map((match) => match[1]!);
  const found = blocks.filter((each) => each.includes(text));
  expect(found).toHaveLength(1);
  return found[0]!;
}

let kubernetes: Kubernetes;
let node: Credentials;

async function runBlock(text: string, variables = {}, cwd = scratch()) {
  const PATH = [dirname(tool("kubectl")), process.env.PATH].join(delimiter);
  const env = { PATH, HOME: cwd, KUBECONFIG: kubernetes.kubeconfig, ...variables };
  const script = `ivol() { "${process.execPath}" "${BIN}" "$@"; }\n${block(text)}`;
  return (await succeed("bash", ["-e", "-c", script], { cwd, env })).stdout;
}

const affinity = (...matchExpressions: object[]) => ({ required: { nodeSelectorTerms: [{ matchExpressions }] } });
const labelExists = (id: string) => ({ key: `volume.ivol.dev/${id}`, operator: "Exists" });

/** A PersistentVolume as a node registers it. */
const volume = ({
  id = randomUUID() as string,
  path = `/dev/disk/by-partuuid/${id}`,
  metadata = {},
  spec = {},
} = {}) => ({
  apiVersion: "v1",
  kind: "PersistentVolume",
  metadata: { name: `ivol-${id}`, labels: { "ivol.dev/volume": id }, ...metadata },
  spec: {
    capacity: { storage: "10Gi" },
    accessModes: ["ReadWriteOnce"],
    persistentVolumeReclaimPolicy: "Retain",
    storageClassName: "ivol",
    volumeMode: "Block",
    local: { path },
    nodeAffinity: affinity(labelExists(id)),
    ...spec,
  },
});

const tryToCreate = (object: object, as?: Credentials) =>
  kubernetes.request("POST", `${VOLUMES}?dryRun=All`, object, as);
const refusal = (reason: string) => ({
  ok: false,
  body: { message: expect.stringMatching(`'ivol-node-volumes'.* denied request: .*${reason}`) },
});
const reaches = (path: string, phase: string) =>
  eventually(`${path} to be ${phase}`, async () => (await kubernetes.get(path)).status.phase === phase);

beforeAll(async () => {
  kubernetes = await startKubernetes({ controllers: true, tokenNodes: ["eks"] });
  node = await kubernetes.nodeCertificate("first");
  expect((await tryToCreate(volume(), node)).status).toBe(403);
  await runBlock("--kubernetes >", {}, scratch({ "db.yaml": block("kind: InstanceGroup") }));
  const unretained = volume({ spec: { persistentVolumeReclaimPolicy: "Delete" } });
  await eventually("the policy", async () => (await tryToCreate(unretained, node)).status === 422);
}, 240_000);

afterAll(() => kubernetes?.stop());

describe("a node creates", () => {
  const id = randomUUID();
  const lvm = `${randomBytes(16).toString("hex")}${"Ab3Z".repeat(8)}`;
  const lvmPath = `/dev/disk/by-id/dm-uuid-LVM-${lvm}`;
  const filesystem = { volumeMode: "Filesystem", local: { path: `/dev/disk/by-uuid/${id}`, fsType: "xfs" } };

  test.each([
    ["a partition", {}],
    ["a filesystem with mount options", { id, spec: { ...filesystem, mountOptions: ["noatime"] } }],
    ["a filesystem with none", { id, spec: { ...filesystem, mountOptions: [] } }],
    ["a logical volume", { id: "ab3z".repeat(8), path: lvmPath }],
    [
      "a volume with its own labels and class",
      { metadata: { labels: { a: "b" } }, spec: { storageClassName: "fast" } },
    ],
  ])("%s, with a certificate or a token", async (_, options) => {
    for (const as of [node, kubernetes.nodeToken("eks")]) {
      expect(await tryToCreate(volume(options), as)).toMatchObject({ status: 201, warnings: [] });
    }
  });

  const hostname = { key: "kubernetes.io/hostname", operator: "In", values: ["other"] };
  const eitherNode = [{ matchExpressions: [labelExists(id)] }, { matchExpressions: [hostname] }];
  const owner = { apiVersion: "v1", kind: "Node", name: "first", uid: id };

  test.each([
    ["a hostPath", { spec: { local: undefined, hostPath: { path: "/" } } }, "must be local"],
    ["a CSI volume", { spec: { local: undefined, csi: { driver: "a.b", volumeHandle: "c" } } }, "must be local"],
    ["a folder", { path: "/etc" }, "must be local"],
    ["a device's kernel name", { path: "/dev/nvme0n1" }, "must be local"],
    ["a path that only ends like ours", { path: `/mnt/dev/disk/by-uuid/${id}` }, "must be local"],
    ["a path that only starts like ours", { path: `/dev/disk/by-uuid/${id}/${id}` }, "must be local"],
    ["a path with a second line", { path: `/dev/disk/by-uuid/${id}\n` }, "must be local"],
    ["a path with no identifier", { metadata: { name: "ivol-x" }, path: "/dev/disk/by-uuid/" }, "must be local"],
    ["another volume's path", { path: `/dev/disk/by-uuid/${randomUUID()}` }, "must be named"],
    ["another name", { metadata: { name: "data" } }, "must be named"],
    ["the volume group's half of an LVM id", { id: lvm.slice(0, 32), path: lvmPath }, "must be named"],
    ["another volume's label", { spec: { nodeAffinity: affinity(labelExists(randomUUID())) } }, "one node affinity"],
    ["an affinity to a host", { spec: { nodeAffinity: affinity(hostname) } }, "one node affinity"],
    ["a second term", { spec: { nodeAffinity: { required: { nodeSelectorTerms: eitherNode } } } }, "one node affinity"],
    [
      "an affinity to every other node",
      { spec: { nodeAffinity: affinity({ ...labelExists(id), operator: "DoesNotExist" }) } },
      "one node affinity",
    ],
    ["a claim", { spec: { claimRef: { namespace: "default", name: "data" } } }, "may not bind"],
    ["the policy Delete", { spec: { persistentVolumeReclaimPolicy: "Delete" } }, "Retain"],
    ["the policy Recycle", { spec: { persistentVolumeReclaimPolicy: "Recycle" } }, "Retain"],
    ["shared access", { spec: { accessModes: ["ReadWriteOnce", "ReadWriteMany"] } }, "ReadWriteOnce"],
    ["mount options in Block mode", { spec: { mountOptions: ["noatime"] } }, "no mountOptions"],
    ["a filesystem type in Block mode", { spec: { ...filesystem, volumeMode: "Block" } }, "no fsType"],
    ["someone else's class", { spec: { storageClassName: "gp3" } }, "may not use this StorageClass"],
    ["no class", { spec: { storageClassName: undefined } }, "may not use this StorageClass"],
    [
      "an annotation",
      { metadata: { annotations: { "volume.beta.kubernetes.io/storage-class": "gp3" } } },
      "annotations",
    ],
    ["an owner", { metadata: { ownerReferences: [owner] } }, "owners"],
    ["a finalizer", { metadata: { finalizers: ["example.com/keep"] } }, "finalizers"],
  ])("no volume with %s, though an administrator can", async (_, options, reason) => {
    const object = volume({ id, ...options });
    expect(await tryToCreate(object, node)).toMatchObject(refusal(reason));
    expect(await tryToCreate(object)).toMatchObject({ status: 201 });
  });

  test("no other volume by way of a server-side apply", async () => {
    await expect(kubernetes.apply(volume({ path: "/etc" }), { as: node })).rejects.toThrow("must be local");
  });

  test("volumes in the classes of every file that was applied", async () => {
    await kubernetes.apply(clusterManifest([{ name: "other", spec: { storageClasses: [{ name: "no" }] } }]));
    await eventually(
      "the class",
      async () => (await tryToCreate(volume({ spec: { storageClassName: "no" } }), node)).ok,
    );
    expect(await tryToCreate(volume({ spec: { storageClassName: "fast" } }), node)).toMatchObject({ status: 201 });
  });
});

describe("a node changes", () => {
  const id = randomUUID();
  const path = `${VOLUMES}/ivol-${id}`;
  const claimRef = { namespace: "default", name: "reserved" };
  const tryToPatch = (patch: object, as?: Credentials) => kubernetes.request("PATCH", `${path}?dryRun=All`, patch, as);

  beforeAll(async () => {
    await kubernetes.must("POST", VOLUMES, volume({ id, spec: { volumeMode: "Filesystem" } }), node);
    await kubernetes.must("PATCH", path, { metadata: { annotations: { by: "admin" } }, spec: { claimRef } });
    await reaches(path, "Available");
  });

  test.each(["10Gi", "10485761Ki", "1Ti"])("a capacity of 10Gi to %s", async (storage) => {
    expect(await tryToPatch({ spec: { capacity: { storage } } }, node)).toMatchObject({ status: 200 });
  });

  test.each(["10485759Ki", "10G", "9Gi"])("no capacity of 10Gi to %s", async (storage) => {
    expect(await tryToPatch({ spec: { capacity: { storage } } }, node)).toMatchObject(refusal("may not lower"));
  });

  test.each([
    ["another claim", {}, { claimRef: { name: "mine" } }],
    ["no claim", {}, { claimRef: null }],
    ["a reclaim policy", {}, { persistentVolumeReclaimPolicy: "Delete" }],
    ["a class", {}, { storageClassName: "fast" }],
    ["an access mode", {}, { accessModes: ["ReadWriteMany"] }],
    ["mount options", {}, { mountOptions: ["ro"] }],
    ["a label", { labels: { a: "b" } }, {}],
    ["no labels", { labels: null }, {}],
    ["an annotation", { annotations: { by: "node" } }, {}],
    ["no finalizer", { finalizers: null }, {}],
    ["an owner", { ownerReferences: [{ apiVersion: "v1", kind: "Node", name: "first", uid: id }] }, {}],
  ])("no volume to have %s, even while raising its capacity", async (_, metadata, spec) => {
    const patch = { metadata, spec: { ...spec, capacity: { storage: "20Gi" } } };
    expect(await tryToPatch(patch, node)).toMatchObject(refusal("change nothing else"));
    expect(await tryToPatch(patch)).toMatchObject({ status: 200 });
  });

  test("not even the capacity of a volume that is not of our form", async () => {
    const spec = {
      local: undefined,
      nodeAffinity: undefined,
      csi: { driver: "ebs.csi.aws.com", volumeHandle: "vol-1" },
    };
    await kubernetes.must("POST", VOLUMES, volume({ metadata: { name: "theirs", labels: {} }, spec }));
    const patch = { spec: { capacity: { storage: "20Gi" } } };
    expect(await kubernetes.request("PATCH", `${VOLUMES}/theirs`, patch, node)).toMatchObject(refusal("must be local"));
  });

  test("no status and deletes nothing, even if another role would let it", async () => {
    const eks = kubernetes.nodeToken("eks");
    const remove = () => kubernetes.request("DELETE", path, undefined, eks);
    expect((await remove()).status).toBe(403);
    await kubernetes.kubectl([
      "create",
      "clusterrolebinding",
      "x",
      "--clusterrole=cluster-admin",
      "--user=system:node:eks",
    ]);
    await eventually("the role", async () => (await remove()).status !== 403);
    expect(await remove()).toMatchObject(refusal("may not delete"));
    expect(await kubernetes.request("PATCH", `${path}/status`, { status: { phase: "Failed" } }, eks)).toMatchObject(
      refusal("change nothing else"),
    );
  });
});

test("the API server finds no fault with the policy's types", async () => {
  const path = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/ivol-node-volumes";
  expect(await eventually("the type check", async () => (await kubernetes.get(path)).status.typeChecking)).toEqual({});
});

describe("following docs/kubernetes.md, step by step", () => {
  const id = randomUUID();
  const PV = `ivol-${id}`;
  const path = `${VOLUMES}/${PV}`;
  const placement = () => eventually("the pod's node", async () => (await kubernetes.get(`${PODS}/db`)).spec.nodeName);
  const removePod = () => kubernetes.must("DELETE", `${PODS}/db?gracePeriodSeconds=0`);

  async function joinWithDisk(name: string) {
    await kubernetes.addNode(name);
    const label = { metadata: { labels: { [`volume.ivol.dev/${id}`]: "true" } } };
    await kubernetes.must("PATCH", `/api/v1/nodes/${name}`, label, await kubernetes.nodeCertificate(name));
  }

  async function release(claim: string) {
    await kubernetes.must("DELETE", `${CLAIMS}/${claim}`);
    await reaches(path, "Released");
  }

  test("nothing is granted on a class that another provisioner has", async () => {
    const metadata = { name: "gp2" };
    await kubernetes.apply({ apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata, provisioner: "a.b/c" });
    const folder = scratch({ "db.yaml": block("kind: InstanceGroup").replace("fast", "gp2") });
    await expect(runBlock("--kubernetes >", {}, folder)).rejects.toThrow(/"gp2" is invalid/);
    expect((await kubernetes.kubectl(["get", "clusterrole", "ivol:class:gp2"])).stderr).toContain("NotFound");
  });

  test("the claim binds, and its pod goes to the node with the disk", async () => {
    await kubernetes.addNode("diskless");
    await joinWithDisk("first");
    const partition = { storage: `${500 * 1024 - 2}Mi` };
    await kubernetes.must(
      "POST",
      VOLUMES,
      volume({ id, spec: { storageClassName: "fast", capacity: partition } }),
      node,
    );
    await kubernetes.apply(block("kind: Pod"));
    expect(await placement()).toBe("first");
    expect((await kubernetes.get(`${CLAIMS}/data`)).spec.volumeName).toBe(PV);
  });

  test("the node raises the bound volume's capacity", async () => {
    const grown = await kubernetes.must("PATCH", path, { spec: { capacity: { storage: "600Gi" } } }, node);
    expect(grown).toMatchObject({ spec: { capacity: { storage: "600Gi" } }, status: { phase: "Bound" } });
  });

  test("the pod follows the disk to a new node, and not to one that reuses the name", async () => {
    await runBlock("delete node", { NODE: "first" });
    // The pod garbage collector would do this, after a minute.
    await removePod();
    await kubernetes.addNode("first");
    await joinWithDisk("second");
    await kubernetes.apply(block("kind: Pod"));
    expect(await placement()).toBe("second");
    expect((await kubernetes.get(`${CLAIMS}/data`)).status.capacity.storage).toBe("511998Mi");
  });

  test("a Released volume goes back to a claim of the same name", async () => {
    await removePod();
    await release("data");
    await runBlock('"uid":null', { PV });
    await kubernetes.apply(block("kind: Pod"));
    expect(await placement()).toBe("second");
  });

  test("a freed volume goes to any claim, such as the Rook device set's", async () => {
    await removePod();
    await release("data");
    await runBlock('"claimRef":null', { PV });
    await reaches(path, "Available");
    const [template] = parse(block("storageClassDeviceSets")).storage.storageClassDeviceSets[0].volumeClaimTemplates;
    await kubernetes.apply({ apiVersion: "v1", kind: "PersistentVolumeClaim", ...template, metadata: { name: "osd" } });
    await kubernetes.apply(block("kind: Pod").split("---\n")[1]!.replace("claimName: data", "claimName: osd"));
    expect(await placement()).toBe("second");
  });

  test("the volume and the claim of a disk that is gone are removed", async () => {
    await runBlock("delete node", { NODE: "second" });
    await removePod();
    await kubernetes.apply(block("kind: Pod").split("---\n")[1]!.replace("claimName: data", "claimName: osd"));
    await runBlock("delete pvc", { PV, CLAIM: "osd", POD: "db", NAMESPACE: "default" });
    for (const gone of [path, `${CLAIMS}/osd`]) expect((await kubernetes.request("GET", gone)).status).toBe(404);
  });
});
