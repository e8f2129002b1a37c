/** Which snapshots a cleanup deletes: those named by id, its own safety snapshots, or the backups that never expire. */
import { clustersOf, groupOf } from "../../aws/ownership";
import type { Inventory, Region, Snapshot } from "../../cloud/records";
import { readLastingSets } from "../backups/expiry";
import { type BackupSet, backupSets } from "../backups/sets";
import { recordingFailure } from "../failures";
import { holdingsOf } from "../inventory/holdings";
import { newestBackupSnapshots } from "../inventory/newest-backups";
import { isSafetySnapshot } from "../inventory/safety-snapshots";
import { auditSnapshots } from "../inventory/totals";
import { type CleanupRequest, isWanted, refuseUnrelated, type RegionPlan, type SnapshotStep } from "./request";
import { holdsOnBatch, readSharing, readUses, type SnapshotUse } from "./snapshot-holds";

/** Snapshots that are deleted together or not at all: a whole backup, or a single snapshot. */
type Batch = Pick<BackupSet, "takenAt" | "group" | "slot"> & { readonly snapshots: readonly Snapshot[] };

export async function planSnapshots(
  region: Region,
  inventory: Inventory,
  request: CleanupRequest,
): Promise<RegionPlan> {
  const failures: string[] = [];
  const found =
    request.subject === "backups"
      ? ((await recordingFailure(failures, lastingBackups(region, inventory, request))) ?? [])
      : singleSnapshots(inventory, request);
  const batches = found.filter(({ group, takenAt }) => isWanted(request, group, takenAt));
  const uses = batches.length > 0 ? await readUses(region, inventory, failures) : new Map<string, SnapshotUse>();
  const newest = request.includeNewest ? new Set<string>() : newestBackupSnapshots(inventory, holdingsOf(inventory));
  if (!request.includeShared) {
    const free = batches.flatMap(({ snapshots }) =>
      holdsOnBatch(snapshots, uses, newest).some(Boolean) ? [] : snapshots,
    );
    for (const [id, use] of await readSharing(region, free, failures)) uses.set(id, use);
  }
  const steps = batches.flatMap(({ snapshots, takenAt, group, slot }) => {
    const holds = holdsOnBatch(snapshots, uses, newest);
    const backup = request.subject === "backups" ? { id: snapshots[0]!.id, takenAt, slot } : null;
    return snapshots.map((snapshot, index) => ({ snapshot, group, backup, hold: holds[index] ?? null }));
  });
  // A cost is a share of what is deleted together, or else of what is kept together.
  const described = [true, false].flatMap((isFree) => {
    const own = steps.filter(({ hold }) => (hold === null) === isFree);
    const snapshots = own.map(({ snapshot }) => snapshot);
    const audited = auditSnapshots(snapshots, region.name, request.evidence.prices);
    return own.map(({ snapshot, ...step }, index): SnapshotStep => {
      const usedBy = uses.get(snapshot.id)?.by ?? audited[index]!.managedBy;
      return { ...audited[index]!, ...step, outcome: isFree ? "planned" : "skipped", usedBy };
    });
  });
  const foundIds = found.flatMap(({ snapshots }) => snapshots.map(({ id }) => id));
  return { inventory, volumes: [], snapshots: described, foundIds, failures };
}

function lastingBackups(region: Region, inventory: Inventory, { evidence }: CleanupRequest): Promise<Batch[]> {
  const sets = backupSets(inventory.snapshots).filter(({ cluster }) => cluster === evidence.cluster);
  return readLastingSets(region, sets, inventory);
}

function singleSnapshots(inventory: Inventory, { snapshotIds, volumeIds, evidence }: CleanupRequest): Batch[] {
  const { cluster, saved } = evidence;
  const ofCluster = ({ tags }: Pick<Snapshot, "tags">): boolean =>
    cluster === undefined || clustersOf(tags).includes(cluster);
  const named = new Set(snapshotIds);
  const chosen = inventory.snapshots.filter((snapshot) =>
    named.size > 0
      ? named.has(snapshot.id)
      : isSafetySnapshot(snapshot) &&
        ofCluster(snapshot) &&
        (volumeIds.length === 0 || volumeIds.includes(snapshot.volumeId)),
  );
  const sources = new Set([...saved.keys(), ...inventory.volumes.filter(ofCluster).map(({ id }) => id)]);
  const unrelated = chosen.filter((each) => !ofCluster(each) && !sources.has(each.volumeId));
  refuseUnrelated(unrelated, inventory, evidence);
  return chosen.map((each) => ({
    snapshots: [each],
    takenAt: each.startedAt,
    group: groupOf(each.tags) ?? null,
    slot: null,
  }));
}
