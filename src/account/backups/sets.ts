/** Which snapshots belong together: a database and its log must come from one instant. */
import { attachmentPoint, compareDevices } from "../../aws/devices";
import { TAG } from "../../aws/tags";
import type { Snapshot } from "../../cloud/records";
import { groupedBy } from "../../text/order";

const POLICY_TAG = "aws:dlm:lifecycle-policy-id";
/** A copy of a snapshot can have its tags, but it names this volume, and its time is that of the copying. */
export const NO_VOLUME = "vol-ffffffff";
/** A slot's final snapshots start together. An instance can't be launched, written to and ended within this time. */
const FINAL_SPREAD_MS = 2 * 60_000;

export interface SetMember extends Snapshot {
  /** `null` for a volume that had no such tag. */
  readonly device: string | null;
}

export interface BackupSet {
  /** `final`: Terraform took it as it deleted a slot's volumes. */
  readonly kind: "policy" | "on-demand" | "final";
  readonly cluster: string | null;
  readonly group: string | null;
  readonly slot: string | null;
  /** `null` where the volumes were detached, so that the set has their last write. */
  readonly instanceId: string | null;
  readonly policyId: string | null;
  /** When its first snapshot started. */
  readonly takenAt: Date;
  /** Whether each of its snapshots has completed. Whether it has all that a slot needs is for {@link lacking}. */
  readonly completed: boolean;
  /** In the order of their devices. */
  readonly snapshots: readonly SetMember[];
}

/** The sets among one region's snapshots, the newest first. A snapshot that is no backup of ours is in none. */
export function backupSets(snapshots: readonly Snapshot[]): BackupSet[] {
  const oldestFirst = snapshots
    .filter(({ volumeId }) => volumeId !== NO_VOLUME)
    .sort((a, b) => a.startedAt.getTime() - b.startedAt.getTime());
  const tagged = (...keys: string[]) => {
    return ({ tags }: Snapshot): string => JSON.stringify(keys.map((key) => tags[key]));
  };
  const taken = groupedBy(
    oldestFirst.filter(({ tags }) => TAG.backup in tags),
    tagged(TAG.backup, TAG.backupOf, TAG.instance, POLICY_TAG),
  );
  const finals = groupedBy(oldestFirst.filter(isFinal), tagged(TAG.cluster, TAG.group, TAG.slot, TAG.restorePoint));
  return [...taken.values(), ...[...finals.values()].flatMap(byDeletion)]
    .map(toSet)
    .sort((a, b) => b.takenAt.getTime() - a.takenAt.getTime());
}

/** The provider gives a final snapshot its volume's tags and no description. Backup tools describe theirs. */
function isFinal({ tags, description }: Snapshot): boolean {
  return description === "" && TAG.slot in tags && TAG.device in tags && !(TAG.backup in tags || TAG.cleanup in tags);
}

/** Splits a slot's final snapshots by the apply that took them, which nothing but their times can tell. */
function byDeletion(oldestFirst: readonly Snapshot[]): Snapshot[][] {
  const pointOf = ({ tags }: Snapshot): string => attachmentPoint(tags[TAG.device] ?? "");
  const sets: Snapshot[][] = [];
  for (const snapshot of oldestFirst) {
    const open = sets.at(-1) ?? [];
    const isNear = open[0] && snapshot.startedAt.getTime() - open[0].startedAt.getTime() <= FINAL_SPREAD_MS;
    if (isNear && !open.map(pointOf).includes(pointOf(snapshot))) open.push(snapshot);
    else sets.push([snapshot]);
  }
  return sets;
}

function toSet(oldestFirst: readonly Snapshot[]): BackupSet {
  // A volume that came with its instance has no slot, and under a launch configuration no tag at all.
  const tag = (key: string): string | null => oldestFirst.find(({ tags }) => key in tags)?.tags[key] ?? null;
  const [cluster, group] = tag(TAG.backupOf)?.split("/") ?? [];
  const policyId = tag(POLICY_TAG);
  return {
    kind: policyId !== null ? "policy" : tag(TAG.backup) !== null ? "on-demand" : "final",
    cluster: cluster ?? tag(TAG.cluster),
    group: group ?? tag(TAG.group),
    slot: tag(TAG.slot),
    instanceId: tag(TAG.instance),
    policyId,
    takenAt: oldestFirst[0]!.startedAt,
    completed: oldestFirst.every(({ state }) => state === "completed"),
    snapshots: oldestFirst
      .map((snapshot) => ({ ...snapshot, device: snapshot.tags[TAG.device] ?? null }))
      .sort((a, b) => compareDevices(a.device ?? "", b.device ?? "")),
  };
}

/**
 * A volume that was attached while its set was taken is in it twice, and the later one is of the instance's instant.
 * Of two volumes that are tagged as one device, neither is known to be the right one.
 */
export function snapshotAt({ snapshots }: BackupSet, device: string): SetMember | undefined {
  const here = snapshots.filter((each) => attachmentPoint(each.device ?? "") === attachmentPoint(device));
  return new Set(here.map(({ volumeId }) => volumeId)).size === 1 ? here.at(-1) : undefined;
}

/** The devices for which a set has no completed snapshot. With none, it is complete for a slot that has these. */
export function lacking(set: BackupSet, devices: readonly string[]): string[] {
  return devices.filter((device) => snapshotAt(set, device)?.state !== "completed");
}
