import type { Resource } from "../plan/plan";
import type { GroupChange, GroupKind, Termination } from "./group";
import { overridesOf } from "./launch";
import { mayEnd } from "./termination";

/** Whether the group's sizes are in vCPUs, memory or weights, and so say nothing of how many instances it has. */
export function isWeighted({ before }: Resource): boolean {
  const overrides = overridesOf(before);
  return (
    (before.at("desired_capacity_type").text ?? "units") !== "units" ||
    overrides.some((override) => (override.at("weighted_capacity").number ?? 1) !== 1)
  );
}

/** The instances in service and in the warm pool. */
export function capacityOf(group: Resource, kind: GroupKind): number | null {
  const { desired } = kind.sizes(group.before);
  const warm = group.before.at("warm_pool_size").number ?? 0;
  if (desired.number === 0) return warm;
  return desired.shown.number === undefined || isWeighted(group) ? null : desired.shown.number + warm;
}

/** A lower maximum pulls the desired capacity down with it, even where that is not configured. */
export function scaleIn({ resource: group, kind }: GroupChange): Termination | undefined {
  const [before, after] = [kind.sizes(group.before), kind.sizes(group.after)];
  const current = before.desired.number ?? Infinity;
  const target = Math.min(after.desired.number ?? current, after.max.number ?? Infinity);
  const isOpen = (after.desired.unknown || after.max.unknown) && (after.min.number ?? 0) < current;
  if (target >= current)
    return isOpen ? mayEnd("The group's size is not known until apply, so it may scale in", false) : undefined;
  const isHidden = [before.desired, after.desired, after.max].some(({ sensitive }) => sensitive);
  if (isOpen || isHidden || current === Infinity || (isWeighted(group) && target > 0)) {
    return { cause: "The group scales in", certain: true, survivors: null, replaces: false };
  }
  const survivors = target + (group.before.at("warm_pool_size").number ?? 0);
  return { cause: `The group scales in from ${current} to ${target}`, certain: true, survivors, replaces: false };
}
