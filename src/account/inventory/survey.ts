/** The chosen instances, each with what its group would launch now. */
import type { AutoScalingGroup, Inventory, ResolvedLaunch, LiveInstance, Region } from "../../cloud/records";
import { turnsOf } from "../../text/turns";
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
  /** Instances that are chosen but can't be examined: they are terminating, or only their group shows them so far. */
  readonly inTransition: readonly { readonly region: string; readonly instanceId: string }[];
  /** The failures beyond those of the inventories. */
  readonly failures: readonly string[];
}

/** Lists whole regions, and refuses a name that matches nothing or that is unclear. */
export async function survey(regions: readonly Region[], selection: Selection, withLaunches: boolean): Promise<Survey> {
  const found = await surveyOf(regions, selection, withLaunches, (region) => region.inventory(["instances", "groups"]));
  if (found.inventories.every((inventory) => inventory.failures.length === 0)) {
    const candidates = found.inventories.flatMap((inventory) => [
      ...inventory.groups.map(selectableGroup),
      ...[...fleetOf(inventory).members.values()].map(selectableMember),
    ]);
    refuseUnclearNames(selection, found.inventories, candidates);
  }
  return found;
}

const TEMPLATES_AT_ONCE = 10;

export async function surveyOf(
  regions: readonly Region[],
  selection: Selection,
  withLaunches: boolean,
  list: (region: Region) => Promise<Inventory>,
): Promise<Survey> {
  const failures: string[] = [];
  const byRegion = regions.map(async (region) => {
    const inventory = await list(region);
    const fleet = fleetOf(inventory);
    const isSelected = selector(selection, inventory);
    const chosen = [...fleet.members.values()].filter((member) => isSelected(selectableMember(member)));
    const instances = await recordingFailure(failures, region.withVolumes(chosen.map(({ instance }) => instance)));
    const examine = async (instance: LiveInstance): Promise<SurveyedMember> => {
      const member = fleet.members.get(instance.id) as Member;
      const source = member.autoScalingGroup?.sourceByType.get(instance.type) ?? member.autoScalingGroup?.source;
      const launch = withLaunches && source ? await recordingFailure(failures, region.launch(source)) : undefined;
      if (launch?.failure) failures.push(launch.failure);
      for (const { id, described } of instance.volumes) {
        if (!described) failures.push(undescribedVolume(region.name, instance.id, id));
      }
      // The first cluster is the one that `protect` tags volumes for.
      const clusters = [...new Set([selection.cluster ?? [], member.clusters].flat())];
      return { ...member, clusters, region, fleet, instance, launch };
    };
    const inTurn = turnsOf(TEMPLATES_AT_ONCE);
    const members = await Promise.all((instances ?? []).map((instance) => inTurn(() => examine(instance))));
    const groups = inventory.groups.filter((group) => isSelected(selectableGroup(group)));
    const inTransition = instances ? notAmong(instances, inventory, chosen, groups) : [];
    return {
      inventory,
      inTransition,
      groups: groups.map((autoScalingGroup) => ({ region, autoScalingGroup })),
      members: sortedBy(members, ({ group, slot, instance }) => [group, slot, instance.id]),
    };
  });
  const found = await Promise.all(byRegion);
  return {
    inventories: found.map(({ inventory }) => inventory),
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
