/** The audit of one region of one account. It keeps its rows and lets the listings go, which are far larger. */
import { clustersOf } from "../../aws/ownership";
import { asGp3, monthlyUsd } from "../../aws/prices";
import { TAG } from "../../aws/tags";
import type { BinnedVolume, EbsVolume, Inventory, Region, Snapshot } from "../../cloud/records";
import { sortedBy } from "../../text/order";
import { recordingFailure } from "../failures";
import { knownClusters } from "../inventory/coverage";
import { auditVolumes, belongsToCluster, type Evidence } from "../inventory/fates";
import { isSafetySnapshot, provesCleanup } from "../inventory/safety-snapshots";
import { type Holdings, holdingsOf } from "../inventory/holdings";
import { newestBackupSnapshots } from "../inventory/newest-backups";
import { type AuditedSnapshot, auditSnapshots } from "../inventory/totals";
import { undescribedVolumes, type UnownedVolume, unownedVolumes } from "./gaps";
import { idleSnapshot, idleVolume } from "./idle";
import type { BinRow, Gp2Row, SlotRow, SnapshotRow, VolumeRow } from "./rows";
import { backsImage, readOrigins, type SnapshotOrigins } from "./origins";

export interface AuditRequest {
  readonly evidence: Evidence;
  readonly tagKeys: readonly string[];
}

export interface RegionAudit {
  readonly account: string | null;
  readonly region: string;
  readonly volumes: readonly VolumeRow[];
  readonly snapshots: readonly SnapshotRow[];
  /** What those of the snapshots cost that `totals.snapshotsMonthlyUsd` leaves out. */
  readonly otherSnapshotsUsd: number;
  readonly slots: readonly SlotRow[];
  readonly recycleBin: readonly BinRow[];
  readonly gp2Volumes: readonly Gp2Row[];
  readonly failures: readonly string[];
  /** Of the volumes that a saved audit or a PersistentVolume names, those that exist. */
  readonly existing: readonly string[];
  /** Of the saved volumes, those that `cleanup` deleted. */
  readonly cleanedUp: readonly string[];
  readonly unowned: readonly UnownedVolume[];
  /** The names that a mistyped `--cluster` or `--by-tag` may have meant. */
  readonly clusters: readonly string[];
  readonly tagKeys: readonly string[];
}

interface Listed extends Inventory {
  readonly account: string | null;
  readonly origins: SnapshotOrigins;
  readonly binned: readonly BinnedVolume[];
}

export async function auditRegion(region: Region, account: string | null, request: AuditRequest): Promise<RegionAudit> {
  const { cluster, prices } = request.evidence;
  const binFailures: string[] = [];
  const [inventory, inBin = []] = await Promise.all([
    region.inventory(["volumes", "instances", "groups", "snapshots"]),
    recordingFailure(binFailures, region.recycleBin()),
  ]);
  // The listing can still show a volume that has expired.
  const binned = inBin.filter(({ expiresAt }) => +expiresAt > Date.now());
  const billed = [...inventory.volumes, ...inventory.snapshots, ...binned];
  const [origins] = await Promise.all([readOrigins(region, inventory, cluster), prices.load(region, billed)]);
  const audited = auditListed({ ...inventory, account, origins, binned }, request);
  return { ...audited, failures: [...audited.failures, ...binFailures] };
}

function auditListed(listed: Listed, request: AuditRequest): RegionAudit {
  const { account, region, origins, failures } = listed;
  const { evidence } = request;
  const { cluster, saved, savedAt, persistentVolumes } = evidence;
  const fleet = holdingsOf(listed);
  const inScope = listed.volumes.filter((volume) => cluster === undefined || belongsToCluster(volume, fleet, evidence));
  const chosen = inScope.filter((volume) => cluster !== undefined || idleVolume(volume, fleet) !== null);
  const volumes = volumeRows(chosen, listed, fleet, request);
  return {
    account,
    region,
    volumes,
    ...snapshotRows(volumes, listed, fleet, request),
    slots: cluster === undefined ? [] : slotRows(listed, fleet, cluster),
    recycleBin: binRows(listed, evidence),
    gp2Volumes: inScope.flatMap((volume) => gp2Row(volume, listed, evidence)),
    failures: [...(failures.length > 0 ? failures : undescribedVolumes(listed, fleet, cluster)), ...origins.failures],
    existing: listed.volumes.map(({ id }) => id).filter((id) => saved.has(id) || persistentVolumes.has(id)),
    cleanedUp: listed.snapshots
      .filter((snapshot) => saved.has(snapshot.volumeId) && provesCleanup(snapshot, savedAt))
      .map(({ volumeId }) => volumeId),
    unowned: unownedVolumes(listed, volumes, evidence),
    clusters: [...knownClusters([listed])],
    tagKeys: [...new Set([...listed.volumes, ...listed.snapshots].flatMap(({ tags }) => Object.keys(tags)))],
  };
}

/** Each key's value in the first of these sets that has it. */
function tagValues(keys: readonly string[], ...sets: (VolumeRow["tags"] | undefined)[]): VolumeRow["tags"] {
  const valueOf = (key: string): string | null => sets.find((tags) => tags && Object.hasOwn(tags, key))?.[key] || null;
  return Object.fromEntries(keys.map((key) => [key, valueOf(key)]));
}

function volumeRows(chosen: readonly EbsVolume[], listed: Listed, fleet: Holdings, request: AuditRequest): VolumeRow[] {
  const byId = new Map(chosen.map((volume) => [volume.id, volume]));
  return auditVolumes(chosen, listed, fleet, request.evidence).map((audited) => {
    const [volume, holder] = [byId.get(audited.id)!, fleet.members.get(audited.instanceId ?? "")];
    const tags = tagValues(request.tagKeys, volume.tags, holder?.instance.tags, holder?.autoScalingGroup?.tags);
    const finalSnapshot = TAG.slot in volume.tags ? volume.tags[TAG.finalSnapshot] !== "false" : null;
    return { ...audited, account: listed.account, idle: idleVolume(volume, fleet), tags, finalSnapshot };
  });
}

function snapshotRows(
  volumes: readonly VolumeRow[],
  listed: Listed,
  fleet: Holdings,
  { evidence: { cluster, saved, prices }, tagKeys }: AuditRequest,
): Pick<RegionAudit, "snapshots" | "otherSnapshotsUsd"> {
  const { account, region, origins, failures } = listed;
  const byId = new Map(volumes.map((volume) => [volume.id, volume]));
  const all =
    failures.length > 0 ? undefined : new Map(listed.volumes.map((each) => [each.id, idleVolume(each, fleet)]));
  // `totals.snapshotsMonthlyUsd` is the sum of these.
  const isCounted = (snapshot: Snapshot): boolean => {
    const source = byId.get(snapshot.volumeId);
    if (cluster === undefined) return source?.instanceId === null || isSafetySnapshot(snapshot);
    return source !== undefined || saved.has(snapshot.volumeId) || clustersOf(snapshot.tags).includes(cluster);
  };
  const isOther = (snapshot: Snapshot): boolean => {
    if (cluster !== undefined) return origins.backups.has(snapshot.id);
    // An image's snapshot is in use. It is listed only where its cluster's own audit shows it with no volume.
    const isSourceless = !all?.has(snapshot.volumeId) && clustersOf(snapshot.tags).length > 0;
    return idleSnapshot(snapshot, origins, all) !== null && (!backsImage(snapshot, origins) || isSourceless);
  };
  const newest = newestBackupSnapshots(listed, fleet);
  const toRow = (snapshot: Snapshot, audited: AuditedSnapshot): SnapshotRow => {
    const [source, backup] = [byId.get(snapshot.volumeId), origins.backups.get(snapshot.id)];
    return {
      ...audited,
      account,
      cluster: cluster ?? clustersOf(snapshot.tags)[0] ?? backup?.cluster ?? source?.cluster ?? null,
      group: audited.group ?? backup?.group ?? null,
      slot: snapshot.tags[TAG.slot] ?? backup?.slot ?? null,
      volumeExists: all?.has(snapshot.volumeId) ?? null,
      isCopy: snapshot.isCopy,
      isSafetySnapshot: isSafetySnapshot(snapshot),
      backup: backup
        ? {
            id: backup.snapshots[0]!.id,
            takenAt: backup.takenAt,
            lasting: backup.reason ?? null,
            newest: backup.snapshots.some(({ id }) => newest.has(id)),
          }
        : null,
      idle: idleSnapshot(snapshot, origins, all),
      tags: tagValues(tagKeys, snapshot.tags, source?.tags),
    };
  };
  const chosen = listed.snapshots.filter((each) => isCounted(each) || isOther(each));
  const rows = auditSnapshots(chosen, region, prices).map((audited, index) => toRow(chosen[index]!, audited));
  return {
    snapshots: sortedBy(rows, (row) => [row.cluster, row.group, row.device, row.startedAt.toISOString(), row.id]),
    otherSnapshotsUsd: rows.reduce((sum, row, index) => sum + (isCounted(chosen[index]!) ? 0 : row.monthlyUsd), 0),
  };
}

/** A cluster's audit lists those of unknown owner too, since any of them may be its own. */
function binRows({ account, region, binned, snapshots }: Listed, { cluster, saved, prices }: Evidence): BinRow[] {
  const owners = new Map<string, string>();
  for (const { volumeId, tags } of snapshots) {
    const [name] = clustersOf(tags);
    if (name !== undefined) owners.set(volumeId, name);
  }
  const rows = binned.map((volume): BinRow => {
    const { id, zone, sizeGiB, type, deletedAt, expiresAt } = volume;
    const owner = (saved.has(id) ? cluster : owners.get(id)) ?? null;
    const cost = monthlyUsd(volume, prices.in(region));
    return { id, account, region, cluster: owner, zone, sizeGiB, type, monthlyUsd: cost, deletedAt, expiresAt };
  });
  const own = rows.filter((row) => cluster === undefined || row.cluster === null || row.cluster === cluster);
  return sortedBy(own, ({ expiresAt, id }) => [expiresAt.toISOString(), id]);
}

function gp2Row(volume: EbsVolume, { account, region }: Listed, { prices }: Evidence): Gp2Row[] {
  const { id, type, sizeGiB } = volume;
  if (type !== "gp2") return [];
  const { iops, throughput } = asGp3(sizeGiB);
  const table = prices.in(region);
  const [now, then] = [monthlyUsd(volume, table), monthlyUsd({ type: "gp3", sizeGiB, iops, throughput }, table)];
  if (now === null || then === null || now - then < 0.005) return [];
  return [{ id, account, region, sizeGiB, iops, throughput, savingMonthlyUsd: now - then }];
}

function slotRows({ account, region }: Listed, { slots }: Holdings, cluster: string): SlotRow[] {
  return [...slots.values()]
    .filter((slot) => slot.cluster === cluster)
    .map(({ group, name, state: slotState, condition, instance, volumes }) => ({
      ...{ account, region, group, slot: name },
      state: slotState === "up" ? "running" : slotState === "paused" ? "paused" : "waiting",
      slotState,
      reason: slotState === "down" || slotState === "starting" ? condition.reason : null,
      instanceId: instance?.state === "running" ? instance.id : null,
      volumeIds: volumes.map(({ id }) => id),
    }));
}
