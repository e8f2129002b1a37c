import { type Disk, UNSEEN } from "../disks/disk";
import { finding, type Finding } from "../finding";
import type { Catalog } from "../plan/catalog";
import { destructionOf } from "../plan/destruction";
import { isDestroyed, type Resource } from "../plan/plan";
import type { Value } from "../plan/value";
import type { Reader } from "../reader";

const SNAPSHOT_TYPES = ["aws_ebs_snapshot", "aws_ebs_snapshot_copy", "aws_ebs_snapshot_import"];
const STAYS = "What it was made from stays.";
const COPY = "It is a copy, and the plan does not show whether its source still exists.";

export const snapshotReader: Reader = {
  types: SNAPSHOT_TYPES,
  findings(snapshot, { catalog }) {
    if (!isDestroyed(snapshot)) return [];
    const { before } = snapshot;
    const hasOriginal =
      survives(catalog, ["aws_ebs_volume"], before.at("volume_id")) ||
      survives(catalog, SNAPSHOT_TYPES, before.at("source_snapshot_id"));
    return [
      deletion(
        snapshot,
        snapshotDisk(before),
        `${destructionOf(snapshot, "snapshot")}.`,
        hasOriginal ? STAYS : undefined,
      ),
    ];
  },
  encrypted: (holder) => (isDestroyed(holder) ? [] : [{ holder, disk: snapshotDisk(holder.before), count: 1 }]),
};

/** An image is a set of snapshots. The provider deletes them with the image only if it made them. */
export const imageReader: Reader = {
  types: ["aws_ami", "aws_ami_copy", "aws_ami_from_instance"],
  findings(image, { catalog }) {
    if (!isDestroyed(image)) return [];
    const { before } = image;
    const cause = destructionOf(image, "image");
    if (before.at("manage_ebs_snapshots").flag) {
      const sentence = `${cause}, and this snapshot with it.`;
      // Copies of published images are replaced whenever a newer one appears.
      const isCopy = image.type === "aws_ami_copy";
      const original = survives(catalog, ["aws_instance"], before.at("source_instance_id"))
        ? STAYS
        : isCopy
          ? COPY
          : undefined;
      return imageDisks(image).map((disk) => deletion(image, disk, sentence, original));
    }
    const reused = new Set(image.after.at("ebs_block_device").items.map((block) => block.at("snapshot_id").text));
    const isOwned = ({ text }: Value): boolean =>
      text !== undefined &&
      (reused.has(text) || SNAPSHOT_TYPES.some((type) => catalog.all(type, "id", text).length > 0));
    const explanation = `${cause}. This snapshot stays behind and keeps costing.`;
    return imageDisks(image)
      .filter(({ id }) => !isOwned(id))
      .map((disk) => finding(image, disk, { kind: "orphan", subject: "snapshot", count: 1, explanation }));
  },
  encrypted: (holder) => (isDestroyed(holder) ? [] : imageDisks(holder).map((disk) => ({ holder, disk, count: 1 }))),
};

function snapshotDisk(values: Value): Disk {
  return { ...UNSEEN, id: values.at("id"), size: values.at("volume_size"), kmsKeyId: values.at("kms_key_id") };
}

function imageDisks({ before }: Resource): Disk[] {
  const kmsKeyId = before.at("kms_key_id");
  const disks = before.at("ebs_block_device").items.map((block) => ({
    ...snapshotDisk(block),
    kmsKeyId,
    id: block.at("snapshot_id"),
    device: block.at("device_name"),
  }));
  return disks.length > 0 ? disks : [{ ...UNSEEN, kmsKeyId, id: before.at("root_snapshot_id") }];
}

function survives(catalog: Catalog, types: readonly string[], id: Value): boolean {
  return types.some((type) => catalog.all(type, "id", id.text).some((each) => !isDestroyed(each)));
}

/** A snapshot may be the last copy of its data, unless the plan shows that its original stays. */
function deletion(cause: Resource, disk: Disk, sentence: string, original: string | undefined): Finding {
  return finding(cause, disk, {
    kind: original ? "change" : "data-loss",
    subject: "snapshot",
    count: 1,
    explanation: `${sentence} ${original ?? "It may be the only copy of its data."}`,
  });
}
