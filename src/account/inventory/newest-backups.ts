import { generationIn, slotKey, slotOfKey } from "../../aws/slot-tags";
import { TAG } from "../../aws/tags";
import type { Inventory } from "../../cloud/records";
import { groupedBy } from "../../text/order";
import { type BackupSet, backupSets, type SetMember } from "../backups/sets";
import { backupsOf, newestUsable } from "../slots/backups";
import type { Holdings } from "./holdings";

/**
 * The ids of the snapshots that a recovery would start from: the newest usable backup of each slot, even a removed one,
 * and the newest backup of each volume that is deleted or is no slot's. That may be the last copy of its data.
 */
export function newestBackupSnapshots({ snapshots, volumes }: Inventory, { slots }: Holdings): Set<string> {
  const ofSlots = snapshots.filter(({ tags }) => TAG.slot in tags);
  const newest: (BackupSet | undefined)[] = [...groupedBy(ofSlots, ({ tags }) => slotKey(tags))].map(([key, own]) => {
    const backups = backupsOf(slots.get(key) ?? slotOfKey(key), own);
    // A slot that has just gained a device has no usable backup yet, and its other data is still worth keeping.
    return newestUsable(backups) ?? backups.find(({ completed, discarded }) => completed && !discarded);
  });
  const covered = new Set(volumes.flatMap(({ id, tags }) => (TAG.slot in tags ? id : [])));
  for (const set of backupSets(snapshots)) {
    // A slot's backup also has the volumes that came with its instance, which the slot does not keep.
    const sources = set.snapshots
      .filter(({ state, tags }) => state === "completed" && (set.slot === null || TAG.slot in tags))
      .map((snapshot) => sourceOf(snapshot, set));
    if (sources.some((source) => !covered.has(source))) newest.push(set);
    for (const source of sources) covered.add(source);
  }
  return new Set(newest.flatMap((set) => set?.snapshots.map(({ id }) => id) ?? []));
}

/** The volume that a snapshot was taken of. A copy's volume id is arbitrary, so its tags stand for it. */
function sourceOf({ isCopy, volumeId, device, tags }: SetMember, set: BackupSet): string {
  if (!isCopy) return volumeId;
  return JSON.stringify([set.cluster, set.group, set.slot ?? set.instanceId, generationIn(tags), device]);
}
