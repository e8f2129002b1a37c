import { clustersOf } from "../../aws/ownership";
import type { Inventory, Region, Snapshot } from "../../cloud/records";
import { UserError } from "../../text/user-error";
import { counted, listed } from "../../text/wording";
import type { Audit } from "../audit/audit";
import { type Coverage, coverage, regionNames, unknownClusterNote } from "../inventory/coverage";
import { type AuditedVolume, auditVolumes, belongsToCluster, type Evidence, isDetached } from "../inventory/fates";
import { isSafetySnapshot } from "../inventory/safety-snapshots";
import { fleetOf } from "../inventory/fleet";
import { type AuditedSnapshot, auditSnapshot, type Totals, totalsOf } from "../inventory/totals";
import { type Hold, holdOn, HOLDS } from "./holds";
import { holdOnSnapshot, type InventoryWithUses, SNAPSHOT_HOLDS, type SnapshotHold, withUses } from "./snapshot-holds";

export interface CleanupRequest {
  readonly evidence: Evidence;
  readonly volumeIds: readonly string[];
  /** With none, the target `snapshots` means those that `cleanup` took. */
  readonly snapshotIds: readonly string[];
  readonly groups: readonly string[];
  readonly olderThanMs: number | undefined;
  readonly target: "volumes" | "snapshots";
  readonly takeSnapshots: boolean;
  /** How long a run may wait for snapshots in all. */
  readonly timeoutMs: number;
}

/** `planned` until it is carried out. `gone`: something else deleted it first. */
export type CleanupOutcome = "planned" | "deleted" | "skipped" | "gone" | "failed";

export interface VolumeStep extends AuditedVolume {
  readonly outcome: CleanupOutcome;
  readonly hold: Hold | null;
  /** The complete snapshot that this run took of it. */
  readonly snapshotId: string | null;
}

/**
 * `taken` is a complete snapshot of one of the volumes, and `incomplete` one that had failed or was still pending when
 * the run last saw it. The other outcomes are those of a snapshot to delete.
 */
export interface SnapshotStep extends AuditedSnapshot {
  readonly outcome: CleanupOutcome | "taken" | "incomplete";
  readonly hold: SnapshotHold | null;
  /** The image, template or volume that holds it. */
  readonly usedBy: string | null;
}

export interface Cleanup extends Coverage, Pick<Audit, "cluster" | "at" | "prices"> {
  readonly request: CleanupRequest;
  readonly applied: boolean;
  readonly volumes: readonly VolumeStep[];
  readonly snapshots: readonly SnapshotStep[];
  /** Of the volumes and snapshots that are listed, as they were found. */
  readonly totals: Totals;
}

/** Reads what a plan needs of a region. */
export async function readForCleanup(region: Region, request: CleanupRequest): Promise<InventoryWithUses> {
  const { target, evidence } = request;
  const fleet = target === "volumes" ? (["instances", "groups"] as const) : [];
  const inventory = await region.inventory(["volumes", "snapshots", ...fleet]);
  await evidence.prices.load(region, inventory);
  if (target === "volumes" || chosenSnapshots(inventory, request).length === 0) return inventory;
  return withUses(inventory, region);
}

export function planCleanup(inventories: readonly InventoryWithUses[], request: CleanupRequest, now: Date): Cleanup {
  const { cluster, prices } = request.evidence;
  const oldEnough = (since: Date): boolean =>
    !request.olderThanMs || now.getTime() - since.getTime() >= request.olderThanMs;
  const inGroups = (group: string | null): boolean =>
    request.groups.length === 0 || (group !== null && request.groups.includes(group));
  const [volumes, snapshots] = [
    request.target === "volumes" ? inventories.flatMap((inventory) => volumeSteps(inventory, request)) : [],
    request.target === "snapshots" ? inventories.flatMap((inventory) => snapshotSteps(inventory, request)) : [],
  ];
  const chosen = {
    volumes: volumes.filter(({ group, createdAt }) => inGroups(group) && oldEnough(createdAt)),
    snapshots: snapshots.filter(({ group, startedAt }) => inGroups(group) && oldEnough(startedAt)),
  };
  const [found, kept] = [volumes.length + snapshots.length, chosen.volumes.length + chosen.snapshots.length];
  const priced = [...chosen.volumes, ...chosen.snapshots].map(({ region }) => region);
  const notes = [
    ...(found === 0 ? unknownClusterNote(inventories, cluster) : []),
    ...(request.target === "volumes" ? notFoundNote(inventories, request.volumeIds, volumes) : []),
    ...notFoundNote(inventories, request.snapshotIds, snapshots),
    ...prices.notes(priced),
    ...(found > kept
      ? [`Left out by --group or --older-than: ${counted(found - kept, request.target.replace(/s$/, ""))}.`]
      : []),
  ];
  return {
    cluster: cluster ?? null,
    at: now,
    request,
    applied: false,
    ...coverage(inventories, notes, prices.failures),
    ...chosen,
    totals: totalsOf(chosen.volumes, chosen.snapshots),
    prices: prices.label(priced),
  };
}

/** Whether something is left to act on: a plan, or something held back for a reason that nobody chose. */
export function hasOpenSteps({ request, volumes, snapshots }: Cleanup): boolean {
  const unintended = new Set<Hold | null>(HOLDS.filter(({ intended }) => !intended).map(({ name }) => name));
  return (
    [...volumes, ...snapshots].some(({ outcome }) => outcome === "planned") ||
    volumes.some(({ hold }) => unintended.has(hold)) ||
    (request.snapshotIds.length > 0 && snapshots.some(({ hold }) => hold !== null && !SNAPSHOT_HOLDS[hold].intended))
  );
}

function volumeSteps(inventory: Inventory, { evidence, volumeIds }: CleanupRequest): VolumeStep[] {
  const fleet = fleetOf(inventory);
  const named = new Set(volumeIds);
  const chosen = inventory.volumes.filter((volume) =>
    named.size > 0 ? named.has(volume.id) : isDetached(volume) && belongsToCluster(volume, fleet, evidence),
  );
  const unrelated = chosen.filter((volume) => !belongsToCluster(volume, fleet, evidence)).map(({ id }) => id);
  refuseUnrelated(unrelated, inventory, evidence);
  const holds = new Map(chosen.map((volume) => [volume.id, holdOn(volume, fleet, evidence, named.size > 0)]));
  return auditVolumes(chosen, inventory, fleet, evidence).map((volume) => {
    const hold = holds.get(volume.id) ?? null;
    return { ...volume, outcome: hold === null ? "planned" : "skipped", hold, snapshotId: null };
  });
}

function refuseUnrelated(ids: readonly string[], { failures }: Inventory, { cluster }: Evidence): void {
  if (cluster === undefined || ids.length === 0 || failures.length > 0) return;
  throw new UserError(
    `Nothing ties ${listed(ids, "or")} to the cluster ${cluster}. ` +
      "Check the ids, or leave out --cluster. Nothing was deleted.",
  );
}

function chosenSnapshots({ snapshots }: Inventory, request: CleanupRequest): Snapshot[] {
  const { cluster } = request.evidence;
  const named = new Set(request.snapshotIds);
  if (named.size > 0) return snapshots.filter(({ id }) => named.has(id));
  return snapshots
    .filter(isSafetySnapshot)
    .filter(({ tags }) => cluster === undefined || clustersOf(tags).includes(cluster))
    .filter(({ volumeId }) => request.volumeIds.length === 0 || request.volumeIds.includes(volumeId));
}

function snapshotSteps(inventory: InventoryWithUses, request: CleanupRequest): SnapshotStep[] {
  const { cluster = "", saved, prices } = request.evidence;
  const chosen = chosenSnapshots(inventory, request);
  const ofCluster = ({ tags }: Pick<Snapshot, "tags">): boolean => clustersOf(tags).includes(cluster);
  const sources = new Set([...saved.keys(), ...inventory.volumes.filter(ofCluster).map(({ id }) => id)]);
  const unrelated = chosen.filter((each) => !ofCluster(each) && !sources.has(each.volumeId)).map(({ id }) => id);
  refuseUnrelated(unrelated, inventory, request.evidence);
  return chosen.map((snapshot) => {
    const use = inventory.uses?.get(snapshot.id);
    const hold = holdOnSnapshot(snapshot, use);
    const outcome = hold === null ? "planned" : "skipped";
    return { ...auditSnapshot(snapshot, inventory.region, prices), outcome, hold, usedBy: use?.by ?? null };
  });
}

function notFoundNote(
  inventories: readonly Inventory[],
  ids: readonly string[],
  steps: readonly { id: string }[],
): string[] {
  const found = new Set(steps.map(({ id }) => id));
  const absent = ids.filter((id) => !found.has(id));
  if (absent.length === 0 || inventories.some(({ failures }) => failures.length > 0)) return [];
  return [`Not in ${regionNames(inventories)}: ${listed(absent, "and")}. Already deleted, or in another region?`];
}
