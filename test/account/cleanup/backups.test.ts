// The paging server has no backup policy, so these backups are those of a deleted one. test/e2e/teardown.test.ts has a policy.
import { ivol } from "../../testbed/cli";
import { daysAgo, type StoredSnapshot, usePagingServer } from "../../testbed/paging";
import { flowed, PROD } from "../clusters";
import { hour, manifestFile, world } from "../slots/world";

const aws = usePagingServer();
let db: ReturnType<typeof world>;
beforeEach(() => (db = world(aws.region())).apply());

const cleanup = (...args: string[]) => ivol(["cleanup", "--format", "json", "--yes", ...args]);
const backups = (...args: string[]) => cleanup("--cluster", "prod", "--backups", ...args);
const ids = (...lists: StoredSnapshot[][]) => lists.flatMap((list) => list.map(({ id }) => id)).sort();
const left = (region = aws.region()) => ids(region.snapshots);

test("it deletes all but each slot's newest backup, only with --yes, and those only with --include-newest", async () => {
  const staging = world(aws.region(), manifestFile("staging"));
  staging.apply();
  const others = [...staging.backUp(0), ...staging.backUp(1)];
  for (const at of [0, 1]) db.backUp(at);
  const newest = [...db.backUp(2, "a"), ...db.backUp(3, "bc")];

  const plan = await ivol(["cleanup", "--cluster", "prod", "--backups"]);
  expect(flowed(plan.stdout)).toContain("This would delete 6 backups in 12 snapshots ($30.00 to $60.00 a month).");
  expect(plan.stdout).toMatch(/db +a +2 +2026-03-01T00:00Z +2026-03-01T01:00Z/);
  expect([plan.code, aws.changes]).toEqual([1, []]);
  expect([(await backups()).code, left()]).toEqual([0, ids(newest, others)]);
  expect([(await backups("--include-newest")).code, left()]).toEqual([0, ids(others)]);
});

test.each<[string, (newer: StoredSnapshot[]) => unknown]>([
  ["lacks a volume", (newer) => aws.region().remove(newer[0])],
  ["has failed", (newer) => (newer[0].state = "error")],
  ["is archived", (newer) => Object.assign(newer[0], { archived: true })],
])("where the newest backup %s, the one before it is held", async (_, spoil) => {
  db.backUp(0, "a");
  const usable = db.backUp(1, "a");
  spoil(db.backUp(2, "a"));
  await backups();
  expect(left()).toEqual(ids(usable));
});

test("a slot that has just gained a device keeps its newest backup", async () => {
  db.backUp(0, "a");
  const newest = db.backUp(1, "a");
  db.groupOf("a").tags["ivol:persistent"] += " xvdf";
  await backups();
  expect(left()).toEqual(ids(newest));
});

test("of a removed slot it keeps the final snapshots", async () => {
  db.backUp(0, "a");
  const volumes = db.volumesOf("a");
  db.removeGroup("a");
  const final = db.destroy(volumes, 1, 121);
  await backups();
  expect(left()).toEqual(ids(final));
});

describe("the last copy of a deleted volume is kept", () => {
  test("when its slot goes on without that device", async () => {
    db.backUp(0, "a");
    const final = db.destroy(db.volumesOf("a").slice(1), 1);
    for (const { tags } of [db.groupOf("a"), ...db.volumesOf("a")]) tags["ivol:persistent"] = "xvdd";
    const newest = db.backUp(2, "a");
    await backups();
    expect(left()).toEqual(ids(final, newest));
  });

  test("when another volume of its removed slot left no final snapshot", async () => {
    db.backUp(0, "a");
    const usable = db.backUp(1, "a");
    const [data, scratch] = db.volumesOf("a");
    db.removeGroup("a");
    aws.region().remove(scratch);
    const final = db.destroy([data], 2);
    await backups();
    expect(left()).toEqual(ids(usable, final));
  });

  test("when a blank volume has taken its place, and has been backed up", async () => {
    db.backUp(0, "a");
    const last = db.backUp(1, "a");
    aws.region().remove(...db.volumesOf("a"));
    db.removeGroup("a");
    db.apply();
    db.backUp(2, "a");
    const newest = db.backUp(3, "a");
    await backups();
    expect(left()).toEqual(ids(last, newest));
  });

  test.each([
    ["backups", (instance: string) => `vol-${instance}`],
    ["copies", () => "vol-ffffffff"],
  ])("among the %s of a destroyed group without slots, for each instance", async (_, volumeOf) => {
    const backUp = (at: number) =>
      ["1", "2"].map((instance) => {
        const tags = {
          ...{ "ivol:backup": hour(at).toISOString(), "ivol:backup-of": "prod/web", "ivol:instance": `i-${instance}` },
          ...{ "ivol:backup-region": "us-east-1", "aws:dlm:lifecycle-policy-id": "policy-1" },
        };
        return aws.region().snapshot(volumeOf(instance), tags, { started: hour(at) });
      });
    backUp(0);
    const last = backUp(1);
    expect([(await backups()).code, left()]).toEqual([0, ids(last)]);
    expect([(await backups("--include-newest")).code, left()]).toEqual([0, []]);
  });
});

test.each<[string, (snapshot: StoredSnapshot) => unknown]>([
  ["ivol:keep", ({ tags }) => (tags["ivol:keep"] = "")],
  ["a tag that is set after the plan", ({ tags }) => aws.after("DescribeImages", () => (tags["ivol:keep"] = ""))],
  ["another account", (snapshot) => (snapshot.sharedWith = ["444455556666"])],
  ["an image", ({ id }) => (aws.region().images["ami-1"] = { "/dev/xvdd": { snapshot: id } })],
  ["a restored volume", ({ id }) => (db.volumesOf("a")[1].snapshot = id)],
])("a backup stays whole when %s holds one of its snapshots", async (_, hold) => {
  const [held] = [db.backUp(0, "a"), db.backUp(1, "a")];
  hold(held[1]);
  const { json } = await backups("--include-newest");
  expect(json.snapshots).toContainEqual(expect.objectContaining({ id: held[0].id, hold: "rest-of-backup" }));
  expect(left()).toEqual(ids(held));
});

test("a shared backup is held until --include-shared, and only what would be deleted is asked about", async () => {
  db.backUp(0, "a");
  const [shared, newest] = [1, 2].map((at) => db.backUp(at, "a", { sharedWith: ["444455556666"] }));
  const { code, stdout } = await ivol(["cleanup", "--cluster", "prod", "--backups", "--yes"]);
  expect(flowed(stdout)).toMatch(/shared with another account.* --include-shared deletes it.* 444455556666/);
  expect([code, left(), aws.count("DescribeSnapshotAttribute")]).toEqual([0, ids(shared, newest), 4]);
  expect([(await backups("--include-shared")).code, left()]).toEqual([0, ids(newest)]);
});

test("--older-than goes by a backup's time, and never splits one", async () => {
  const straddling = db.backUp(0, "a", { started: daysAgo(10.001) });
  straddling[1].started = daysAgo(9.999);
  const recent = [...db.backUp(1, "a", { started: daysAgo(5) }), ...db.backUp(2, "a", { started: daysAgo(1) })];
  await backups("--older-than", "10d");
  expect(left()).toEqual(ids(recent));
});

test("a run that fails in the middle of a backup is finished by the next", async () => {
  db.backUp(0, "a");
  const newest = db.backUp(1, "a");
  aws.refuse("DeleteSnapshot", "UnauthorizedOperation", (_, count) => count === 2);
  expect([(await backups()).code, (await backups()).code, left()]).toEqual([2, 0, ids(newest)]);
});

test.each(["GetLifecyclePolicies", "DescribeInstances", "DescribeAutoScalingGroups", "DescribeLaunchTemplates"])(
  "without %s it deletes nothing",
  async (action) => {
    for (const at of [0, 1]) db.backUp(at);
    aws.refuse(action, "AccessDeniedException");
    expect([(await backups()).code, aws.changes]).toEqual([2, []]);
  },
);

test("copies are backups with their originals' times, and their policy is looked for in the originals' region", async () => {
  const far = aws.region("eu-west-1");
  const copy = (originals: StoredSnapshot[], at: number) =>
    originals.map(({ tags }) => far.snapshot("vol-ffffffff", { ...tags }, { started: hour(at) }));
  const newest = copy(db.backUp(1, "a"), 2);
  copy(db.backUp(0, "a"), 3);
  const { json } = await ivol(["audit", "--cluster", "prod", "--region", "eu-west-1", "--format", "json"]);
  expect(json.snapshots.map(({ backup }) => backup.lasting)).toEqual(Array(4).fill("policy-gone"));
  expect(json.snapshotCost).toEqual({ minMonthlyUsd: 10, maxMonthlyUsd: 20 });
  await backups("--region", "eu-west-1");
  expect(left(far)).toEqual(ids(newest));
  const asked = aws.calls.filter(({ action }) => action === "GetLifecyclePolicies").map(({ region }) => region.name);
  expect(new Set(asked)).toEqual(new Set(["us-east-1"]));
});

describe("a snapshot that is named by its id", () => {
  test("is held if it is part of a slot's newest usable backup, until --include-newest", async () => {
    const [[older], [newest]] = [db.backUp(0, "a"), db.backUp(1, "a")];
    expect(await cleanup(newest.id)).toMatchObject({ code: 1, json: { snapshots: [{ hold: "newest-backup" }] } });
    expect(aws.changes).toEqual([]);
    expect([(await cleanup(older.id)).code, (await cleanup(newest.id, "--include-newest")).code]).toEqual([0, 0]);
    expect(left()).toHaveLength(2);
  });

  test.each([
    ["velero.io/backup", "Velero"],
    ["CSIVolumeSnapshotName", "the EBS CSI driver"],
    ["aws:backup:source-resource", "AWS Backup"],
    ["aws:dlm:lifecycle-policy-id", "a Data Lifecycle Manager policy"],
  ])("is held if it has %s, whatever the flags", async (key, usedBy) => {
    const { id } = aws.region().snapshot("vol-1", { ...PROD, [key]: "x" });
    const held = { code: 1, json: { snapshots: [{ hold: "other-tool", usedBy }] } };
    expect(await cleanup(id, "--include-newest")).toMatchObject(held);
    expect(aws.changes).toEqual([]);
  });
});

test.each([
  [["--backups", "vol-1"], "no ids"],
  [["--backups"], "Name a cluster"],
  [["--cluster", "prod", "--include-newest"], "needs --backups"],
  [["--cluster", "prod", "--include-shared"], "needs --backups"],
  [["--cluster", "prod", "--backups", "--snapshots"], "cannot be used with"],
])("%j is refused", async (args, message) => {
  expect(await cleanup(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
