import { listed } from "../../text/wording";
import { UNSEEN } from "../disks/disk";
import { type Consequence, type Finding, finding } from "../finding";
import { doubtfulChanges } from "../plan/attributes";
import { type Resource, willExist } from "../plan/plan";
import type { Context, Reader } from "../reader";
import { abandonedBackups, policyLookup, untargetedInstances } from "../safeguards/policy-backups";
import type { Safeguard, SafeguardType } from "../safeguards/safeguard";
import { isOwnOf } from "../safeguards/safeguard-index";
import { SAFEGUARD_TYPES, safeguardOf } from "../safeguards/types";
import { coversLess, isAsGood, selectsLess, weakenedSchedules } from "../safeguards/weakening";

/** A backup policy, a backup plan or a Recycle Bin rule that is taken away, or made to take or keep less. */
export const safeguardReaders = Object.entries(SAFEGUARD_TYPES).map(([name, type]): Reader => ({
  types: [name],
  attributes: type.attributes,
  storageLookup: policyLookup,
  findings: (resource, context) => [
    ...weakenings(resource, type, context),
    ...abandonedBackups(resource, context),
    ...untargetedInstances(resource, context),
  ],
}));

const BACKUPS = {
  without: "No more backups are taken of what it covered.",
  weaker: "From now on, fewer backups are taken, or they are deleted sooner.",
};

/** What it means to lose each kind of safeguard, and to have a weaker one. */
const EFFECTS: Readonly<Record<Safeguard["kind"], typeof BACKUPS>> = {
  backup: BACKUPS,
  "aws-backup": BACKUPS,
  undelete: {
    without: "A volume that is deleted from now on is gone at once.",
    weaker: "There is less time to bring a deleted volume back.",
  },
  "snapshot-bin": {
    without: "A snapshot or image that is deleted from now on is gone at once.",
    weaker: "There is less time to bring a deleted snapshot or image back.",
  },
  "vault-lock": {
    without: "The vault's backups can be deleted at any time.",
    weaker: "The vault accepts backups that are deleted sooner.",
  },
};

function weakenings(resource: Resource, type: SafeguardType, context: Context): Finding[] {
  const { action } = resource;
  // A safeguard that is forgotten stays in the account.
  const stays = action === "keep" || action === "forget" || (action === "delete" && type.outlivesResource);
  const before = stays ? undefined : safeguardOf(resource, "before");
  if (before === undefined) return [];
  const after = safeguardOf(resource, "after");
  const { without, weaker } = EFFECTS[before.kind];
  const report = (certain: boolean, said: Pick<Consequence, "explanation" | "differences">): Finding =>
    finding(resource, UNSEEN, {
      ...(certain ? { kind: "retention-removed" } : { kind: "unknown", endangers: "predecessors" }),
      topic: "safeguard",
      subject: "resource",
      count: null,
      ...said,
    });
  const findings: Finding[] = [];
  if (leavesUncovered(before, after, context)) {
    const gone = willExist(resource) ? "The plan switches it off" : "The plan destroys it";
    findings.push(
      report(true, { explanation: `${after ? "It no longer selects all that it did" : gone}. ${without}` }),
    );
  }
  if (after === undefined) return findings;
  const weakened = weakenedSchedules(before, after);
  if (weakened.length > 0) {
    const certain = weakened.some((each) => each.certain);
    const differences = weakened.map(({ field, before, after }) => ({ field, before, after }));
    const explanation = certain ? weaker : "The review can't tell whether as many backups are taken and kept.";
    findings.push(report(certain, { differences, explanation }));
  }
  const doubts = [
    ...doubtfulChanges(resource, type.attributes),
    ...(resource.after.at("state").unknown ? ["state"] : []),
  ];
  if (doubts.length > 0) {
    const explanation = `The review can't tell whether the change of ${listed(doubts, "and")} means fewer backups.`;
    findings.push(report(false, { explanation }));
  }
  return findings;
}

/** A group's own safeguard may go with the group, or with a slot. Any other may also cover what no plan shows. */
function leavesUncovered(before: Safeguard, after: Safeguard | undefined, { safeguardIndex }: Context): boolean {
  if (after !== undefined && coversLess(before, after)) return true;
  const own = safeguardIndex.holdersOf(before.resource).filter((holder) => isOwnOf(before, holder));
  if (own.length === 0) return after === undefined || selectsLess(before, after);
  // A group's other policies, such as its monthly one, don't stand in for this one unless they are as good.
  const standsIn = (next: Safeguard): boolean => next.resource === before.resource || isAsGood(next, before);
  return own.some((holder) => holder.action !== "delete" && !safeguardIndex.meantFor(holder, "after").some(standsIn));
}
