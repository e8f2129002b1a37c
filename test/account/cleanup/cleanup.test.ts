import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ivol } from "../../testbed/cli";
import { scratchFile } from "../../testbed/files";
import { scratch } from "../../testbed/files";
import { badReply, daysAgo, PROXY_PAGE, type StoredRegion, usePagingServer } from "../../testbed/paging";
import { AUTO_MODE, byId, database, flowed, KOPS, persistentVolumes, PROD, slot } from "../clusters";

jest.mock("node:timers/promises", () => jest.requireActual("../clock"));

const aws = usePagingServer();
let region: StoredRegion;
beforeEach(() => void (region = aws.region()));

const cleanup = (...args: string[]) => ivol(["cleanup", "--format", "json", ...args]);
const prod = (...args: string[]) => cleanup("--cluster", "prod", "--yes", ...args);
const leftover = (tags = {}, more = {}) => region.volume({ ...PROD, ...tags }, more);
const attachment = { instanceId: "i-0other", device: "/dev/xvdf", deleted: false };

test("without --yes it prints its plan and changes nothing", async () => {
  const { id } = leftover();
  const { code, stdout } = await ivol(["cleanup", "--cluster", "prod"]);
  expect(flowed(stdout)).toContain(
    "This would delete 1 volume (100 GiB, $8.00 a month), after a safety snapshot of each.",
  );
  expect([code, aws.changes, stdout]).toEqual([1, [], expect.stringContaining(id)]);
});

test("it deletes the cluster's leftovers, each after a tagged snapshot, and no other volume", async () => {
  const many = Object.fromEntries(Array.from({ length: 47 }, (_, at) => [`tag${at}`, "x"]));
  const ours = [leftover({ "aws:backup": "x", team: "data" }), leftover(many)];
  ours.push(...Array.from({ length: 20 }, () => leftover()));
  const others = [region.volume({ "ivol:cluster": "prod-2" }), region.volume()];
  const { code, json } = await prod();
  expect(region.volumes).toEqual(others);
  expect(byId(json, "snapshotId")).toEqual(
    Object.fromEntries(region.snapshots.map(({ volumeId, id }) => [volumeId, id])),
  );
  expect(region.snapshots[0]!.tags).toEqual({
    ...PROD,
    team: "data",
    "ivol:cleanup": ours[0]!.id,
    "ivol:volume-deleted": "true",
  });
  expect([code, json.snapshots.length]).toEqual([0, 22]);
  expect((await prod()).code).toBe(0);
});

test("--no-snapshot takes none", async () => {
  leftover();
  await prod("--no-snapshot");
  expect([aws.changes, region.volumes]).toEqual([["DeleteVolume"], []]);
});

test("--group and --older-than narrow it", async () => {
  const kept = [leftover({}, { created: daysAgo(29) }), leftover({ "ivol:group": "web" }, { created: daysAgo(90) })];
  leftover({}, { created: daysAgo(31) });
  await prod("--group", "db", "--older-than", "30d");
  expect(region.volumes).toEqual(kept);
});

test("with a saved audit it takes untagged survivors, and their snapshots say whose they were", async () => {
  const { data } = database(region, { tagged: false });
  const file = join(scratch(), "before.json");
  await ivol(["audit", "--cluster", "prod", "--save", file]);
  region.tearDown();
  await cleanup("--since", file, "--yes");
  expect(region.volumes).toEqual([]);
  expect(region.snapshots).toMatchObject([
    { volumeId: data.id, tags: { "ivol:cluster": "prod", "ivol:group": "db", "ivol:device": "/dev/xvdd" } },
  ]);
});

describe("what it skips", () => {
  test.each([
    ["keep", 0, () => leftover({ "ivol:keep": "" })],
    ["keep", 0, () => leftover({ "IVOL:Keep": "false" })],
    ["shared", 0, () => leftover({ "kubernetes.io/cluster/prod": "shared" })],
    ["slot", 0, () => slot(region, "paused", 0).volume],
    ["slot", 0, () => slot(region, "waiting").volume],
    ["unavailable", 1, () => leftover({}, { state: "creating" })],
  ])("%s holds a volume even when it is named by id", async (hold, code, make) => {
    const { id } = make();
    for (const ended of [await prod(), await cleanup(id, "--yes")]) {
      expect([ended.code, ended.json.volumes]).toMatchObject([code, [{ id, outcome: "skipped", hold }]]);
    }
    expect(aws.changes).toEqual([]);
  });

  test.each([
    ["a byte order mark", "\uFEFF", 1],
    ["a colour code", "\u001b[0m", 1],
    ["a log prefix", "12:00:01 kubectl: ", 2],
  ])("a volume that only a second list names, after %s", async (_, between, code) => {
    const { id } = leftover();
    const lists = [persistentVolumes({}), persistentVolumes({ a: id })].map((file) => readFileSync(file, "utf8"));
    const ended = await cleanup(id, "--yes", "--volumes", scratchFile("lists.json", lists.join(`\n${between}`)));
    expect([ended.code, aws.changes]).toEqual([code, []]);
  });

  test("an attached volume, and one that a PersistentVolume names", async () => {
    const [attached, named] = [leftover({}, { attachment }), leftover()];
    const { code, json } = await cleanup(
      attached.id,
      named.id,
      "--yes",
      "--volumes",
      persistentVolumes({ a: named.id }),
    );
    expect(byId(json, "hold")).toEqual({ [attached.id]: "attached", [named.id]: "persistent-volume" });
    expect([code, aws.changes]).toEqual([1, []]);
  });

  test.each([
    ["live-cluster", () => (database(region), leftover())],
    ["live-cluster", () => ((database(region).instance.state = "stopped"), leftover())],
    ["idle-cluster", () => (region.group("n", PROD, { desired: 0 }), leftover({ "ebs.csi.aws.com/cluster": "true" }))],
    ["live-cluster", () => ((database(region).instance.unlisted = true), leftover())],
    [
      "live-cluster",
      () => (region.instance(null, { "/dev/xvda": {} }, { managed: true, tags: AUTO_MODE }), leftover()),
    ],
    ["on-demand-cluster", () => region.volume({ ...AUTO_MODE, "kubernetes.io/created-for/pv/name": "pvc-1" })],
    ["other-cluster", () => leftover({ KubernetesCluster: "dev" })],
    ["slot-without-group", () => leftover({ "ivol:slot": "a" })],
    ["kops-cluster", () => (region.group("n", { KubernetesCluster: "prod", "k8s.io/role/node": "1" }), leftover())],
  ])("%s holds a volume until it is named by id", async (hold, make) => {
    const { id } = make();
    expect(byId((await prod()).json, "hold")).toEqual({ [id]: hold });
    expect(aws.changes).toEqual([]);
    expect(byId((await prod(id)).json, "outcome")).toEqual({ [id]: "deleted" });
  });

  test("an Auto Mode claim's volume goes once the cluster's PersistentVolumes are known not to name it", async () => {
    const [named] = [1, 2].map(() => region.volume({ ...AUTO_MODE, "kubernetes.io/created-for/pv/name": "pvc" }));
    await prod("--volumes", persistentVolumes({ a: named!.id }));
    expect(region.volumes).toEqual([named]);
  });

  test("a volume that an instance names, though EC2 still shows it as detached", async () => {
    const [, volume] = region.instance(null, { "/dev/xvda": {}, "/dev/xvdf": { tags: PROD } }).volumes;
    volume!.lag = "detached";
    expect([byId((await prod()).json, "hold"), aws.changes]).toEqual([{ [volume!.id]: "attached" }, []]);
  });

  test("an empty group does not hold the volumes that its own instances left", async () => {
    region.group("n", PROD, { desired: 0 });
    leftover();
    expect([(await prod()).code, region.volumes]).toEqual([0, []]);
  });

  test("the text says why, and how to go on", async () => {
    database(region);
    leftover();
    expect(flowed((await ivol(["cleanup", "--cluster", "prod"])).stdout)).toContain(
      "Nothing to delete. Skipped: its cluster still has instances. To delete one all the same, name its id.",
    );
  });
});

describe("when the account changes under it", () => {
  test.each([
    ["attached", (volume) => (volume.attachment = attachment)],
    ["keep", (volume) => (volume.tags["ivol:keep"] = "true")],
    ["live-cluster", () => database(region)],
  ])("it looks again after the snapshot, and finds %s", async (hold, change) => {
    const volume = leftover();
    aws.before("CreateSnapshot", () => change(volume));
    expect((await prod()).json.volumes).toMatchObject([{ outcome: "skipped", hold }]);
    expect(aws.count("DeleteVolume")).toBe(0);
  });

  test("a volume that was used again gets a fresh snapshot from the next run", async () => {
    const volume = leftover();
    aws.before("DeleteVolume", (_, count) => count === 1 && (volume.attachment = attachment));
    expect((await prod()).json.volumes).toMatchObject([{ outcome: "skipped", hold: "attached" }]);
    delete volume.attachment;
    expect((await prod()).json.volumes).toMatchObject([{ outcome: "deleted", snapshotId: region.snapshots[1]?.id }]);
    expect(region.snapshots).toHaveLength(2);
  });

  test("a volume that one listing lacks is not taken for gone", async () => {
    const volume = leftover();
    aws.before("DescribeVolumes", (_, count) => (volume.lag = count === 2 ? "unlisted" : undefined));
    expect([(await prod()).code, region.volumes]).toEqual([0, []]);
  });

  test.each(["CreateSnapshot", "DeleteVolume"])("a volume that vanishes before %s is no failure", async (action) => {
    const [vanishing, other] = [leftover(), leftover()];
    aws.before(action, () => region.remove(vanishing));
    const { code, json } = await prod();
    expect([code, byId(json, "outcome")]).toEqual([0, { [vanishing.id]: "gone", [other.id]: "deleted" }]);
  });
});

test("--snapshots deletes only old ones that cleanup took of this cluster, and no volume", async () => {
  const volume = leftover();
  const old = (tags, volumeId = "vol-1") =>
    region.snapshot(volumeId, { ...PROD, "ivol:cleanup": "vol-1", ...tags }, { started: daysAgo(100) });
  const kept = [
    region.snapshot("vol-1", PROD, { started: daysAgo(100) }),
    region.snapshot("vol-1", { ...PROD, "ivol:cleanup": "vol-1" }, { started: daysAgo(80) }),
    region.snapshot("vol-1", { "ivol:cluster": "dev", "ivol:cleanup": "vol-1" }, { started: daysAgo(100) }),
    old({}, "vol-2"),
    old({ "ivol:keep": "true" }),
  ];
  old({});
  const plan = await ivol(["cleanup", "--cluster", "prod", "--snapshots", "--older-than", "90d"]);
  expect([plan.code, aws.changes, plan.stdout]).toEqual([1, [], expect.stringContaining("delete 1 snapshot")]);
  expect((await prod("--snapshots", "--older-than", "90d")).code).toBe(0);
  expect([region.snapshots, region.volumes]).toEqual([kept, [volume]]);
});

test("a page in place of the instances and groups does not lift the hold of a live cluster", async () => {
  database(region);
  leftover();
  for (const action of ["DescribeInstances", "DescribeAutoScalingGroups"]) aws.before(action, badReply(PROXY_PAGE));
  expect([(await prod()).code, aws.changes]).toEqual([2, []]);
});

test("an empty reply to DeleteVolume is no deletion", async () => {
  leftover();
  aws.before("DeleteVolume", badReply(""));
  expect(await prod()).toMatchObject({ code: 2, json: { volumes: [{ outcome: "failed" }] } });
});

test.each(["DescribeInstances", "DescribeAutoScalingGroups"])("without %s it deletes nothing", async (action) => {
  leftover();
  aws.refuse(action, "AccessDenied");
  const { code, stdout } = await ivol(["cleanup", "--cluster", "prod", "--yes"]);
  expect([code, aws.changes, stdout]).toEqual([2, [], expect.stringMatching(/is partial[^]*Nothing was deleted/)]);
});

test.each([
  [[], "Name a cluster with --cluster, or volumes by id"],
  [["--cluster", ""], "It is empty"],
  [["--cluster", "prod", "--group", ""], "It is empty"],
  [["--cluster", "dev", "--cluster", "prod"], "It is already dev"],
  [["prod"], '"prod" is not a volume id'],
  [["--cluster", "prod", "--older-than", "30"], "such as 12h, 30d or 8w"],
  [["--cluster", "prod", "--older-than", "3m"], "such as 12h, 30d or 8w"],
  [["--cluster", "prod", "--timeout", "soon"], "such as 90s, 30m, 6h or 2d"],
  [["--cluster", "prod", "--snapshots"], "--snapshots needs an age"],
  [["--cluster", "prod", "--snapshots", "--no-snapshot", "--older-than", "1d"], "cannot be used with"],
  [["--cluster", "prod", "vol-0abc"], "Nothing ties vol-0abc to the cluster prod"],
])("%j is refused", async (args, message) => {
  leftover();
  region.volume(KOPS, { id: "vol-0abc" });
  const { code, stderr } = await cleanup("--yes", ...args);
  expect([code, aws.changes, stderr]).toEqual([2, [], expect.stringContaining(message)]);
});
