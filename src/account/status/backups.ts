/** How old each volume's last backup is, and whether another will come. */
import { BACKUP_TARGET_TAGS, TAG } from "../../aws/tags";
import type { BackupPolicy, Instance, Region } from "../../cloud/records";
import { type ColumnOf, type Gauge, type Section, tableSection } from "../../report/document";
import { targets } from "../backups/expiry";
import { type BackupSet, backupSets } from "../backups/sets";
import { recordingFailure } from "../failures";
import { age, DEVICE, GROUP, SLOT, VOLUME_ID } from "../report-parts";
import { faultOf } from "../slots/backups";
import type { Holder } from "../slots/holders";
import { firstKeyFault, keyFaults } from "../slots/keys";

const HOUR_MS = 3_600_000;
/** AWS starts a snapshot within an hour of its time, and it then has to complete. */
const GRACE_HOURS = 2;
/** AWS chooses the time of a policy's first run. */
const FIRST_RUN_HOURS = 24;
/** A copy starts once its original is complete, and may take this much longer. */
const COPY_HOURS = 4;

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
  /** The region that its backups are copied to. */
  readonly copyRegion: string | null;
  /** When the original of the newest complete copy started. */
  readonly latestCopyAt: Date | null;
  readonly copyOverdue: boolean;
  /** Why the KMS key of that copy can't be used. A backup in this region has its volume's key, which is checked there. */
  readonly copyKeyFault: string | null;
}

export function lacksBackup({ overdue, copyOverdue, copyKeyFault, unscheduled }: BackupStatus): boolean {
  return overdue || copyOverdue || copyKeyFault !== null || unscheduled !== null;
}

const targetOf = ({ autoScalingGroup }: Holder): string | undefined => autoScalingGroup?.tags[TAG.backupTarget];
const isDue = (holder: Holder): boolean => targetOf(holder) !== undefined && holder.slot?.condition.paused !== true;

/** A row for each data volume of a group with `backup`, and for each other that has been backed up. */
export async function readBackups(
  region: Region,
  holders: readonly Holder[],
  failures: string[],
): Promise<BackupStatus[]> {
  const snapshots = await region.snapshotsOf(holders.flatMap(({ volumes }) => volumes.map(({ id }) => id)));
  const oldestFirst = backupSets(snapshots)
    .flatMap((set) => (isReadable(set) ? set.snapshots : []))
    .reverse();
  const latest = new Map(oldestFirst.map(({ volumeId, startedAt }) => [volumeId, startedAt]));
  const policies = holders.some(isDue) ? await region.backupPolicies() : [];
  const policyByTag = new Map(
    policies.flatMap((each) => each.targetTags.map(([key, value]) => [`${key}=${value}`, each])),
  );
  const policyFor = (key: string, value: string | undefined): BackupPolicy | undefined =>
    policyByTag.get(`${key}=${value}`);
  const copies = await copiesByPolicy(region, policies, new Set(holders.filter(isDue).map(targetOf)), failures);

  return holders.flatMap((holder) => {
    const { group, slot, instance, autoScalingGroup } = holder;
    const tags = isDue(holder) ? autoScalingGroup!.tags : {};
    const reasons = BACKUP_TARGET_TAGS.flatMap(
      (key) => (key in tags && whyUnscheduled(policyFor(key, tags[key]), instance)) || [],
    );
    // The weekly and the monthly policy have target tags of their own, and don't say when a backup is due.
    const policy = policyFor(TAG.backupTarget, tags[TAG.backupTarget]);
    const copyRegion = policy?.copyRegions[0] ?? null;
    const copied = copies.get(policy);
    const { latestCopyAt = null, copyKeyFault = null } = copied?.get(slot?.name ?? instance?.id ?? null) ?? {};
    return holder.volumes.flatMap(({ id: volumeId, device, createdAt = new Date() }): BackupStatus[] => {
      const latestAt = latest.get(volumeId) ?? null;
      if (latestAt === null && targetOf(holder) === undefined) return [];
      const place = { region: region.name, group, slot: slot?.name ?? null, instanceId: instance?.id ?? null };
      const overdue =
        policy !== undefined && Date.now() > deadline(policy, latestAt, latestAt ?? createdAt, policy.createdAt);
      const copyOverdue =
        policy !== undefined &&
        copied !== undefined &&
        Date.now() > deadline(policy, latestCopyAt, createdAt, policy.modifiedAt) + COPY_HOURS * HOUR_MS;
      const unscheduled = reasons[0] ?? null;
      const copy = { copyRegion, latestCopyAt, copyOverdue, copyKeyFault };
      return [{ ...place, volumeId, device, latestAt, overdue, unscheduled, ...copy }];
    });
  });
}

/** The newest whole copy, by slot or else by instance. */
type NewestCopies = Map<string | null, Pick<BackupStatus, "latestCopyAt" | "copyKeyFault">>;

/** A policy whose copies could not be read is left out. */
async function copiesByPolicy(
  region: Region,
  policies: readonly BackupPolicy[],
  wanted: ReadonlySet<string | undefined>,
  failures: string[],
): Promise<Map<BackupPolicy | undefined, NewestCopies>> {
  const found = new Map<BackupPolicy | undefined, NewestCopies>();
  for (const policy of policies) {
    const [[name], [, path = ""] = []] = [policy.copyRegions, policy.targetTags[0]];
    if (name === undefined || !wanted.has(path)) continue;
    const copies = await recordingFailure(failures, newestCopies(region.sibling(name), path));
    if (copies !== undefined) found.set(policy, copies);
  }
  return found;
}

async function newestCopies(region: Region, path: string): Promise<NewestCopies> {
  const sets = backupSets(await region.snapshotsTagged({ [TAG.backupOf]: [path] }));
  // Each snapshot is copied on its own, so one of a backup's copies may not have been started yet.
  const whole = sets.filter((set) => set.isCopy && isReadable(set) && faultOf(set) === null);
  const newest = [...new Map(whole.reverse().map((set) => [set.slot ?? set.instanceId, set]))];
  const faults = await keyFaults(
    region,
    newest.flatMap(([, { snapshots }]) => snapshots),
    "give backup.copy a key that works",
  );
  return new Map(
    newest.map(([owner, set]) => [
      owner,
      { latestCopyAt: set.takenAt, copyKeyFault: firstKeyFault(faults, set.snapshots) },
    ]),
  );
}

const isReadable = ({ completed, snapshots }: BackupSet): boolean =>
  completed && !snapshots.some(({ archived }) => archived);

function whyUnscheduled(policy: BackupPolicy | undefined, instance: Instance | undefined): string | null {
  if (policy === undefined) return "no policy targets the instance: apply the group again";
  if (policy.state === "ERROR") return `${policy.id} has failed: ${policy.statusMessage}`;
  if (policy.state !== "ENABLED") return `${policy.id} is disabled: apply the group again`;
  return instance && !targets(policy, instance)
    ? "no policy targets the instance: run `ivol protect` with the same options"
    : null;
}

/** A volume that is newer than the last backup has a whole interval from its creation. */
function deadline({ everyHours }: BackupPolicy, latest: Date | null, createdAt: Date, scheduledAt: Date): number {
  const next = Math.max(+(latest ?? 0), +createdAt) + (everyHours ?? FIRST_RUN_HOURS) * HOUR_MS;
  return Math.max(next, latest ? 0 : +scheduledAt + FIRST_RUN_HOURS * HOUR_MS) + GRACE_HOURS * HOUR_MS;
}

const COLUMNS: readonly ColumnOf<BackupStatus>[] = [
  GROUP,
  SLOT,
  DEVICE,
  VOLUME_ID,
  { title: "age", align: "right", cell: ({ latestAt }) => (latestAt ? age(latestAt, new Date()) : "none") },
  {
    title: "copy",
    align: "right",
    optional: true,
    cell: ({ copyRegion, latestCopyAt }) => copyRegion && (latestCopyAt ? age(latestCopyAt, new Date()) : "none"),
  },
  {
    title: "fault",
    optional: true,
    essential: true,
    cell({ overdue, copyOverdue, copyKeyFault, copyRegion, unscheduled }) {
      const copyFault = copyOverdue ? "is overdue" : copyKeyFault && "has a key that can't be used";
      return unscheduled ?? (overdue ? "overdue" : copyFault && `the copy in ${copyRegion} ${copyFault}`);
    },
  },
];

export function backupSections(backups: readonly BackupStatus[]): Section[] {
  const faults = new Set(backups.flatMap(({ copyKeyFault }) => copyKeyFault ?? []));
  const remarks = [...faults].map((fault) => `The newest copy can't be restored, because ${fault}.`);
  return [...tableSection("The last backups:", backups, COLUMNS), ...(remarks.length > 0 ? [{ remarks }] : [])];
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
      help: "1 if the volume's backup or its copy is overdue, its copy's key can't be used, or no policy will take another backup.",
      samples: backups.map((row) => sample(row, lacksBackup(row))),
    },
  ];
}
