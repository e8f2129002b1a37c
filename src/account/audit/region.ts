/** The audit of one region of one account. It keeps its rows and lets the listings go, which are far larger. */
import { clustersOf } from "../../aws/ownership";
import { asGp3, monthlyUsd } from "../../aws/prices";
import { TAG } from "../../aws/tags";
import type { EbsVolume, Inventory, Region, Snapshot, SnapshotUser } from "../../cloud/records";
import { sortedBy } from "../../text/order";
import { knownClusters } from "../inventory/coverage";
import { auditVolumes, belongsToCluster, type Evidence } from "../inventory/fates";
import { isFinalSnapshot, provesCleanup } from "../inventory/final-snapshots";
import { type Fleet, fleetOf } from "../inventory/fleet";
import { auditSnapshot } from "../inventory/totals";
import { ifAllowed, recordingFailure } from "../retries";
import { undescribedVolumes, type UnownedVolume, unownedVolumes } from "./gaps";
import { backsImage, idleSnapshot, idleVolume, madeForImage, registeredIn, type Sources } from "./idle";
import type { Gp2Row, SlotRow, SnapshotRow, VolumeRow } from "./rows";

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
  readonly gp2Volumes: readonly Gp2Row[];
  readonly failures: readonly string[];
  /** The caller may not list images, so a snapshot that is listed may belong to one. */
  readonly imagesDenied: boolean;
  /** Of the volumes that a saved audit or a PersistentVolume names, those that exist. */
  readonly existing: readonly string[];
  /** Of the saved volumes, those that `cleanup` deleted. */
  readonly cleanedUp: readonly string[];
  readonly unowned: readonly UnownedVolume[];
  /** The names that a slip in `--cluster` or `--by-tag` may have meant. */
  readonly clusters: readonly string[];
  readonly tagKeys: readonly string[];
}

interface Listed extends Inventory {
  readonly account: string | null;
  readonly images?: readonly SnapshotUser[] | "denied";
}

export async function auditRegion(region: Region, account: string | null, request: AuditRequest): Promise<RegionAudit> {
  const { cluster, prices } = request.evidence;
  const inventory = await region.inventory(["volumes", "instances", "groups", "snapshots"]);
  const failures = [...inventory.failures];
  const [images] = await Promise.all([
    cluster === undefined && mayBackImages(inventory)
      ? recordingFailure(failures, ifAllowed(region.images()))
      : undefined,
    prices.load(region, inventory),
  ]);
  const audit = auditListed({ ...inventory, account, images }, request);
  return failures.length > 0 ? { ...audit, failures } : audit;
}

function mayBackImages({ volumes, snapshots }: Inventory): boolean {
  const existing = new Set(volumes.map(({ id }) => id));
  return snapshots.some((snapshot) => !existing.has(snapshot.volumeId) || madeForImage(snapshot) !== undefined);
}

function auditListed(listed: Listed, request: AuditRequest): RegionAudit {
  const { account, region, failures } = listed;
  const { evidence } = request;
  const { cluster, saved, savedAt, persistentVolumes } = evidence;
  const fleet = fleetOf(listed);
  const inScope = listed.volumes.filter((volume) => cluster === undefined || belongsToCluster(volume, fleet, evidence));
  const chosen = inScope.filter((volume) => cluster !== undefined || idleVolume(volume, fleet) !== null);
  const volumes = volumeRows(chosen, listed, fleet, request);
  return {
    account,
    region,
    volumes,
    ...snapshotRows(volumes, listed, fleet, request),
    slots: cluster === undefined ? [] : slotRows(listed, fleet, cluster, volumes),
    gp2Volumes: inScope.flatMap((volume) => gp2Row(volume, listed, evidence)),
    failures: failures.length > 0 ? failures : undescribedVolumes(listed, fleet, cluster),
    imagesDenied: listed.images === "denied",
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

function volumeRows(chosen: readonly EbsVolume[], listed: Listed, fleet: Fleet, request: AuditRequest): VolumeRow[] {
  const byId = new Map(chosen.map((volume) => [volume.id, volume]));
  return auditVolumes(chosen, listed, fleet, request.evidence).map((audited) => {
    const [volume, holder] = [byId.get(audited.id)!, fleet.members.get(audited.instanceId ?? "")];
    const tags = tagValues(request.tagKeys, volume.tags, holder?.instance.tags, holder?.autoScalingGroup?.tags);
    return { ...audited, account: listed.account, idle: idleVolume(volume, fleet), tags };
  });
}

function snapshotRows(
  volumes: readonly VolumeRow[],
  listed: Listed,
  fleet: Fleet,
  { evidence: { cluster, saved, prices }, tagKeys }: AuditRequest,
): Pick<RegionAudit, "snapshots" | "otherSnapshotsUsd"> {
  const { account, region, images, failures } = listed;
  const byId = new Map(volumes.map((volume) => [volume.id, volume]));
  const sources: Sources = {
    volumes:
      failures.length > 0 ? undefined : new Map(listed.volumes.map((each) => [each.id, idleVolume(each, fleet)])),
    registered: typeof images === "object" ? registeredIn(images) : undefined,
  };
  // `totals.snapshotsMonthlyUsd` is the sum of these.
  const isCounted = (snapshot: Snapshot): boolean => {
    const source = byId.get(snapshot.volumeId);
    if (cluster === undefined) return source?.instanceId === null || isFinalSnapshot(snapshot);
    return source !== undefined || saved.has(snapshot.volumeId) || clustersOf(snapshot.tags).includes(cluster);
  };
  // An image's snapshot is in use. It is listed only where its cluster's own audit shows it with no volume.
  const isOther = (snapshot: Snapshot): boolean =>
    idleSnapshot(snapshot, sources) !== null &&
    (!backsImage(snapshot, sources) || (!byId.has(snapshot.volumeId) && clustersOf(snapshot.tags).length > 0));
  const toRow = (snapshot: Snapshot): SnapshotRow => {
    const [audited, source] = [auditSnapshot(snapshot, region, prices), byId.get(snapshot.volumeId)];
    return {
      ...audited,
      account,
      cluster: cluster ?? clustersOf(snapshot.tags)[0] ?? source?.cluster ?? null,
      slot: snapshot.tags[TAG.slot] ?? null,
      idle: idleSnapshot(snapshot, sources),
      tags: tagValues(tagKeys, snapshot.tags, source?.tags),
    };
  };
  const counted = listed.snapshots.filter(isCounted).map(toRow);
  const others = listed.snapshots
    .filter((each) => cluster === undefined && !isCounted(each) && isOther(each))
    .map(toRow);
  return {
    snapshots: sortedBy([...counted, ...others], (row) => [
      ...[row.cluster, row.group, row.device],
      ...[row.startedAt.toISOString(), row.id],
    ]),
    otherSnapshotsUsd: others.reduce((sum, row) => sum + row.monthlyUsd, 0),
  };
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

function slotRows(
  { account, region }: Listed,
  fleet: Fleet,
  cluster: string,
  volumes: readonly VolumeRow[],
): SlotRow[] {
  const persistent = volumes.filter(({ reason }) => reason === "slot");
  const holders = [...fleet.members.values()].filter(({ slot }) => slot !== null);
  const slots = [...fleet.slots.values()]
    .filter(({ tags }) => tags[TAG.cluster] === cluster)
    .map((autoScalingGroup): SlotRow => {
      const { [TAG.group]: group = autoScalingGroup.name, [TAG.slot]: slot = "" } = autoScalingGroup.tags;
      const own = persistent.filter((volume) => volume.group === group && volume.slot === slot);
      const instanceId =
        holders.find((holder) => holder.autoScalingGroup === autoScalingGroup && holder.instance.state === "running")
          ?.instance.id ?? null;
      const runs = instanceId !== null && own.every((volume) => volume.instanceId === instanceId);
      const state = autoScalingGroup.desiredCapacity === 0 ? "paused" : runs ? "running" : "waiting";
      return { account, region, group, slot, state, instanceId, volumeIds: own.map(({ id }) => id) };
    });
  return sortedBy(slots, ({ group, slot }) => [group, slot]);
}
