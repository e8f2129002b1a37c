/** The snapshots that `cleanup` takes: how they are tagged, and when one may stand for its volume. */
import { TAG, type Tags } from "../../aws/tags";
import type { Snapshot, EbsVolume } from "../../cloud/records";
import type { AuditedVolume } from "./fates";

const MAX_TAGS = 50;
/** EC2 does not say when a volume was last attached, so only a recent snapshot is trusted to hold its last write. */
const REUSE_MS = 24 * 3_600_000;

/** The tag names the volume, because backup tools copy tags to snapshots that are not ours. */
export function isFinalSnapshot({ tags, volumeId }: Snapshot): boolean {
  return tags[TAG.cleanup] === volumeId;
}

/** Whether a run that was interrupted took it, so that the next need not take another. */
export function isReusable(snapshot: Snapshot, volume: EbsVolume, now: Date): boolean {
  const { state, startedAt, sizeGiB, volumeId, tags } = snapshot;
  return (
    volumeId === volume.id &&
    isFinalSnapshot(snapshot) &&
    !(TAG.superseded in tags) &&
    sizeGiB === volume.sizeGiB &&
    (state === "pending" || (state === "completed" && now.getTime() - startedAt.getTime() < REUSE_MS))
  );
}

/** The volume's own tags, and all that the audit knows of its origin. */
export function finalSnapshotTags(volume: EbsVolume, { cluster, group, device }: AuditedVolume): Tags {
  const ours = { [TAG.cleanup]: volume.id, [TAG.cluster]: cluster, [TAG.group]: group, [TAG.device]: device };
  const inherited = Object.entries(volume.tags).filter(
    ([key]) => !key.startsWith("aws:") && key !== TAG.superseded && !Object.hasOwn(ours, key),
  );
  const known = Object.entries(ours).filter((entry): entry is [string, string] => entry[1] !== null);
  // One place stays free for `ivol:superseded`.
  return Object.fromEntries([...known, ...inherited].slice(0, MAX_TAGS - 1));
}
