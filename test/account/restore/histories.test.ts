// Histories in which the obvious answer is the wrong one: rehearsals, undos, and applies that stopped halfway.
import { readFileSync } from "node:fs";
import { ivol } from "../../testbed/cli";
import { hour, manifestFile, slotsIn, world } from "../slots/world";
import { applied, aws, db, ids, refusal, restoreA, restoreIn } from "./restoring";

test.each(["was destroyed", "still runs"])(
  "a standby whose rehearsal %s is not restored from it in place of later copies, and the advice works",
  async (fate) => {
    const west = aws.region("us-west-2");
    const copied = (at: number) =>
      db.backUp(at).map(({ tags }) => west.snapshot("vol-ffff", { ...tags }, { started: hour(at + 1) }));
    const standby = world(west);
    const failOver = (...flags: string[]) => restoreIn(standby.file, "--region", "us-west-2", ...flags);
    copied(6);
    await failOver("--yes");
    standby.apply();
    for (const volume of west.volumes) volume.created = hour(8);
    if (fate === "still runs") standby.backUp(501);
    else {
      standby.destroy([...west.volumes], 9);
      for (const slot of "abc") standby.removeGroup(slot);
    }
    const wanted = copied(500);

    const refused = await failOver();
    expect(refused).toMatchObject(refusal("also copies from us-east-1"));
    const [, flags] = /newest copies, pass `(.*?)`/.exec(refused.stderr)!;
    expect(ids((await failOver(...flags!.split(" "))).snapshots)).toEqual(ids(wanted));
  },
);

test("backups from before the cluster was renamed are found", async () => {
  const wanted = db.backUp(6, "a");
  for (const { tags } of wanted) Object.assign(tags, { "ivol:cluster": "old", "ivol:backup-of": "old/db" });
  expect(ids((await restoreA()).snapshots)).toEqual(ids(wanted));
});

describe("the final snapshots of previous volumes", () => {
  test.each([true, false])("are not a removed slot's last write after an undo (backups: %s)", async (isBackedUp) => {
    db.backUp(6, "a");
    await applied();
    await applied("--undo");
    db.destroy(db.volumesOf("a", "2"), 13);
    if (isBackedUp) db.backUp(18, "a");
    const finals = db.destroy(db.volumesOf("a"), isBackedUp ? 19 : 100);
    db.removeGroup("a");
    expect(ids((await restoreIn(manifestFile(), "--slot", "a")).snapshots)).toEqual(ids(finals));
  });

  test("stay discarded when the backups around them have expired", async () => {
    const first = db.backUp(6, "a");
    await applied();
    db.destroy(db.volumesOf("a", "1"), 13);
    const second = db.backUp(18, "a");
    await applied();
    aws.region().snapshots = aws.region().snapshots.filter((each) => ![...first, ...second].includes(each));
    expect(await restoreA()).toMatchObject(refusal("data that a restore discarded"));
  });
});

test("with no Auto Scaling group after an undo, the file says which generation is the slot's", async () => {
  db.backUp(6, "a");
  await applied();
  db.backUp(12, "a");
  await applied("--undo");
  const [wanted, volumes] = [db.backUp(18, "a"), db.volumesOf("a")];
  db.removeGroup("a");
  expect((await restoreA()).snapshots).toMatchObject(wanted.map(({ id }, at) => ({ id, replaces: volumes[at]!.id })));
});

test("an undo goes back to the volumes that ran last, and not to those of an undo that was never applied", async () => {
  db.backUp(6, "a");
  await applied();
  const ranLast = ids(db.volumesOf("a"));
  await restoreA("--undo", "--yes");
  await applied();
  await applied("--undo");
  expect(ids(db.volumesOf("a"))).toEqual(ranLast);
});

test("an undo that would reach a half-created generation names the whole one", async () => {
  db.backUp(6, "a");
  await applied();
  aws.region().remove(db.volumesOf("a")[1]!);
  db.removeGroup("a");
  await applied();
  expect(await restoreA("--undo")).toMatchObject(refusal("--generation 1"));
});

test("an undo that lacks a volume works once that volume is undeleted, as its refusal advises", async () => {
  db.backUp(6, "a");
  const original = db.volumesOf("a");
  aws.region().remove(original[0]!);
  await applied();
  expect(await restoreA("--undo")).toMatchObject(refusal("ivol undelete"));
  aws.region().volumes.push(original[0]!);
  await applied("--undo");
  expect(slotsIn(db.file)[0].volumes.map(({ volumeId }) => volumeId)).toEqual(ids(original));
});

describe("a whole group", () => {
  async function inTwoApplies(...flags: string[]) {
    const { commands } = await restoreIn(db.file, "--yes", ...flags);
    db.apply();
    expect((await ivol(commands[0].split(" ").slice(1))).code).toBe(0);
    db.apply();
  }
  const generations = () => slotsIn(db.file).map(({ generation }) => generation);

  test("is undone and redone together, but not from two different restores", async () => {
    db.backUp(6);
    await inTwoApplies();
    await inTwoApplies("--undo");
    expect(generations()).toEqual([1, 1, 1]);
    await inTwoApplies("--undo");
    db.backUp(500, "a");
    await applied();
    expect(await restoreIn(db.file, "--undo")).toMatchObject(refusal("were not restored together"));
    await inTwoApplies("--undo", "--accept-mixed-times");
    expect(generations()).toEqual([2, 1, 1]);
  });

  test("gets the backups that were shown, although another completes during the pause", async () => {
    const wanted = [...db.backUp(0, "a"), ...db.backUp(6, "bc")];
    const late = db.backUp(6, "a", { state: "pending" });
    const { commands } = await restoreIn(db.file, "--yes", "--accept-mixed-times");
    for (const snapshot of late) snapshot.state = "completed";
    db.apply();
    expect(ids((await ivol([...commands[0].split(" ").slice(1), "--format", "json"])).json.snapshots)).toEqual(
      ids(wanted),
    );
  });

  test("that is paused says which slot it still waits for", async () => {
    db.backUp(6);
    await restoreIn(db.file, "--yes");
    const instance = db.instanceOf("b");
    db.apply();
    instance.state = "shutting-down";
    const paused = readFileSync(db.file, "utf8");
    expect(await restoreIn(db.file, "--yes")).toMatchObject({
      code: 1,
      notes: [expect.stringMatching(/slot b has not stopped.*--accept-lost-writes/)],
    });
    expect(readFileSync(db.file, "utf8")).toBe(paused);
  });
});

describe("a program", () => {
  test("is told to drop its privateIp in a move", async () => {
    db.backUp(6, "a");
    const { props } = await restoreIn("main.ts", "--slot", "a", "--subnet", "subnet-d", "--accept-lost-writes");
    expect(props).toMatchObject({ subnet: "subnet-d", privateIp: null });
  });

  test("is told to start a paused slot that has lost a volume, with the rest of its group", async () => {
    db.backUp(6);
    await restoreIn(db.file, "--yes");
    db.apply();
    aws.region().remove(db.volumesOf("a")[0]!);
    expect((await restoreIn("main.ts")).slots.map(({ props }) => props.paused)).toEqual([null, null, null]);
  });

  test("is undone to the generation that it left last, which need not be the highest", async () => {
    db.backUp(6, "a");
    await applied();
    await applied("--undo");
    await applied();
    expect((await restoreIn("main.ts", "--slot", "a", "--undo")).generation).toBe(1);
  });
});
