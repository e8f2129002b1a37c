import type { Region } from "../../cloud/records";
import { groupedBy, sortedBy } from "../../text/order";
import { counted } from "../../text/wording";
import { completeness, recordingFailure } from "../failures";
import type { Coverage } from "../inventory/coverage";
import { olderLaunch } from "../inventory/differences";
import type { Selection } from "../inventory/selection";
import type { SurveyedMember } from "../inventory/survey";
import { poll, type Waiting } from "../poll";
import { type Condition, instanceCondition, type SlotState, stateOf } from "../slots/condition";
import { type Holder, holdersOf } from "../slots/holders";
import { type GroupReading, readGroups } from "../slots/read";
import { type BackupStatus, lacksBackup, readBackups } from "./backups";
import { previousRows, type PreviousStatus } from "./previous";
import { readVolumeStatus, type VolumeStatus } from "./volumes";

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
  readonly volumes: readonly VolumeStatus[];
  readonly backups: readonly BackupStatus[];
  readonly previous: readonly PreviousStatus[];
  /** With `--wait`, what was still not ready at the deadline. */
  readonly notReady: string | null;
}

export interface StatusRequest {
  readonly selection: Selection;
  readonly startMs: number;
  /** A filesystem that is this full fails the status. */
  readonly fullPercent: number;
  /** Wait until every instance is ready. */
  readonly waiting?: Waiting;
}

export async function readStatus(regions: readonly Region[], request: StatusRequest): Promise<Status> {
  const { selection, startMs, waiting } = request;
  const read = (): Promise<GroupReading> => readGroups(regions, selection, { withLaunches: true, startMs });
  let reading = await read();
  const awaited = (): string | undefined => whatIsNotReady(instanceRows(reading, startMs));
  if (waiting && !reading.partial && awaited())
    await poll(waiting, async () => ((reading = await read()), awaited() ?? true));

  const failures = [...reading.failures];
  const byRegion = [...groupedBy(holdersOf(reading), ({ region }) => region)];
  async function inEachRegion<Row>(rowsOf: (region: Region, holders: Holder[]) => Promise<Row[]>): Promise<Row[]> {
    const found = await Promise.all(byRegion.map((each) => recordingFailure(failures, rowsOf(...each))));
    return found.flatMap((rows) => rows ?? []);
  }
  const [volumes, backups] = await Promise.all([
    inEachRegion((region, holders) => readVolumeStatus(region, holders, request.fullPercent)),
    inEachRegion((region, holders) => readBackups(region, holders, failures)),
  ]);
  return {
    ...{ regions: reading.regions, ...completeness(failures), notes: [], cluster: selection.cluster ?? null },
    ...{ instances: instanceRows(reading, startMs), volumes, backups, previous: previousRows(reading.slots) },
    notReady: (waiting && awaited()) ?? null,
  };
}

/** A failure is waited for too, since a guest retries and a ready check can pass later. A paused slot is not. */
function whatIsNotReady(rows: readonly InstanceStatus[]): string | undefined {
  const [first, ...rest] = rows.filter(({ state, slotState }) => state !== "ready" && slotState !== "paused");
  if (first === undefined) return rows.some(({ state }) => state === "ready") ? undefined : "an instance to run";
  const name = first.slot === null ? first.instanceId : `slot ${first.slot}`;
  return `${name} (${first.reason ?? first.state})${rest.length > 0 ? ` and ${counted(rest.length, "other")}` : ""}`;
}

export function isHealthy({ instances, volumes, backups, notReady }: Status): boolean {
  const hasFault = volumes.some(({ faults }) => faults.length > 0);
  return !(instances.some(needsAttention) || hasFault || backups.some(lacksBackup) || notReady !== null);
}

export function needsAttention(condition: Condition): boolean {
  return stateOf(condition) === "down";
}

const UNREAD = { state: "unknown", reason: "it was not read completely", stuck: false, slotState: null } as const;

function instanceRows({ slots, others, partial }: GroupReading, startMs: number): InstanceStatus[] {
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
