import { lacksBackup, readBackups } from "../../../src/account/status/backups";
import { TAG } from "../../../src/aws/tags";
import { ivol } from "../../testbed/cli";
import { daysAgo, usePagingServer } from "../../testbed/paging";
import { byPolicy } from "../backups/snapshots";
import { slot } from "../clusters";

const aws = usePagingServer();
const TARGET = { "ivol:backup-target": "prod/db" };
const WEEKLY = { [TAG.weeklyBackupTarget]: "prod/db" };
const hoursAgo = (hours: number) => daysAgo(hours / 24);
const POLICY = {
  id: "policy-1",
  state: "ENABLED",
  targetTags: Object.entries(TARGET),
  everyHours: 6,
  copyRegions: [] as string[],
  modifiedAt: daysAgo(9),
  createdAt: daysAgo(9),
};

/** The row of a running slot's volume, in a group that is backed up every six hours. */
async function rowOf({
  snapshots = [] as object[],
  copies = [] as object[],
  groupTags = TARGET as object,
  policies = [POLICY] as object[],
  tags = TARGET as object,
  createdAt = daysAgo(9),
  keyState = "Enabled",
}) {
  const region = {
    name: "us-east-1",
    snapshotsOf: async () => snapshots,
    sibling: (name) => ({ name, snapshotsTagged: async () => copies, keyState: async () => keyState }),
    backupPolicies: async () => policies,
  };
  const volumes = [{ id: "vol-d", device: "/dev/xvdd", createdAt }];
  const holder = {
    region,
    instance: { id: "i-1", tags },
    volumes,
    group: "db",
    slot: { name: "a", condition: {} },
    autoScalingGroup: { tags: groupTags },
  };
  const rows = await readBackups(region as never, [holder] as never, []);
  expect(rows).toHaveLength(1);
  return rows[0];
}

const taken = (hours: number, state = "completed") => byPolicy("d", hours, {}, { startedAt: hoursAgo(hours), state });

test.each([
  ["from 7.9 hours ago", false, { snapshots: [taken(30), taken(7.9)] }],
  ["from 8.1 hours ago", true, { snapshots: [taken(8.1)] }],
  ["that is old, beside one that failed", true, { snapshots: [taken(9), taken(1, "error")] }],
  ["that is old, beside one that is archived", true, { snapshots: [taken(9), { ...taken(1), archived: true }] }],
  ["that was never taken", true, {}],
  ["of a new volume", false, { createdAt: hoursAgo(7) }],
  ["of a new policy", false, { policies: [{ ...POLICY, createdAt: hoursAgo(25) }] }],
])("a backup %s is overdue: %s", async (_, overdue, given) => {
  expect(await rowOf(given)).toMatchObject({ overdue, unscheduled: null });
});

test.each([
  ["ivol protect", { tags: {} }],
  ["no policy targets the instance: apply", { policies: [] }],
  [
    "ivol protect",
    { groupTags: { ...TARGET, ...WEEKLY }, policies: [POLICY, { ...POLICY, targetTags: Object.entries(WEEKLY) }] },
  ],
  ["is disabled", { policies: [{ ...POLICY, state: "DISABLED" }] }],
  ["has failed: no role", { policies: [{ ...POLICY, state: "ERROR", statusMessage: "no role" }] }],
])("a fresh backup that no other will follow says: %s", async (reason, given) => {
  expect((await rowOf({ snapshots: [taken(1)], ...given }))!.unscheduled).toContain(reason);
});

const copy = (hours: number, tags = {}, state = "completed") =>
  byPolicy(
    "d",
    0,
    { "ivol:backup": hoursAgo(hours).toISOString(), ...tags },
    { isCopy: true, startedAt: new Date(), state },
  );

test.each([
  ["of 11.9 hours ago", false, [copy(11.9)], {}],
  ["of 12.1 hours ago, however late it was copied", true, [copy(12.1)], {}],
  ["that is old, beside one that is pending", true, [copy(13), copy(1, {}, "pending")], {}],
  ["that is old, beside one that lacks a device", true, [copy(13), copy(1, { "ivol:persistent": "xvdd xvde" })], {}],
  ["that does not tell its time, so that no restore takes it", true, [copy(1, { "ivol:backup": "1" })], {}],
  ["that is archived", true, [{ ...copy(1), archived: true }], {}],
  ["that was never made", true, [], {}],
  ["that was only just asked for", false, [], { modifiedAt: hoursAgo(3) }],
])("the copy of a backup %s is overdue: %s", async (_, copyOverdue, copies, more) => {
  const policies = [{ ...POLICY, copyRegions: ["us-west-2"], ...more }];
  expect(await rowOf({ snapshots: [taken(1)], policies, copies })).toMatchObject({ overdue: false, copyOverdue });
});

test.each([
  ["Enabled", null],
  ["Disabled", expect.stringContaining("aws kms enable-key --key-id copy-key --region us-west-2")],
  ["Deleted", expect.stringContaining("give backup.copy a key that works")],
])("a fresh copy whose key is %s", async (keyState, copyKeyFault) => {
  const policies = [{ ...POLICY, copyRegions: ["us-west-2"] }];
  const row = await rowOf({ snapshots: [taken(1)], policies, copies: [{ ...copy(1), keyId: "copy-key" }], keyState });
  expect([row, lacksBackup(row!)]).toMatchObject([{ copyOverdue: false, copyKeyFault }, keyState !== "Enabled"]);
});

test("a paused slot shows its backup's age, and is not overdue", async () => {
  const { group, volume } = slot(aws.region(), "a", 0);
  Object.assign(group.tags, TARGET);
  aws.region().snapshot(volume.id, { ...volume.tags, "ivol:backup": "1" }, { started: daysAgo(30) });
  const { code, stdout } = await ivol(["status", "--cluster", "prod"]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/db +a +\/dev\/xvdd +vol-\w+ +30d/)]);
});
