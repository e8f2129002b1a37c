/** What a region's snapshots were created from and for, which decides whether each is idle. */
import type { Inventory, Region, Snapshot } from "../../cloud/records";
import { type LastingSet, readLastingSets } from "../backups/expiry";
import { type BackupSet, backupSets } from "../backups/sets";
import { recordingFailure } from "../failures";

export interface SnapshotOrigins {
  /** The ids of the registered images and of their snapshots; absent where images were not listed. */
  readonly registered: ReadonlySet<string> | undefined;
  /** The backup of each snapshot that is part of one, with a `reason` if no policy will expire it. */
  readonly backups: ReadonlyMap<string, BackupSet & Partial<LastingSet>>;
  readonly failures: readonly string[];
}

/** Asks only for what some snapshot needs. A cluster's audit lists its snapshots whether or not an image uses them. */
export async function readOrigins(
  region: Region,
  inventory: Inventory,
  cluster: string | undefined,
): Promise<SnapshotOrigins> {
  const failures: string[] = [];
  const sets = backupSets(inventory.snapshots).filter((set) => cluster === undefined || set.cluster === cluster);
  const [images, lasting = []] = await Promise.all([
    cluster === undefined && mayBackImages(inventory) ? recordingFailure(failures, region.images()) : undefined,
    recordingFailure(failures, readLastingSets(region, sets, inventory)),
  ]);
  return {
    registered: images && new Set(images.flatMap((each) => [each.name, ...each.snapshotIds])),
    backups: new Map([...sets, ...lasting].flatMap((set) => set.snapshots.map(({ id }) => [id, set]))),
    failures,
  };
}

function mayBackImages({ volumes, snapshots }: Inventory): boolean {
  const existing = new Set(volumes.map(({ id }) => id));
  return snapshots.some((snapshot) => !existing.has(snapshot.volumeId) || madeForImage(snapshot) !== undefined);
}

/** The image that EC2 created a snapshot for. Once that is deregistered, only the description tells. */
function madeForImage({ description }: Snapshot): string | undefined {
  return /^(?:Created by CreateImage\(\S*\) for|Copied for DestinationAmi) (ami-[0-9a-f]+)/.exec(description)?.[1];
}

export function backsImage(snapshot: Snapshot, { registered }: SnapshotOrigins): boolean {
  // An image that is still pending names no snapshot yet.
  return registered !== undefined && (registered.has(snapshot.id) || registered.has(madeForImage(snapshot) ?? ""));
}

export function hasLostImage(snapshot: Snapshot, origins: SnapshotOrigins): boolean {
  return origins.registered !== undefined && madeForImage(snapshot) !== undefined && !backsImage(snapshot, origins);
}
