import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ivol } from "../../testbed/cli";
import { scratch, scratchFile } from "../../testbed/files";
import { daysAgo, type StoredRegion, usePagingServer } from "../../testbed/paging";
import { AUTO_MODE, byId, database, flowed, KOPS, persistentVolumes, PROD, slot } from "../clusters";

const aws = usePagingServer();
let region: StoredRegion;
beforeEach(() => void (region = aws.region()));

const audit = (...args: string[]) => ivol(["audit", "--cluster", "prod", ...args]);
const json = async (...args: string[]) => (await audit("--format", "json", ...args)).json;

describe("whose a volume is", () => {
  test.each([
    (name) => ({ "ivol:cluster": name }),
    (name) => ({ [`kubernetes.io/cluster/${name}`]: "owned" }),
    (name) => ({ [`kubernetes.io/cluster/${name}`]: "shared" }),
    (name) => ({ KubernetesCluster: name }),
    (name) => ({ "ebs.csi.aws.com/cluster-name": name }),
    (name) => ({ "eks:cluster-name": name }),
    (name) => ({ "eks:eks-cluster-name": name }),
  ])("ownership tag %# finds prod, and never prod-2", async (tags) => {
    const ours = region.volume(tags("prod"));
    for (const other of ["prod-2", "preprod", "Prod"]) region.volume(tags(other));
    expect(byId(await json(), "fate")).toEqual({ [ours.id]: "retained" });
  });

  test("untagged volumes are found through the cluster's groups and instances, stopped ones too", async () => {
    const { root, data } = database(region, { tagged: false });
    database(region, { cluster: "prod-2", tagged: false });
    const tags = { "aws:eks:cluster-name": "prod", "eks:nodegroup-name": "web" };
    const [stopped] = region.instance(null, { "/dev/xvda": {} }, { tags, state: "stopped" }).volumes;
    expect(byId(await json(), "group")).toEqual({ [root.id]: "db", [data.id]: "db", [stopped!.id]: "web" });
  });

  test("the nodes that EKS Auto Mode hides are found, and node pools count as groups", async () => {
    const node = (pool, managed) =>
      region.instance(null, { "/dev/xvda": {} }, { managed, tags: { ...AUTO_MODE, ...pool } }).volumes[0]!.id;
    const hidden = node({ "eks:kubernetes-node-pool-name": "system" }, true);
    const karpenters = node({ "karpenter.sh/nodepool": "spot" }, false);
    expect(byId(await json(), "group")).toEqual({ [hidden]: "system", [karpenters]: "spot" });
  });

  test("detached volumes of claims that name no cluster are mentioned, until --volumes claims them", async () => {
    database(region);
    const claim = { "kubernetes.io/created-for/pv/name": "pvc-1" };
    const { id } = region.volume(claim);
    region.volume({ ...claim, KubernetesCluster: "dev" });
    region.volume();
    expect(flowed((await audit()).stdout)).toContain(
      `Not counted: 1 volume (100 GiB, $8.00 a month) that Kubernetes created and whose tags name no cluster, such as ${id}.`,
    );
    expect((await json("--volumes", persistentVolumes({ a: id }))).notes).toEqual([]);
  });

  test.each(["unlisted", "detached"] as const)(
    "an instance's volume that is %s is asked for again, and then makes the audit partial",
    async (lag) => {
      const { data } = database(region);
      database(region, { cluster: "dev" }).data.lag = lag;
      aws.before("DescribeVolumes", (_, count) => (data.lag = count === 2 ? undefined : lag));
      expect(await json()).toMatchObject({ partial: false, volumes: [{}, { id: data.id, fate: "will-be-retained" }] });
      expect(await audit()).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(`${data.id}, which EC2 does not`),
      });
    },
  );

  test("a name that matches nothing says so, and offers near ones", async () => {
    region.volume({ KubernetesCluster: "prod.example.com" });
    region.volume({ KubernetesCluster: "prdo" });
    region.volume({ KubernetesCluster: "staging" });
    const { code, stdout } = await audit();
    expect(flowed(stdout)).toBe(
      "Nothing in us-east-1 matches the cluster prod. Did you mean prdo or prod.example.com? ",
    );
    expect(code).toBe(0);
  });

  test("with no cluster, every detached volume is listed by owner", async () => {
    database(region);
    const [owned, stray] = [region.volume(PROD), region.volume()];
    const { code, stdout } = await ivol(["audit"]);
    expect(stdout).toMatch(new RegExp(`of prod: 1 volume[^]*${owned.id}[^]*with no owner: 1 volume[^]*${stray.id}`));
    expect(stdout.match(/vol-/g)).toHaveLength(2);
    expect(code).toBe(1);
  });
});

describe("before a teardown", () => {
  test("each volume's fate comes from its instance's flag, and nothing is changed", async () => {
    const { root, data } = database(region);
    data.tags["ivol:retain"] = "false";
    const { code, json: report } = await audit("--format", "json");
    expect(byId(report, "fate")).toEqual({ [root.id]: "deleted-with-instance", [data.id]: "will-be-retained" });
    expect([code, report.totals.retainedGiB, aws.changes]).toEqual([0, 0, []]);
    expect(flowed((await audit()).stdout)).toContain("delete 1 volume and leave 1 volume (500 GiB, $40.00 a month)");
  });

  test("a live kops cluster takes along what has its tag and is not shared", async () => {
    const group = region.group("nodes.k.example.com", { ...KOPS, "kops.k8s.io/instancegroup": "nodes" });
    const [root, tagged, untagged] = region.instance(group, {
      "/dev/xvda": { tags: KOPS },
      "/dev/xvdd": { deleted: false, tags: KOPS },
      "/dev/xvde": { deleted: false },
    }).volumes;
    const detached = region.volume({ KubernetesCluster: "k.example.com" });
    const shared = region.volume({ ...KOPS, "kubernetes.io/cluster/k.example.com": "shared" });
    const fates = async () => byId((await ivol(["audit", "--cluster=k.example.com", "--format=json"])).json, "fate");
    expect(await fates()).toEqual({
      [root!.id]: "deleted-with-instance",
      [tagged!.id]: "deleted-with-cluster",
      [untagged!.id]: "will-be-retained",
      [detached.id]: "deleted-with-cluster",
      [shared.id]: "retained",
    });
    region.tearDown();
    expect((await fates())[detached.id]).toBe("retained");
  });

  test("a group of ours that kept a kops tag is no kops cluster", async () => {
    const { group, data } = database(region);
    group.tags["kops.k8s.io/instancegroup"] = "db";
    expect(byId(await json(), "fate")[data.id]).toBe("will-be-retained");
  });

  test("a slot's volume goes with the cluster, whether the slot runs, waits or is paused", async () => {
    const [a, b, c] = [slot(region, "a"), slot(region, "b"), slot(region, "c", 0)];
    const instance = a.start();
    const { code, json: report } = await audit("--format", "json");
    for (const { volume } of [a, b, c]) expect(byId(report, "fate")[volume.id]).toBe("deleted-with-cluster");
    expect(report.slots).toMatchObject([
      { group: "db", slot: "a", state: "running", instanceId: instance.id, volumeIds: [a.volume.id] },
      { slot: "b", state: "waiting", instanceId: null },
      { slot: "c", state: "paused", volumeIds: [c.volume.id] },
    ]);
    expect(code).toBe(0);
    expect((await audit()).stdout).toMatch(/db +c +paused/);
  });

  test("a slot's other retained volumes outlive it as any do", async () => {
    slot(region, "a");
    const logs = region.volume({ ...PROD, "ivol:slot": "a", "ivol:device": "/dev/xvde" });
    expect(byId(await json(), "fate")[logs.id]).toBe("retained");
  });
});

describe("after a teardown", () => {
  test("a leftover shows its origin, latest completed snapshot, and cost with IOPS and throughput", async () => {
    const tags = { ...PROD, "ivol:device": "/dev/xvdd", "ivol:retain": "true" };
    const { id } = region.volume(tags, { size: 500, iops: 4000, throughput: 250, created: daysAgo(40) });
    const latest = region.snapshot(id, {}, { started: daysAgo(2), size: 500 });
    region.snapshot(id, {}, { started: daysAgo(9), size: 400 });
    region.snapshot(id, {}, { state: "pending" });
    region.snapshot("vol-ffffffff", { "ivol:cluster": "prod-2" });
    const report = await json();
    expect(report.volumes).toMatchObject([
      { id, region: "us-east-1", group: "db", device: "/dev/xvdd", sizeGiB: 500, monthlyUsd: 50 },
    ]);
    expect(report.snapshots.map((snapshot) => snapshot.monthlyUsd)).toEqual([20, 25, 5]);
    expect(report.totals).toMatchObject({ retainedGiB: 500, monthlyUsd: 50, snapshotsMonthlyUsd: 50 });
    const { code, stdout } = await audit();
    expect(flowed(stdout)).toContain(`500 GiB gp3 $50.00 us-east-1a 40d retained on purpose ${latest.id} (2d)`);
    expect(stdout).toMatch(/list prices for us-east-1, 20\d\d-\d\d/);
    const narrow = (await ivol(["audit", "--cluster", "prod"], { columns: 80 })).stdout;
    expect(narrow).toMatch(new RegExp(`${id} .* \\$50.00`));
    expect(narrow.split("\n").filter((line) => line.length > 80 && !line.includes("ivol cleanup"))).toEqual([]);
    expect(code).toBe(1);
  });

  test.each([
    [{ "ivol:retain": "true" }, "on-purpose"],
    [{ "kubernetes.io/created-for/pvc/name": "data" }, "kubernetes"],
    [{ "k8s.io/etcd/main": "a/a,b,c" }, "etcd"],
    [{ "ivol:retain": "false" }, "unexplained"],
    [{}, "unexplained"],
  ])("with %j it is still there for the reason %s", async (tags, reason) => {
    region.volume({ ...PROD, ...tags });
    expect((await json()).volumes[0].reason).toBe(reason);
  });

  test("a volume that is being deleted is not retained", async () => {
    region.volume(PROD, { state: "deleting" });
    expect((await json()).volumes).toEqual([]);
  });

  test("an unknown type costs unknown, and so does the total", async () => {
    const [known, unknown] = [region.volume(PROD), region.volume(PROD, { type: "gp9" })];
    const report = await json();
    expect(byId(report, "monthlyUsd")).toEqual({ [known.id]: 8, [unknown.id]: null });
    expect(report.totals.monthlyUsd).toBeNull();
    expect(flowed((await audit()).stdout)).toContain("$8.00 a month plus 1 of unknown cost");
  });

  test("--prices replaces the table and its label", async () => {
    const [priced, unpriced] = [region.volume(PROD, { type: "gp9" }), region.volume(PROD)];
    const table = { region: "eu-west-1", date: "2027-01", snapshotPerGiB: 1, volumes: { gp9: { perGiB: 0.5 } } };
    const report = await json("--prices", scratchFile("prices.json", JSON.stringify(table)));
    expect(byId(report, "monthlyUsd")).toEqual({ [priced.id]: 50, [unpriced.id]: null });
    expect(report.prices).toEqual({ region: "eu-west-1", date: "2027-01" });
  });
});

describe("a saved audit", () => {
  async function saved(...args: string[]) {
    const file = join(scratch(), "before.json");
    await audit("--save", file, ...args);
    return file;
  }

  test("finds the untagged survivors, in the regions that it was made in", async () => {
    const far = aws.region("eu-west-1");
    const { data } = database(far, { tagged: false });
    const file = await saved("--region", "eu-west-1");
    far.tearDown();
    expect((await json("--region", "eu-west-1")).volumes).toEqual([]);
    const { code, json: report } = await ivol(["audit", "--since", file, "--format", "json"]);
    expect(report.volumes).toMatchObject([
      { id: data.id, fate: "retained", reason: "on-purpose", group: "db", device: "/dev/xvdd" },
    ]);
    expect([code, report.missing]).toEqual([1, []]);
    expect((await json("--since", file, "--region", "us-east-1")).notes).toContainEqual(
      expect.stringContaining("Not checked: 2 saved volumes"),
    );
  });

  test("names a volume that should have survived and is gone", async () => {
    const { data } = database(region);
    const file = await saved();
    region.tearDown();
    region.remove(data);
    const { code, stdout } = await audit("--since", file);
    expect(stdout).toMatch(new RegExp(`^1 volume that should have survived is gone[^]*${data.id}`));
    expect(code).toBe(1);
  });

  test.each([
    ["cleanup deleted it on", 0, { "ivol:volume-deleted": "true" }, {}],
    ["has no record of the deletion", 0, {}, {}],
    ["failed", 1, {}, { state: "error" }],
    ["is pending", 1, {}, { state: "pending" }],
    ["is of a run that did not delete it", 1, { "ivol:volume-deleted": "false" }, {}],
    ["is marked as superseded", 1, { "ivol:superseded": "true" }, {}],
    ["has no record of the deletion, from before the audit", 1, {}, { started: daysAgo(1) }],
  ])("with a snapshot that %s, it counts %i volumes as lost", async (_, lost, tags, more) => {
    const { data } = database(region);
    const file = await saved();
    region.tearDown();
    region.remove(data);
    region.snapshot(data.id, { "ivol:cleanup": data.id, ...tags }, more);
    const { code, json: report } = await audit("--since", file, "--format", "json");
    expect([code, report.missing.length]).toEqual([lost, lost]);
  });

  test.each([
    ["cut off", (text) => text.slice(0, 300), "cut off"],
    ["of a later version", (text) => text.replace('"auditVersion": 1', '"auditVersion": 2'), "needs a later ivol"],
    ["no audit", () => "kind: InstanceGroup", "is not a JSON object"],
    ["of another region", (text) => text.replaceAll("us-east-1", "eu-west-1"), "eu-west-1, which this audit left out"],
  ])("a file that is %s is not saved over", async (_, spoil, cause) => {
    database(region);
    const text = spoil(readFileSync(await saved(), "utf8"));
    const file = scratchFile("before.json", text);
    const { code, stderr } = await audit("--save", file);
    expect([code, readFileSync(file, "utf8")]).toEqual([2, text]);
    expect(stderr).toMatch(new RegExp(`was not replaced: .*${cause}`));
  });

  test("may go into an empty file, as mktemp makes, but not in place of a folder", async () => {
    database(region);
    const file = scratchFile("before.json", "");
    expect([(await audit("--save", file)).code, (await audit("--since", file)).code]).toEqual([0, 0]);
    expect(await audit("--save", scratch())).toMatchObject({ code: 2, stderr: expect.stringContaining("not a file") });
  });

  test("calls nothing gone when the listing failed, and is not replaced by a partial one", async () => {
    database(region);
    const file = await saved();
    const before = readFileSync(file, "utf8");
    aws.refuse("DescribeVolumes", "UnauthorizedOperation");
    expect(await json("--since", file, "--save", file)).toMatchObject({ partial: true, missing: [] });
    expect(readFileSync(file, "utf8")).toBe(before);
    expect(existsSync(await saved())).toBe(false);
  });

  test("is not saved over while it is the only record of a survivor", async () => {
    const { data } = database(region, { tagged: false });
    const file = await saved();
    expect((await audit("--save", file)).code).toBe(0);
    const before = readFileSync(file, "utf8");
    region.tearDown();
    expect(await audit("--save", file)).toMatchObject({ code: 2, stderr: expect.stringContaining(data.id) });
    expect(readFileSync(file, "utf8")).toBe(before);
    expect((await audit("--since", file, "--save", file)).code).toBe(1);
    expect(JSON.parse(readFileSync(file, "utf8")).volumes).toMatchObject([{ id: data.id, fate: "retained" }]);
  });

  test("of another cluster is refused", async () => {
    const { code, stderr } = await ivol(["audit", "--cluster", "dev", "--since", await saved()]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("of the cluster prod, not of dev")]);
  });
});

test("--volumes marks what a PersistentVolume names, and PersistentVolumes whose disk is gone", async () => {
  const [csi, inTree, local, free] = [region.volume(), region.volume(PROD), region.volume(PROD), region.volume(PROD)];
  const kind = "PersistentVolume";
  const file = persistentVolumes(
    { csi: csi.id, lost: "vol-0dead", efs: "fs-0123" },
    { kind, metadata: { name: "old" }, spec: { awsElasticBlockStore: { volumeID: `aws://us-east-1a/${inTree.id}` } } },
    { kind, metadata: { name: "ours", labels: { "ivol.dev/volume-id": local.id } }, spec: { local: {} } },
  );
  const report = await json("--volumes", file);
  expect(byId(report, "persistentVolume")).toEqual({
    [csi.id]: "csi",
    [inTree.id]: "old",
    [local.id]: "ours",
    [free.id]: null,
  });
  expect(report.danglingPersistentVolumes).toEqual([{ name: "lost", volumeId: "vol-0dead" }]);
});

test("a tag's value stays text in every format", async () => {
  const group = '=1+1,"|<b>\u009b2J\n';
  region.volume({ ...PROD, "ivol:group": group });
  expect((await audit()).stdout).toContain('=1+1,"|<b>\\u009b2J\\u000a');
  expect((await audit("--format", "csv")).stdout).toContain(`,"'=1+1,""|<b>\\u009b2J\\u000a",`);
  expect((await audit("--format", "markdown")).stdout).toContain('| =1+1,"\\|&lt;b&gt;');
  expect((await json()).volumes[0].group).toBe(group);
});

test("CSV has a row for each volume and snapshot", async () => {
  const { id } = region.volume(PROD, { type: "gp9" });
  region.snapshot(id);
  const [head, ...rows] = (await audit("--format", "csv")).stdout
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  expect(rows.map((row) => Object.fromEntries(head!.map((title, at) => [title, row[at]])))).toMatchObject([
    { kind: "volume", id, fate: "retained", monthlyUsd: "unknown", partial: "false" },
    { kind: "snapshot", volumeId: id, monthlyUsd: "5.00", prices: expect.stringContaining("us-east-1") },
  ]);
});
