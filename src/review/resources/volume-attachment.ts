import { UNSEEN, volumeDisk } from "../disks/disk";
import { type Finding, finding } from "../finding";
import { isDetached } from "../owners";
import { isDestroyed, type Resource } from "../plan/plan";
import { Value } from "../plan/value";
import type { Context, Reader } from "../reader";
import { slotOf } from "../slots/slot";

export const volumeAttachmentReader: Reader = { types: ["aws_volume_attachment"], findings };

/** An attachment that only follows its instance's replacement is no news. */
function findings(attachment: Resource, { catalog }: Context): Finding[] {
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
  // The volume is attached again, goes to a slot, or has a finding of its own that says more.
  if (
    catalog.all("aws_ebs_volume", "id", id.text).some((each) => slotOf(each, catalog)) ||
    catalog.all("aws_volume_attachment", "nextVolume", id.text).length > 0 ||
    (volume && (isDestroyed(volume) || volume.action === "forget"))
  )
    return [];
  const explanation = "The plan detaches this volume. It keeps its data, and keeps costing.";
  return [finding(attachment, disk, { kind: "orphan", count: 1, explanation })];
}
