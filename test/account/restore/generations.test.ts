// Which backup `restore` picks over a slot's history, and what it declares. A stand-in applies each edit.
import { readFileSync } from "node:fs";
import { ivol } from "../../testbed/cli";
import { flowed } from "../clusters";
import { hour, manifestFile, slotsIn, world } from "../slots/world";
import { applied, aws, db, declare, ids, refusal, restoreA, restoreIn } from "./restoring";

const at = (count: number) => ["--at", hour(count).toISOString()];
const picked = async (...flags: string[]) => ids((await restoreA(...flags)).snapshots);

describe("data that a restore discarded", () => {
  let [good, damaged]: { id: string }[][] = [];
  beforeEach(async () => {
    [good, damaged] = [db.backUp(6, "a"), db.backUp(9, "a")];
    await applied(...at(8));
  });

  test("is not picked again, unless it is named", async () => {
    expect([await picked(), await picked(...at(11))]).toEqual([ids(good!), ids(good!)]);
    expect((await restoreA()).notes).toEqual([expect.stringContaining("data that a restore discarded")]);
    expect(await picked("--backup", damaged![1]!.id)).toEqual(ids(damaged!));
  });

  test("stays discarded after a second restore, which discards the first one's writes too", async () => {
    const later = db.backUp(12, "a");
    db.backUp(15, "a");
    await applied(...at(13));
    expect([await picked(), await picked(...at(11))]).toEqual([ids(later), ids(good!)]);
  });

  test("is the slot's data again after an undo, and the restored volumes' is not", async () => {
    db.backUp(12, "a");
    await applied("--undo");
    expect(await picked()).toEqual(ids(damaged!));
  });

  test("is not picked from the final snapshots of previous volumes, even once the whole slot is gone", async () => {
    const newest = db.backUp(12, "a");
    db.destroy(db.volumesOf("a", "1"), 13);
    expect(await picked()).toEqual(ids(newest));
    const finals = db.destroy(db.volumesOf("a"), 12.5);
    db.removeGroup("a");
    expect(await restoreIn(manifestFile(), "--slot", "a")).toMatchObject({
      givenUpSeconds: 0,
      generation: 3,
      snapshots: finals.map(({ id }) => ({ id })),
    });
  });
});

test("what a restore by replacement discarded is not picked either", async () => {
  const good = db.backUp(6, "a");
  const old = db.volumesOf("a");
  db.destroy(old, 10);
  for (const { tags } of old) aws.region().volume({ ...tags, "ivol:restore-point": "2026-03-01T06:00:00Z" });
  expect([await picked(), await picked(...at(11))]).toEqual([ids(good), ids(good)]);
});

describe("an undo", () => {
  test("swaps the generations, can be written twice, and reaches any earlier one", async () => {
    const original = ids(db.volumesOf("a"));
    db.backUp(6, "a");
    await applied();
    const second = ids(db.volumesOf("a"));
    await applied();
    await restoreA("--undo", "--yes");
    await applied("--undo");
    expect(ids(db.volumesOf("a"))).toEqual(second);
    await applied("--undo", "--generation", "1");
    const [slot] = slotsIn(db.file);
    expect([slot.generation, slot.restorePoint, slot.volumes.map(({ volumeId }) => volumeId)]).toEqual([
      1,
      undefined,
      original,
    ]);
    expect(slot.previous.map(({ generation }) => generation)).toEqual([3, 2]);
    expect((await restoreA()).generation).toBe(4);
  });

  test("of a move brings back the subnet and its private IP", async () => {
    const first = { name: "a", subnet: "subnet-a", privateIp: "10.0.1.10" };
    declare(manifestFile("prod", { stableAddress: {}, slots: [first] }));
    db.backUp(6, "a");
    expect(await restoreA("--subnet", "subnet-d")).toMatchObject(refusal("pass --accept-lost-writes"));
    expect(await restoreA("--subnet", "subnet-a", "--accept-lost-writes")).toMatchObject(
      refusal("is already in subnet-a"),
    );
    await restoreA("--subnet", "subnet-d", "--accept-lost-writes", "--yes");
    await applied("--subnet", "subnet-d", "--accept-lost-writes");
    expect(await restoreA("--subnet", "subnet-d", "--accept-lost-writes")).toMatchObject(
      refusal("is already in subnet-d"),
    );
    expect(slotsIn(db.file)).toMatchObject([
      { subnet: "subnet-d", previous: [{ subnet: "subnet-a", privateIp: "10.0.1.10" }] },
    ]);
    expect(slotsIn(db.file)[0].privateIp).toBeUndefined();
    await applied("--undo");
    expect(slotsIn(db.file)).toMatchObject([{ ...first, previous: [{ subnet: "subnet-d" }] }]);
  });

  test("is refused with nothing to go back to, before the apply, and where a volume is gone", async () => {
    expect(await restoreA("--undo")).toMatchObject(refusal("has no previous volumes"));
    db.backUp(6, "a");
    const [lost, kept] = db.volumesOf("a");
    aws.region().remove(lost!);
    await restoreA("--yes");
    expect(slotsIn(db.file)[0].previous[0].volumes).toEqual([{ device: "/dev/xvde", volumeId: kept!.id }]);
    expect(await restoreA("--undo")).toMatchObject(refusal("has not been applied"));
    db.apply();
    expect(await restoreA("--undo")).toMatchObject(refusal("has no volume for /dev/xvdd"));
  });
});

test("a file from before the last restore is refused, since it would drop the volumes in use", async () => {
  db.backUp(6, "a");
  await applied();
  expect(await restoreIn(manifestFile(), "--slot", "a")).toMatchObject(
    refusal("runs generation 2, which this file does not declare"),
  );
});

test.each([
  [{ archived: true }, "is archived"],
  [{ state: "pending" }, "is not complete yet"],
  [{ state: "error" }, "failed"],
])("a newer backup with %j is passed over with its reason, and refused by name", async (fault, reason) => {
  const [good, bad] = [db.backUp(6, "a"), db.backUp(9, "a", fault)];
  expect(await restoreA()).toMatchObject({
    snapshots: good.map(({ id }) => ({ id })),
    notes: [expect.stringContaining(reason)],
  });
  expect(await restoreA("--backup", bad[0]!.id)).toMatchObject(refusal(reason));
});

describe.each(["a manifest", "a program"])("a removed slot of %s", (kind) => {
  const restore = () => restoreIn(kind === "a program" ? "main.ts" : db.file, "--cluster", "prod", "--slot", "a");
  function remove(secondsApart: number) {
    // Volumes from before they named their slot's devices.
    for (const { tags } of db.volumesOf("a")) delete tags["ivol:persistent"];
    db.backUp(-58 * 24, "a");
    const finals = db.destroy(db.volumesOf("a"), 0, secondsApart);
    db.removeGroup("a");
    return finals;
  }

  test("gets both final snapshots when they start 121 seconds apart", async () => {
    const finals = remove(121);
    expect(await restore()).toMatchObject({ givenUpSeconds: 0, snapshots: finals.map(({ id }) => ({ id })) });
  });

  test("is never said to lose no write with half of them", async () => {
    remove(7200);
    const { givenUpSeconds, snapshots, notes } = await restore();
    expect([givenUpSeconds > 0, snapshots.length, notes.length]).toEqual([true, 2, 2]);
  });
});

describe("a whole group", () => {
  const running = () => [..."abc"].filter((slot) => db.instanceOf(slot));

  test("is paused by one apply and restored by the next, from the backups that were shown", async () => {
    const wanted = [...db.backUp(6, "ab"), ...db.backUp(6.25, "c")];
    const first = await restoreIn(db.file, "--yes");
    expect(first).toMatchObject({ code: 1, outcome: "edited", pausesFirst: true, spreadSeconds: 900 });
    expect(slotsIn(db.file)).toEqual([..."abc"].map((name) => ({ name, subnet: `subnet-${name}`, paused: true })));
    const next = () => ivol(first.commands[0].split(" ").slice(1));
    const paused = readFileSync(db.file, "utf8");
    expect([(await next()).code, readFileSync(db.file, "utf8")]).toEqual([1, paused]);

    db.backUp(12);
    db.apply();
    expect([running(), (await next()).code]).toEqual([[], 0]);
    db.apply();
    expect(running()).toEqual([..."abc"]);
    expect([..."abc"].flatMap((slot) => db.volumesOf(slot).map(({ snapshot }) => snapshot))).toEqual(ids(wanted));
  });

  test.each([6, 0.5])(
    "is refused when one backup is from the run %d hours before, and the advice works",
    async (hours) => {
      const whole = db.backUp(6);
      db.backUp(6 + hours, "ab");
      const { code, stderr } = await restoreIn(db.file);
      expect([code, stderr]).toEqual([2, expect.stringContaining("slot c is from an earlier run")]);
      expect(ids((await restoreIn(db.file, ...stderr.match(/--at \S+Z/)[0].split(" "))).snapshots)).toEqual(ids(whole));
      expect(await restoreIn(db.file, "--accept-mixed-times")).toMatchObject({ code: 1, spreadSeconds: hours * 3600 });
    },
  );
});

describe("a standby in another region", () => {
  const DNS = { stableAddress: { dns: { zoneId: "Z1", name: "db.prod.internal" } } };
  const copy = (originals: ReturnType<typeof db.backUp>, copiedAt: number) =>
    originals.map(({ tags }) =>
      aws
        .region("us-west-2")
        .snapshot("vol-ffff", { ...tags, "ivol:dns-name": "db.prod.internal" }, { started: hour(copiedAt) }),
    );
  const restore = (more = {}) => restoreIn(manifestFile("prod", more), "--region", "us-west-2", "--yes");

  test("takes the copy whose original is the newest, and calls no other region", async () => {
    const [older, newer] = [db.backUp(6), db.backUp(12)];
    const wanted = copy(newer, 13);
    copy(older, 14);
    const { code, kind, restorePoint, snapshots } = await restore();
    expect([code, kind, restorePoint, ids(snapshots)]).toEqual([0, "copy", "2026-03-01T12:00:00Z", ids(wanted)]);
    expect([snapshots[0].startedAt, ...new Set(aws.calls.map(({ region }) => region.name))]).toEqual([
      hour(12).toISOString(),
      "us-west-2",
    ]);
  });

  test("takes a copy that does not tell its original's time only when it is named", async () => {
    const copies = copy(db.backUp(6, "a"), 7);
    for (const { tags } of copies) tags["ivol:backup"] = "no time";
    const restoreHere = (...flags: string[]) => restoreIn(db.file, "--slot", "a", "--region", "us-west-2", ...flags);
    expect(await restoreHere()).toMatchObject(refusal("does not tell its original's time"));
    expect(ids((await restoreHere("--backup", copies[0]!.id)).snapshots)).toEqual(ids(copies));
  });

  test("that is deployed on blank volumes takes the newest copy, however often the original was restored", async () => {
    copy(db.backUp(6), 7);
    await applied();
    const wanted = copy(db.backUp(12, "a"), 13);
    const standby = world(aws.region("us-west-2"));
    standby.apply();
    const restoreHere = (...flags: string[]) =>
      restoreIn(standby.file, "--slot", "a", "--region", "us-west-2", ...flags);
    expect(ids((await restoreHere()).snapshots)).toEqual(ids(wanted));

    standby.backUp(14, "a");
    expect(await restoreHere()).toMatchObject(refusal("also copies from us-east-1"));
    await restoreHere("--backup", wanted[0]!.id, "--yes");
    standby.apply();
    copy(db.backUp(18, "a"), 19);
    expect(ids((await restoreHere()).snapshots)).toEqual(ids(wanted));
  });

  test.each([
    [
      {
        externalLoadBalancers: [
          { targetGroupArn: "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/db/0123456789abcdef" },
        ],
      },
      "which is in us-east-1",
    ],
    [DNS, "Give this group its own"],
  ])("is refused with %j", async (more, reason) => {
    copy(db.backUp(6), 7);
    expect(await restore(more)).toMatchObject(refusal(reason));
  });
});

describe("a clone", () => {
  const ARN = "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/db/0123456789abcdef";

  test("starts from another group's backups, and its own are never taken for that group's", async () => {
    const wanted = db.backUp(6);
    const staging = world(aws.region(), manifestFile("staging"));
    expect(await restoreIn(staging.file, "--from", "prod/db", "--yes")).toMatchObject({ code: 0, from: "prod/db" });
    staging.apply();
    expect(staging.volumesOf("a").map(({ snapshot }) => snapshot)).toEqual(ids(wanted.slice(0, 2)));
    staging.backUp(12);
    expect(await picked()).toEqual(ids(wanted.slice(0, 2)));
  });

  test("that is a program is told what was not checked", async () => {
    db.backUp(6);
    const clone = ["restore", "main.ts", "--cluster", "staging", "--group", "db", "--from", "prod/db"];
    const text = flowed((await ivol(clone)).stdout);
    expect(text).toContain("must not use the DNS name or a target group");
    expect(text).toContain("Found no deployed slot of group db (cluster staging)");
    expect(text).toContain("has tags, keep them");
    expect((await restoreIn("main.ts")).notes).toEqual([]);
  });

  test("may not share a target group, or be the group itself", async () => {
    db.backUp(6);
    db.groupOf("a").targetGroups = [ARN];
    const file = manifestFile("staging", { externalLoadBalancers: [{ targetGroupArn: ARN }] });
    expect(await restoreIn(file, "--from", "prod/db")).toMatchObject(
      refusal("serves the group that these backups come from"),
    );
    expect(await restoreIn(db.file, "--from", "prod/db")).toMatchObject(refusal("names this very group"));
  });
});
