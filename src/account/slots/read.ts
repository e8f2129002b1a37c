/** Reads groups with their slots. AWS filters by tag, so the calls and bytes follow the groups and not the account. */
import { groupNamesOf } from "../../aws/ownership";
import { TAG } from "../../aws/tags";
import type { Inventory, Region } from "../../cloud/records";
import { UserError } from "../../text/user-error";
import { listed } from "../../text/wording";
import { recordingFailure } from "../failures";
import { type Coverage, coverage } from "../inventory/coverage";
import type { Selection } from "../inventory/selection";
import { type Survey, survey, type SurveyedMember, surveyOf } from "../inventory/survey";
import { type DeployedSlot, slotsOf } from "./slot";

export interface SurveyedSlot extends DeployedSlot {
  readonly api: Region;
  /** Its instance, with its volumes and what its group would launch now. */
  readonly member: SurveyedMember | undefined;
}

export interface GroupReading extends Coverage {
  /** In a partial reading, a slot may seem to lack what was only not read. */
  readonly slots: readonly SurveyedSlot[];
  /** The instances that are in no slot. */
  readonly others: readonly SurveyedMember[];
  readonly inTransition: Survey["inTransition"];
}

export interface ReadOptions {
  readonly withLaunches?: boolean;
  /** How long an instance may take to start. */
  readonly startMs?: number;
  /** A group of which nothing exists is an error, unless this is set. */
  readonly mayBeAbsent?: boolean;
}

export async function readGroups(
  regions: readonly Region[],
  selection: Selection,
  { withLaunches = false, startMs, mayBeAbsent }: ReadOptions = {},
): Promise<GroupReading> {
  const { cluster, groups } = selection;
  const list = (region: Region): Promise<Inventory> =>
    cluster !== undefined && groups.length > 0
      ? region.groupsCalled(groups)
      : region.inventory(["instances", "groups"]);
  const found = await surveyOf(regions, selection, withLaunches, list);
  const reading = await withSlots(regions, selection, found, startMs);
  const names = new Set([
    ...reading.slots.map(({ group }) => group),
    ...found.groups.flatMap(({ autoScalingGroup: { name, tags } }) => [name, ...groupNamesOf(tags)]),
    ...found.members.map(({ group }) => group),
  ]);
  const isFound = cluster !== undefined && names.size > 0 && groups.every((name) => names.has(name));
  if (isFound || mayBeAbsent || reading.partial) return reading;
  // Only the whole region can tell another tool's name for a group, or what a mistyped name was meant to be.
  return withSlots(regions, selection, await survey(regions, selection, withLaunches), startMs);
}

async function withSlots(
  regions: readonly Region[],
  { cluster, groups: names }: Selection,
  { inventories, members, groups, inTransition, ...found }: Survey,
  startMs: number | undefined,
): Promise<GroupReading> {
  const failures = [...found.failures];
  const memberById = new Map(members.map((member) => [member.instance.id, member]));
  const ending = new Set(inTransition.map(({ instanceId }) => instanceId));
  const inRegion = async (api: Region, index: number): Promise<SurveyedSlot[]> => {
    const own = groups.flatMap(({ region, autoScalingGroup }) => (region === api ? autoScalingGroup : []));
    const valuesOf = (key: string): string[] => own.flatMap(({ tags }) => (TAG.slot in tags && tags[key]) || []);
    const clusters = cluster === undefined ? valuesOf(TAG.cluster) : [cluster];
    const inGroups = names.length > 0 && { [TAG.group]: [...names, ...valuesOf(TAG.group)] };
    const volumes = await recordingFailure(failures, api.volumesTagged({ [TAG.cluster]: clusters, ...inGroups }));
    const listing = inventories[index]!;
    // The survey has looked at its instances a second time, and some had begun to terminate by then.
    const instances = listing.instances.map(
      (each) => memberById.get(each.id)?.instance ?? (ending.has(each.id) ? { ...each, state: "shutting-down" } : each),
    );
    const chosen = new Set(own);
    const isChosen = ({ autoScalingGroup, ...slot }: DeployedSlot): boolean =>
      (autoScalingGroup !== undefined && chosen.has(autoScalingGroup)) ||
      (slot.cluster === cluster && (names.length === 0 || names.includes(slot.group)));
    return slotsOf({ ...listing, instances, volumes: volumes ?? [] }, startMs)
      .filter(isChosen)
      .map((slot) => ({ ...slot, api, member: memberById.get(slot.instance?.id ?? "") }));
  };
  const slots = (await Promise.all(regions.map(inRegion))).flat();
  const others = members.filter(({ slot }) => slot === null);
  return { ...coverage(inventories, [], failures), slots, others, inTransition };
}

/** The slots of these names, in this order; with no names, all of them. */
export function slotsNamed<Slot extends { readonly name: string }>(
  slots: readonly Slot[],
  names: readonly string[],
  group: string,
): readonly Slot[] {
  const known = listed([...new Set(slots.map(({ name }) => name))], "and") || "none";
  const unknown = names.find((name) => !slots.some((slot) => slot.name === name));
  if (unknown !== undefined) throw new UserError(`The group ${group} has no slot ${unknown}. It has ${known}.`);
  return names.length === 0 ? slots : names.flatMap((name) => slots.filter((slot) => slot.name === name));
}

/** The one region that has any of these. A change to a group stays in one region. */
export function onlyRegion(found: readonly Region[], group: string): Region | undefined {
  const names = [...new Set(found.map(({ name }) => name))];
  if (names.length < 2) return found[0];
  throw new UserError(`There is a group ${group} in ${listed(names, "and")}. Choose one with --region.`);
}
