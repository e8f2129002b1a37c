/** What keeps `cleanup` from deleting a snapshot. Naming it by its id lifts none of these. */
import { isKept, isShared } from "../../aws/ownership";
import { TAG } from "../../aws/tags";
import type { Inventory, Region, Snapshot } from "../../cloud/records";
import { turnsOf } from "../../text/turns";
import { recordingFailure } from "../failures";
import { managingTool } from "../inventory/snapshot-owners";

/** `intended`: someone chose this hold, so it is nothing to act on. */
const HOLDS = {
  keep: { because: `tagged ${TAG.keep}`, intended: true },
  shared: { because: "tagged as shared", intended: true },
  slot: { because: "a slot's volume was created from it, so its manifest may still name it", intended: true },
  "other-tool": { because: "another tool manages it. Delete it with that tool" },
  image: { because: "an image uses it" },
  template: { because: "a launch template or launch configuration uses it" },
  unavailable: { because: "still pending" },
  "newest-backup": { because: "the newest backup of a slot or a volume. --include-newest deletes it" },
  "other-account": { because: "shared with another account, which may restore from it. --include-shared deletes it" },
  "sharing-unknown": { because: "it is not known whether it is shared with another account" },
  "rest-of-backup": { because: "another snapshot of the same backup is held" },
};

export type SnapshotHold = keyof typeof HOLDS;
export const SNAPSHOT_HOLDS: Readonly<Record<SnapshotHold, { because: string; intended?: boolean }>> = HOLDS;

export interface SnapshotUse {
  readonly hold: SnapshotHold;
  readonly by: string | null;
}

const CALLS_AT_ONCE = 10;

/** What uses each snapshot, by its id. */
export async function readUses(
  region: Region,
  { volumes }: Inventory,
  failures: string[],
): Promise<Map<string, SnapshotUse>> {
  const listings = [region.images(), region.launchSources()];
  const [image = [], template = []] = await Promise.all(listings.map((listing) => recordingFailure(failures, listing)));
  const slot = volumes.flatMap(({ id: name, snapshotId, tags }) =>
    snapshotId !== null && TAG.slot in tags ? { name, snapshotIds: [snapshotId] } : [],
  );
  const uses = new Map<string, SnapshotUse>();
  for (const [hold, users] of [["template", template] as const, ["image", image] as const, ["slot", slot] as const]) {
    for (const { name: by, snapshotIds } of users) for (const id of snapshotIds) uses.set(id, { hold, by });
  }
  return uses;
}

/** Which of these snapshots other accounts may use. Each takes a call, so after one failure the rest stay unknown. */
export async function readSharing(
  region: Region,
  snapshots: readonly Snapshot[],
  failures: string[],
): Promise<Map<string, SnapshotUse>> {
  const uses = new Map<string, SnapshotUse>();
  const read = async (id: string): Promise<void> => {
    const accounts = failures.length > 0 ? undefined : await recordingFailure(failures, region.sharedWith(id));
    if (accounts === undefined) uses.set(id, { hold: "sharing-unknown", by: null });
    else if (accounts.length > 0) uses.set(id, { hold: "other-account", by: accounts.join(" ") });
  };
  const inTurn = turnsOf(CALLS_AT_ONCE);
  await Promise.all(snapshots.map(({ id }) => inTurn(() => read(id))));
  return uses;
}

/** The hold on each of these snapshots, which are deleted together or not at all. */
export function holdsOnBatch(
  snapshots: readonly Snapshot[],
  uses: ReadonlyMap<string, SnapshotUse> = new Map(),
  newest: ReadonlySet<string> = new Set(),
): (SnapshotHold | null)[] {
  const holds = snapshots.map((snapshot): SnapshotHold | null => {
    const { id, tags, state } = snapshot;
    if (isKept(tags)) return "keep";
    if (isShared(tags)) return "shared";
    if (managingTool(snapshot) !== null) return "other-tool";
    return uses.get(id)?.hold ?? (state === "pending" ? "unavailable" : newest.has(id) ? "newest-backup" : null);
  });
  return holds.some(Boolean) ? holds.map((hold) => hold ?? "rest-of-backup") : holds;
}
