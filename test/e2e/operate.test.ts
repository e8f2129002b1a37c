/** The runbooks of docs/operate.md, with real applies, on a stack that 9084ae5 deployed. One story, in order. */
import * as scaling from "@aws-sdk/client-auto-scaling";
import * as ec2 from "@aws-sdk/client-ec2";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { flowed } from "../account/clusters";
import { EXAMPLE, runbook } from "../docs/runbooks";
import { ivol, spawnIvol } from "../testbed/cli";
import { type Emulator, IMAGE, startEmulator } from "../testbed/emulator";
import { scratch } from "../testbed/files";
import { asEnvironment } from "../testbed/iam";
import { spawnRelease } from "../testbed/release";
import { plannedActions, workspace } from "../testbed/terraform";

jest.setTimeout(300_000);

const HOUR = 3_600_000;
const folder = scratch();
let emulator: Emulator;
let terraform: ReturnType<typeof workspace>;
let zones: string[];

/** Sets fields of a group's spec, by path, in its file. `undefined` takes one out. */
function edit(group: string, changes: Record<string, unknown>) {
  const file = join(folder, `${group}.yaml`);
  const document = parseDocument(readFileSync(file, "utf8"));
  for (const [path, value] of Object.entries(changes)) {
    const steps = ["spec", ...path.split(".").map((step) => (/^\d/.test(step) ? Number(step) : step))];
    if (value === undefined) document.deleteIn(steps);
    else document.setIn(steps, document.createNode(value));
  }
  writeFileSync(file, String(document));
}

function addGroup(name: string, spec: object) {
  const metadata = { name, labels: { "ivol.dev/cluster": "prod" } };
  const base = { image: IMAGE, machineType: "m5.large" };
  const manifest = { apiVersion: "ivol.dev/v1alpha1", kind: "InstanceGroup", metadata, spec: { ...base, ...spec } };
  writeFileSync(join(folder, `${name}.yaml`), JSON.stringify(manifest));
}

async function synth(spawn = spawnIvol) {
  expect(await spawn(["synth", folder, "--out", terraform.folder])).toMatchObject({ code: 0 });
}

/** Applies the manifests, plays each slot's guest, and gives the plan's actions. */
async function apply() {
  await synth();
  const actions = plannedActions(await terraform.plan());
  await terraform.apply("tfplan");
  await attachSlotVolumes();
  return actions;
}

async function expectEmptyPlan() {
  const { code, stdout, stderr } = await terraform.attempt("plan", "-no-color", "-input=false", "-detailed-exitcode");
  expect(code === 0 ? "" : stdout + stderr).toBe("");
}

/** What a plan says of these edits, which are then undone. */
async function refusalOf(edits: Record<string, Record<string, unknown>>) {
  const files = Object.keys(edits).map((group) => join(folder, `${group}.yaml`));
  const texts = files.map((file) => readFileSync(file));
  for (const [group, changes] of Object.entries(edits)) edit(group, changes);
  await synth().finally(() => files.forEach((file, index) => writeFileSync(file, texts[index]!)));
  const { code, stderr } = await terraform.attempt("plan", "-no-color", "-input=false");
  return code === 1 ? flowed(stderr) : "The plan passed.";
}

const sessions = new Map<string, NodeJS.ProcessEnv>();

/** Runs a command in the manifests' folder, under its own policy. */
async function run(args: string[]) {
  const command = args[0]!;
  if (!sessions.has(command)) {
    const policy = (await ivol(["schema", "iam", command, "--cluster", "prod"])).json;
    sessions.set(command, { ...emulator.env, ...asEnvironment(await emulator.iam.assumeNewRole(command, policy)) });
  }
  const result = await spawnIvol([...args, "--format", "json"], { cwd: folder, env: sessions.get(command) });
  return { code: result.code, stderr: flowed(result.stderr), ...(result.stdout && result.json) };
}

const tagsOf = ({ Tags = [] }: { Tags?: ec2.Tag[] }) => Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value]));
const byTags = (tags: object) =>
  Object.entries(tags).map(([key, value]) => ({ Name: `tag:ivol:${key}`, Values: [value] }));

async function volumes(tags: object) {
  const { Volumes = [] } = await emulator.ec2.send(new ec2.DescribeVolumesCommand({ Filters: byTags(tags) }));
  return Volumes.sort((a, b) => String(tagsOf(a)["ivol:device"]).localeCompare(tagsOf(b)["ivol:device"]));
}

async function snapshotsOf(of: ec2.Volume[]) {
  const Filters = [{ Name: "volume-id", Values: of.map(({ VolumeId }) => VolumeId!) }];
  return (await emulator.ec2.send(new ec2.DescribeSnapshotsCommand({ Filters }))).Snapshots!;
}

/** For each final snapshot of these volumes, the instance that could still write after it. */
const writersAfterFinal = async (of: ec2.Volume[]) =>
  (await snapshotsOf(of))
    .filter(({ Description }) => !Description)
    .map((each) => tagsOf(each)["aws:testbed:attached-to"] ?? null);

const scalingGroups = async () =>
  (await emulator.autoScaling.send(new scaling.DescribeAutoScalingGroupsCommand({}))).AutoScalingGroups!;

/** The instances' ids, by the label of their Auto Scaling group. */
const instances = async () =>
  Object.fromEntries(
    (await scalingGroups()).map((group) => [
      group.AutoScalingGroupName!.replace(".prod", ""),
      group.Instances!.map(({ InstanceId }) => InstanceId!),
    ]),
  );
const sizes = async () =>
  Object.fromEntries(Object.entries(await instances()).map(([name, ids]) => [name, ids.length]));

async function attachSlotVolumes() {
  const groups = await scalingGroups();
  const placeOf = (holder) => ["group", "slot", "generation"].map((key) => tagsOf(holder)[`ivol:${key}`] ?? "1").join();
  for (const volume of await volumes({ cluster: "prod" })) {
    const InstanceId = groups.find((group) => placeOf(group) === placeOf(volume))?.Instances![0]?.InstanceId;
    const { "ivol:slot": slot, "ivol:device": Device } = tagsOf(volume);
    if (!InstanceId || !slot || volume.State !== "available") continue;
    await emulator.ec2.send(new ec2.AttachVolumeCommand({ VolumeId: volume.VolumeId, InstanceId, Device }));
  }
}

const bin = async () => (await emulator.ec2.send(new ec2.ListVolumesInRecycleBinCommand({}))).Volumes ?? [];
const ids = (of: { VolumeId?: string }[]) => of.map(({ VolumeId }) => VolumeId);
const PERSISTENT = { device: "/dev/xvdd", size: 5, persistent: true };

beforeAll(async () => {
  emulator = await startEmulator();
  terraform = workspace({ ...emulator.env, TF_CLI_ARGS_apply: "-parallelism=20" });
  zones = emulator.subnets;
  const retained = new ec2.CreateVolumeCommand({ AvailabilityZone: "us-east-1a", Size: 5, VolumeType: "gp3" });
  const { VolumeId: volumeId } = await emulator.ec2.send(retained);
  writeFileSync(join(folder, "db.yaml"), EXAMPLE);
  edit("db", { backup: undefined, undelete: undefined, "slots.0.subnet": zones[0], "slots.1.subnet": zones[1] });
  const slots = [{ name: "a", subnet: zones[0], volumes: [{ device: "/dev/xvdd", volumeId }] }];
  addGroup("old", { launch: "LaunchConfiguration", slots, volumes: [PERSISTENT] });
  const pair = [PERSISTENT, { ...PERSISTENT, device: "/dev/xvde" }];
  addGroup("cold", { slots: [{ name: "c", subnet: zones[0] }], volumes: pair });
  addGroup("web", {
    subnets: [zones[0]],
    minSize: 3,
    volumes: [{ device: "/dev/xvdd", size: 7, deleteOnTermination: true }],
  });
  addGroup("pool", { subnets: [zones[0]], minSize: 2, maxSize: 5 });
  await synth(spawnRelease);
  await terraform.apply();
  await attachSlotVolumes();
}, 300_000);
afterAll(() => emulator?.stop());

test("pausing and scaling in end by themselves, and growing, retagging and adding a volume end no instance", async () => {
  await emulator.autoScaling.send(
    new scaling.SetDesiredCapacityCommand({ AutoScalingGroupName: "pool.prod", DesiredCapacity: 4 }),
  );
  const before = await instances();
  edit("db", { "slots.1.paused": true });
  edit("old", {
    "volumes.0.size": 6,
    "volumes.1": { ...PERSISTENT, device: "/dev/xvde" },
    cloudLabels: { team: "data" },
  });
  edit("web", { minSize: 1 });
  edit("pool", { minSize: 1, maxSize: 3 });
  await apply();

  expect(await sizes()).toEqual({ cold_c: 1, db_a: 1, db_b: 0, old_a: 1, web: 1, pool: 3 });
  expect(await instances()).toMatchObject({ db_a: before.db_a, old_a: before.old_a });
  const [status] = runbook("Pause a slot");
  expect(await run(status!)).toMatchObject({ code: 0, instances: [{ paused: false }, { slot: "b", paused: true }] });
  await expectEmptyPlan();
});

test("unpausing and scaling out end by themselves, and backup and undelete change no template", async () => {
  const before = await instances();
  const safeguards = { backup: { every: "6h", keep: "14d" }, undelete: "7d" };
  edit("db", { "slots.1.paused": undefined, ...safeguards });
  edit("web", { minSize: 2, instanceRefresh: {}, ...safeguards });
  edit("pool", { minSize: 2, maxSize: 6 });
  const changed = Object.entries(await apply()).filter(([, action]) => action !== "create");

  expect(
    changed.filter(([address, action]) => action !== "update" || !address.startsWith("aws_autoscaling_group.")),
  ).toEqual([]);
  expect(await sizes()).toEqual({ cold_c: 1, db_a: 1, db_b: 1, old_a: 1, web: 2, pool: 3 });
  expect(await instances()).toMatchObject({
    db_a: before.db_a,
    web: expect.arrayContaining(before.web!),
    pool: before.pool,
  });
  await expectEmptyPlan();
});

test("after one protect, the policy covers the instances that the release launched", async () => {
  const [protect, status] = runbook("Back up");
  const unscheduled = expect.stringContaining("ivol protect");
  expect(await run(status!)).toMatchObject({ code: 1, backups: Array(4).fill({ unscheduled }) });
  expect(await run(protect!)).toMatchObject({ code: 0, enrolled: Array(2).fill({ outcome: "changed" }) });
  expect(await run(["protect", "--cluster", "prod", "--group", "web", "--yes"])).toMatchObject({ code: 0 });

  await emulator.runPolicies(new Date(Date.now() - 20 * 24 * HOUR));
  expect(await run(status!)).toMatchObject({ code: 1, backups: Array(4).fill({ overdue: true, unscheduled: null }) });
  await emulator.runPolicies(new Date(Date.now() - HOUR));
  const all = await run(["status", "--cluster", "prod"]);
  expect(all).toMatchObject({ code: 0, backups: Array(6).fill({ overdue: false, latestAt: expect.any(String) }) });
  // The set of twenty days ago has expired.
  expect((await snapshotsOf(await volumes({ group: "db", slot: "a" }))).map(tagsOf)).toMatchObject(
    ["/dev/xvdd", "/dev/xvde"].map((device) => ({
      ...{ "ivol:cluster": "prod", "ivol:group": "db", "ivol:slot": "a", "ivol:device": device },
    })),
  );
});

test("a plan that would delete a slot's volume fails, and a pause in the same edit does not help", async () => {
  const refusal = await refusalOf({
    db: { "volumes.0.key": "arn:aws:kms:us-east-1:123456789012:key/new", "slots.1.subnet": zones[2] },
    // A pause in the same edit is too late: Terraform would delete the volume before it scales the group in.
    old: { "volumes.1": undefined, "slots.0.paused": true },
    cold: { "slots.0.subnet": zones[1], "slots.0.paused": true },
  });
  for (const what of ["/dev/xvdd of slot a", "/dev/xvdd of slot b", "/dev/xvde of slot b", "/dev/xvdd of slot c"]) {
    expect(refusal).toContain(`would delete ${what}, and its data with it. To keep the data`);
  }
  expect(refusal).not.toContain("/dev/xvde of slot a");
  const [, added] = await volumes({ group: "old", slot: "a" });
  expect(refusal).toContain(`would delete ${added!.VolumeId} of slot a of old while an instance can write to it`);
});

test("a plan fails on a missing snapshot, and on a removed volume", async () => {
  const restore = { generation: 2, restorePoint: "2026-03-01T12:00:00Z" };
  const sources = ["/dev/xvdd", "/dev/xvde"].map((device) => ({ device, snapshotId: "snap-0123456789abcdef0" }));
  const refusal = await refusalOf({
    db: { "slots.2": { name: "c", subnet: zones[0], ...restore, volumes: sources } },
    old: { "volumes.1": undefined },
  });
  expect(refusal).toMatch(/\/dev\/xvdd of slot c .*snap-0123456789abcdef0, which is gone/);
  expect(refusal).toMatch(/would delete vol-\w+ of slot a of old while an instance can write to it/);
});

test("one apply restores a slot, also one that was taken over, and keeps the volumes that it had", async () => {
  const backup = runbook("Back up")[2]!;
  const wanted = (await run(backup)).snapshots.filter(({ slot }) => slot === "a");
  expect(wanted).toMatchObject([{ state: "completed" }, { state: "completed" }]);
  expect(await run(["backup", "--cluster", "prod", "--group", "old", "--yes"])).toMatchObject({ code: 0 });
  const at = new Date().toISOString();
  await run(backup);
  const [before, kept] = [await instances(), await volumes({ slot: "a" })];

  const [, restore] = runbook("Bad data in one slot", { "2026-03-01T12:00Z": at });
  expect(await run(restore!)).toMatchObject({ code: 0, snapshots: wanted.map(({ id }) => ({ id })) });
  expect(await run(["restore", "old.yaml", "--group", "old", "--slot", "a", "--yes"])).toMatchObject({ code: 0 });
  const actions = await apply();

  expect(Object.keys(actions).filter((address) => !/ivol_(db|old)(__a|$)/.test(address))).toEqual([]);
  const restored = await volumes({ group: "db", slot: "a", generation: "2" });
  expect(restored.map(({ SnapshotId }) => SnapshotId)).toEqual(wanted.map(({ id }) => id));
  expect(ids(await volumes({ slot: "a" }))).toEqual(expect.arrayContaining(ids(kept)));
  const after = await instances();
  expect(
    Object.keys(after)
      .filter((name) => String(after[name]) !== String(before[name]))
      .sort(),
  ).toEqual(["db_a", "old_a_2"]);
  for (const { id } of wanted) await emulator.ec2.send(new ec2.DeleteSnapshotCommand({ SnapshotId: id }));
});

let lost: string;

test("a refresh deletes into the bin, an expired snapshot breaks no plan, and the refusals' advice works", async () => {
  const refreshed = (await volumes({ group: "web" })).filter(({ Size }) => Size === 7);
  const cold = await volumes({ slot: "c" });
  lost = refreshed[0]!.VolumeId!;
  edit("web", { machineType: "m5.xlarge" });
  edit("db", { "slots.0.paused": true });
  edit("cold", { "slots.0": { name: "d", subnet: zones[1], paused: true } });
  const actions = await apply();

  expect(Object.keys(actions).filter((address) => address.includes("ivol_db"))).toEqual([
    "aws_autoscaling_group.ivol_db__a",
  ]);
  expect(ids(await bin())).toEqual(expect.arrayContaining(ids(refreshed)));
  expect(await writersAfterFinal(cold)).toEqual([null, null]);
  expect(await volumes({ group: "cold" })).toMatchObject(Array(2).fill({ AvailabilityZone: "us-east-1b" }));
});

test("a move refuses a backup from while the slot ran, and one after which it has run", async () => {
  const [backup, move] = runbook("Move a slot to another zone", { "subnet-2a3b4c5d": zones[2]! });
  expect(await run(move!)).toMatchObject({ code: 2, stderr: expect.stringContaining("This move may lose writes") });
  expect(await run(backup!)).toMatchObject({ code: 0 });
  for (const size of [1, 0]) {
    const sized = { MinSize: size, MaxSize: size, DesiredCapacity: size };
    await emulator.autoScaling.send(
      new scaling.UpdateAutoScalingGroupCommand({ AutoScalingGroupName: "db_a.prod", ...sized }),
    );
  }
  expect(await run(move!)).toMatchObject({ code: 2, stderr: expect.stringContaining("may have run since") });
});

test("a slot moves with its last write, an undeleted volume goes into a slot, and a removed slot ends first", async () => {
  const [moved, removed] = [
    await volumes({ group: "db", slot: "a", generation: "2" }),
    await volumes({ group: "db", slot: "b" }),
  ];
  const [backup, move] = runbook("Move a slot to another zone", { "subnet-2a3b4c5d": zones[2]! });
  const { snapshots } = await run(backup!);
  expect(await run(move!)).toMatchObject({ code: 0, givenUpSeconds: 0 });
  edit("db", { "slots.0.paused": undefined, "slots.1": undefined });
  expect(await run(["undelete", lost, "--yes"])).toMatchObject({ code: 0, volumes: [{ outcome: "restored" }] });
  const slots = [{ name: "a", subnet: zones[0], volumes: [{ device: "/dev/xvdd", volumeId: lost }] }];
  edit("cold", { "volumes.1": undefined });
  addGroup("saved", { slots, volumes: [{ ...PERSISTENT, size: 7 }] });
  await apply();

  const running = await instances();
  expect(snapshots.map(({ volumeId }) => volumeId)).toEqual(ids(moved));
  const sources = (await snapshotsOf(moved)).filter(({ SnapshotId }) => snapshots.some(({ id }) => id === SnapshotId));
  expect(sources.map((each) => tagsOf(each)["aws:testbed:attached-to"])).toEqual([undefined, undefined]);
  expect(await volumes({ group: "db", slot: "a", generation: "3" })).toMatchObject(
    snapshots.map(({ id }) => ({
      SnapshotId: id,
      AvailabilityZone: "us-east-1c",
      Attachments: [{ InstanceId: running.db_a_3![0] }],
    })),
  );
  expect(await volumes({ group: "saved", slot: "a" })).toMatchObject([
    { VolumeId: lost, Attachments: [{ InstanceId: running.saved_a![0] }] },
  ]);
  expect(await volumes({ group: "cold" })).toHaveLength(1);
  expect(await writersAfterFinal(removed)).toEqual([null, null]);
  expect(ids(await bin())).toEqual(expect.arrayContaining(ids(removed)));
});

test("each command has kept to its policy, and backup, restore and status have used all of theirs", async () => {
  for (const args of [runbook("Back up")[2]!.slice(0, -1), ["restore", "db.yaml", "--group", "db", "--slot", "a"]]) {
    await run([...args, "--all-regions"]);
  }
  await run(["status", "--cluster", "prod", "--all-regions"]);
  expect(await run(["backup", "--cluster", "prod", "--group", "db", "--list"])).toMatchObject({ code: 0 });
  expect(await run(["backup", "--cluster", "prod", "--group", "web", "--yes"])).toMatchObject({ code: 0 });
  expect(emulator.iam.refusals()).toEqual([]);
  expect(await emulator.iam.unusedGrants()).toMatchObject({ backup: [], restore: [], status: [] });
});

test("in a destroy the rules outlast the last volume, and keep no other group's", async () => {
  const [kept, others] = [
    [...(await volumes({ group: "db" })), ...(await volumes({ group: "web" }))],
    await volumes({ group: "pool" }),
  ];
  await terraform.apply("-destroy");
  const binned = ids(await bin());
  expect([kept.length, ids(kept).filter((id) => !binned.includes(id))]).toEqual([11, []]);
  expect([others.length, ids(others).filter((id) => binned.includes(id))]).toEqual([3, []]);
});
