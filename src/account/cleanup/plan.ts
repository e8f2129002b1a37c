import type { Inventory, Region } from "../../cloud/records";
import { counted, listed } from "../../text/wording";
import type { Audit } from "../audit/audit";
import { type Coverage, coverage, regionNames, unknownClusterNote } from "../inventory/coverage";
import { auditVolumes, belongsToCluster, isDetached } from "../inventory/fates";
import { holdingsOf } from "../inventory/holdings";
import { type Totals, totalsOf } from "../inventory/totals";
import { type Hold, holdOn, HOLDS } from "./holds";
import {
  type CleanupRequest,
  isWanted,
  refuseUnrelated,
  type RegionPlan,
  type SnapshotStep,
  type VolumeStep,
} from "./request";
import { SNAPSHOT_HOLDS } from "./snapshot-holds";
import { planSnapshots } from "./snapshot-plan";

export interface Cleanup extends Coverage, Pick<Audit, "cluster" | "at" | "prices"> {
  readonly request: CleanupRequest;
  readonly applied: boolean;
  readonly volumes: readonly VolumeStep[];
  readonly snapshots: readonly SnapshotStep[];
  /** Of the volumes and snapshots that are listed, as they were found. */
  readonly totals: Totals;
}

export async function planCleanup(regions: readonly Region[], request: CleanupRequest): Promise<Cleanup> {
  const { cluster, prices } = request.evidence;
  const plans = await Promise.all(regions.map((region) => planRegion(region, request)));
  const inventories = plans.map(({ inventory }) => inventory);
  const [volumes, snapshots] = [plans.flatMap((plan) => plan.volumes), plans.flatMap((plan) => plan.snapshots)];
  const found = new Set(plans.flatMap(({ foundIds }) => foundIds));
  const leftOut = found.size - volumes.length - snapshots.length;
  const ofVolumes = request.subject === "volumes";
  const priced = [...volumes, ...snapshots].map(({ region }) => region);
  const notes = [
    ...(found.size === 0 ? unknownClusterNote(inventories, cluster) : []),
    ...notFoundNote(inventories, ofVolumes ? request.volumeIds : request.snapshotIds, found),
    ...prices.notes(priced),
    ...(leftOut > 0
      ? [`Left out by --group or --older-than: ${counted(leftOut, ofVolumes ? "volume" : "snapshot")}.`]
      : []),
  ];
  return {
    cluster: cluster ?? null,
    at: new Date(),
    request,
    applied: false,
    ...coverage(inventories, notes, [...plans.flatMap(({ failures }) => failures), ...prices.failures]),
    volumes,
    snapshots,
    totals: totalsOf(volumes, snapshots),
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

async function planRegion(region: Region, request: CleanupRequest): Promise<RegionPlan> {
  const inventory = await region.inventory(["volumes", "snapshots", "instances", "groups"]);
  await request.evidence.prices.load(region, [...inventory.volumes, ...inventory.snapshots]);
  return request.subject === "volumes" ? planVolumes(inventory, request) : planSnapshots(region, inventory, request);
}

function planVolumes(inventory: Inventory, request: CleanupRequest): RegionPlan {
  const { evidence, volumeIds } = request;
  const holdings = holdingsOf(inventory);
  const named = new Set(volumeIds);
  const chosen = inventory.volumes.filter((volume) =>
    named.size > 0 ? named.has(volume.id) : isDetached(volume) && belongsToCluster(volume, holdings, evidence),
  );
  const unrelated = chosen.filter((volume) => !belongsToCluster(volume, holdings, evidence));
  refuseUnrelated(unrelated, inventory, evidence);
  const holds = new Map(chosen.map((volume) => [volume.id, holdOn(volume, holdings, evidence, named.size > 0)]));
  const volumes = auditVolumes(chosen, inventory, holdings, evidence)
    .filter(({ group, createdAt }) => isWanted(request, group, createdAt))
    .map((volume): VolumeStep => {
      const hold = holds.get(volume.id) ?? null;
      return { ...volume, outcome: hold === null ? "planned" : "skipped", hold, snapshotId: null };
    });
  return { inventory, volumes, snapshots: [], foundIds: [...holds.keys()], failures: [] };
}

function notFoundNote(inventories: readonly Inventory[], ids: readonly string[], found: ReadonlySet<string>): string[] {
  const absent = ids.filter((id) => !found.has(id));
  if (absent.length === 0 || inventories.some(({ failures }) => failures.length > 0)) return [];
  return [`Not in ${regionNames(inventories)}: ${listed(absent, "and")}. Already deleted, or in another region?`];
}
