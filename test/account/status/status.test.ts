import { ivol } from "../../testbed/cli";
import { daysAgo, type StoredRegion, usePagingServer } from "../../testbed/paging";
import { flowed, launchedFrom, PROD, slot } from "../clusters";

const aws = usePagingServer();
let region: StoredRegion;

beforeEach(() => {
  region = aws.region();
  region.templates["lt-1"] = [1, 2].map(() => ({ image: "ami-1", disks: {} }));
});

const status = (...args: string[]) => ivol(["status", "--cluster", "prod", ...args]);
async function rows(...args: string[]) {
  const { code, json } = await status("--format", "json", ...args);
  return [code, ...json.instances.map(({ state, stuck, reason }) => [stuck ? `stuck ${state}` : state, reason])];
}

const told = (tag?: string) => (tag === undefined ? {} : { "ivol:status": tag });
const workers = () => region.group("db.prod", PROD, { template: { id: "lt-1", version: "2" } });

test.each([
  ["ready", "running", 9, 0, ["ready", null]],
  ["starting", "running", 0, 0, ["starting", null]],
  ["starting", "running", 1, 1, ["stuck starting", null]],
  ["failed: xvdd: holds LUKS", "running", 0, 1, ["failed", "xvdd: holds LUKS"]],
  ["failed", "running", 0, 1, ["failed", null]],
  [undefined, "running", 9, 0, ["unknown", "no ivol:status tag"]],
  ["Ready", "running", 9, 1, ["failed", "its ivol:status tag says Ready"]],
  ["ready", "stopped", 9, 0, ["unknown", "the instance is stopped"]],
  ["ready", "pending", 0, 0, ["starting", null]],
])("the tag %s on an instance %s for %i days gives exit %i and %j", async (tag, state, days, code, row) => {
  region.instance(workers(), { "/dev/xvda": {} }, { state, launched: daysAgo(days), tags: told(tag) });
  expect(await rows()).toEqual([code, row]);
  expect(aws.changes).toEqual([]);
});

test("--stuck-after says how long a start may take", async () => {
  region.instance(workers(), { "/dev/xvda": {} }, { launched: daysAgo(1), tags: told("starting") });
  expect(await rows("--stuck-after", "2d")).toEqual([0, ["starting", null]]);
});

test("an instance of any group is outdated by its template, which is no failure", async () => {
  const group = workers();
  const ids = [1, 2].map((version) => region.instance(group, { "/dev/xvda": {} }, { tags: launchedFrom(version) }).id);
  const alone = region.instance(null, { "/dev/xvda": {} }, { tags: { "ivol:cluster": "prod" } });
  const { code, json } = await status("--format", "json");
  expect(json.instances).toMatchObject([
    { instanceId: ids[0], group: "db", slot: null, outdated: true },
    { instanceId: ids[1], outdated: false },
    { instanceId: alone.id, group: null, outdated: null },
  ]);
  expect(code).toBe(0);
});

test("a slot with no instance has failed, unless it is paused or between two", async () => {
  slot(region, "a", 0);
  slot(region, "b").start().state = "shutting-down";
  slot(region, "c").start().unlisted = true;
  const between = ["starting", "its instance is being replaced"];
  expect(await rows()).toEqual([0, ["unknown", "paused"], between, between]);
  slot(region, "d");
  const { code, stdout } = await status();
  expect([code, stdout.split("\n")[0]]).toEqual([1, "Status: 1 failed, 2 starting and 1 paused."]);
  expect(stdout).toMatch(/db +d +- +failed +- +no instance/);
});

test("a paused slot whose volume is deleted has failed, but not one whose volume was only not read", async () => {
  region.remove(slot(region, "a", 0).volume);
  const { code, stdout } = await status();
  expect([code, stdout]).toEqual([1, expect.stringMatching(/a +- +failed +- +no volume exists for \/dev\/xvdd/)]);
  aws.refuse("DescribeVolumes", "UnauthorizedOperation");
  expect(await rows()).toEqual([2, ["unknown", "it was not read completely"]]);
});

test("with several regions, each row names its own", async () => {
  for (const name of ["us-east-1", "eu-west-1"]) slot(aws.region(name), "a", 0);
  expect((await status("--all-regions")).stdout).toMatch(/^eu-west-1 +db +a .*\nus-east-1 +db +a /m);
});

test.each([
  ["ready", 0, 1, "failed"],
  ["starting", 0, 0, "starting"],
  ["starting", 1, 1, "stuck starting"],
  [undefined, 0, 0, "unknown"],
  [undefined, 1, 1, "failed"],
])("a slot that is %s for %i days without its disk gives exit %i and %s", async (tag, days, code, state) => {
  const { start, volume } = slot(region, "a");
  start(told(tag)).launched = daysAgo(days);
  delete volume.attachment;
  expect(await rows()).toEqual([code, [state, expect.stringMatching("^not attached: /dev/xvdd")]]);
});

test("a volume that was declared after the launch waits for the next instance", async () => {
  const { start, group, volume } = slot(region, "a");
  start({ ...told("ready"), ...launchedFrom(1) }).launched = daysAgo(1);
  group.template = { id: "lt-1", version: "2" };
  group.tags["ivol:persistent"] = "xvdd xvde";
  region.volume({ ...volume.tags, "ivol:device": "/dev/xvde" }, { created: daysAgo(0) });
  expect(await rows()).toEqual([0, ["ready", "the slot's next instance attaches /dev/xvde"]]);
  expect(flowed((await status()).stdout)).toContain("`ivol roll` replaces 1 outdated slot");
});

test("instances that can't be read make the status partial, and no slot is called empty", async () => {
  slot(region, "a").start(told("ready"));
  aws.refuse("DescribeInstances", "UnauthorizedOperation");
  expect(await rows()).toEqual([2, ["unknown", "it was not read completely"]]);
  expect((await status("--format", "prometheus")).stdout).toContain('ivol_status_partial{cluster="prod"} 1');
});

test("a cluster that matches nothing is an error, not an all-clear", async () => {
  workers();
  const { code, stderr } = await ivol(["status", "--cluster", "prd"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("Did you mean prod?")]);
});

test("the metrics count each state, also with zero, so that an alert can end", async () => {
  const group = workers();
  for (const tag of ["ready", "ready", "failed: x"]) region.instance(group, { "/dev/xvda": {} }, { tags: told(tag) });
  const { stdout } = await status("--format", "prometheus");
  const series = (state: string) =>
    `ivol_status_instances{cluster="prod",region="us-east-1",group="db",slot="",state="${state}"}`;
  expect(stdout.split("\n")).toEqual(
    expect.arrayContaining([`${series("ready")} 2`, `${series("failed")} 1`, `${series("stuck")} 0`]),
  );
});

test("a reason stays text on a terminal", async () => {
  region.instance(workers(), { "/dev/xvda": {} }, { tags: told("failed: \u009b2J\nready") });
  expect((await status()).stdout).not.toMatch(/\u009b|^ready/m);
});

test("a narrow terminal keeps the state and its reason", async () => {
  slot(region, "a").start(told("failed: no xfs"));
  const { stdout } = await ivol(["status", "--cluster", "prod"], { columns: 50 });
  expect(stdout).toMatch(/^db +a +i-\w+ +failed +no xfs$/m);
});
