/** What `drift` and `protect` both start from: the chosen instances, each with what its group would launch now. */
import { clustersOf, groupOf } from "../../aws/ownership";
import type { AutoScalingGroup, Inventory, ResolvedLaunch, LiveInstance, Region } from "../../cloud/records";
import { sortedBy } from "../../text/order";
import { UserError } from "../../text/user-error";
import { listed } from "../../text/wording";
import { recordingFailure } from "../retries";
import { didYouMean, regionNames, undescribedVolume, unknownClusterNote } from "./coverage";
import { type Fleet, fleetOf, type Member } from "./fleet";

export interface Selection {
  readonly cluster: string | undefined;
  /** Each is a group's name in its cluster, or an Auto Scaling group's own. With no cluster, only the latter. */
  readonly groups: readonly string[];
}

export interface SurveyedMember extends Member {
  readonly region: Region;
  readonly fleet: Fleet;
  readonly instance: LiveInstance;
  /** Absent for an instance of no group, where it could not be read, and where it was not asked for. */
  readonly launch: ResolvedLaunch | undefined;
}

export interface Survey {
  readonly inventories: readonly Inventory[];
  readonly members: readonly SurveyedMember[];
  /** The chosen Auto Scaling groups, also those with no instance. */
  readonly groups: readonly { readonly region: Region; readonly autoScalingGroup: AutoScalingGroup }[];
  /** Instances that are chosen but can't be examined: they are ending, or only their group shows them so far. */
  readonly inTransition: readonly { readonly region: string; readonly instanceId: string }[];
  /** The failures beyond those of the inventories. */
  readonly failures: readonly string[];
}

export async function survey(regions: readonly Region[], selection: Selection, withLaunches: boolean): Promise<Survey> {
  const failures: string[] = [];
  const byRegion = regions.map(async (region) => {
    const inventory = await region.inventory(["instances", "groups"]);
    const fleet = fleetOf(inventory);
    const chosen = [...fleet.members.values()].filter((member) =>
      isSelected(selection, member.clusters, member.group, member.instance.autoScalingGroup),
    );
    const instances = await recordingFailure(failures, region.withVolumes(chosen.map(({ instance }) => instance)));
    const members: SurveyedMember[] = [];
    for (const instance of instances ?? []) {
      const member = fleet.members.get(instance.id) as Member;
      const source = member.autoScalingGroup?.sourceByType.get(instance.type) ?? member.autoScalingGroup?.source;
      const launch = withLaunches && source ? await recordingFailure(failures, region.launch(source)) : undefined;
      if (launch?.failure) failures.push(launch.failure);
      for (const { id, described } of instance.volumes) {
        if (!described) failures.push(undescribedVolume(region.name, instance.id, id));
      }
      // The first cluster is the one that `protect` tags volumes for.
      const clusters = [...new Set([selection.cluster ?? [], member.clusters].flat())];
      members.push({ ...member, clusters, region, fleet, instance, launch });
    }
    const groups = inventory.groups.filter(({ name, tags }) =>
      isSelected(selection, clustersOf(tags), groupOf(tags) ?? name, name),
    );
    const inTransition = instances ? notAmong(instances, inventory, chosen, groups) : [];
    return {
      inventory,
      chosen,
      inTransition,
      groups: groups.map((autoScalingGroup) => ({ region, autoScalingGroup })),
      members: sortedBy(members, ({ group, slot, instance }) => [group, slot, instance.id]),
    };
  });
  const found = await Promise.all(byRegion);
  const inventories = found.map(({ inventory }) => inventory);
  const chosen = found.flatMap((region) => region.chosen);
  if (inventories.every((inventory) => inventory.failures.length === 0)) {
    refuseUnknownNames(selection, inventories, chosen);
  }
  return {
    inventories,
    members: found.flatMap(({ members }) => members),
    groups: found.flatMap(({ groups }) => groups),
    inTransition: found.flatMap(({ inTransition }) => inTransition),
    failures,
  };
}

/** The instances that EC2 or a selected group named, and that are not among the `live` ones. */
function notAmong(
  live: readonly LiveInstance[],
  { region, failures }: Inventory,
  chosen: readonly Member[],
  groups: readonly AutoScalingGroup[],
): Survey["inTransition"] {
  if (failures.length > 0) return [];
  const ids = new Set([...chosen.map(({ instance }) => instance.id), ...groups.flatMap((group) => group.instanceIds)]);
  for (const { id } of live) ids.delete(id);
  return [...ids].map((instanceId) => ({ region, instanceId }));
}

function isSelected(
  { cluster, groups }: Selection,
  clusters: readonly string[],
  group: string | null,
  autoScalingGroup: string | null,
): boolean {
  if (cluster !== undefined && !clusters.includes(cluster)) return false;
  const names = cluster === undefined ? [autoScalingGroup] : [autoScalingGroup, group];
  return groups.length === 0 || groups.some((name) => names.includes(name));
}

/** A name that matches nothing must not pass for a group that is in order. */
function refuseUnknownNames(selection: Selection, inventories: readonly Inventory[], chosen: readonly Member[]): void {
  const { cluster } = selection;
  const [unmatched] = unknownClusterNote(inventories, cluster);
  if (unmatched !== undefined) throw new UserError(unmatched);
  const namesOf = ({ name, tags }: AutoScalingGroup): string[] =>
    cluster === undefined ? [name] : clustersOf(tags).includes(cluster) ? [groupOf(tags) ?? name, name] : [];
  const known = new Set(inventories.flatMap(({ groups }) => groups.flatMap(namesOf)));
  const isMatched = (name: string): boolean =>
    known.has(name) ||
    chosen.some(({ group, instance }) => name === instance.autoScalingGroup || (cluster && name === group));
  const unknown = selection.groups.find((name) => !isMatched(name));
  if (unknown === undefined) return;
  const hint = didYouMean(unknown, known);
  if (cluster === undefined) {
    const fix = "For a group's name in its cluster, add --cluster.";
    throw new UserError(`No Auto Scaling group in ${regionNames(inventories)} is called ${unknown}.${hint} ${fix}`);
  }
  const others = known.size > 0 ? ` It has ${listed([...known].slice(0, 10), "and")}.` : "";
  throw new UserError(`The cluster ${cluster} has no group ${unknown}.${hint || others}`);
}
