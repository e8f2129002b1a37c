/** What `drift` and `protect` both start from: the chosen instances, each with what its group would launch now. */
import type { AutoScalingGroup, Inventory, ResolvedLaunch, LiveInstance, Region } from "../../cloud/records";
import { sortedBy } from "../../text/order";
import { recordingFailure } from "../failures";
import { undescribedVolume } from "./coverage";
import { type Fleet, fleetOf, type Member } from "./fleet";
import { type Selectable, refuseUnclearNames, type Selection, selector } from "./selection";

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
    const isSelected = selector(selection, inventory);
    const chosen = [...fleet.members.values()].filter((member) => isSelected(selectableMember(member)));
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
    const groups = inventory.groups.filter((group) => isSelected(selectableGroup(group)));
    const inTransition = instances ? notAmong(instances, inventory, chosen, groups) : [];
    return {
      inventory,
      fleet,
      inTransition,
      groups: groups.map((autoScalingGroup) => ({ region, autoScalingGroup })),
      members: sortedBy(members, ({ group, slot, instance }) => [group, slot, instance.id]),
    };
  });
  const found = await Promise.all(byRegion);
  const inventories = found.map(({ inventory }) => inventory);
  if (inventories.every((inventory) => inventory.failures.length === 0)) {
    const candidates = found.flatMap(({ inventory, fleet }) => [
      ...inventory.groups.map(selectableGroup),
      ...[...fleet.members.values()].map(selectableMember),
    ]);
    refuseUnclearNames(selection, inventories, candidates);
  }
  return {
    inventories,
    members: found.flatMap(({ members }) => members),
    groups: found.flatMap(({ groups }) => groups),
    inTransition: found.flatMap(({ inTransition }) => inTransition),
    failures,
  };
}

const selectableGroup = ({ name, tags }: AutoScalingGroup): Selectable => ({ tags, autoScalingGroup: name });

const selectableMember = ({ instance, autoScalingGroup }: Member): Selectable => ({
  tags: { ...instance.tags, ...autoScalingGroup?.tags },
  autoScalingGroup: instance.autoScalingGroup,
});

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
