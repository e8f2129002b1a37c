import { TAG } from "../../aws/tags";
import { groupedBy } from "../../text/order";
import { UNSEEN } from "../disks/disk";
import { type Finding, finding } from "../finding";
import { willExist } from "../plan/plan";
import type { PlannedGroup } from "./group";

/** Each slot is an Auto Scaling group of its own, so nothing makes their replacements wait for each other. */
export function slotDisruptions(groups: Iterable<PlannedGroup>): Finding[] {
  const running = [...groups].filter(
    ({ tags, capacity, resource }) => tags.has(TAG.slot) && capacity !== 0 && willExist(resource),
  );
  const owner = ({ resource, tags }: PlannedGroup): string =>
    JSON.stringify([resource.plan.name, tags.get(TAG.cluster)?.text, tags.get(TAG.group)?.text]);
  return [...groupedBy(running, owner).values()].flatMap((slots) => {
    const goDown =
      slots.every(({ termination }) => termination) && slots.some(({ termination }) => termination?.replaces);
    if (slots.length < 2 || !goDown) return [];
    const { resource, tags } = slots[0]!;
    const verb = slots.every(({ termination }) => termination?.certain) ? "go" : "may go";
    return finding(resource, UNSEEN, {
      kind: "disruption",
      subject: "resource",
      count: slots.length,
      explanation:
        `All ${slots.length} running slots of ${tags.get(TAG.group)?.shown.text ?? "the group"} ${verb} down at once. ` +
        "Apply the change to one slot at a time, with -target and the address of its Auto Scaling group.",
    });
  });
}
