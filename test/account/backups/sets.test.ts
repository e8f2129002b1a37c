import { lastingSets } from "../../../src/account/backups/expiry";
import { backupSets } from "../../../src/account/backups/sets";
import type { BackupPolicy, Instance } from "../../../src/cloud/records";
import { byPolicy, final, NOON, onDemand } from "./snapshots";

const brief = (snapshots) =>
  backupSets(snapshots).map((set) => `${set.kind} ${set.snapshots.map(({ device }) => device?.at(-1)).join("")}`);

test("snapshots form sets by how they were taken, the newest first", () => {
  const snapshots = [byPolicy("e", 0), onDemand("d", 5), final("d", 9), byPolicy("d", 0), final("e", 10)];
  expect(brief(snapshots)).toEqual(["final de", "on-demand d", "policy de"]);
});

test("two instances that a policy backs up at one time have a set each", () => {
  const other = { "ivol:instance": "i-2", "ivol:slot": "b" };
  expect(backupSets([byPolicy("d", 0), byPolicy("d", 0, other)]).map(({ slot }) => slot)).toEqual(["a", "b"]);
});

test.each([
  ["that name no devices, two hours apart", [final("d", 0), final("e", 120)], ["final e", "final d"]],
  ["of one device twice", [final("d", 0), final("e", 0), final("d", 1), final("e", 1)], ["final de", "final de"]],
  [
    "from before and after a restore",
    [final("d", 0), final("e", 1, { "ivol:restore-point": "x" })],
    ["final e", "final d"],
  ],
  ["of two slots", [final("d", 0), final("e", 1, { "ivol:slot": "b" })], ["final e", "final d"]],
])("final snapshots %s are not mixed", (_, snapshots, sets) => expect(brief(snapshots)).toEqual(sets));

test("what cleanup or another tool took is in no set", () => {
  const others = [
    final("d", 0, { "ivol:cleanup": "vol-d" }),
    final("d", 0, {}, { description: "This snapshot is created by the AWS Backup service." }),
  ];
  expect(backupSets(others)).toEqual([]);
});

test("a set of untagged volumes still knows its group", () => {
  const tags = { "ivol:backup": "1", "ivol:backup-of": "prod/web", "ivol:instance": "i-1" };
  expect(backupSets([final("d", 0, {}, { tags })])).toMatchObject([{ cluster: "prod", group: "web", slot: null }]);
});

test("final snapshots that name their slot's devices are one backup however far apart they start", () => {
  const listed = { "ivol:persistent": "xvdd xvde" };
  const snapshots = [final("e", -9000, listed), final("d", 0, listed), final("e", 360, listed)];
  expect(brief(snapshots)).toEqual(["final de", "final e"]);
});

describe("the sets that no policy will expire", () => {
  const policy = { id: "policy-1", state: "ENABLED", targetTags: [["ivol:backup-target", "prod/db"]] };
  const instance = { id: "i-1", tags: { "ivol:backup-target": "prod/db" } };
  const lasting = (snapshots, policies: object[], instances: object[]) =>
    lastingSets(backupSets(snapshots), policies as BackupPolicy[], instances as Instance[]).map(
      ({ takenAt, reason }) => `${(+takenAt - NOON) / 60_000} ${reason}`,
    );

  test("are those that no policy took", () => {
    expect(lasting([byPolicy("d", 0), onDemand("d", 1), final("d", 2)], [policy], [instance])).toEqual([
      "2 final",
      "1 on-demand",
    ]);
  });

  test.each([
    ["the instance is gone", [policy], [], ["60 instance-gone"]],
    ["the instance has lost its tag", [policy], [{ id: "i-1", tags: {} }], ["60 instance-gone"]],
    ["the policy is gone", [], [instance], ["60 policy-gone", "0 policy-gone"]],
    ["the policy has failed", [{ ...policy, state: "ERROR" }], [instance], ["60 policy-stopped", "0 policy-stopped"]],
  ])("include a policy's when %s", (_, policies, instances, expected) => {
    expect(lasting([byPolicy("d", 0), byPolicy("d", 60)], policies, instances)).toEqual(expected);
  });
});
