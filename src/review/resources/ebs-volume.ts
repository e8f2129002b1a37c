import { TAG } from "../../aws/tags";
import { altered, difference, inPlace } from "../disks/differences";
import { type Disk, volumeDisk } from "../disks/disk";
import { type Finding, finding } from "../finding";
import { forgotten } from "../forgotten";
import type { Catalog } from "../plan/catalog";
import { destructionOf } from "../plan/destruction";
import { isDestroyed, type Resource } from "../plan/plan";
import { Value } from "../plan/value";
import type { Context, Reader } from "../reader";
import { snapshotVolume } from "../remedy";
import { unusedGeneration } from "../slots/generations";
import { tagOf } from "../slots/slot";
import { holderLookup, takeoverFindings } from "../slots/takeover";
import { changedMount, vanishedVolume } from "../slots/volumes";

export const ebsVolumeReader: Reader = {
  types: ["aws_ebs_volume"],
  findings,
  storageLookup: holderLookup,
  encrypted: (holder, { catalog }) =>
    isDestroyed(holder) && !holder.before.at("final_snapshot").flag
      ? []
      : [{ holder, disk: diskOfVolume(holder, holder.before, catalog), count: 1 }],
};

/** A slot's volume has its device in a tag, and any other in its attachment. */
function diskOfVolume(volume: Resource, values: Value, catalog: Catalog): Disk {
  const tagged = [volume.after, volume.before].map((side) => tagOf(side, TAG.device)).find(({ exists }) => exists);
  const [attachment] = catalog.all("aws_volume_attachment", "volume", volume.before.at("id").text);
  return volumeDisk(values, tagged ?? attachment?.before.at("device_name") ?? Value.NONE);
}

function findings(volume: Resource, context: Context): Finding[] {
  const { catalog, namesRegion } = context;
  if (volume.action === "create") return vanishedVolume(volume, catalog);
  const disk = diskOfVolume(volume, volume.before, catalog);
  if (volume.action === "keep") return takeoverFindings(volume, disk, context);
  if (volume.action === "forget") return forgotten(volume, "volume", 1, [disk], catalog);
  if (volume.action === "update") {
    return [
      ...takeoverFindings(volume, disk, context),
      ...changedMount(volume, disk),
      ...modification(volume, disk, diskOfVolume(volume, volume.after, catalog)),
    ];
  }
  const slot = volume.before.at("tags").at(TAG.slot).shown.text;
  const unused = unusedGeneration(volume, catalog);
  const cause = unused ?? destructionOf(volume, slot === undefined ? "volume" : `persistent volume of slot ${slot}`);
  const explanation = [`${cause}.`, snapshotSentence(volume), ...successorSentence(volume)].join(" ");
  const needsOwnSnapshot = !volume.before.at("final_snapshot").flag && !takesFinalSnapshotAlone(volume);
  const remedy = needsOwnSnapshot ? snapshotVolume(volume, namesRegion) : undefined;
  const topic = unused === undefined ? undefined : "previous";
  return [finding(volume, disk, { kind: "data-loss", topic, count: 1, explanation, remedy })];
}

/** The provider calls ModifyVolume for any update, and only for gp3 does it put something into that call. */
function takesFinalSnapshotAlone({ before }: Resource): boolean {
  return before.at("type").text === "gp3";
}

/** The provider deletes a volume with the settings in its state. */
function snapshotSentence(volume: Resource): string {
  const { before, after } = volume;
  if (before.at("final_snapshot").flag) return "A final snapshot is taken first.";
  if (!takesFinalSnapshotAlone(volume)) return "No final snapshot is taken.";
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
  const isRefused = change === undefined && next.differsFrom(old) !== false && !takesFinalSnapshotAlone(volume);
  if (change === undefined && !losesSnapshot && !isRefused) return [];
  const { explanation, addedUsd } = inPlace(before, after);
  const sentences = [
    isRefused ? "AWS refuses a change of final_snapshot alone on this type, so the apply will fail." : explanation,
    ...(losesSnapshot ? [`Deleting it ${next.unknown ? "may" : "will"} no longer leave a snapshot.`] : []),
  ];
  return [
    finding(volume, after, {
      kind: losesSnapshot ? "retention-removed" : (change?.kind ?? "change"),
      addedUsd,
      count: 1,
      differences: [
        ...(change?.differences ?? []),
        ...(losesSnapshot || isRefused ? [difference("finalSnapshot", old, next)] : []),
      ],
      explanation: sentences.join(" "),
    }),
  ];
}
