/** Changes after which a slot's volume is still there, but its service no longer finds its data. */
import { TAG } from "../../aws/tags";
import { difference } from "../disks/differences";
import { type Disk, volumeDisk } from "../disks/disk";
import { type Finding, finding } from "../finding";
import { listsDisk } from "../groups/group";
import type { Catalog } from "../plan/catalog";
import type { Resource } from "../plan/plan";
import { plannedGeneration, slotOf, tagOf } from "./slot";

/** A slot's volume that was deleted outside Terraform, and that the plan creates again. */
export function vanishedVolume(volume: Resource, catalog: Catalog): Finding[] {
  const slot = slotOf(volume, catalog);
  if (slot === undefined) return [];
  const lost = volume.plan.vanished.get(volume.address);
  const disk = volumeDisk(lost ?? volume.after, tagOf(volume.after, TAG.device));
  // Once a refresh has dropped the volume from the state, only the slot's group still shows that it had this device.
  const group = slot.group.before?.before;
  const wasInUse =
    group &&
    plannedGeneration(group) === plannedGeneration(volume.after) &&
    listsDisk(tagOf(group, TAG.persistent), disk);
  if (lost === undefined && !wasInUse) return [];
  const successor = volume.after.at("snapshot_id").text ? "one from an old snapshot" : "a blank one";
  const explanation =
    `This volume of ${slot.label} was deleted outside Terraform, and the plan puts ${successor} in its place. ` +
    "Don't apply it yet. `ivol undelete` brings the volume back if it is in the Recycle Bin, and otherwise " +
    "`ivol restore` restores the slot from a backup. Then plan again.";
  return [finding(volume, disk, { kind: "disruption", topic: "vanished", count: 1, explanation })];
}

/** The tag reads `xfs /var/lib/data`, `ext4 PersistentVolume`, `block` or `none`. */
export function changedMount(volume: Resource, disk: Disk): Finding[] {
  const [old, next] = [tagOf(volume.before, TAG.mounts), tagOf(volume.after, TAG.mounts)];
  if (!old.exists || !next.exists || old.text === "none" || next.text === old.text) return [];
  const [was, will] = [old, next].map(({ text }) => text?.split(" ")[0]);
  const effect =
    will === "none"
      ? "The slot's next instance no longer mounts this volume, so a service would write to the root disk instead."
      : will === was
        ? "The slot's next instance mounts this volume elsewhere, so a service may no longer find its data."
        : "The volume's data does not change with its filesystem or mode, so the slot's next instance may be unable to use it.";
  return [
    finding(volume, disk, {
      kind: next.unknown ? "unknown" : "disruption",
      topic: "mount",
      count: 1,
      differences: [difference("mounts", old, next)],
      explanation: next.unknown ? "How this volume will be mounted is not known until apply." : effect,
    }),
  ];
}
