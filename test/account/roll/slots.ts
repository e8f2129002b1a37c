import { daysAgo, type PagingServer, type StoredInstance } from "../../testbed/paging";
import { launchedFrom, slot } from "../clusters";

/**
 * The slots a, b and c, each outdated, and an Auto Scaling that works as slowly as AWS's: with each listing of groups, a
 * slot whose instance was ended goes one step on, through `lifecycle`.
 */
export function outdatedSlots(aws: PagingServer, tags: Record<string, string> = { "ivol:status": "ready" }) {
  const region = aws.region();
  region.templates["lt-1"] = [1, 2].map(() => ({ image: "ami-1", disks: {} }));
  const slots = ["a", "b", "c"].map((name) => {
    const made = slot(region, name);
    made.group.template = { id: "lt-1", version: "2" };
    made.group.tags["ivol:disposable"] = "root";
    return {
      ...made,
      name,
      instance: made.start({ ...launchedFrom(1), ...tags }) as StoredInstance,
      steps: [] as (() => unknown)[],
    };
  });
  type Slot = (typeof slots)[number];
  const isDown = ({ instance, volume, steps }: Slot) =>
    steps.length > 0 ||
    instance.state !== "running" ||
    !volume.attachment ||
    (instance.tags["ivol:status"] ?? "ready") !== "ready";
  const fleet = {
    slots,
    ended: [] as string[],
    mostDown: 0,
    /** The last step of a boot. */
    finish: (each: Slot): unknown => (each.instance.tags["ivol:status"] = "ready"),
    lifecycle: (each: Slot, old: StoredInstance) => [
      () => (old.state = "shutting-down"),
      () => {
        region.terminate(old);
        each.instance = region.instance(
          each.group,
          { "/dev/xvda": {} },
          { tags: launchedFrom(2), launched: daysAgo(0) },
        );
      },
      () => (each.instance.tags["ivol:status"] = "starting"),
      () => (each.volume.attachment = { instanceId: each.instance.id, device: "/dev/xvdd", deleted: false }),
      () => fleet.finish(each),
    ],
  };
  aws.after("TerminateInstanceInAutoScalingGroup", ({ params }) => {
    const each = slots.find(({ instance }) => instance.id === params.get("InstanceId"));
    // Another roll has asked for this termination already.
    if (each === undefined || each.steps.length > 0) return;
    expect(params.get("ShouldDecrementDesiredCapacity")).toBe("false");
    fleet.ended.push(each.name);
    each.steps = fleet.lifecycle(each, each.instance);
    fleet.mostDown = Math.max(fleet.mostDown, slots.filter((other) => other.group.desired > 0 && isDown(other)).length);
  });
  aws.before("DescribeAutoScalingGroups", async () => {
    for (const { steps } of slots) await steps.shift()?.();
  });
  return fleet;
}
