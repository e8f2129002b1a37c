/** How old each volume's last backup is, and whether another will come. */
import { TAG } from "../../aws/tags";
import type { BackupPolicy, Instance, Region } from "../../cloud/records";
import { type ColumnOf, type Gauge, type Section, tableSection } from "../../report/document";
import { groupedBy, sortedBy } from "../../text/order";
import { targets } from "../backups/expiry";
import { backupSets } from "../backups/sets";
import { recordingFailure } from "../failures";
import { age, DEVICE, GROUP, SLOT, VOLUME_ID } from "../report-parts";
import type { Holder } from "../slots/holders";

const HOUR_MS = 3_600_000;
/** AWS starts a snapshot within an hour of its time, and it then has to complete. */
const GRACE_HOURS = 2;
/** AWS chooses the time of a policy's first run. */
const FIRST_RUN_HOURS = 24;

export interface BackupStatus {
  readonly region: string;
  readonly group: string | null;
  readonly slot: string | null;
  readonly instanceId: string | null;
  readonly volumeId: string;
  readonly device: string;
  /** When its last completed backup started. */
  readonly latestAt: Date | null;
  readonly overdue: boolean;
  /** Why no further backup will be taken of a running instance whose group asks for them. */
  readonly unscheduled: string | null;
}

/** A row for each data volume of a group with `backup`, and for each other that has been backed up. */
export async function readBackups(holders: readonly Holder[], failures: string[]): Promise<BackupStatus[]> {
  const byRegion = [...groupedBy(holders, ({ region }) => region)];
  const rows = await Promise.all(byRegion.map(([region, own]) => recordingFailure(failures, inRegion(region, own))));
  return sortedBy(
    rows.flatMap((each) => each ?? []),
    ({ region, group, slot, instanceId, device }) => [region, group, slot, instanceId, device],
  );
}

export function lacksBackup({ overdue, unscheduled }: BackupStatus): boolean {
  return overdue || unscheduled !== null;
}

const targetOf = ({ autoScalingGroup }: Holder): string | undefined => autoScalingGroup?.tags[TAG.backupTarget];
const isDue = (holder: Holder): boolean => targetOf(holder) !== undefined && holder.slot?.condition.paused !== true;

async function inRegion(region: Region, holders: readonly Holder[]): Promise<BackupStatus[]> {
  const snapshots = await region.snapshotsOf(holders.flatMap(({ volumes }) => volumes.map(({ id }) => id)));
  const oldestFirst = backupSets(snapshots)
    .flatMap((set) => (set.completed ? set.snapshots : []))
    .reverse();
  const latest = new Map(oldestFirst.map(({ volumeId, startedAt }) => [volumeId, startedAt]));
  const policies = holders.some(isDue) ? await region.backupPolicies() : [];

  return holders.flatMap((holder) => {
    const { group, slot, instance, autoScalingGroup } = holder;
    // The weekly and the monthly policy have no interval. The one that has says when a backup is due.
    const own = isDue(holder) ? policies.filter((each) => targets(each, autoScalingGroup!)) : [];
    const policy = own.find(({ everyHours }) => everyHours !== null) ?? own[0];
    const reasons = isDue(holder) ? [policy, ...own].map((each) => whyUnscheduled(each, instance)) : [];
    const unscheduled = reasons.find((reason) => reason !== null) ?? null;
    return holder.volumes.flatMap(({ id: volumeId, device, createdAt = new Date() }) => {
      const latestAt = latest.get(volumeId) ?? null;
      if (latestAt === null && targetOf(holder) === undefined) return [];
      const overdue = policy !== undefined && Date.now() > deadline(policy, latestAt ?? createdAt, latestAt === null);
      const place = { region: region.name, group, slot: slot?.name ?? null, instanceId: instance?.id ?? null };
      return { ...place, volumeId, device, latestAt, overdue, unscheduled };
    });
  });
}

function whyUnscheduled(policy: BackupPolicy | undefined, instance: Instance | undefined): string | null {
  if (policy === undefined) return "no policy targets the instance: apply the group again";
  if (policy.state === "ERROR") return `${policy.id} has failed: ${policy.statusMessage}`;
  if (policy.state !== "ENABLED") return `${policy.id} is disabled: apply the group again`;
  return instance && !targets(policy, instance)
    ? "no policy targets the instance: run `ivol protect` with the same options"
    : null;
}

function deadline({ everyHours, createdAt }: BackupPolicy, since: Date, isFirst: boolean): number {
  const next = since.getTime() + (everyHours ?? FIRST_RUN_HOURS) * HOUR_MS;
  return Math.max(next, isFirst ? createdAt.getTime() + FIRST_RUN_HOURS * HOUR_MS : 0) + GRACE_HOURS * HOUR_MS;
}

const COLUMNS: readonly ColumnOf<BackupStatus>[] = [
  GROUP,
  SLOT,
  DEVICE,
  VOLUME_ID,
  { title: "age", align: "right", cell: ({ latestAt }) => (latestAt ? age(latestAt, new Date()) : "none") },
  {
    title: "fault",
    optional: true,
    essential: true,
    cell: ({ overdue, unscheduled }) => unscheduled ?? (overdue ? "overdue" : null),
  },
];

export function backupSections(backups: readonly BackupStatus[]): Section[] {
  return tableSection("The last backups:", backups, COLUMNS);
}

export function backupGauges(cluster: string | null, backups: readonly BackupStatus[]): Gauge[] {
  const sample = (
    { region, group, slot, device, volumeId }: BackupStatus,
    value: number | boolean,
  ): Gauge["samples"][0] => ({
    labels: { cluster, region, group, slot, device, volume: volumeId },
    value: BigInt(value),
  });
  if (backups.length === 0) return [];
  return [
    {
      name: "ivol_status_backup_timestamp_seconds",
      help: "When the volume's last completed backup started.",
      samples: backups.flatMap((row) => (row.latestAt ? sample(row, Math.floor(row.latestAt.getTime() / 1000)) : [])),
    },
    {
      name: "ivol_status_backup_failing",
      help: "1 if the volume's backup is overdue, or no policy will take another.",
      samples: backups.map((row) => sample(row, lacksBackup(row))),
    },
  ];
}
