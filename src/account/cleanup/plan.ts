import { clustersOf, isKept } from "../../aws/ownership";
import type { Inventory, Snapshot } from "../../cloud/records";
import { UserError } from "../../text/user-error";
import { counted, listed } from "../../text/wording";
import type { Audit } from "../audit/audit";
import { type Coverage, coverage, regionNames, unknownClusterNote } from "../inventory/coverage";
import { type AuditedVolume, auditVolumes, belongsToCluster, type Evidence, isDetached } from "../inventory/fates";
import { isFinalSnapshot } from "../inventory/final-snapshots";
import { fleetOf } from "../inventory/fleet";
import { type AuditedSnapshot, auditSnapshot, type Totals, totalsOf } from "../inventory/totals";
import { type Hold, holdOn, HOLDS } from "./holds";

export interface CleanupRequest {
  readonly evidence: Evidence;
  readonly volumeIds: readonly string[];
  readonly groups: readonly string[];
  readonly olderThanMs: number | undefined;
  readonly target: "volumes" | "snapshots";
  readonly takeSnapshots: boolean;
  /** How long a run may wait for snapshots in all. */
  readonly timeoutMs: number;
}

/** `planned` until it is carried out. `gone`: something else deleted it first. */
export type Outcome = "planned" | "deleted" | "skipped" | "gone" | "failed";

export interface VolumeStep extends AuditedVolume {
  readonly outcome: Outcome;
  readonly hold: Hold | null;
  /** The complete snapshot that this run took of it. */
  readonly snapshotId: string | null;
}

/**
 * `taken` is a complete snapshot of one of the volumes, and `incomplete` one that had failed or was still pending when
 * the run last saw it. The other outcomes are those of `--snapshots`.
 */
export interface SnapshotStep extends AuditedSnapshot {
  readonly outcome: Outcome | "taken" | "incomplete";
}

export interface Cleanup extends Coverage, Pick<Audit, "cluster" | "at" | "prices"> {
  readonly request: CleanupRequest;
  readonly applied: boolean;
  readonly volumes: readonly VolumeStep[];
  readonly snapshots: readonly SnapshotStep[];
  /** Of the volumes and snapshots that are listed, as they were found. */
  readonly totals: Totals;
}

export function planCleanup(inventories: readonly Inventory[], request: CleanupRequest, now: Date): Cleanup {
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
  const notes = [
    ...(found === 0 ? unknownClusterNote(inventories, cluster) : []),
    ...(request.target === "volumes" ? notFoundNote(inventories, request.volumeIds, volumes) : []),
    ...(found > kept
      ? [`Left out by --group or --older-than: ${counted(found - kept, request.target.replace(/s$/, ""))}.`]
      : []),
  ];
  return {
    cluster: cluster ?? null,
    at: now,
    request,
    applied: false,
    ...coverage(inventories, notes),
    ...chosen,
    totals: totalsOf(chosen.volumes, chosen.snapshots),
    prices: { region: prices.region, date: prices.date },
  };
}

/** Whether something is left to act on: a plan, or a volume held back for a reason that nobody chose. */
export function leavesWork({ volumes, snapshots }: Cleanup): boolean {
  const unintended = new Set<Hold | null>(HOLDS.filter(({ intended }) => !intended).map(({ name }) => name));
  return (
    [...volumes, ...snapshots].some(({ outcome }) => outcome === "planned") ||
    volumes.some(({ hold }) => unintended.has(hold))
  );
}

function volumeSteps(inventory: Inventory, { evidence, volumeIds }: CleanupRequest): VolumeStep[] {
  const fleet = fleetOf(inventory);
  const named = new Set(volumeIds);
  const chosen = inventory.volumes.filter((volume) =>
    named.size > 0 ? named.has(volume.id) : isDetached(volume) && belongsToCluster(volume, fleet, evidence),
  );
  const unrelated = chosen.filter((volume) => !belongsToCluster(volume, fleet, evidence)).map(({ id }) => id);
  if (evidence.cluster !== undefined && unrelated.length > 0 && inventory.failures.length === 0) {
    throw new UserError(
      `Nothing ties ${listed(unrelated, "or")} to the cluster ${evidence.cluster}. ` +
        "Check the ids, or leave out --cluster. Nothing was deleted.",
    );
  }
  const holds = new Map(chosen.map((volume) => [volume.id, holdOn(volume, fleet, evidence, named.size > 0)]));
  return auditVolumes(chosen, inventory, fleet, evidence).map((volume) => {
    const hold = holds.get(volume.id) ?? null;
    return { ...volume, outcome: hold === null ? "planned" : "skipped", hold, snapshotId: null };
  });
}

function snapshotSteps({ region, snapshots }: Inventory, request: CleanupRequest): SnapshotStep[] {
  const { cluster, prices } = request.evidence;
  const isHeld = ({ state, tags }: Snapshot): boolean => isKept(tags) || state === "pending";
  return snapshots
    .filter(isFinalSnapshot)
    .filter(({ tags }) => cluster === undefined || clustersOf(tags).includes(cluster))
    .filter(({ volumeId }) => request.volumeIds.length === 0 || request.volumeIds.includes(volumeId))
    .map((snapshot) => ({
      ...auditSnapshot(snapshot, region, prices),
      outcome: isHeld(snapshot) ? "skipped" : "planned",
    }));
}

function notFoundNote(
  inventories: readonly Inventory[],
  ids: readonly string[],
  steps: readonly VolumeStep[],
): string[] {
  const found = new Set(steps.map(({ id }) => id));
  const absent = ids.filter((id) => !found.has(id));
  if (absent.length === 0 || inventories.some(({ failures }) => failures.length > 0)) return [];
  return [`Not in ${regionNames(inventories)}: ${listed(absent, "and")}. Already deleted, or in another region?`];
}
