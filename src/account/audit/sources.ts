/** What a region's snapshots were made from and for, which decides whether each is idle. */
import type { Inventory, Region, Snapshot } from "../../cloud/records";
import { type LastingSet, lastingSets } from "../backups/expiry";
import { type BackupSet, backupSets } from "../backups/sets";
import { ifAllowed, recordingFailure } from "../failures";

export interface Sources {
  /** The ids of the registered images and of their snapshots; absent where images were not listed. */
  readonly registered: ReadonlySet<string> | undefined;
  /** The backup of each snapshot that is part of one, with a `reason` if no policy will expire it. */
  readonly backups: ReadonlyMap<string, BackupSet & Partial<LastingSet>>;
  /** The listings that the caller has no right to. */
  readonly denied: readonly ("images" | "policies")[];
  readonly failures: readonly string[];
}

/** Asks only for what some snapshot needs. A cluster's audit lists its snapshots whether or not an image uses them. */
export async function readSources(region: Region, inventory: Inventory, cluster: string | undefined): Promise<Sources> {
  const failures: string[] = [];
  const read = <Found>(listing: Promise<Found>): Promise<Found | "denied" | undefined> =>
    recordingFailure(failures, ifAllowed(listing));
  const sets = backupSets(inventory.snapshots).filter((set) => cluster === undefined || set.cluster === cluster);
  const needsPolicies = inventory.failures.length === 0 && sets.some(({ kind }) => kind === "policy");
  const [images, policies] = await Promise.all([
    cluster === undefined && mayBackImages(inventory) ? read(region.images()) : undefined,
    needsPolicies ? read(region.backupPolicies()) : undefined,
  ]);
  const lasting =
    typeof policies === "object"
      ? lastingSets(sets, policies, inventory.instances)
      : lastingSets(
          sets.filter(({ kind }) => kind !== "policy"),
          [],
          [],
        );
  return {
    registered:
      typeof images === "object" ? new Set(images.flatMap((each) => [each.name, ...each.snapshotIds])) : undefined,
    backups: new Map([...sets, ...lasting].flatMap((set) => set.snapshots.map(({ id }) => [id, set]))),
    denied: [
      ...(images === "denied" ? ["images" as const] : []),
      ...(policies === "denied" ? ["policies" as const] : []),
    ],
    failures,
  };
}

function mayBackImages({ volumes, snapshots }: Inventory): boolean {
  const existing = new Set(volumes.map(({ id }) => id));
  return snapshots.some((snapshot) => !existing.has(snapshot.volumeId) || madeForImage(snapshot) !== undefined);
}

/** The image that EC2 made a snapshot for. Once that is deregistered, only the description tells. */
function madeForImage({ description }: Snapshot): string | undefined {
  return /^(?:Created by CreateImage\(\S*\) for|Copied for DestinationAmi) (ami-[0-9a-f]+)/.exec(description)?.[1];
}

export function backsImage(snapshot: Snapshot, { registered }: Sources): boolean {
  // An image that is still pending names no snapshot yet.
  return registered !== undefined && (registered.has(snapshot.id) || registered.has(madeForImage(snapshot) ?? ""));
}

export function hasLostImage(snapshot: Snapshot, sources: Sources): boolean {
  return sources.registered !== undefined && madeForImage(snapshot) !== undefined && !backsImage(snapshot, sources);
}
