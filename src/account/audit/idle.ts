/** Why a volume or snapshot serves no running instance. */
import type { EbsVolume, Snapshot } from "../../cloud/records";
import { fateOf, isDetached } from "../inventory/fates";
import { isSafetySnapshot } from "../inventory/safety-snapshots";
import { declaredRole, type Holdings } from "../inventory/holdings";
import { hasLostImage, type SnapshotOrigins } from "./origins";

/** In the order of a report. */
export const IDLE_TITLES = {
  retained: "Retained volumes",
  previous: "Previous volumes of restored slots",
  reserved: "Detached volumes of slots and kops clusters",
  stopped: "Volumes of stopped instances",
  final: "Final and safety snapshots",
  "abandoned-backup": "Backups that never expire",
  "image-gone": "Snapshots whose image is gone",
  "volume-gone": "Snapshots whose volume is gone",
  "volume-idle": "Snapshots of idle volumes",
} as const;

export type Idle = keyof typeof IDLE_TITLES;
export const IDLE_KINDS = Object.keys(IDLE_TITLES) as Idle[];

export function idleVolume(volume: EbsVolume, fleet: Holdings): Idle | null {
  if (isDetached(volume) && declaredRole(volume, fleet) === "previous") return "previous";
  if (isDetached(volume)) return fateOf(volume, fleet) === "retained" ? "retained" : "reserved";
  const states = volume.attachments.map(({ instanceId }) => fleet.members.get(instanceId)?.instance.state);
  return states.length > 0 && states.every((state) => state === "stopped" || state === "stopping") ? "stopped" : null;
}

/** `volumes` has each volume of the region. It is absent where their listing broke off, and none can be called gone. */
export function idleSnapshot(
  snapshot: Snapshot,
  origins: SnapshotOrigins,
  volumes: ReadonlyMap<string, Idle | null> | undefined,
): Idle | null {
  const backup = origins.backups.get(snapshot.id);
  if (backup?.reason !== undefined && backup.kind !== "final") return "abandoned-backup";
  if (hasLostImage(snapshot, origins)) return "image-gone";
  // A copy that its policy will expire is a backup in use, though its volume is in another region.
  if (volumes === undefined || backup?.isCopy) return null;
  if (volumes.has(snapshot.volumeId)) return volumes.get(snapshot.volumeId) ? "volume-idle" : null;
  return isSafetySnapshot(snapshot) || backup?.kind === "final" ? "final" : "volume-gone";
}
