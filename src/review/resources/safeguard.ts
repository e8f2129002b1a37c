import { difference } from "../disks/differences";
import { UNSEEN } from "../disks/disk";
import { type FieldChange, type Finding, finding } from "../finding";
import { isDestroyed, type Resource, willExist } from "../plan/plan";
import { Value } from "../plan/value";
import type { Context, Reader } from "../reader";
import { isOwnOf } from "../safeguards/safeguard-index";
import { type Safeguard, SAFEGUARD_TYPES, safeguardOf, span, type TagPair } from "../safeguards/safeguard";

/** A backup policy or a Recycle Bin rule that is taken away, or made to keep less. */
export const safeguardReader: Reader = {
  types: SAFEGUARD_TYPES,
  findings,
  // Such as a rule for snapshots, or a default policy, which has no schedule.
  isUnread: (resource) => isDestroyed(resource) && safeguardOf(resource, "before") === undefined,
};

const WITHOUT = {
  backup: "No more backups are taken. Those that exist stay, and nothing expires them.",
  undelete: "A volume that is deleted from now on is gone at once.",
};
const SHORTER = {
  backup: "Backups are deleted sooner, also those that exist.",
  undelete: "There is less time to take a deleted volume back.",
};

function findings(resource: Resource, context: Context): Finding[] {
  // One that is forgotten stays in the account.
  const isChanged = resource.action !== "keep" && resource.action !== "forget";
  const before = isChanged ? safeguardOf(resource, "before") : undefined;
  if (before === undefined) return [];
  const after = safeguardOf(resource, "after");
  const removed = (explanation: string, differences: FieldChange[] = []): Finding[] => [
    finding(resource, UNSEEN, {
      kind: "retention-removed",
      subject: "resource",
      count: null,
      differences,
      explanation,
    }),
  ];
  if (leavesUncovered(before, after, context)) {
    const cause = after
      ? "It no longer selects all that it did"
      : `The plan ${willExist(resource) ? "switches it off" : "destroys it"}`;
    return removed(`${cause}. ${WITHOUT[before.kind]}`);
  }
  const [old, next] = [before.keepsHours, after?.keepsHours];
  if (old === undefined || next === undefined || next >= old) return [];
  return removed(SHORTER[before.kind], [difference("keep", new Value(span(old)), new Value(span(next)))]);
}

/** A group's own safeguard may go with the group. Any other may also cover what no plan shows. */
function leavesUncovered(before: Safeguard, after: Safeguard | undefined, { safeguardIndex }: Context): boolean {
  const holders = safeguardIndex.holdersOf(before.resource);
  const isLeft = (holder: Resource): boolean =>
    holder.action !== "delete" && !safeguardIndex.meantFor(holder, "after").some(({ kind }) => kind === before.kind);
  if (holders.some((holder) => isOwnOf(before, holder))) return holders.some(isLeft);
  if (after === undefined) return true;
  const keepsTargets =
    after.targets.length === 0 || (before.targets.length > 0 && isWithin(before.targets, after.targets));
  return !keepsTargets || !isWithin(after.exclusions, before.exclusions);
}

function isWithin(some: readonly TagPair[], all: readonly TagPair[]): boolean {
  return some.every(([key, value]) => all.some((pair) => pair[0] === key && pair[1] === value));
}
