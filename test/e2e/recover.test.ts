// The runbooks of docs/recover.md within one region, with real applies and each command's own policy. One story, in order.
import { DeleteVolumeCommand, DetachVolumeCommand } from "@aws-sdk/client-ec2";
import { runbook } from "../docs/runbooks";
import { ivol } from "../testbed/cli";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { plannedActions } from "../testbed/terraform";
import { recoveryBed, type RecoveryStack } from "./recovery";

jest.setTimeout(400_000);

const HOUR = 3_600_000;
const [EARLY, LATE] = [5, 1].map((hours) => new Date(Date.now() - hours * HOUR));
const VALUES = { "2026-03-01T12:00Z": new Date(+EARLY! + HOUR).toISOString(), "30m": "20s" };
const A = { slot: "a" };
const ids = (volumes) => volumes.map(({ VolumeId }) => VolumeId);
const sources = (volumes) => volumes.map(({ SnapshotId }) => SnapshotId);
const deletedVolumes = (actions) =>
  Object.keys(actions).filter((address) => address.startsWith("aws_ebs_volume.") && actions[address] !== "create");

let aws: Emulator;
let db: RecoveryStack;
let original: string[];

beforeAll(async () => {
  aws = await startEmulator();
  const slots = ["a", "b"].map((name, index) => ({ name, subnet: aws.subnets[index] }));
  db = recoveryBed(aws).stack("db.yaml", { slots, stableAddress: {} });
  await db.apply();
  for (const time of [EARLY, LATE]) await aws.runPolicies(time);
  original = ids(await db.inUse(A));
}, 400_000);
afterAll(() => aws?.stop());

test("bad data in one slot: one apply restores it, deletes no volume and leaves the other slot alone", async () => {
  const [list, restore, wait] = runbook("Bad data in one slot", VALUES);
  const { backups } = await db.run(list!);
  const wanted = backups.find(({ slot, takenAt }) => slot === "a" && takenAt === EARLY!.toISOString());
  expect([backups.length, await db.run(restore!)]).toMatchObject([4, { code: 0, outcome: "edited" }]);
  const { plan, actions } = await db.apply();

  expect([deletedVolumes(actions), Object.keys(actions).filter((address) => address.includes("db__b"))]).toEqual([
    [],
    [],
  ]);
  const review = await ivol(["review", "-"], { stdin: JSON.stringify(plan) });
  expect([review.code, review.stdout]).toEqual([1, expect.stringContaining(EARLY!.toISOString().slice(0, 19))]);
  expect(sources(await db.inUse(A))).toEqual(wanted.snapshotIds);
  expect(await db.run(wait!)).toMatchObject({ code: 0, previous: original.map((volumeId) => ({ volumeId })) });
});

test("an undo brings the original volumes back, and deletes none", async () => {
  expect(await db.run(runbook("Undo a restore")[0]!)).toMatchObject({ code: 0 });
  expect(deletedVolumes((await db.apply()).actions)).toEqual([]);
  expect([ids(await db.inUse(A)), (await db.volumes(A)).length]).toEqual([original, 4]);
});

test("a lost volume fails the status, and the slot's newest backup replaces it", async () => {
  const [VolumeId, InstanceId] = [original[0], (await db.instances(A))[0]!.InstanceId];
  await aws.ec2.send(new DetachVolumeCommand({ VolumeId, InstanceId, Device: "/dev/xvdd" }));
  await aws.ec2.send(new DeleteVolumeCommand({ VolumeId }));
  const status = ["status", "--cluster", "prod"];
  expect(await db.run(status)).toMatchObject({
    code: 1,
    instances: [{ reason: "no volume exists for /dev/xvdd" }, {}],
  });

  const restore = await db.run(runbook("A lost volume")[0]!);
  expect(restore).toMatchObject({ code: 0, generation: 3, restorePoint: `${LATE!.toISOString().slice(0, 19)}Z` });
  expect(deletedVolumes((await db.apply()).actions)).toEqual([]);
  expect(sources(await db.inUse(A))).toEqual(restore.snapshots.map(({ id }) => id));
  expect(await db.run(status)).toMatchObject({ code: 0, previous: { length: 3 } });
});

test("a lost zone: the slot comes up in another while every change in its own fails", async () => {
  const [old] = await db.instances(A);
  await aws.setOutages({ lostZone: "us-east-1a" });
  const [restore, wait] = runbook("A lost zone", { ...VALUES, "subnet-2a3b4c5d": aws.subnets[2]! });
  const moved = await db.run(restore!);
  expect(moved).toMatchObject({ code: 0 });
  await db.apply();
  expect(await db.inUse(A)).toMatchObject(
    moved.snapshots.map(({ id }) => ({ SnapshotId: id, AvailabilityZone: "us-east-1c" })),
  );
  expect((await db.instances(A))[0]!.PrivateIpAddress).not.toBe(old!.PrivateIpAddress);
  expect(await db.run(wait!)).toMatchObject({ code: 0 });
});

test("a whole group stops before any restored slot starts, also while that zone is lost", async () => {
  const first = await db.run(runbook("Bad data in a whole group", VALUES)[0]!);
  expect(first).toMatchObject({ code: 1, pausesFirst: true });
  await db.apply();
  expect(await db.instances({ cluster: "prod" })).toEqual([]);

  expect(await db.run(first.commands[0].split(" ").slice(1))).toMatchObject({ code: 0, pausesFirst: false });
  expect(deletedVolumes((await db.apply()).actions)).toEqual([]);
  expect(sources(await db.inUse({ cluster: "prod" }))).toEqual(first.snapshots.map(({ id }) => id));
});

test("when the zone is back, the previous volumes can be removed, and the next plan is empty", async () => {
  await aws.setOutages({});
  const [running, current] = [await db.instances(A), ids(await db.inUse({ cluster: "prod" }))];
  db.edit(({ slots }) => slots.forEach((slot) => delete slot.previous));
  await db.apply();
  expect([ids(await db.volumes({ cluster: "prod" })), await db.instances(A)]).toMatchObject([
    current,
    [{ InstanceId: running[0]!.InstanceId }],
  ]);
  expect(plannedActions(await db.plan())).toEqual({});

  // The final snapshots are new, but their data is not.
  const next = await db.run(["restore", "db.yaml", "--group", "db", "--slot", "a"]);
  expect(next).toMatchObject({ kind: "policy", generation: 6, restorePoint: `${EARLY!.toISOString().slice(0, 19)}Z` });
  expect(aws.iam.refusals()).toEqual([]);
});
