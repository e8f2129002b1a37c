import { TAG } from "../../aws/tags";
import type { BackupPolicy, Instance, Inventory, Region } from "../../cloud/records";
import type { BackupSet } from "./sets";

const EXPIRY_TAG = "aws:dlm:expirationTime";
/** Data Lifecycle Manager deletes a snapshot some time after it is due. */
const EXPIRY_DELAY_MS = 86_400_000;

/** Why no policy will delete a backup, in words that fit a column. */
export const LASTING_REASONS = {
  "on-demand": "taken by `ivol backup`",
  final: "final snapshots",
  "policy-gone": "its policy is deleted",
  "policy-stopped": "its policy has stopped",
  "instance-gone": "last of its instance",
  abandoned: "its policy missed it",
};

export interface LastingSet extends BackupSet {
  readonly reason: keyof typeof LASTING_REASONS;
}

export function targets({ targetTags }: BackupPolicy, { tags }: Pick<Instance, "tags">): boolean {
  return targetTags.some(([key, value]) => tags[key] === value);
}

/** As {@link lastingSets}, with the policies that it needs. A copy's policy is in the region of its original. */
export async function readLastingSets(
  region: Region,
  sets: readonly BackupSet[],
  { instances, failures }: Inventory,
): Promise<LastingSet[]> {
  // An instance that was not listed would make its last backup look abandoned.
  if (failures.length > 0) return [];
  const homes = sets.filter(({ kind }) => kind === "policy").map((set) => homeOf(set) ?? region.name);
  const policies = await Promise.all([...new Set(homes)].map((home) => region.sibling(home).backupPolicies()));
  return lastingSets(sets, policies.flat(), instances);
}

const homeOf = ({ isCopy, snapshots }: BackupSet): string | undefined =>
  isCopy ? snapshots[0]!.tags[TAG.backupRegion] : undefined;

/** `NaN` if one of its snapshots does not say. */
const dueAt = ({ snapshots }: BackupSet): number =>
  Math.max(...snapshots.map(({ tags }) => Date.parse(tags[EXPIRY_TAG] ?? "")));

/** The backups that are billed until someone deletes them. All three lists must be whole. */
export function lastingSets(
  sets: readonly BackupSet[],
  policies: readonly BackupPolicy[],
  instances: readonly Instance[],
): LastingSet[] {
  const instanceById = new Map(instances.map((instance) => [instance.id, instance]));
  const lineOf = ({ policyId, instanceId, isCopy }: BackupSet): string => `${policyId} ${instanceId} ${isCopy}`;
  const oldestFirst = sets.toSorted((a, b) => a.takenAt.getTime() - b.takenAt.getTime());
  const newest = new Map(oldestFirst.map((set) => [lineOf(set), set]));
  const reasonOf = (set: BackupSet): LastingSet["reason"] | undefined => {
    if (set.kind !== "policy") return set.kind;
    const policy = policies.find(({ id }) => id === set.policyId);
    // A copy that does not name its original's region may have a policy anywhere.
    const mayHavePolicy = set.isCopy && homeOf(set) === undefined;
    if (policy === undefined && !mayHavePolicy) return "policy-gone";
    // A policy that runs again still expires the backups that did not fall due in the meantime.
    const isWithinRetention = dueAt(set) > Date.now();
    if (policy && policy.state !== "ENABLED" && !isWithinRetention) return "policy-stopped";
    const instance = instanceById.get(set.instanceId ?? "");
    const isLast = !set.isCopy && newest.get(lineOf(set)) === set;
    if (isLast && !(instance && policy && targets(policy, instance))) return "instance-gone";
    return dueAt(set) + EXPIRY_DELAY_MS < Date.now() ? "abandoned" : undefined;
  };
  return sets.flatMap((set) => {
    const reason = reasonOf(set);
    return reason === undefined ? [] : { ...set, reason };
  });
}
