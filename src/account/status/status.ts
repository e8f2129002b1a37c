import { groupOf } from "../../aws/ownership";
import { TAG } from "../../aws/tags";
import type { AutoScalingGroup, EbsVolume, Region } from "../../cloud/records";
import { sortedBy } from "../../text/order";
import { completeness } from "../failures";
import { type Coverage, coverage } from "../inventory/coverage";
import { olderLaunch } from "../inventory/differences";
import type { Selection } from "../inventory/selection";
import { type Survey, survey, type SurveyedMember } from "../inventory/survey";
import { type BackupStatus, readBackups } from "./backups";
import { absentDevices, type Condition, conditionOf, lostVolumes, type Verdict } from "./state";

/** An instance, or a slot that has none. */
export interface InstanceStatus extends Condition {
  readonly instanceId: string | null;
  readonly region: string;
  readonly group: string | null;
  readonly slot: string | null;
  /** Whether its group would launch another template or image now; `null` where there is nothing to compare. */
  readonly outdated: boolean | null;
  readonly paused: boolean;
}

export interface Status extends Coverage {
  readonly cluster: string | null;
  readonly instances: readonly InstanceStatus[];
  readonly backups: readonly BackupStatus[];
}

/** The status, with the survey that it was made from. */
export async function readStatus(
  regions: readonly Region[],
  selection: Selection,
  stuckAfterMs: number,
): Promise<{ status: Status; found: Survey }> {
  const found = await survey(regions, selection, true);
  const failures = [...found.failures];
  const held = new Set(found.members.map(({ autoScalingGroup }) => autoScalingGroup));
  const empty = found.groups.filter(
    ({ autoScalingGroup }) => TAG.slot in autoScalingGroup.tags && !held.has(autoScalingGroup),
  );
  const detached = [...empty, ...found.members.filter((member) => absentDevices(member).length > 0)];
  const slotVolumes: EbsVolume[] = [];
  for (const region of new Set(detached.map((each) => each.region))) {
    const inventory = await region.inventory(["volumes"]);
    slotVolumes.push(...inventory.volumes.filter(({ tags }) => TAG.slot in tags));
    failures.push(...inventory.failures);
  }
  const read = coverage(found.inventories, [], failures);
  const rows = [
    ...found.members.map((member) => ofInstance(member, conditionOf(member, slotVolumes, stuckAfterMs))),
    ...empty.map(({ region, autoScalingGroup: group }) => {
      const lost = read.partial ? undefined : lostVolumes(group, slotVolumes);
      return ofEmptySlot(region.name, group, lost ?? { ...vacancy(group, found, read), lacksDisks: false });
    }),
  ];
  const instances = sortedBy(rows, ({ region, group, slot, instanceId }) => [region, group, slot, instanceId]);
  return { status: { ...read, cluster: selection.cluster ?? null, instances, backups: [] }, found };
}

/** Apart from the rest, since `roll` reads that again and again, and needs no right to backups. */
export async function withBackups({ status, found }: { status: Status; found: Survey }): Promise<Status> {
  const failures = [...status.failures];
  const backups = await readBackups(found, failures);
  return { ...status, backups, ...completeness(failures) };
}

export function needsAttention({ state, stuck }: Condition): boolean {
  return state === "failed" || stuck;
}

function ofInstance(member: SurveyedMember, condition: Condition): InstanceStatus {
  const { instance, region, group, slot, launch } = member;
  const outdated = launch === undefined ? null : olderLaunch(member).length > 0;
  return { instanceId: instance.id, region: region.name, group, slot, ...condition, outdated, paused: false };
}

function ofEmptySlot(region: string, group: AutoScalingGroup, condition: Omit<Condition, "stuck">): InstanceStatus {
  const place = { region, group: groupOf(group.tags) ?? group.name, slot: group.tags[TAG.slot] ?? null };
  return {
    instanceId: null,
    ...place,
    ...condition,
    stuck: false,
    outdated: null,
    paused: group.desiredCapacity === 0,
  };
}

/** Why a slot has no instance. */
function vacancy(group: AutoScalingGroup, { inventories }: Survey, { partial }: Coverage): Verdict {
  if (group.desiredCapacity === 0) return { state: "unknown", reason: "paused" };
  if (partial) return { state: "unknown", reason: "its instance was not read" };
  const isEnding = inventories.some(({ instances }) => instances.some((each) => each.autoScalingGroup === group.name));
  if (isEnding || group.instanceIds.length > 0) return { state: "starting", reason: "its instance is being replaced" };
  return { state: "failed", reason: "no instance was launched" };
}
