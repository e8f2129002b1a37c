import { readFileSync } from "node:fs";
import { ivol } from "../../testbed/cli";
import { scratchFile } from "../../testbed/files";
import { badReply, daysAgo, usePagingServer } from "../../testbed/paging";
import { database, flowed } from "../clusters";
import { outdatedSlots } from "./slots";

jest.mock("node:timers/promises", () => jest.requireActual("../clock"));

const aws = usePagingServer();
const TERMINATE = "TerminateInstanceInAutoScalingGroup";
const ROLL = ["roll", "--cluster", "prod", "--group", "db"];
const roll = (...flags: string[]) => ivol([...ROLL, "--format", "json", ...flags]);
const summary = ({ code, json }) => [code, ...json.slots.map(({ slot, outcome }) => `${slot} ${outcome}`)];
const ALL_REPLACED = [0, "a replaced", "b replaced", "c replaced"];

test("without --yes it shows its plan and changes nothing", async () => {
  outdatedSlots(aws);
  const { code, stdout } = await ivol(ROLL);
  expect(flowed(stdout)).toMatch(
    /^\W*Slot a loses what is on its root volume\..*This would replace 3 slots' instances, one/,
  );
  expect([code, aws.changes]).toEqual([1, []]);
});

test.each([
  ["that report their state", undefined],
  ["of the release, with no state tag", {}],
])("three slots %s are replaced with never two down, and then nothing is left to do", async (_, tags) => {
  const fleet = outdatedSlots(aws, tags);
  const old = fleet.slots.map(({ instance }) => instance.id);
  const run = await roll("--yes");
  expect(summary(run)).toEqual(ALL_REPLACED);
  expect(run.json.slots).toMatchObject(
    fleet.slots.map(({ instance }, at) => ({ instanceId: old[at], newInstanceId: instance.id })),
  );
  expect([fleet.ended, fleet.mostDown]).toEqual([["a", "b", "c"], 1]);
  expect(run.stderr).toContain("Waiting for slot b (not attached: /dev/xvdd)");
  expect(summary(await roll("--yes"))).toEqual([0, "a current", "b current", "c current"]);
});

test("it stops at a slot that fails, and replaces that one first once the template is mended", async () => {
  const fleet = outdatedSlots(aws);
  const ready = fleet.finish;
  fleet.finish = (slot) => (slot.name === "b" ? (slot.instance.tags["ivol:status"] = "failed: no xfs") : ready(slot));
  const run = await roll("--yes");
  expect(summary(run)).toEqual([2, "a replaced", "b failed", "c planned"]);
  expect(run.stderr).toContain("Slot b is down: no xfs.");
  expect((await roll("--yes")).json.holds).toEqual([expect.stringContaining("Slot b is down: no xfs.")]);
  expect(fleet.ended).toEqual(["a", "b"]);

  fleet.finish = ready;
  fleet.slots[1]!.instance.tags["aws:ec2launchtemplate:version"] = "1";
  expect(summary(await roll("--yes"))).toEqual([0, "b replaced", "c replaced", "a current"]);
  expect(fleet.mostDown).toBe(1);
});

test("interrupted in any of its waits, a second run finishes, and ends each instance once", async () => {
  const clock = jest.requireMock("node:timers/promises");
  const advance = clock.setTimeout;
  const sleep = jest.spyOn(clock, "setTimeout");
  const endedAtCut = new Set<string>();
  for (let cut = 0; ; cut += 2) {
    aws.reset();
    const fleet = outdatedSlots(aws);
    let waits = 0;
    sleep.mockImplementation((ms) => (waits++ === cut ? Promise.reject(new Error("interrupted")) : advance(ms)));
    const { stderr } = await roll("--yes");
    if (waits <= cut) break;
    expect(stderr).toContain("interrupted");
    endedAtCut.add(fleet.ended.join(""));
    const { code } = await roll("--yes");
    expect([cut, code, fleet.ended, fleet.mostDown]).toEqual([cut, 0, ["a", "b", "c"], 1]);
  }
  sleep.mockRestore();
  expect([...endedAtCut]).toEqual(expect.arrayContaining(["a", "ab", "abc"]));
});

test.each<[string, (slots) => unknown]>([
  ["Slot c is down: no instance was launched.", ([, , c]) => aws.region().terminate(c.instance)],
  [
    "Slot b is down: not attached: /dev/xvdd.",
    (slots) => slots.slice(0, 2).map(({ volume }) => delete volume.attachment),
  ],
  [
    "Slot b is down: the instance is stopped.",
    (slots) => slots.slice(0, 2).map(({ instance }) => (instance.state = "stopped")),
  ],
  [
    "Slot c is down: Auto Scaling calls it unhealthy.",
    (slots) => slots.filter((_, at) => at !== 1).map(({ instance }) => (instance.unhealthy = true)),
  ],
  ["Slot c would lose /dev/xvda.", ([, , c]) => delete c.group.tags["ivol:disposable"]],
  ["Slot b would lose /dev/xvdd.", ([, b]) => (b.volume.attachment.deleted = true)],
  ["is protected from scale-in", ([, b]) => (b.instance.protected = true)],
  ["has suspended Launch", ([, b]) => (b.group.suspended = ["AZRebalance", "Launch"])],
])("it does not start: %s", async (hold, spoil) => {
  spoil(outdatedSlots(aws).slots);
  const { code, json } = await roll("--yes");
  expect([code, json.holds, aws.changes]).toEqual([1, [expect.stringContaining(hold)], []]);
});

test("the advice on a volume that would be lost lifts the hold, and the plan says what is left behind", async () => {
  const { instance } = outdatedSlots(aws).slots[1]!;
  const extra = aws
    .region()
    .volume({}, { attachment: { instanceId: instance.id, device: "/dev/xvde", deleted: true } });
  const [, advice] = /`ivol (.*)`/.exec((await roll()).json.holds[0])!;
  expect((await ivol(advice!.split(" "))).code).toBe(0);
  const run = await roll("--yes");
  expect(summary(run)).toEqual(ALL_REPLACED);
  expect(run.json.wiped).toContain("Slot b leaves /dev/xvde behind, retained and billed, and starts blank there.");
  expect(aws.region().volumes).toContain(extra);
});

test("it does not start beside a paused slot, unless that slot is named", async () => {
  const fleet = outdatedSlots(aws);
  fleet.slots[1]!.group.desired = 0;
  aws.region().terminate(fleet.slots[1]!.instance);
  const { code, json } = await roll("--yes");
  expect([code, json.holds, aws.changes]).toEqual([1, [expect.stringMatching(/b is paused.*--allow-down b/)], []]);
  expect(summary(await roll("--yes", "--allow-down", "b"))).toEqual([0, "a replaced", "c replaced", "b paused"]);
});

test("--slot takes only those slots, in the order given", async () => {
  const fleet = outdatedSlots(aws);
  expect(summary(await roll("--yes", "--slot", "c", "--slot", "a"))).toEqual([
    0,
    "c replaced",
    "a replaced",
    "b skipped",
  ]);
  expect(fleet.ended).toEqual(["c", "a"]);
});

test("a Kubernetes node is not terminated undrained, unless a flag says so", async () => {
  outdatedSlots(aws).slots[0]!.group.tags["ivol:kubernetes"] = "true";
  const { code, stderr } = await roll("--yes");
  expect([code, stderr, aws.changes]).toEqual([2, expect.stringContaining("pass --no-drain"), []]);
  expect(summary(await roll("--yes", "--no-drain"))).toEqual(ALL_REPLACED);
});

test.each([0, 3, 8, 21, 55])(
  "two rolls in opposite orders, %i calls apart, never take two slots down",
  async (calls) => {
    const fleet = outdatedSlots(aws);
    const inOrder = (order: string) => roll("--yes", ...[...order].flatMap((name) => ["--slot", name]));
    let second: ReturnType<typeof roll> | undefined;
    aws.before("*", () => void (aws.calls.length > calls && (second ??= inOrder("cba"))));
    const ended = [await inOrder("abc"), await second!];
    expect(ended.filter(({ code, stderr }) => code !== 0 && !stderr.includes("Another roll"))).toEqual([]);
    expect(fleet.mostDown).toBeLessThan(2);
    expect([(await inOrder("abc")).code, fleet.ended.toSorted(), fleet.mostDown]).toEqual([0, ["a", "b", "c"], 1]);
  },
);

test("a slot that Auto Scaling replaces during the check makes the check run again", async () => {
  const fleet = outdatedSlots(aws);
  const log = scratchFile("log", "");
  const b = fleet.slots[1]!;
  const first = b.instance;
  aws.before("DescribeAutoScalingGroups", () => {
    if (readFileSync(log, "utf8") !== "" && b.instance === first && b.steps.length === 0) {
      b.steps = fleet.lifecycle(b, first);
      b.steps.shift()!();
    }
  });
  const onlyOnce = `test ! -s ${log} && echo passed > ${log}`;
  expect([(await roll("--yes", "--timeout", "5m", "--check", onlyOnce)).code, fleet.ended]).toEqual([2, []]);
});

test("a failed slot whose instance still runs is terminated only after the check, and a stopped one without it", async () => {
  const fleet = outdatedSlots(aws);
  const flags = ["--yes", "--slot", "a", "--timeout", "2m", "--check", 'test -z "$IVOL_NEXT_SLOT"'];
  fleet.slots[0]!.instance.tags["ivol:status"] = "failed: no xfs";
  expect([(await roll(...flags)).code, fleet.ended]).toEqual([2, []]);
  fleet.slots[0]!.instance.state = "stopped";
  expect([(await roll(...flags)).code, fleet.ended]).toEqual([0, ["a"]]);
});

test.each<[string, (slot, slots) => unknown]>([
  ["Stopped waiting for slot a \\(i-\\w+ has no", (a) => delete a.instance.tags["ivol:status"]],
  ["Slot a is down: stuck", (a) => (a.instance.launched = daysAgo(1))],
  [
    "Slot a is down: not attached: /dev/xvdd",
    (a) => {
      a.instance.tags["ivol:status"] = "ready";
      aws.region().volume({}, { attachment: a.volume.attachment });
      delete a.volume.attachment;
    },
  ],
  [
    "Slot c is down: disk error",
    (a, [, , c]) =>
      ([a.instance.tags["ivol:status"], c.instance.tags["ivol:status"]] = ["ready", "failed: disk error"]),
  ],
])("it ends no second instance after: %s", async (failure, finish) => {
  const fleet = outdatedSlots(aws);
  fleet.finish = (slot) => finish(slot, fleet.slots);
  const { code, stderr } = await roll("--yes");
  expect([code, fleet.ended, stderr]).toEqual([2, ["a"], expect.stringMatching(failure)]);
});

test("the check runs before the first slot and after each, until it passes", async () => {
  outdatedSlots(aws);
  const log = scratchFile("log", "");
  const everySecondTime = `echo "$IVOL_SLOT-$IVOL_NEXT_SLOT" >> ${log}; test $(($(wc -l < ${log}) % 2)) = 0`;
  expect(summary(await roll("--yes", "--check", everySecondTime))).toEqual(ALL_REPLACED);
  expect(flowed(readFileSync(log, "utf8"))).toBe("-a -a a-b a-b b-c b-c c- c- ");
});

test("a check that never passes stops the roll, and the next run too", async () => {
  const fleet = outdatedSlots(aws);
  const flag = scratchFile("behind", "");
  const check = [
    "--yes",
    "--timeout",
    "1m",
    "--check",
    `echo "$IVOL_SLOT" | tr -d '\\n' >> ${flag}; echo lagging >&2; test ! -s ${flag}`,
  ];
  const first = await roll(...check);
  expect(summary(first)).toEqual([2, "a replaced", "b planned", "c planned"]);
  expect(first.stderr).toContain("the check to pass (exit 1: lagging)");
  expect([(await roll(...check)).code, fleet.ended]).toEqual([2, ["a"]]);
});

test("a refused termination stops it, and a listing that fails for a while does not", async () => {
  const fleet = outdatedSlots(aws);
  aws.before("DescribeInstances", (_, count) => (count % 7 === 0 ? badReply("")() : undefined));
  aws.refuse(TERMINATE, "AccessDenied", () => fleet.ended.length === 2);
  expect(summary(await roll("--yes"))).toEqual([2, "a replaced", "b replaced", "c failed"]);
});

test("a partial plan is not carried out", async () => {
  outdatedSlots(aws);
  aws.refuse("DescribeLaunchTemplateVersions", "UnauthorizedOperation");
  expect([(await roll("--yes")).code, aws.changes]).toEqual([2, []]);
});

test("a group with no slots, and the Auto Scaling group of one slot, are refused", async () => {
  database(aws.region());
  expect((await roll()).stderr).toContain("has no slots");
  outdatedSlots(aws);
  const { code, stderr } = await ivol(["roll", "--cluster", "prod", "--group", "db-a.prod", "--yes"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("--group db.")]);
});

test("a slot that is paused during the roll stops it", async () => {
  const fleet = outdatedSlots(aws);
  aws.after(TERMINATE, () => (fleet.slots[2]!.group.desired = 0));
  expect(summary(await roll("--yes"))).toEqual([2, "a replaced", "b planned", "c planned"]);
});

test("a second --check is refused, and does not displace the first", async () => {
  outdatedSlots(aws);
  expect([(await roll("--yes", "--check", "false", "--check", "true")).code, aws.changes]).toEqual([2, []]);
});

test("a new instance that has not reported yet holds the roll, although it has no volume to wait for", async () => {
  const fleet = outdatedSlots(aws);
  const { instance, group, volume } = fleet.slots[1]!;
  group.tags["ivol:persistent"] = "";
  aws.region().remove(volume);
  Object.assign(instance, { launched: daysAgo(0) }).tags["aws:ec2launchtemplate:version"] = "2";
  delete instance.tags["ivol:status"];
  aws.before("DescribeAutoScalingGroups", (_, count) => {
    if (count === 15) instance.tags["ivol:status"] = "failed: no instance store";
  });
  const { code, stderr } = await roll("--yes");
  expect([code, fleet.ended, stderr]).toEqual([2, [], expect.stringContaining("Slot b is down")]);
});
