import { isWeighted, scaleIn } from "../../groups/capacity";
import type { GroupChange, Termination } from "../../groups/group";
import { overridesOf } from "../../groups/launch";
import { changesAny, mayEnd } from "../../groups/termination";
import type { Resource } from "../../plan/plan";
import type { Value } from "../../plan/value";

/** A scale-in, unless the warm pool takes the instances back. */
export function scaleInOrReuse(group: GroupChange): Termination | undefined {
  const termination = scaleIn(group);
  if (termination === undefined || !reusesInstances(group.resource)) return termination;
  if (returnedToPool(group) > 0) return undefined;
  return mayEnd("The group scales in, and its warm pool may have no room to take the instances back", false);
}

/** How many instances a scale-in hands to the warm pool, if all of them are sure to fit. */
export function returnedToPool({ resource }: GroupChange): number {
  const { before, after } = resource;
  const leaving = (before.at("desired_capacity").number ?? NaN) - (after.at("desired_capacity").number ?? NaN);
  const fits = leaving + (before.at("warm_pool_size").number ?? 0) <= poolSize(after);
  return reusesInstances(resource) && !isWeighted(resource) && leaving > 0 && fits ? leaving : 0;
}

/** The provider may scale in before it changes the pool, so the policy counts only if it was there before. */
function reusesInstances({ before, after }: Resource): boolean {
  return [before, after].every(
    (values) => values.block("warm_pool").block("instance_reuse_policy").at("reuse_on_scale_in").flag,
  );
}

/** The instances that Auto Scaling keeps in the warm pool; `NaN` if only apply can tell. */
function poolSize(values: Value): number {
  const pool = values.block("warm_pool");
  const prepared = pool.at("max_group_prepared_capacity");
  const most = prepared.unknown || (prepared.number ?? -1) >= 0 ? prepared : values.at("max_size");
  return Math.max(
    pool.at("min_size").number ?? 0,
    (most.number ?? NaN) - (values.at("desired_capacity").number ?? NaN),
  );
}

export function warmPool({ resource }: GroupChange): Termination | undefined {
  const { before, after } = resource;
  if (!before.at("warm_pool_size").number) return undefined;
  const prepared = (values: Value): number => poolSize(values) + (values.at("desired_capacity").number ?? NaN);
  const shrinks = !(prepared(after) >= prepared(before)) && changesAny(resource, ["max_size"], []) !== false;
  if (!shrinks && changesAny(resource, ["warm_pool"], []) === false) return undefined;
  return mayEnd("The change to the warm pool may terminate the instances in it", false);
}

/** The same desired capacity takes fewer instances when each counts for more. */
export function capacityUnits({ resource }: GroupChange): Termination | undefined {
  const { before, after } = resource;
  const unit = (values: Value): unknown =>
    values.at("desired_capacity_type").unknown || (values.at("desired_capacity_type").text ?? "units");
  if (unit(before) !== unit(after))
    return mayEnd("The unit of the group's capacity changes, so it may scale in", false);
  const weightOf = (override: Value): number =>
    override.at("weighted_capacity").unknown ? NaN : (override.at("weighted_capacity").number ?? 1);
  const olds = new Map(overridesOf(before).map((override) => [override.at("instance_type").text, weightOf(override)]));
  // A type that the group does not list may still be running, from its template, and then counts as 1.
  const isReweighted = (override: Value): boolean =>
    weightOf(override) !==
    (olds.get(override.at("instance_type").text) ?? (isWeighted(resource) ? weightOf(override) : 1));
  return overridesOf(after).some(isReweighted)
    ? mayEnd("The instance types' weights change, so the group may scale in", false)
    : undefined;
}
