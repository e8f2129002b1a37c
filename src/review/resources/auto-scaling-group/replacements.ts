import { listed } from "../../../text/wording";
import { isWeighted } from "../../groups/capacity";
import type { GroupChange, Termination } from "../../groups/group";
import { changesAny, endsAll, isNewVersion, mayEnd } from "../../groups/termination";
import type { Value } from "../../plan/value";

const LAUNCH_ATTRIBUTES = ["launch_template", "launch_configuration", "mixed_instances_policy"];

export function refresh({ resource: group, launches }: GroupChange): Termination | undefined {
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
  // Only a template or version that the plan makes is sure to match no running instance.
  const isCertain = skipsMatching ? launch && launches.every(isNewVersion) : triggered;
  return !settings.unknown && isCertain
    ? endsAll("The instance refresh replaces the running instances")
    : mayEnd("An instance refresh may replace the running instances");
}

export function lifetime({ resource: { before, after } }: GroupChange): Termination | undefined {
  const [old, next] = [before.at("max_instance_lifetime"), after.at("max_instance_lifetime")];
  if (next.unknown)
    return mayEnd("max_instance_lifetime is not known until apply, and may replace the running instances");
  const isShorter = (next.number || Infinity) < (old.number || Infinity);
  return isShorter
    ? endsAll("The new max_instance_lifetime replaces the running instances as they reach it")
    : undefined;
}

/** Auto Scaling empties a zone that is taken away, and evens the instances out over one that is added. */
export function rebalance({ resource: { before, after }, capacity }: GroupChange): Termination | undefined {
  const subnets = after.at("vpc_zone_identifier");
  if (!before.at("vpc_zone_identifier").hasItems && (subnets.hasItems || subnets.unknown)) {
    return mayEnd("The group's zones give way to subnets, so Auto Scaling may replace the instances that are in none");
  }
  // The state holds both lists, whichever of them is configured, and the plan changes only the configured one.
  const changed = ["vpc_zone_identifier", "availability_zones"]
    .filter((attribute) => after.at(attribute).differsFrom(before.at(attribute)) !== false)
    .map((attribute) => [before.at(attribute).items, after.at(attribute).items] as const);
  if (
    changed.some(([olds, news]) => olds.length === 0 || olds.some((old) => !news.some(({ text }) => text === old.text)))
  ) {
    return mayEnd(
      "The group's subnets or zones change, so Auto Scaling may replace the instances in those that it leaves",
    );
  }
  const isSuspended = after.at("suspended_processes").items.some(({ text }) => text === "AZRebalance");
  // With no more instances than zones, they are as even as they can be.
  const isUneven = changed.some(([olds, news]) => news.length > olds.length && (capacity ?? Infinity) > olds.length);
  if (isSuspended || !isUneven) return undefined;
  return mayEnd("The group gains a subnet or zone, so Auto Scaling may replace instances to even them out");
}

/** Auto Scaling replaces running instances to meet a new split between On-Demand and Spot, with no refresh. */
export function purchaseOptions({ resource: group }: GroupChange): Termination | undefined {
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

/** What a suspended process has held back happens once it is resumed. */
export function resumedProcesses({ resource: { before, after } }: GroupChange): Termination | undefined {
  const suspended = new Set(after.at("suspended_processes").items.map(({ text }) => text));
  const zones = Math.max(before.at("vpc_zone_identifier").items.length, before.at("availability_zones").items.length);
  const endsNone = (process?: string): boolean =>
    process === "AddToLoadBalancer" || (process === "AZRebalance" && zones === 1);
  const resumed = before.at("suspended_processes").items.filter(({ text }) => !suspended.has(text) && !endsNone(text));
  if (resumed.length === 0) return undefined;
  const names = listed(
    resumed.map(({ shown }) => shown.text ?? "a process"),
    "and",
  );
  return mayEnd(`Resuming ${names} may terminate the instances that the suspension has spared`);
}

/** Auto Scaling replaces an instance that fails a health check which it did not have to pass before. */
export function healthChecks({ resource }: GroupChange): Termination | undefined {
  const type = resource.after.at("health_check_type");
  if (!type.unknown && (type.text ?? "EC2") === "EC2") return undefined;
  const changed = changesAny(
    resource,
    ["health_check_type", "load_balancers", "target_group_arns", "traffic_source"],
    [],
  );
  return changed === false
    ? undefined
    : mayEnd("The group's health checks change, so it may replace the instances that fail them");
}

export function capacityRebalance({ resource: { before, after } }: GroupChange): Termination | undefined {
  const next = after.at("capacity_rebalance");
  if (before.at("capacity_rebalance").flag || !(next.flag || next.unknown)) return undefined;
  return mayEnd("capacity_rebalance may replace the Spot instances that are at risk of interruption");
}
