/** A slot's backups: which of them can be restored, and which hold data that a restore has discarded. */
import { atDevice } from "../../aws/devices";
import { generationIn } from "../../aws/slot-tags";
import { parseDevices, TAG, type Tags } from "../../aws/tags";
import type { Region, Snapshot } from "../../cloud/records";
import { listed } from "../../text/wording";
import { type BackupSet, backupSets, originalTime, snapshotAt } from "../backups/sets";
import type { SlotParts } from "./parts";

export interface SlotBackup extends BackupSet {
  readonly slot: string;
  readonly generation: number;
  /** That of the volumes which it was taken of. */
  readonly restorePoint: string | undefined;
  /** For a copy of another region's backup, that region. */
  readonly copiedFrom: string | undefined;
  /** The devices that restoring it fills. */
  readonly devices: readonly string[];
  /** Why it can't be restored, as the end of a sentence. */
  readonly fault: string | null;
  /** It holds writes that a restore or an undo has given up, so it is restored only when it is named. */
  readonly discarded: boolean;
}

/** What is known of a slot apart from its snapshots. Of one that is not deployed, that may be its name alone. */
export type BackupSubject = Pick<SlotParts, "cluster" | "group" | "name"> &
  Partial<Pick<SlotParts, "region" | "generation" | "devices" | "volumes">> & {
    /** Generations that its manifest lists under `previous`. */
    readonly left?: readonly number[];
  };

/** A group's snapshots. Those from before its cluster was renamed are known only by their volumes. */
export async function readSnapshots(
  region: Region,
  cluster: string,
  group: string,
  slots: readonly SlotParts[],
): Promise<Snapshot[]> {
  const found = await Promise.all([
    region.snapshotsTagged({ [TAG.cluster]: [cluster], [TAG.group]: [group] }),
    region.snapshotsOf(slots.flatMap(({ volumes }) => volumes.map(({ id }) => id))),
  ]);
  return [...new Map(found.flat().map((snapshot) => [snapshot.id, snapshot])).values()];
}

/** The slot's backups among these snapshots of its region, the newest first. */
export function backupsOf(slot: BackupSubject, snapshots: readonly Snapshot[]): SlotBackup[] {
  const { volumes = [] } = slot;
  // A backup has all that its instance had attached, which may include another slot's volume.
  const own = snapshots.filter(
    ({ tags, volumeId }) =>
      tags[TAG.group] === slot.group &&
      tags[TAG.slot] === slot.name &&
      (tags[TAG.cluster] === slot.cluster || volumes.some(({ id }) => id === volumeId)),
  );
  const sets = backupSets(own).map((set) => withoutVisitors(set, volumes));
  const copiedFrom = ({ isCopy, snapshots: [first] }: BackupSet): string | undefined =>
    isCopy && first?.tags[TAG.backupRegion] !== slot.region ? first?.tags[TAG.backupRegion] : undefined;
  // The slot in the other region has a history of its own. A slot that was restored here has left it at that point.
  const [local, foreign] = [sets.filter((set) => !copiedFrom(set)), sets.filter(copiedFrom)];
  const here = currentLife(slot, local);
  const [isDiscardedHere, isDiscardedThere] = [discardedBy(here), discardedBy(currentLife({}, foreign))];
  return sets.map((set, index) => {
    const devices = slot.devices ?? devicesOf(set, sets[index + 1]);
    const discarded = copiedFrom(set) ? isDiscardedThere(set) || isAfter(set, here.restorePoint) : isDiscardedHere(set);
    const verdict = { devices, fault: faultOf(set, devices), discarded };
    return { ...set, slot: slot.name, ...lifeOf(set), copiedFrom: copiedFrom(set), ...verdict };
  });
}

/** The backup that `restore` takes unless it is told otherwise. */
export function newestUsable(backups: readonly SlotBackup[]): SlotBackup | undefined {
  return backups.find(({ fault, discarded }) => fault === null && !discarded);
}

/** The snapshots that a restore creates volumes from. A backup also has those of the instance's disposable volumes. */
export function restoredSnapshots(backup: SlotBackup): Snapshot[] {
  return backup.devices.flatMap((device) => snapshotAt(backup, device) ?? []);
}

/** Where a backup has one of the slot's current volumes, any other that is tagged as that device was only a visitor. */
function withoutVisitors(set: BackupSet, volumes: SlotParts["volumes"]): BackupSet {
  const inSet = volumes.filter(({ id }) => set.snapshots.some(({ volumeId }) => volumeId === id));
  const snapshots = set.snapshots.filter(
    ({ volumeId, device }) => (atDevice(inSet, device ?? "")?.id ?? volumeId) === volumeId,
  );
  return { ...set, snapshots };
}

/** A backup with no list of its slot's devices may be incomplete, so it must have those of the one before it too. */
function devicesOf(set: BackupSet, earlier?: BackupSet): string[] {
  const stated = set.snapshots.find(({ tags }) => TAG.persistent in tags)?.tags[TAG.persistent];
  if (stated !== undefined) return parseDevices(stated);
  const both = [...set.snapshots, ...(earlier?.snapshots ?? [])].filter(({ tags }) => tags[TAG.retain] !== "false");
  return [...new Set(both.flatMap(({ device }) => device ?? []))];
}

/** Each fault of a device's snapshot, with its wording. The first that applies counts. */
const FAULTS: readonly (readonly [(snapshot: Snapshot | undefined) => boolean, (devices: string) => string])[] = [
  [(each) => each === undefined, (devices) => `it has no snapshot of ${devices}`],
  [(each) => each?.state === "pending", (devices) => `its snapshot of ${devices} is not complete yet`],
  [(each) => each?.state !== "completed", (devices) => `its snapshot of ${devices} failed`],
  [
    (each) => each?.archived === true,
    (devices) => `its snapshot of ${devices} is archived, and \`aws ec2 restore-snapshot-tier\` takes up to 72 hours`,
  ],
];

/** Such a copy is whole, so it can still be restored by name. It then counts as being from when it was copied. */
export const UNDATED = "it is a copy that does not tell its original's time; name it with --backup";

/** Why these devices can't be restored from a backup. By default they are the ones that its own tags name. */
export function faultOf(set: BackupSet, devices: readonly string[] = devicesOf(set)): string | null {
  for (const [isFaulty, describe] of FAULTS) {
    const faulty = devices.filter((device) => isFaulty(snapshotAt(set, device)));
    if (faulty.length > 0) return describe(listed(faulty, "and"));
  }
  return set.isCopy && !originalTime(set.snapshots[0]!) ? UNDATED : null;
}

/** The time from one restore of a slot to the next. Its volumes and their snapshots carry both tags. */
interface Life {
  readonly generation: number;
  readonly restorePoint: string | undefined;
}

function lifeIn(tagged: readonly { readonly tags: Tags }[]): Life {
  // A backup also holds the volumes that came with the instance, which have neither tag.
  const tags = tagged.find((each) => TAG.generation in each.tags || TAG.restorePoint in each.tags)?.tags ?? {};
  return { generation: generationIn(tags), restorePoint: tags[TAG.restorePoint] };
}

const lifeOf = (set: BackupSet): Life => lifeIn(set.snapshots);

/** Terraform deletes only so many volumes at once, and each waits for its final snapshot. */
const REMOVAL_MS = 86_400_000;

function currentLife(
  { volumes = [], generation, left = [] }: Partial<BackupSubject>,
  sets: readonly BackupSet[],
): Life {
  if (volumes.length > 0) return lifeIn(volumes);
  // Deleting previous volumes gives new final snapshots of old data, so only other backups show what was in use.
  // A generation that has none of those, and was deleted with the slot, was restored too recently to have one.
  const open = sets.filter((set) => !left.includes(lifeOf(set).generation));
  const generations = (some: readonly BackupSet[]): number[] => some.map((set) => lifeOf(set).generation);
  const taken = open.filter(({ kind }) => kind !== "final");
  const removedAfter = Math.max(+(taken[0]?.takenAt ?? 0), +(open[0]?.takenAt ?? 0) - REMOVAL_MS);
  const [backedUp, removed] = [generations(taken), generations(open.filter(({ takenAt }) => +takenAt > removedAfter))];
  generation ??= Math.max(backedUp[0] ?? 1, ...removed.filter((each) => !backedUp.includes(each)));
  return sets.map(lifeOf).find((life) => life.generation === generation) ?? { generation, restorePoint: undefined };
}

/** A restore point is written to the second. */
function isAfter({ takenAt }: BackupSet, restorePoint: string | undefined): boolean {
  return restorePoint !== undefined && +takenAt >= Date.parse(restorePoint) + 1000;
}

/**
 * Follows the slot's data back in time, so it must see the backups newest first. The data before a restore point is
 * that of the newest backup up to that point. Every other backup is on a branch that was given up.
 */
function discardedBy(current: Life): (set: BackupSet) => boolean {
  return (set) => {
    const life = lifeOf(set);
    if (life.generation === current.generation && life.restorePoint === current.restorePoint) return false;
    if (current.restorePoint === undefined || isAfter(set, current.restorePoint)) return true;
    // Final snapshots can be much newer than their data, so they count only if the slot was restored from them.
    if (set.kind === "final" && +set.takenAt < Date.parse(current.restorePoint)) return true;
    current = life;
    return false;
  };
}
