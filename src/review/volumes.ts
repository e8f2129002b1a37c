import { TAG, type Tags } from "../aws/tags";
import { altered, difference } from "./differences";
import { type Disk, UNSEEN, volumeDisk } from "./disk";
import { type Finding, finding } from "./finding";
import type { Catalog } from "./plan/catalog";
import { isDestroyed, type Resource } from "./plan/plan";
import { Value } from "./plan/value";
import { destructionOf } from "./termination";

const KUBERNETES_VOLUME_TAG = "kubernetes.io/created-for/pv/name";

/** Whether Terraform or Kubernetes looks after a volume, so that the end of its instance does not orphan it. */
export function hasAnotherOwner(id: string, tags: Tags, catalog: Catalog): boolean {
  return (
    KUBERNETES_VOLUME_TAG in tags ||
    catalog.all("aws_ebs_volume", "id", id).length > 0 ||
    catalog.all("aws_volume_attachment", "volume", id).some(isDetached)
  );
}

/** A volume's device is in its attachment, or for a slot's, in its tag. */
export function diskOfVolume(volume: Resource, values: Value, catalog: Catalog): Disk {
  const [attachment] = catalog.all("aws_volume_attachment", "volume", volume.before.at("id").text);
  return volumeDisk(values, attachment?.before.at("device_name") ?? volume.before.at("tags").at(TAG.device));
}

/** An `aws_ebs_volume`. */
export function volumeFindings(volume: Resource, catalog: Catalog): Finding[] {
  if (volume.action !== "update" && !isDestroyed(volume)) return [];
  const disk = diskOfVolume(volume, volume.before, catalog);
  if (volume.action === "update") return modification(volume, disk, diskOfVolume(volume, volume.after, catalog));
  const slot = volume.before.at("tags").at(TAG.slot).shown.text;
  const cause = destructionOf(volume, slot === undefined ? "volume" : `persistent volume of slot ${slot}`);
  const explanation = [`${cause}.`, snapshotSentence(volume), ...successorSentence(volume)].join(" ");
  return [finding(volume, disk, { kind: "data-loss", count: 1, explanation })];
}

/** The provider deletes a volume with the settings in its state. */
function snapshotSentence({ before, after }: Resource): string {
  if (before.at("final_snapshot").flag) return "A final snapshot is taken first.";
  return after.at("final_snapshot").flag
    ? "No final snapshot is taken: final_snapshot counts only once it has been applied. Apply it alone first."
    : "No final snapshot is taken. To get one, apply final_snapshot = true first.";
}

function successorSentence({ action, after }: Resource): string[] {
  if (action !== "replace") return [];
  const snapshot = after.at("snapshot_id");
  if (snapshot.text !== undefined) return [`The new volume starts from ${snapshot.shown.text ?? "a snapshot"}.`];
  return ["The new volume does not get its data."];
}

function modification(volume: Resource, before: Disk, after: Disk): Finding[] {
  const change = altered(before, after, { computes: false });
  const [old, next] = [volume.before.at("final_snapshot"), volume.after.at("final_snapshot")];
  const losesSnapshot = old.flag === true && next.flag !== true;
  if (change === undefined && !losesSnapshot) return [];
  const shrinks = (after.size.shown.number ?? Infinity) < (before.size.number ?? 0);
  const sentences = [
    shrinks ? "A volume can't shrink, so the apply will fail." : "The volume is changed in place, and keeps its data.",
    ...(losesSnapshot ? ["Deleting it will no longer leave a snapshot."] : []),
  ];
  return [
    finding(volume, after, {
      kind: change?.kind ?? "change",
      count: 1,
      differences: [...(change?.differences ?? []), ...(losesSnapshot ? [difference("finalSnapshot", old, next)] : [])],
      explanation: sentences.join(" "),
    }),
  ];
}

export function isDetached(attachment: Resource): boolean {
  return isDestroyed(attachment) && attachment.before.at("skip_destroy").flag !== true;
}

/** An `aws_volume_attachment`. One that only follows its instance's replacement is no news. */
export function attachmentFindings(attachment: Resource, catalog: Catalog): Finding[] {
  const { action, before, after } = attachment;
  const isNew = action === "create" && after.at("instance_id").text !== undefined;
  if (!isNew && !isDetached(attachment)) return [];
  const values = isNew ? after : before;
  const [id, device] = [values.at("volume_id"), values.at("device_name")];
  const volume =
    catalog.all("aws_ebs_volume", "id", id.text)[0] ??
    (isNew ? catalog.referredTo("aws_ebs_volume", attachment, ["volume_id"]) : undefined);
  const stored = volume?.action === "create" ? volume.after : (volume?.before ?? Value.NONE);
  const disk = { ...(volume ? volumeDisk(stored, device) : UNSEEN), device, id };
  if (isNew) {
    return [
      finding(attachment, disk, { kind: "change", count: 1, explanation: "A running instance gets this device." }),
    ];
  }
  const isAttachedAgain = catalog.all("aws_volume_attachment", "nextVolume", id.text).length > 0;
  // The volume's own finding says more.
  if (isAttachedAgain || (volume && (isDestroyed(volume) || volume.action === "forget"))) return [];
  const explanation = "The plan detaches this volume. It keeps its data, and keeps costing.";
  return [finding(attachment, disk, { kind: "orphan", count: 1, explanation })];
}
