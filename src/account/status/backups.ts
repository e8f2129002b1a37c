/** How old each volume's last backup is, and whether another will come. */
import { groupOf } from "../../aws/ownership";
import { TAG } from "../../aws/tags";
import type { AutoScalingGroup, BackupPolicy, Instance, Region } from "../../cloud/records";
import { type ColumnOf, type Gauge, type Section, tableSection } from "../../report/document";
import { sortedBy } from "../../text/order";
import { targets } from "../backups/expiry";
import { backupSets } from "../backups/sets";
import { volumesOfSlot } from "../backups/slot";
import type { Survey } from "../inventory/survey";
import { age, DEVICE, GROUP, SLOT, VOLUME_ID } from "../report-parts";
import { recordingFailure } from "../failures";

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

/** An instance with its data volumes, or a slot that has only those. */
interface Holder {
  readonly group: string | null;
  readonly slot: string | null;
  readonly autoScalingGroup: AutoScalingGroup | undefined;
  readonly instance: Instance | undefined;
  readonly volumes: readonly { readonly id: string; readonly device: string }[];
}

/** A row for each data volume of a group with `backup`, and for each other that has been backed up. */
export async function readBackups(found: Survey, failures: string[]): Promise<BackupStatus[]> {
  const regions = new Set([...found.members, ...found.groups].map(({ region }) => region));
  const rows = await Promise.all(
    [...regions].map((region) => recordingFailure(failures, inRegion(region, found, failures))),
  );
  return sortedBy(
    rows.flatMap((each) => each ?? []),
    ({ region, group, slot, instanceId, device }) => [region, group, slot, instanceId, device],
  );
}

export function lacksBackup({ overdue, unscheduled }: BackupStatus): boolean {
  return overdue || unscheduled !== null;
}

const asksForBackups = ({ autoScalingGroup }: Holder): boolean => TAG.backupTarget in (autoScalingGroup?.tags ?? {});
const isPaused = ({ autoScalingGroup }: Holder): boolean => autoScalingGroup?.desiredCapacity === 0;

async function inRegion(region: Region, found: Survey, failures: string[]): Promise<BackupStatus[]> {
  const holders = await holdersIn(region, found, failures);
  const idsOf = (some: readonly Holder[]): string[] => some.flatMap(({ volumes }) => volumes.map(({ id }) => id));
  const completed = backupSets(await region.snapshotsOf(idsOf(holders))).filter((set) => set.completed);
  const oldestFirst = completed.flatMap(({ snapshots }) => snapshots).reverse();
  const latest = new Map(oldestFirst.map(({ volumeId, startedAt }) => [volumeId, startedAt]));
  const due = holders.filter((holder) => asksForBackups(holder) && !isPaused(holder));
  const policies = due.length > 0 ? await region.backupPolicies() : [];
  const unsaved = await region.volumes(idsOf(due).filter((id) => !latest.has(id)));

  return holders.flatMap((holder) => {
    const { group, slot, instance, autoScalingGroup } = holder;
    const isDue = due.includes(holder);
    const policy = isDue ? policies.find((each) => targets(each, autoScalingGroup!)) : undefined;
    const unscheduled = isDue ? whyUnscheduled(policy, instance) : null;
    return holder.volumes.flatMap(({ id: volumeId, device }) => {
      const latestAt = latest.get(volumeId) ?? null;
      if (latestAt === null && !asksForBackups(holder)) return [];
      const since = latestAt ?? unsaved.find(({ id }) => id === volumeId)?.createdAt ?? new Date();
      const overdue = policy !== undefined && Date.now() > deadline(policy, since, latestAt === null);
      const place = { region: region.name, group, slot, instanceId: instance?.id ?? null, volumeId, device };
      return { ...place, latestAt, overdue, unscheduled };
    });
  });
}

async function holdersIn(region: Region, { members, groups }: Survey, failures: string[]): Promise<Holder[]> {
  const running = members.filter((member) => member.region === region);
  const empty = groups
    .flatMap((each) => (each.region === region ? each.autoScalingGroup : []))
    .filter((each) => TAG.slot in each.tags && !running.some(({ autoScalingGroup }) => autoScalingGroup === each));
  const inventory = await region.inventory(empty.length > 0 ? ["volumes"] : []);
  failures.push(...inventory.failures);
  return [
    ...running.map((member) => ({ ...member, volumes: member.instance.volumes.filter(({ root }) => !root) })),
    ...empty.map((autoScalingGroup) => {
      const { tags } = autoScalingGroup;
      const place = { group: groupOf(tags) ?? null, slot: tags[TAG.slot] ?? null };
      return { ...place, autoScalingGroup, instance: undefined, volumes: volumesOfSlot(inventory.volumes, tags) };
    }),
  ];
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
