/** Which snapshots form one backup: a database and its log must come from one instant. */
import { attachmentPoint, compareDevices } from "../../aws/devices";
import { TAG } from "../../aws/tags";
import type { Snapshot } from "../../cloud/records";
import { groupedBy } from "../../text/order";

const POLICY_TAG = "aws:dlm:lifecycle-policy-id";
/** Final snapshots with no list of their slot's devices belong together only if they started within this time. */
const UNLISTED_SPREAD_MS = 3_600_000;

export interface SetMember extends Snapshot {
  /** `null` for a volume that had no such tag. */
  readonly device: string | null;
}

/** The snapshots of one backup. */
export interface BackupSet {
  /** `final`: Terraform took it as it deleted a slot's volumes. */
  readonly kind: "policy" | "on-demand" | "final";
  /** Whether its snapshots are copies of the ones that were taken. */
  readonly isCopy: boolean;
  readonly cluster: string | null;
  readonly group: string | null;
  readonly slot: string | null;
  /** `null` where the volumes were detached, so that the backup has their last write. */
  readonly instanceId: string | null;
  readonly policyId: string | null;
  /** When its first snapshot started. A copy has its original's time, if its tags tell it. */
  readonly takenAt: Date;
  /** Whether each of its snapshots has completed. It may still lack a device. */
  readonly completed: boolean;
  /** In the order of their devices. */
  readonly snapshots: readonly SetMember[];
}

/** The backups among one region's snapshots, the newest first. A snapshot that is no backup of ours is in none. */
export function backupSets(snapshots: readonly Snapshot[]): BackupSet[] {
  const newestFirst = snapshots.toSorted((a, b) => +b.startedAt - +a.startedAt);
  const tagged = (...keys: string[]) => {
    return ({ tags, isCopy }: Snapshot): string => JSON.stringify([isCopy, ...keys.map((key) => tags[key])]);
  };
  const taken = groupedBy(
    newestFirst.filter(({ tags }) => TAG.backup in tags),
    tagged(TAG.backup, TAG.backupOf, TAG.instance, POLICY_TAG),
  );
  const finals = groupedBy(
    newestFirst.filter(isFinal),
    tagged(TAG.cluster, TAG.group, TAG.slot, TAG.generation, TAG.restorePoint, TAG.persistent),
  );
  return [...taken.values(), ...[...finals.values()].flatMap(byDeletion)]
    .map(toSet)
    .sort((a, b) => +b.takenAt - +a.takenAt);
}

/** The provider gives a final snapshot its volume's tags and no description. Backup tools describe theirs. */
function isFinal({ tags, description, isCopy }: Snapshot): boolean {
  const isOfSlot = TAG.slot in tags && TAG.device in tags;
  return isOfSlot && !isCopy && description === "" && !(TAG.backup in tags || TAG.cleanup in tags);
}

/** A slot's volumes can be deleted more than once, and a deletion has one snapshot for each device. */
function byDeletion(newestFirst: readonly Snapshot[]): Snapshot[][] {
  const pointOf = ({ tags }: Snapshot): string => attachmentPoint(tags[TAG.device] ?? "");
  const sets: Snapshot[][] = [];
  for (const snapshot of newestFirst) {
    const open = sets.at(-1) ?? [];
    const isNear =
      open[0] && (TAG.persistent in snapshot.tags || +open[0].startedAt - +snapshot.startedAt <= UNLISTED_SPREAD_MS);
    if (isNear && !open.map(pointOf).includes(pointOf(snapshot))) open.push(snapshot);
    else sets.push([snapshot]);
  }
  return sets;
}

/** When a copy's original was taken. Both the policy and `ivol backup` begin this tag with the time. */
export function originalTime({ tags }: Snapshot): Date | undefined {
  const time = Date.parse(/^\d{4}-\d\d-\d\dT\S+/.exec(tags[TAG.backup] ?? "")?.[0] ?? "");
  return Number.isNaN(time) ? undefined : new Date(time);
}

function toSet(newestFirst: readonly Snapshot[]): BackupSet {
  // A volume that came with its instance has no slot, and under a launch configuration no tag at all.
  const tag = (key: string): string | null => newestFirst.find(({ tags }) => key in tags)?.tags[key] ?? null;
  const [cluster, group] = tag(TAG.backupOf)?.split("/") ?? [];
  const [policyId, first] = [tag(POLICY_TAG), newestFirst.at(-1)!];
  return {
    kind: policyId !== null ? "policy" : tag(TAG.backup) !== null ? "on-demand" : "final",
    isCopy: first.isCopy,
    cluster: cluster ?? tag(TAG.cluster),
    group: group ?? tag(TAG.group),
    slot: tag(TAG.slot),
    instanceId: tag(TAG.instance),
    policyId,
    takenAt: (first.isCopy ? originalTime(first) : undefined) ?? first.startedAt,
    completed: newestFirst.every(({ state }) => state === "completed"),
    snapshots: newestFirst
      .map((snapshot) => ({ ...snapshot, device: snapshot.tags[TAG.device] ?? null }))
      .sort((a, b) => compareDevices(a.device ?? "", b.device ?? "")),
  };
}

/**
 * A volume that was attached while its backup was taken is in it twice, and the later snapshot is of the instance's
 * instant. Of two volumes that are tagged as one device, neither is known to be the right one.
 */
export function snapshotAt({ snapshots, isCopy }: BackupSet, device: string): SetMember | undefined {
  const here = snapshots.filter((each) => attachmentPoint(each.device ?? "") === attachmentPoint(device));
  return new Set(here.map(({ id, volumeId }) => (isCopy ? id : volumeId))).size === 1 ? here[0] : undefined;
}
