import { TAG } from "../../aws/tags";
import { UNSEEN } from "../disks/disk";
import { type Finding, finding } from "../finding";
import { willExist } from "../plan/plan";
import type { PlannedGroup } from "../groups/group";

/**
 * Each slot is an Auto Scaling group of its own, so nothing makes their terminations wait for each other. A quorum is
 * lost once half of its members are down. `groups` are those of one construct.
 */
export function slotDisruptions(groups: readonly PlannedGroup[]): Finding[] {
  const slots = groups.filter(({ tags, resource }) => tags.has(TAG.slot) && tags.has(TAG.group) && !resource.deposed);
  const running = slots.filter(({ capacity }) => capacity !== 0);
  const down = running.filter(({ termination }) => termination !== undefined);
  // When the whole group is destroyed, the findings about its volumes say it all.
  const isTeardown = !slots.some(({ resource }) => willExist(resource));
  if (down.length < 2 || down.length * 2 < running.length || isTeardown) return [];
  const { resource, tags } = down[0]!;
  const share = down.length === running.length ? `All ${down.length}` : `${down.length} of the ${running.length}`;
  const verb = down.every(({ termination }) => termination?.certain) ? "go" : "may go";
  return [
    finding(resource, UNSEEN, {
      kind: "disruption",
      topic: "slots-down",
      subject: "resource",
      count: down.length,
      explanation:
        `${share} running slots of ${tags.get(TAG.group)?.shown.text ?? "the group"} ${verb} down at once. ` +
        "Apply the change to one slot at a time, with -target and the address of its Auto Scaling group.",
    }),
  ];
}
