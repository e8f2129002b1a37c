import type { BackupPolicy, Instance } from "../../cloud/records";
import type { BackupSet } from "./sets";

/** Why no policy will delete a set, each as the end of a sentence about it. */
export const LASTING_REASONS = {
  "on-demand": "taken by `ivol backup`",
  final: "final snapshots of deleted volumes",
  "policy-gone": "its policy is deleted",
  "policy-stopped": "its policy is disabled or has failed",
  "instance-gone": "the last set of an instance that its policy no longer finds",
};

export interface LastingSet extends BackupSet {
  readonly reason: keyof typeof LASTING_REASONS;
}

export function targets({ targetTags }: BackupPolicy, { tags }: Pick<Instance, "tags">): boolean {
  return targetTags.some(([key, value]) => tags[key] === value);
}

/** The sets that are billed until someone deletes them. All three lists are of one region, and whole. */
export function lastingSets(
  sets: readonly BackupSet[],
  policies: readonly BackupPolicy[],
  instances: readonly Instance[],
): LastingSet[] {
  const instanceById = new Map(instances.map((instance) => [instance.id, instance]));
  const lineOf = ({ policyId, instanceId }: BackupSet): string => `${policyId} ${instanceId}`;
  const oldestFirst = sets.toSorted((a, b) => a.takenAt.getTime() - b.takenAt.getTime());
  const newest = new Map(oldestFirst.map((set) => [lineOf(set), set]));
  const reasonOf = (set: BackupSet): LastingSet["reason"] | undefined => {
    if (set.kind !== "policy") return set.kind;
    const policy = policies.find(({ id }) => id === set.policyId);
    if (policy === undefined) return "policy-gone";
    if (policy.state !== "ENABLED") return "policy-stopped";
    const instance = instanceById.get(set.instanceId ?? "");
    return newest.get(lineOf(set)) === set && !(instance && targets(policy, instance)) ? "instance-gone" : undefined;
  };
  return sets.flatMap((set) => {
    const reason = reasonOf(set);
    return reason === undefined ? [] : { ...set, reason };
  });
}
