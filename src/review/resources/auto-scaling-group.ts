import { isWeighted, scaleIn } from "../groups/capacity";
import type { GroupChange, Termination } from "../groups/group";
import { groupReader } from "../groups/reader";
import { changesAny, endsAll, mayEnd } from "../groups/termination";
import type { Value } from "../plan/value";

export const autoScalingGroupReader = groupReader({
  type: "aws_autoscaling_group",
  scalingGroupName: (values) => values.at("name"),
  sizes: (values) => ({
    desired: values.at("desired_capacity"),
    min: values.at("min_size"),
    max: values.at("max_size"),
  }),
  endings: [refresh, lifetime, scaleIn, warmPool, rebalance, purchaseOptions],
  rollsOut: (values) => values.at("instance_refresh").hasItems,
});

const LAUNCH_ATTRIBUTES = ["launch_template", "launch_configuration", "mixed_instances_policy"];

function refresh({ resource: group, launches }: GroupChange): Termination | undefined {
  const settings = group.after.at("instance_refresh");
  if (!settings.hasItems && !settings.unknown) return undefined;
  const triggers = settings
    .at(0)
    .at("triggers")
    .items.flatMap(({ text }) => text ?? [])
    .filter((attribute) => !LAUNCH_ATTRIBUTES.includes(attribute));
  const launch = changesAny(group, LAUNCH_ATTRIBUTES, launches);
  const triggered = launch === true || changesAny(group, triggers, []);
  if (launch === false && triggered === false) return undefined;
  const skipsMatching = settings.at(0).block("preferences").at("skip_matching").flag === true;
  return !settings.unknown && (launch || (triggered && !skipsMatching))
    ? endsAll("The instance refresh replaces the running instances")
    : mayEnd("An instance refresh may replace the running instances");
}

function lifetime({ resource: { before, after } }: GroupChange): Termination | undefined {
  const [old, next] = [before.at("max_instance_lifetime"), after.at("max_instance_lifetime")];
  if (next.unknown)
    return mayEnd("max_instance_lifetime is not known until apply, and may replace the running instances");
  const isShorter = (next.number || Infinity) < (old.number || Infinity);
  return isShorter
    ? endsAll("The new max_instance_lifetime replaces the running instances as they reach it")
    : undefined;
}

function warmPool({ resource: { before, after } }: GroupChange): Termination | undefined {
  if (!before.at("warm_pool_size").number || after.at("warm_pool").differsFrom(before.at("warm_pool")) === false) {
    return undefined;
  }
  return mayEnd("The change to the warm pool may terminate the instances in it");
}

/** Auto Scaling empties a zone that is taken away, and evens the instances out over one that is added. */
function rebalance({ resource: { before, after }, capacity }: GroupChange): Termination | undefined {
  const attribute = before.at("vpc_zone_identifier").hasItems ? "vpc_zone_identifier" : "availability_zones";
  if (after.at(attribute).differsFrom(before.at(attribute)) === false) return undefined;
  const [olds, news] = [before.at(attribute).items, after.at(attribute).items];
  if (olds.some((old) => !news.some(({ text }) => text === old.text))) {
    return mayEnd(
      "The group's subnets or zones change, so Auto Scaling may replace the instances in those that it leaves",
    );
  }
  const isSuspended = after.at("suspended_processes").items.some(({ text }) => text === "AZRebalance");
  // With no more instances than zones, they are as even as they can be.
  if (isSuspended || news.length === olds.length || (capacity ?? Infinity) <= olds.length) return undefined;
  return mayEnd("The group gains a subnet or zone, so Auto Scaling may replace instances to even them out");
}

/** Auto Scaling replaces running instances to meet a new split between On-Demand and Spot, with no refresh. */
function purchaseOptions({ resource: group }: GroupChange): Termination | undefined {
  const capacity = isWeighted(group) ? undefined : group.before.at("desired_capacity").number;
  const [old, next] = [onDemandShare(group.before, capacity), onDemandShare(group.after, capacity)];
  if (next !== undefined && next === old) return undefined;
  return mayEnd("The split between On-Demand and Spot changes, so Auto Scaling may replace instances to meet it");
}

/** Equal for two policies that buy the same instances; `undefined` if only apply can tell. */
function onDemandShare(values: Value, capacity: number | undefined): number | string | undefined {
  const distribution = values.block("mixed_instances_policy").block("instances_distribution");
  const floor = distribution.at("on_demand_base_capacity");
  const above = distribution.at("on_demand_percentage_above_base_capacity");
  if (above.unknown) return undefined;
  const [base, percentage] = [floor.number ?? 0, above.number ?? 100];
  if (percentage === 100) return capacity ?? "all";
  if (floor.unknown) return undefined;
  if (capacity === undefined) return `${base} and ${percentage}%`;
  return Math.min(capacity, base + Math.ceil(((capacity - base) * percentage) / 100));
}
