/** The safety snapshots that `cleanup` takes before it deletes a volume: how they are tagged, and what they prove. */
import { TAG, type Tags } from "../../aws/tags";
import type { EbsVolume, Snapshot } from "../../cloud/records";
import type { AuditedVolume } from "./fates";

const MAX_TAGS = 50;

/** The tag names the volume, because backup tools copy tags to snapshots that are not ours. */
export function isSafetySnapshot({ tags, volumeId }: Snapshot): boolean {
  return tags[TAG.cleanup] === volumeId;
}

/**
 * Whether a snapshot shows that `cleanup` deleted its volume, which still existed at `seenAt`. That it was taken does
 * not: it may have failed, or the run may have stopped and the volume been used again.
 */
export function provesCleanup(snapshot: Snapshot, seenAt: Date | undefined): boolean {
  const { state, tags, startedAt } = snapshot;
  if (!isSafetySnapshot(snapshot) || state !== "completed" || TAG.superseded in tags) return false;
  // Some safety snapshots have no tag that records the deletion.
  return TAG.volumeDeleted in tags ? tags[TAG.volumeDeleted] === "true" : startedAt >= (seenAt ?? startedAt);
}

/** The volume's own tags, and all that the audit knows of its origin. */
export function safetySnapshotTags(volume: EbsVolume, { cluster, group, device }: AuditedVolume): Tags {
  const ours = {
    [TAG.cleanup]: volume.id,
    [TAG.volumeDeleted]: "false",
    [TAG.cluster]: cluster,
    [TAG.group]: group,
    [TAG.device]: device,
  };
  const inherited = Object.entries(volume.tags).filter(
    ([key]) => !key.startsWith("aws:") && key !== TAG.superseded && !Object.hasOwn(ours, key),
  );
  const known = Object.entries(ours).filter((entry): entry is [string, string] => entry[1] !== null);
  return Object.fromEntries([...known, ...inherited].slice(0, MAX_TAGS));
}
