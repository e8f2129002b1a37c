import { clustersOf } from "../../aws/ownership";
import { TAG } from "../../aws/tags";
import type { Inventory, Snapshot } from "../../cloud/records";
import { sortedBy } from "../../text/order";
import { type Coverage, coverage, unknownClusterNote } from "../inventory/coverage";
import {
  type AuditedVolume,
  auditVolumes,
  belongsToCluster,
  type Evidence,
  isDetached,
  type SavedVolume,
} from "../inventory/fates";
import { isFinalSnapshot, provesCleanup } from "../inventory/final-snapshots";
import { type Fleet, fleetOf } from "../inventory/fleet";
import { type AuditedSnapshot, auditSnapshot, type Totals, totalsOf } from "../inventory/totals";
import { undescribedVolumes, unownedClaimsNote, unsearchedRegionsNote } from "./gaps";

/** Of the JSON, which `--save` stores. */
export const AUDIT_VERSION = 1;

export interface AuditedSlot {
  readonly region: string;
  readonly group: string;
  readonly slot: string;
  /** `waiting`: it should run, and its volumes are not all attached. */
  readonly state: "running" | "waiting" | "paused";
  readonly instanceId: string | null;
  readonly volumeIds: readonly string[];
}

export interface Audit extends Coverage {
  readonly cluster: string | null;
  readonly at: Date;
  readonly volumes: readonly AuditedVolume[];
  readonly snapshots: readonly AuditedSnapshot[];
  readonly slots: readonly AuditedSlot[];
  /** Volumes that the saved audit expected to survive, and that are gone. */
  readonly missing: readonly SavedVolume[];
  readonly danglingPersistentVolumes: readonly { readonly name: string; readonly volumeId: string }[];
  readonly totals: Totals;
  readonly prices: { readonly region: string; readonly date: string };
}

/** A cluster's volumes and snapshots; with no cluster, every detached volume. */
export function audit(inventories: readonly Inventory[], evidence: Evidence, now: Date): Audit {
  const { cluster, prices } = evidence;
  const found = inventories.map((inventory) => auditRegion(inventory, evidence));
  const volumes = found.flatMap((region) => region.volumes);
  const snapshots = found.flatMap((region) => region.snapshots);
  const existing = new Set(inventories.flatMap((inventory) => inventory.volumes.map(({ id }) => id)));
  const notes = [
    ...(volumes.length + snapshots.length === 0 ? unknownClusterNote(inventories, cluster) : []),
    ...unsearchedRegionsNote(inventories, evidence),
    ...unownedClaimsNote(inventories, volumes, evidence),
  ];
  const failures = found.flatMap((region) => region.failures);
  const scope = coverage(inventories, notes, failures);
  const dangling = [...evidence.persistentVolumes].filter(([volumeId]) => !scope.partial && !existing.has(volumeId));
  return {
    cluster: cluster ?? null,
    at: now,
    ...scope,
    volumes,
    snapshots,
    slots: found.flatMap((region) => region.slots),
    missing: inventories.flatMap((inventory, at) =>
      found[at]?.failures.length ? [] : missingFrom(inventory, evidence, existing),
    ),
    danglingPersistentVolumes: dangling.map(([volumeId, name]) => ({ name, volumeId })),
    totals: totalsOf(volumes, snapshots),
    prices: { region: prices.region, date: prices.date },
  };
}

/** Whether there is something to act on. */
export function hasFindings({ volumes, missing, danglingPersistentVolumes }: Audit): boolean {
  return volumes.some(({ fate }) => fate === "retained") || missing.length + danglingPersistentVolumes.length > 0;
}

function auditRegion(
  inventory: Inventory,
  evidence: Evidence,
): Pick<Audit, "volumes" | "snapshots" | "slots" | "failures"> {
  const { cluster, saved, prices } = evidence;
  const fleet = fleetOf(inventory);
  const chosen = inventory.volumes.filter((volume) =>
    cluster === undefined ? isDetached(volume) : belongsToCluster(volume, fleet, evidence),
  );
  const volumes = auditVolumes(chosen, inventory, fleet, evidence);
  const ids = new Set([...chosen.map(({ id }) => id), ...saved.keys()]);
  const belongs = (snapshot: Snapshot): boolean => {
    const named = clustersOf(snapshot.tags);
    return cluster === undefined ? isFinalSnapshot(snapshot) : named.includes(cluster);
  };
  const snapshots = inventory.snapshots
    .filter((snapshot) => ids.has(snapshot.volumeId) || belongs(snapshot))
    .map((snapshot) => auditSnapshot(snapshot, inventory.region, prices));
  return {
    volumes,
    snapshots: sortedBy(snapshots, ({ group, device, startedAt, id }) => [group, device, startedAt.toISOString(), id]),
    slots: cluster === undefined ? [] : slotsOf(inventory.region, fleet, cluster, volumes),
    failures: inventory.failures.length > 0 ? inventory.failures : undescribedVolumes(inventory, fleet, cluster),
  };
}

function slotsOf(region: string, fleet: Fleet, cluster: string, volumes: readonly AuditedVolume[]): AuditedSlot[] {
  const persistent = volumes.filter(({ reason }) => reason === "slot");
  const holders = [...fleet.members.values()].filter(({ slot }) => slot !== null);
  const slots = [...fleet.slots.values()]
    .filter(({ tags }) => tags[TAG.cluster] === cluster)
    .map((autoScalingGroup): AuditedSlot => {
      const { [TAG.group]: group = autoScalingGroup.name, [TAG.slot]: slot = "" } = autoScalingGroup.tags;
      const own = persistent.filter((volume) => volume.group === group && volume.slot === slot);
      const instanceId =
        holders.find((holder) => holder.autoScalingGroup === autoScalingGroup && holder.instance.state === "running")
          ?.instance.id ?? null;
      const runs = instanceId !== null && own.every((volume) => volume.instanceId === instanceId);
      const state = autoScalingGroup.desiredCapacity === 0 ? "paused" : runs ? "running" : "waiting";
      return { region, group, slot, state, instanceId, volumeIds: own.map(({ id }) => id) };
    });
  return sortedBy(slots, ({ group, slot }) => [group, slot]);
}

/** The saved survivors that are gone, and that `cleanup` did not delete. */
function missingFrom(inventory: Inventory, { saved, savedAt }: Evidence, existing: ReadonlySet<string>): SavedVolume[] {
  const cleanedUp = new Set(
    inventory.snapshots.filter((snapshot) => provesCleanup(snapshot, savedAt)).map(({ volumeId }) => volumeId),
  );
  return [...saved.values()]
    .filter(({ region, fate }) => region === inventory.region && (fate === "will-be-retained" || fate === "retained"))
    .filter(({ id }) => !existing.has(id) && !cleanedUp.has(id));
}
