/** What keeps `cleanup` from deleting a snapshot. Naming it by its id lifts none of these. */
import { isKept, isShared } from "../../aws/ownership";
import { TAG } from "../../aws/tags";
import type { Inventory, Region, Snapshot } from "../../cloud/records";
import { recordingFailure } from "../failures";

export interface SnapshotUse {
  readonly hold: "image" | "template" | "slot";
  readonly by: string;
}

export type SnapshotHold = SnapshotUse["hold"] | "keep" | "shared" | "unavailable";

/** `intended`: someone chose this hold, so it is nothing to act on. */
export const SNAPSHOT_HOLDS: Readonly<Record<SnapshotHold, { because: string; intended?: true }>> = {
  keep: { because: `tagged ${TAG.keep}`, intended: true },
  shared: { because: "tagged as shared", intended: true },
  slot: { because: "a slot's volume was made from it, so its manifest may still name it", intended: true },
  image: { because: "an image uses it" },
  template: { because: "a launch template or launch configuration uses it" },
  unavailable: { because: "still pending" },
};

export interface InventoryWithUses extends Inventory {
  /** By snapshot id. */
  readonly uses?: ReadonlyMap<string, SnapshotUse>;
}

/** Adds what uses each snapshot. */
export async function withUses(inventory: Inventory, region: Region): Promise<InventoryWithUses> {
  const failures = [...inventory.failures];
  const listings = [region.images(), region.launchSources()];
  const [image, template] = await Promise.all(listings.map((listing) => recordingFailure(failures, listing)));
  const slot = inventory.volumes.flatMap(({ id: name, snapshotId, tags }) =>
    snapshotId !== null && TAG.slot in tags ? { name, snapshotIds: [snapshotId] } : [],
  );
  const uses = new Map<string, SnapshotUse>();
  for (const [hold, users] of [["template", template] as const, ["image", image] as const, ["slot", slot] as const]) {
    for (const { name: by, snapshotIds } of users ?? []) {
      for (const id of snapshotIds) uses.set(id, { hold, by });
    }
  }
  return { ...inventory, failures, uses };
}

export function holdOnSnapshot({ tags, state }: Snapshot, use?: SnapshotUse): SnapshotHold | null {
  if (isKept(tags)) return "keep";
  if (isShared(tags)) return "shared";
  return use?.hold ?? (state === "pending" ? "unavailable" : null);
}
