import { TAG } from "../../aws/tags";
import type { Inventory } from "../../cloud/records";
import { groupedBy } from "../../text/order";
import { type BackupSet, backupSets } from "../backups/sets";
import { backupsOf, newestUsable } from "../slots/backups";
import { slotKey } from "./fleet";
import type { Holdings } from "./holdings";

/**
 * The ids of the snapshots that a recovery would start from: the newest usable backup of each slot, even a removed one,
 * and the newest backup of each other volume that still exists.
 */
export function newestBackupSnapshots({ snapshots, volumes }: Inventory, { slots }: Holdings): Set<string> {
  const ofSlots = snapshots.filter(({ tags }) => TAG.slot in tags);
  const newest: (BackupSet | undefined)[] = [...groupedBy(ofSlots, ({ tags }) => slotKey(tags))].map(([key, own]) => {
    const [cluster, group, name] = JSON.parse(key) as [string, string, string];
    const backups = backupsOf(slots.get(key) ?? { cluster, group, name }, own);
    // A slot that has just gained a device has no usable backup yet, and its other data is still worth keeping.
    return newestUsable(backups) ?? backups.find(({ completed, discarded }) => completed && !discarded);
  });
  const unseen = new Set(volumes.flatMap(({ id, tags }) => (TAG.slot in tags ? [] : id)));
  for (const set of backupSets(snapshots).filter(({ slot, completed }) => slot === null && completed)) {
    if (set.snapshots.filter(({ volumeId }) => unseen.delete(volumeId)).length > 0) newest.push(set);
  }
  return new Set(newest.flatMap((set) => set?.snapshots.map(({ id }) => id) ?? []));
}
