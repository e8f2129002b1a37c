/** A restore, its undo and a move each put a slot on another generation of volumes, and delete nothing. */
import { TAG } from "../../aws/tags";
import { volumeDisk } from "../disks/disk";
import { type Consequence, type Finding, finding } from "../finding";
import type { Catalog } from "../plan/catalog";
import { type Resource, willExist } from "../plan/plan";
import { plannedGeneration, type PlannedSlot, runs, slotOf, tagOf } from "./slot";

/** The findings are at the address of the slot's group, so that one `--allow` accepts all its volumes. */
export function generationChange(slot: PlannedSlot): Finding[] {
  const { before, after } = slot.group;
  if (after === undefined) return [];
  const generation = plannedGeneration(after.after);
  if (before !== undefined && plannedGeneration(before.before) === generation) return [];
  const volumes = slot.resources.filter(({ type }) => type === "aws_ebs_volume");
  const older = volumes.filter((each) => each.before.exists && plannedGeneration(each.before) !== generation);
  const current = volumes.filter((volume) => willExist(volume) && plannedGeneration(volume.after) === generation);
  const left = older.filter(
    (each) => before === undefined || plannedGeneration(each.before) === plannedGeneration(before.before),
  );
  const olderData = older.length === 0 ? "none" : left.length < current.length ? "some" : "all";
  return current.flatMap((volume) => {
    const restorePoint = tagOf(volume.after, TAG.restorePoint).shown.text;
    // A slot that has only lost its group comes back on the volumes that it had.
    if (before === undefined && (volume.action !== "create" || restorePoint === undefined)) return [];
    const said = describe(slot, generation, restorePoint, olderData);
    return finding(after, volumeDisk(volume.after, tagOf(volume.after, TAG.device)), { count: 1, ...said });
  });
}

function describe(
  { label, group }: PlannedSlot,
  generation: number,
  restorePoint: string | undefined,
  /** For how many of its devices the slot still has the volume that it leaves. */
  olderData: "none" | "some" | "all",
): Omit<Consequence, "count"> {
  const backup = restorePoint === undefined ? "a backup" : `the backup of ${restorePoint}`;
  const previous = group.before && tagOf(group.before.before, TAG.previous).text?.split(" ");
  if (previous?.includes(String(generation))) {
    const explanation =
      `The plan undoes a restore: ${label} goes back to its volumes of generation ${generation}. ` +
      "What it has written since then stays on the volumes that it leaves, and is out of use.";
    return { kind: "disruption", topic: "undo", explanation };
  }
  if (olderData === "none") {
    return { kind: "change", topic: "restore", restorePoint, explanation: `The plan fills ${label} from ${backup}.` };
  }
  if (group.before !== undefined && group.before !== group.after && !runs(group.before, "before")) {
    const explanation =
      `The plan moves ${label} to another subnet, on new volumes from ${backup}. The slot is paused, so no write is ` +
      "lost if that backup was taken after it stopped. Its old volumes stay.";
    return { kind: "change", topic: "move", restorePoint, explanation };
  }
  const explanation =
    `The plan restores ${label} to ${backup}, on new volumes. ` +
    (olderData === "all"
      ? "Later writes stay on its previous volumes, and `ivol restore --undo` goes back to them."
      : "One of its devices has no previous volume, so this can't be undone. The previous volumes that exist stay.");
  return { kind: "disruption", topic: "restore", restorePoint, explanation };
}

/** For a volume that the plan deletes and that its slot does not use, a clause that says so. */
export function unusedGeneration(volume: Resource, catalog: Catalog): string | undefined {
  const slot = volume.action === "delete" ? slotOf(volume, catalog) : undefined;
  const [group, generation] = [slot?.group.before?.before, plannedGeneration(volume.before)];
  if (slot === undefined || group === undefined || plannedGeneration(group) === generation) return undefined;
  const isListed = tagOf(group, TAG.previous).text?.split(" ").includes(String(generation));
  return isListed
    ? `The plan deletes a previous volume of ${slot.label}, so no undo can go back to generation ${generation}`
    : `The plan deletes a volume of generation ${generation}, on which ${slot.label} has not come up`;
}
