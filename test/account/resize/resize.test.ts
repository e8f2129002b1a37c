import { ivol } from "../../testbed/cli";
import { type Disk, daysAgo, usePagingServer } from "../../testbed/paging";
import { flowed, PROD, slot } from "../clusters";

jest.mock("node:timers/promises", () => jest.requireActual("../clock"));

const aws = usePagingServer();
const GP3 = { type: "gp3", size: 100, iops: 3000, throughput: 125 };
const run = (command: string, ...flags: string[]) => ivol([command, "--cluster", "prod", ...flags]);
const resize = (...flags: string[]) => run("resize", "--format", "json", ...flags);
const outcomes = ({ code, json }) => [code, ...json.volumes.map(({ outcome }) => outcome)];

/** A group whose template declares this disk, and an instance for each of those. Returns their volumes. */
function launched(declared: Disk, ...actual: Disk[]) {
  const region = aws.region();
  region.images["ami-1"] = { "/dev/xvda": { size: 100, type: "gp3", deleted: true } };
  region.templates["lt-1"] = [{ image: "ami-1", disks: { "/dev/xvdd": { ...declared, deleted: true } } }];
  const group = region.group("db.prod", PROD, { template: { id: "lt-1" } });
  return actual.map((disk) => region.instance(group, { "/dev/xvda": {}, "/dev/xvdd": disk }).volumes[1]!);
}

/** What becomes of a modification after its first poll. */
const modificationsEndAs = (state: string, message?: string) =>
  aws.after("DescribeVolumesModifications", ({ region }) => {
    for (const { modification } of region.volumes) {
      if (modification?.state === "modifying") Object.assign(modification, { state, message });
    }
  });

test("it grows three volumes, reports the one that AWS refuses, and drift then shows only that one", async () => {
  const [, refused] = launched({ ...GP3, size: 200 }, GP3, GP3, GP3, GP3);
  modificationsEndAs("optimizing");
  aws.refuse("ModifyVolume", "VolumeModificationRateExceeded", ({ params }) => params.get("VolumeId") === refused!.id);
  expect(flowed((await run("drift")).stdout)).toContain("`ivol resize`");
  const plan = await run("resize");
  expect(flowed(plan.stdout)).toContain("This would change 4 volumes, for $32.00 a month more. Nothing was changed");
  expect([plan.code, aws.changes]).toEqual([1, []]);

  const done = await resize("--yes");
  expect(outcomes(done)).toEqual([2, "changed", "failed", "changed", "changed"]);
  expect(done.stderr).toMatch(new RegExp(`${refused!.id}.*four modifications in any 24 hours`));
  const { json } = await run("drift", "--format", "json");
  expect(json.differences).toMatchObject([{ volumeId: refused!.id, field: "size", declared: 200, actual: 100 }]);
});

test.each<[Disk, Disk, object | undefined, number?]>([
  [{ ...GP3, size: 200, iops: 4000, throughput: 250 }, GP3, { Size: "200", Iops: "4000", Throughput: "250" }, 18],
  [{ ...GP3, iops: 4000 }, { ...GP3, size: 500 }, { Iops: "4000" }, 5],
  [
    { type: "gp3", size: 100 },
    { type: "gp2", size: 100, iops: 300 },
    { VolumeType: "gp3", Iops: "3000", Throughput: "125" },
    -2,
  ],
  [{ type: "io2", size: 100, iops: 3000 }, GP3, { VolumeType: "io2", Iops: "3000" }, 199.5],
  [GP3, { ...GP3, size: 101, iops: 9000, throughput: 500 }, undefined],
  [GP3, GP3, undefined],
])("for %j, a volume of %j is sent %j in one call", async (declared, actual, sent, addedMonthlyUsd = 0) => {
  const [volume] = launched(declared, actual);
  modificationsEndAs("completed");
  const { code, json } = await resize("--yes");
  const calls = aws.calls
    .filter(({ action }) => action === "ModifyVolume")
    .map(({ params }) => Object.fromEntries(params));
  const common = { Action: "ModifyVolume", Version: "2016-11-15", VolumeId: volume!.id };
  expect([code, calls]).toEqual([0, sent ? [{ ...common, ...sent }] : []]);
  expect(json.volumes).toMatchObject(sent ? [{ addedMonthlyUsd }] : []);
});

test("a volume above its template is shown as left alone", async () => {
  launched(GP3, { ...GP3, size: 500 });
  expect(flowed((await run("resize")).stdout)).toMatch(/nothing is ever lowered: .* size 500 100/);
  expect((await run("drift")).stdout).not.toContain("ivol resize");
});

test("a volume whose last modification is not complete waits, and the others go ahead", async () => {
  const [busy, idle] = launched({ ...GP3, size: 200 }, GP3, GP3);
  busy!.modification = { state: "optimizing", started: daysAgo(0.1) };
  idle!.modification = { state: "completed", started: daysAgo(0.1) };
  modificationsEndAs("optimizing");
  expect(outcomes(await resize("--yes"))).toEqual([1, "busy", "changed"]);
  expect(aws.changes).toEqual(["ModifyVolume"]);
});

test.each([
  ["failed", "is failed. No capacity."],
  ["modifying", "is still modifying"],
])("a modification that ends up %s is no success", async (state, message) => {
  launched({ ...GP3, size: 200 }, GP3);
  modificationsEndAs(state, "No capacity.");
  const done = await resize("--yes");
  expect([outcomes(done), done.stderr]).toEqual([[2, "failed"], expect.stringContaining(message)]);
});

test("an earlier modification that the listing still shows is not taken for this one", async () => {
  const [volume] = launched({ ...GP3, size: 200 }, GP3);
  aws.after("ModifyVolume", () => (volume!.modification = { state: "completed", started: daysAgo(1) }));
  expect(outcomes(await resize("--yes"))).toEqual([2, "failed"]);
});

test("a slot's persistent volume is left to Terraform, and its root is not", async () => {
  const region = aws.region();
  region.templates["lt-1"] = [{ disks: { "/dev/xvda": { size: 200, type: "gp3" } } }];
  const { group, start } = slot(region, "a");
  group.template = { id: "lt-1" };
  const [root] = start().volumes;
  expect((await resize()).json.differences).toMatchObject([{ volumeId: root!.id, field: "size" }]);
});

test("nothing is changed when the earlier modifications can't be read", async () => {
  launched({ ...GP3, size: 200 }, GP3);
  aws.refuse("DescribeVolumesModifications", "UnauthorizedOperation");
  const { code, stdout } = await run("resize", "--yes");
  expect([code, aws.changes, stdout]).toEqual([2, [], expect.not.stringContaining("add --yes")]);
});

test("an instance with no template is not said to meet it", async () => {
  aws.region().instance(null, { "/dev/xvda": {} }, { tags: PROD });
  expect((await run("resize")).stdout).toMatch(/^There is no instance to compare/);
});

test.each([
  ["a claim's", { "kubernetes.io/created-for/pvc/name": "data" }],
  ["shared", { "kubernetes.io/cluster/prod": "shared" }],
  ["another cluster's", { "ivol:cluster": "staging" }],
  ["a slot's from before a restore", { ...PROD, "ivol:slot": "a", "ivol:device": "/dev/xvdd" }],
])("a volume at a device of the template is left alone if it is %s", async (_, tags) => {
  launched({ ...GP3, size: 200 }, { ...GP3, tags });
  expect([outcomes(await resize("--yes")), aws.changes]).toEqual([[0], []]);
});

test("a volume that is gone first leaves nothing to do", async () => {
  launched({ ...GP3, size: 200 }, GP3);
  aws.refuse("ModifyVolume", "InvalidVolume.NotFound");
  expect(outcomes(await resize("--yes"))).toEqual([0, "gone"]);
});

test("a narrow terminal keeps what a volume changes to", async () => {
  const [volume] = launched({ ...GP3, size: 200 }, GP3);
  const { stdout } = await ivol(["resize", "--cluster", "prod"], { columns: 55 });
  expect(stdout).toMatch(new RegExp(`${volume!.id} +size +100 +200$`, "m"));
});
