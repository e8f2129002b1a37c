import { listed } from "../text/wording";
import { type LaunchChange, overridesOf } from "./launch";
import { isDestroyed, type Resource } from "./plan/plan";
import { referencesAt } from "./plan/references";
import type { Value } from "./plan/value";

/** How applying a plan ends instances. */
export interface Termination {
  /** A clause that starts a sentence. */
  readonly cause: string;
  /** False if it depends on what the plan does not show. */
  readonly certain: boolean;
  /** How many instances are spared; `null` if some may be. */
  readonly survivors: number | null;
}

const all = (cause: string): Termination => ({ cause, certain: true, survivors: 0 });
const maybe = (cause: string): Termination => ({ cause, certain: false, survivors: null });

/** Why a resource is destroyed or replaced, as a clause about `the group`, `the instance` or `the volume`. */
export function destructionOf({ action, deposed, forcedBy, reason }: Resource, subject: string): string {
  if (deposed) return `The plan destroys the ${subject} that an unfinished replacement left behind`;
  if (action === "delete") return `The plan destroys the ${subject}`;
  const why = forcedBy.length > 0 ? `a change of ${listed(forcedBy, "and")} forces it` : REASONS.get(reason);
  return `The plan replaces the ${subject}${why === undefined ? "" : ` (${why})`}`;
}

const REASONS = new Map<string | undefined, string>([
  ["replace_because_tainted", "it is tainted"],
  ["replace_by_request", "-replace asks for it"],
  ["replace_by_triggers", "replace_triggered_by asks for it"],
]);

/** The gravest way in which the plan ends the group's instances. */
export function terminationOf(group: Resource, launches: readonly LaunchChange[]): Termination | undefined {
  if (isDestroyed(group)) return all(destructionOf(group, "group"));
  if (group.action === "forget") return undefined;
  const updates =
    group.type === "aws_eks_node_group"
      ? [nodeUpdate, scaleIn]
      : [refresh, lifetime, scaleIn, warmPool, rebalance, repurchase];
  const found: Termination[] = [];
  for (const way of group.action === "update" ? [...updates, laterRefresh] : [laterRefresh]) {
    const termination = way(group, launches);
    if (termination?.survivors === 0) return termination;
    if (termination !== undefined) found.push(termination);
  }
  const first = found.find(({ certain }) => certain) ?? found[0];
  // Beside a scale-in, a doubtful replacement may take the instances that would have been spared.
  return first && found.length > 1 ? { ...first, survivors: null } : first;
}

function sizesOf({ type }: Resource, values: Value): { desired: Value; min: Value; max: Value } {
  const scaling = type === "aws_eks_node_group" ? values.block("scaling_config") : values;
  const desired = scaling.at(type === "aws_eks_node_group" ? "desired_size" : "desired_capacity");
  return { desired, min: scaling.at("min_size"), max: scaling.at("max_size") };
}

/** Whether the group's sizes are in vCPUs, memory or weights, and so say nothing of how many instances it has. */
function isWeighted({ before }: Resource): boolean {
  const overrides = overridesOf(before);
  return (
    (before.at("desired_capacity_type").text ?? "units") !== "units" ||
    overrides.some((override) => (override.at("weighted_capacity").number ?? 1) !== 1)
  );
}

/** The instances in service and in the warm pool. */
export function capacityOf(group: Resource): number | null {
  const { desired } = sizesOf(group, group.before);
  const warm = group.before.at("warm_pool_size").number ?? 0;
  if (desired.number === 0) return warm;
  return desired.shown.number === undefined || isWeighted(group) ? null : desired.shown.number + warm;
}

/** A lower maximum pulls the desired capacity down with it, even where that is not configured. */
function scaleIn(group: Resource): Termination | undefined {
  const [before, after] = [sizesOf(group, group.before), sizesOf(group, group.after)];
  const current = before.desired.number ?? Infinity;
  const target = Math.min(after.desired.number ?? current, after.max.number ?? Infinity);
  const isOpen = (after.desired.unknown || after.max.unknown) && (after.min.number ?? 0) < current;
  if (target >= current)
    return isOpen ? maybe("The group's size is not known until apply, so it may scale in") : undefined;
  const isHidden = [before.desired, after.desired, after.max].some(({ sensitive }) => sensitive);
  if (isOpen || isHidden || current === Infinity || (isWeighted(group) && target > 0)) {
    return { cause: "The group scales in", certain: true, survivors: null };
  }
  const survivors = target + (group.before.at("warm_pool_size").number ?? 0);
  return { cause: `The group scales in from ${current} to ${target}`, certain: true, survivors };
}

/** Whether any of these attributes changes; `undefined` if only apply can tell. */
function changes(
  { before, after }: Resource,
  attributes: readonly string[],
  launches: readonly LaunchChange[],
): boolean | undefined {
  const ignored = launches.length > 0 && launches.every(staysAtVersion) ? ["version"] : [];
  const answers = attributes.map((attribute) => after.at(attribute).differsFrom(before.at(attribute), ignored));
  if (answers.includes(true)) return true;
  if (!answers.includes(undefined)) return false;
  // An unknown id or version is sure to be a new one if the plan makes that template or version.
  const isNew = ({ redirected, after: next }: LaunchChange): boolean =>
    redirected && next?.source !== undefined && next.source.action !== "keep";
  return launches.some(isNew) || undefined;
}

/** A template whose own tags change gets no new version, though the plan marks its latest one as unknown. */
function staysAtVersion({ before: { source }, after, pointer, nextVersion }: LaunchChange): boolean {
  if (source?.action !== "update" || after?.source !== source || !nextVersion?.unknown) return false;
  const isAt = (version: string): boolean => source.before.at(version).number === pointer?.version.number;
  const isAtLatest = isAt("latest_version") && (isAt("default_version") || !source.after.at("default_version").unknown);
  return isAtLatest && onlyRetagged(source);
}

function onlyRetagged({ before, after }: Resource): boolean {
  if (["tags", "tags_all"].every((tags) => after.at(tags).differsFrom(before.at(tags)) === false)) return false;
  // `tags` also occurs within tag_specifications, where it does make a version.
  const specifications = after.at("tag_specifications").differsFrom(before.at("tag_specifications"));
  const others = after.differsFrom(before, ["tags", "tags_all", "latest_version", "default_version"]);
  return specifications === false && others === false;
}

const LAUNCH_ATTRIBUTES = ["launch_template", "launch_configuration", "mixed_instances_policy"];

function refresh(group: Resource, launches: readonly LaunchChange[]): Termination | undefined {
  const settings = group.after.at("instance_refresh");
  if (!settings.hasItems && !settings.unknown) return undefined;
  const triggers = settings
    .at(0)
    .at("triggers")
    .items.flatMap(({ text }) => text ?? [])
    .filter((attribute) => !LAUNCH_ATTRIBUTES.includes(attribute));
  const launch = changes(group, LAUNCH_ATTRIBUTES, launches);
  const triggered = launch === true || changes(group, triggers, []);
  if (launch === false && triggered === false) return undefined;
  const skipsMatching = settings.at(0).block("preferences").at("skip_matching").flag === true;
  return !settings.unknown && (launch || (triggered && !skipsMatching))
    ? all("The instance refresh replaces the running instances")
    : maybe("An instance refresh may replace the running instances");
}

function nodeUpdate(group: Resource, launches: readonly LaunchChange[]): Termination | undefined {
  const rolls = changes(group, ["launch_template", "version", "release_version"], launches);
  if (rolls === false) return undefined;
  return rolls
    ? all("The node group's update replaces its nodes")
    : maybe("The node group's update may replace its nodes");
}

/** A group that reads its version from another stack's outputs changes only once that stack is applied. */
function laterRefresh(group: Resource, launches: readonly LaunchChange[]): Termination | undefined {
  if (group.type === "aws_autoscaling_group" && !group.after.at("instance_refresh").hasItems) return undefined;
  const follows = launches.find(
    ({ before: { source }, pointer }) =>
      source !== undefined &&
      source.plan !== group.plan &&
      source.after.at("latest_version").unknown &&
      pointer?.version.number !== undefined &&
      referencesAt(group, pointer.paths.version).length > 0,
  )?.before.source;
  return (
    follows &&
    maybe(
      `Once ${follows.plan.name} is applied, the new version of ${follows.address} may replace the running instances`,
    )
  );
}

function lifetime({ before, after }: Resource): Termination | undefined {
  const [old, next] = [before.at("max_instance_lifetime"), after.at("max_instance_lifetime")];
  if (next.unknown)
    return maybe("max_instance_lifetime is not known until apply, and may replace the running instances");
  const isShorter = (next.number || Infinity) < (old.number || Infinity);
  return isShorter ? all("The new max_instance_lifetime replaces the running instances as they reach it") : undefined;
}

function warmPool(group: Resource): Termination | undefined {
  const { before, after } = group;
  if (!before.at("warm_pool_size").number || after.at("warm_pool").differsFrom(before.at("warm_pool")) === false) {
    return undefined;
  }
  return maybe("The change to the warm pool may terminate the instances in it");
}

/** Auto Scaling empties a zone that is taken away, and evens the instances out over one that is added. */
function rebalance(group: Resource): Termination | undefined {
  const { before, after } = group;
  const attribute = before.at("vpc_zone_identifier").hasItems ? "vpc_zone_identifier" : "availability_zones";
  if (after.at(attribute).differsFrom(before.at(attribute)) === false) return undefined;
  const [olds, news] = [before.at(attribute).items, after.at(attribute).items];
  if (olds.some((old) => !news.some(({ text }) => text === old.text))) {
    return maybe(
      "The group's subnets or zones change, so Auto Scaling may replace the instances in those that it leaves",
    );
  }
  const isSuspended = after.at("suspended_processes").items.some(({ text }) => text === "AZRebalance");
  // With no more instances than zones, they are as even as they can be.
  if (isSuspended || news.length === olds.length || (capacityOf(group) ?? Infinity) <= olds.length) return undefined;
  return maybe("The group gains a subnet or zone, so Auto Scaling may replace instances to even them out");
}

/** Auto Scaling replaces running instances to meet a new split between On-Demand and Spot, with no refresh. */
function repurchase(group: Resource): Termination | undefined {
  const capacity = isWeighted(group) ? undefined : sizesOf(group, group.before).desired.number;
  const [old, next] = [onDemandShare(group.before, capacity), onDemandShare(group.after, capacity)];
  if (next !== undefined && next === old) return undefined;
  return maybe("The split between On-Demand and Spot changes, so Auto Scaling may replace instances to meet it");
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
