import type { Region } from "../../cloud/records";
import { sortedBy } from "../../text/order";
import { completeness } from "../failures";
import type { Coverage } from "../inventory/coverage";
import { olderLaunch } from "../inventory/differences";
import type { Selection } from "../inventory/selection";
import type { SurveyedMember } from "../inventory/survey";
import { type Condition, instanceCondition, type SlotState, stateOf } from "../slots/condition";
import { holdersOf } from "../slots/holders";
import { type GroupReading, readGroups } from "../slots/read";
import { type BackupStatus, lacksBackup, readBackups } from "./backups";

/** A slot, or an instance that is in none. */
export interface InstanceStatus extends Condition {
  readonly instanceId: string | null;
  readonly region: string;
  readonly group: string | null;
  readonly slot: string | null;
  readonly slotState: SlotState | null;
  /** Whether its group would launch another template or image now; `null` where there is nothing to compare. */
  readonly outdated: boolean | null;
}

export interface Status extends Coverage {
  readonly cluster: string | null;
  readonly instances: readonly InstanceStatus[];
  readonly backups: readonly BackupStatus[];
}

export interface StatusRequest {
  readonly selection: Selection;
  readonly startMs: number;
}

export async function readStatus(regions: readonly Region[], request: StatusRequest): Promise<Status> {
  const { selection, startMs } = request;
  const reading = await readGroups(regions, selection, { withLaunches: true, startMs });
  const [failures, holders] = [[...reading.failures], holdersOf(reading)];
  const backups = await readBackups(holders, failures);
  return {
    regions: reading.regions,
    ...completeness(failures),
    notes: [],
    cluster: selection.cluster ?? null,
    instances: instanceRows(reading, startMs),
    backups,
  };
}

export function isHealthy({ instances, backups }: Status): boolean {
  return !instances.some(needsAttention) && !backups.some(lacksBackup);
}

export function needsAttention(condition: Condition): boolean {
  return stateOf(condition) === "down";
}

const UNREAD = { state: "unknown", reason: "it was not read completely", stuck: false, slotState: null } as const;

export function instanceRows({ slots, others, partial }: GroupReading, startMs: number): InstanceStatus[] {
  const launchOf = (member: SurveyedMember | undefined): Pick<InstanceStatus, "instanceId" | "outdated"> => ({
    instanceId: member?.instance.id ?? null,
    outdated: member?.launch === undefined ? null : olderLaunch(member).length > 0,
  });
  const rows = [
    ...slots.map(({ region, group, name, state, condition, member }): InstanceStatus => {
      const row = { ...launchOf(member), region, group, slot: name, slotState: state, ...condition };
      return partial && (state === "down" || (state === "starting" && !member)) ? { ...row, ...UNREAD } : row;
    }),
    ...others.map((member): InstanceStatus => {
      const place = { region: member.region.name, group: member.group, slot: null, slotState: null };
      return { ...launchOf(member), ...place, ...instanceCondition(member.instance, startMs) };
    }),
  ];
  return sortedBy(rows, ({ region, group, slot, instanceId }) => [region, group, slot, instanceId]);
}
