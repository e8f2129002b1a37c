/** What keeps `cleanup` from deleting a snapshot. Naming it by its id lifts none of these. */
import { isKept, isShared } from "../../aws/ownership";
import { TAG } from "../../aws/tags";
import type { Inventory, Region, Snapshot, SnapshotUser } from "../../cloud/records";
import { ifAllowed, recordingFailure } from "../failures";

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
  /** The caller may not list images or templates, so `uses` lacks them. */
  readonly usesDenied?: boolean;
}

/**
 * Adds what uses each snapshot. Unless the uses are `required`, a missing right is no failure: the policy of version
 * 0.1.0 lets `cleanup` delete its own snapshots, and read neither images nor templates.
 */
export async function withUses(inventory: Inventory, region: Region, required: boolean): Promise<InventoryWithUses> {
  const failures = [...inventory.failures];
  const read = (listing: Promise<SnapshotUser[]>): Promise<SnapshotUser[] | "denied" | undefined> =>
    recordingFailure(failures, required ? listing : ifAllowed(listing));
  const [image, template] = await Promise.all([read(region.images()), read(region.launchSources())]);
  const slot = inventory.volumes.flatMap(({ id: name, snapshotId, tags }) =>
    snapshotId !== null && TAG.slot in tags ? { name, snapshotIds: [snapshotId] } : [],
  );
  const uses = new Map<string, SnapshotUse>();
  for (const [hold, users] of [["template", template] as const, ["image", image] as const, ["slot", slot] as const]) {
    for (const { name: by, snapshotIds } of typeof users === "object" ? users : []) {
      for (const id of snapshotIds) uses.set(id, { hold, by });
    }
  }
  return { ...inventory, failures, uses, usesDenied: [image, template].includes("denied") };
}

export function holdOnSnapshot({ tags, state }: Snapshot, use?: SnapshotUse): SnapshotHold | null {
  if (isKept(tags)) return "keep";
  if (isShared(tags)) return "shared";
  return use?.hold ?? (state === "pending" ? "unavailable" : null);
}
