// A group is backed up, rolled and restored under seeded faults, while instances are replaced and applies stop halfway.
import { readFileSync } from "node:fs";
import { usePagingServer } from "../../testbed/paging";
import { launchedFrom } from "../clusters";
import { RandomFaults } from "../random-faults";
import { DEVICES, slotsIn, world } from "./world";

jest.mock("node:timers/promises", () => jest.requireActual("../clock"));

const SEEDS = Array.from({ length: Number(process.env.IVOL_FAULT_SEEDS ?? 24) }, (_, at) => at + 1);
const SLOTS = [..."abc"];

const aws = usePagingServer();
let db: ReturnType<typeof world>;
let faults: RandomFaults;
/** All that any seed has met, so that the test can't pass by meeting nothing. */
const met = new Set<string>();

async function run(command: string, ...args: string[]) {
  const ended = await faults.run(command, ...args, "--cluster", "prod", "--group", "db");
  if (ended) met.add(`${command} exits ${ended.code}`);
  return ended;
}

const isUp = (slot: string) => {
  const instance = db.groupOf(slot) && db.instanceOf(slot);
  const attached = db.volumesOf(slot).filter(({ attachment }) => instance && attachment?.instanceId === instance.id);
  return (
    instance?.state === "running" &&
    !instance.ending &&
    instance.tags["ivol:status"] === "ready" &&
    attached.length === 2
  );
};

/** Auto Scaling replaces an instance over the next few listings of groups. */
function autoScaling() {
  const steps: (() => unknown)[] = [];
  const replace = (slot: string) => {
    const old = db.instanceOf(slot);
    old.ending = true;
    steps.push(
      () => db.region.terminate(old),
      () => db.boot(slot, { ...launchedFrom(2), "ivol:status": "starting" }),
      () => (db.instanceOf(slot).tags["ivol:status"] = "ready"),
    );
  };
  aws.before("DescribeAutoScalingGroups", (_, count) => {
    steps.shift()?.();
    const slot = SLOTS[Math.floor(faults.draw(`slot ${count}`) * 3)]!;
    if (steps.length === 0 && isUp(slot) && faults.strikes("instance replaced", 0.02, `${count}`)) replace(slot);
  });
  const downByUs: string[] = [];
  aws.before("TerminateInstanceInAutoScalingGroup", ({ params }) => {
    const slot = SLOTS.find((each) => db.instanceOf(each)?.id === params.get("InstanceId"));
    if (slot === undefined || db.instanceOf(slot).ending) return;
    downByUs.push(...SLOTS.filter((other) => other !== slot && !isUp(other)));
    met.add("termination");
    replace(slot);
  });
  return { downByUs, settle: () => steps.splice(0).forEach((step) => step()) };
}

async function backUp() {
  const earlier = db.region.snapshots.length;
  if ((await run("backup", "--yes", "--timeout", "10m"))?.code !== 0) return;
  const taken = db.region.snapshots.slice(earlier).filter(({ state }) => state === "completed");
  const saved = (slot: string) =>
    new Set(taken.flatMap(({ tags }) => (tags["ivol:slot"] === slot ? tags["ivol:device"]! : [])));
  expect(SLOTS.map(saved)).toEqual(SLOTS.map(() => new Set(DEVICES)));
}

async function roll() {
  if ((await run("roll", "--yes", "--timeout", "10m"))?.code !== 0) return;
  expect(SLOTS.map((slot) => db.instanceOf(slot)?.tags["aws:ec2launchtemplate:version"])).not.toContain("1");
}

/** Whatever happened, the file must still declare every volume that the slot has, or the apply would delete it. */
async function restore(...flags: string[]) {
  const before = readFileSync(db.file, "utf8");
  const ended = await run("restore", db.file, "--slot", "a", "--yes", ...flags);
  if (ended && ended.code !== 0) expect(readFileSync(db.file, "utf8")).toBe(before);
  const [{ generation = 1, volumes = [], previous = [] }] = slotsIn(db.file);
  const named = [...volumes, ...previous.flatMap((entry) => entry.volumes)].map(({ volumeId }) => volumeId);
  const own = db.region.volumes.filter(({ tags }) => tags["ivol:slot"] === "a");
  expect(own.filter(({ id, tags }) => !named.includes(id) && tags["ivol:generation"] !== `${generation}`)).toEqual([]);
  if (ended?.code !== 0) return;
  const sources = db.region.snapshots.filter(({ id }) => volumes.some(({ snapshotId }) => snapshotId === id));
  if (flags.length === 0)
    expect([sources.map(({ state }) => state), new Set(sources.map(({ tags }) => tags["ivol:backup"])).size]).toEqual([
      ["completed", "completed"],
      1,
    ]);
  db.apply();
  if (flags.length === 0 && faults.strikes("apply half done", 0.4)) {
    db.removeGroup("a");
    db.region.remove(db.volumesOf("a", `${generation}`)[0]!);
  }
}

test.each(SEEDS)(
  "seed %i: no two slots are down by our action, no volume is dropped, and no exit 0 is false",
  async (seed) => {
    // The SDK draws the delay before each retry from this.
    jest.spyOn(Math, "random").mockReturnValue(0);
    process.env.AWS_MAX_ATTEMPTS = "3";
    db = world(aws.region());
    db.apply();
    db.backUp(6);
    db.region.templates["lt-1"] = [1, 2].map(() => ({ disks: {} }));
    for (const slot of SLOTS) {
      db.groupOf(slot).template = { id: "lt-1", version: "2" };
      Object.assign(db.instanceOf(slot).tags, launchedFrom(1));
    }
    faults = new RandomFaults(aws, seed, { interrupt: 0.003, attach: 0 });
    const { downByUs, settle } = autoScaling();
    if (faults.strikes("group missing", 0.2)) db.removeGroup("c");
    if (faults.strikes("volume lost", 0.15)) db.region.remove(db.volumesOf("b")[1]!);

    for (const step of [backUp, roll, roll, restore, backUp, restore, () => restore("--undo")]) {
      await step();
      settle();
      faults.settle();
      for (const volume of db.region.volumes) delete volume.lag;
    }
    expect([downByUs, aws.changes.filter((action) => action.startsWith("Delete"))]).toEqual([[], []]);
    for (const kind of faults.struck) met.add(kind);
  },
);

test("the seeds met every fault, and each command both succeeded and failed", () => {
  const exits = ["backup", "roll", "restore"].flatMap((name) => [0, 2].map((code) => `${name} exits ${code}`));
  const kinds = ["instance replaced", "group missing", "volume lost", "apply half done", "interrupt", "lost reply"];
  expect([...met]).toEqual(expect.arrayContaining([...exits, "roll exits 1", "termination", ...kinds]));
});
