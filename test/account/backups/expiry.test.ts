import { lastingSets } from "../../../src/account/backups/expiry";
import { backupSets } from "../../../src/account/backups/sets";
import type { BackupPolicy, Instance } from "../../../src/cloud/records";
import { daysAgo } from "../../testbed/paging/region";
import { byPolicy } from "./snapshots";

const TARGET = { "ivol:backup-target": "prod/db" };
const POLICY = { id: "policy-1", state: "ENABLED", targetTags: Object.entries(TARGET) } as unknown as BackupPolicy;
const INSTANCE = { id: "i-1", tags: TARGET } as unknown as Instance;
const due = (days: number) => ({ "aws:dlm:expirationTime": daysAgo(days).toISOString() });
const HOME = { "ivol:backup-region": "us-east-1" };

test.each([
  ["is due next week", due(-7), false, [POLICY], undefined],
  ["fell due an hour ago", due(1 / 24), false, [POLICY], undefined],
  ["fell due two days ago", due(2), false, [POLICY], "abandoned"],
  ["is due next week, while its policy has failed", due(-7), false, [{ ...POLICY, state: "ERROR" }], undefined],
  ["fell due while its policy was disabled", due(1 / 24), false, [{ ...POLICY, state: "DISABLED" }], "policy-stopped"],
  ["is a copy, and its policy runs", { ...HOME, ...due(-7) }, true, [POLICY], undefined],
  ["is a copy, and its policy is deleted", { ...HOME, ...due(-7) }, true, [], "policy-gone"],
  ["is a copy that names no region", due(-7), true, [], undefined],
  ["is a copy that names no region, and is overdue", due(2), true, [], "abandoned"],
])("a policy's backup that %s", (_, tags, isCopy, policies, reason) => {
  const sets = backupSets([byPolicy("d", 0, tags, { isCopy })]);
  expect(lastingSets(sets, policies, isCopy ? [] : [INSTANCE])[0]?.reason).toBe(reason);
});
