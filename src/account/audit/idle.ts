/** Why a volume or snapshot serves no running instance. */
import { TAG } from "../../aws/tags";
import type { EbsVolume, Snapshot, SnapshotUser } from "../../cloud/records";
import { fateOf, isDetached } from "../inventory/fates";
import { isFinalSnapshot } from "../inventory/final-snapshots";
import type { Fleet } from "../inventory/fleet";

/** In the order of a report. */
export const IDLE_TITLES = {
  retained: "Retained volumes",
  reserved: "Detached volumes of slots and kops clusters",
  stopped: "Volumes of stopped instances",
  final: "Final snapshots",
  "abandoned-backup": "Abandoned backups",
  "image-gone": "Snapshots whose image is gone",
  "volume-gone": "Snapshots whose volume is gone",
  "volume-idle": "Snapshots of idle volumes",
} as const;

export type Idle = keyof typeof IDLE_TITLES;
export const IDLE_KINDS = Object.keys(IDLE_TITLES) as Idle[];

export function idleVolume(volume: EbsVolume, fleet: Fleet): Idle | null {
  if (isDetached(volume)) return fateOf(volume, fleet) === "retained" ? "retained" : "reserved";
  const states = volume.attachments.map(({ instanceId }) => fleet.members.get(instanceId)?.instance.state);
  return states.length > 0 && states.every((state) => state === "stopped" || state === "stopping") ? "stopped" : null;
}

/** What is known of the things that snapshots were made from, and for. */
export interface Sources {
  /** Each volume by its id; absent where they were not all listed, so that none can be called gone. */
  readonly volumes: ReadonlyMap<string, Idle | null> | undefined;
  /** The ids of the registered images and of their snapshots; absent where images were not listed. */
  readonly registered: ReadonlySet<string> | undefined;
}

export function registeredIn(images: readonly SnapshotUser[]): Set<string> {
  return new Set(images.flatMap(({ name, snapshotIds }) => [name, ...snapshotIds]));
}

/** The image that EC2 made a snapshot for. Once that is deregistered, only the description tells. */
export function madeForImage({ description }: Snapshot): string | undefined {
  return /^(?:Created by CreateImage\(\S*\) for|Copied for DestinationAmi) (ami-[0-9a-f]+)/.exec(description)?.[1];
}

export function backsImage(snapshot: Snapshot, { registered }: Sources): boolean {
  // An image that is still pending names no snapshot yet.
  return registered !== undefined && (registered.has(snapshot.id) || registered.has(madeForImage(snapshot) ?? ""));
}

export function idleSnapshot(snapshot: Snapshot, sources: Sources): Idle | null {
  const { volumes, registered } = sources;
  if (registered && madeForImage(snapshot) && !backsImage(snapshot, sources)) return "image-gone";
  if (volumes === undefined) return null;
  if (volumes.has(snapshot.volumeId)) return volumes.get(snapshot.volumeId) ? "volume-idle" : null;
  return isFinalSnapshot(snapshot) || TAG.slot in snapshot.tags ? "final" : "volume-gone";
}
