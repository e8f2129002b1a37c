import { NODE_CLASS_TAG, NODE_POOL_TAG } from "../aws/karpenter";
import { type Access, withRegions } from "./connect";
import type { LiveAnswer } from "./records";

/** Instances by their Auto Scaling group, by id, and by their EC2NodeClass or NodePool. */
export type WantedInstances = Readonly<
  Record<"groups" | "instanceIds" | "nodeClasses" | "nodePools", readonly string[]>
>;

/** An instance that does not exist is left out. */
export function readLiveInstances(access: Access, wanted: WantedInstances): Promise<LiveAnswer> {
  return withRegions(access, async (regions) => {
    const account = await regions[0]!.account();
    const byRegion = regions.map(async (region) => {
      const found = await Promise.all([
        region.instancesOfGroups(wanted.groups),
        region.instances(wanted.instanceIds),
        region.instancesTagged(NODE_CLASS_TAG, wanted.nodeClasses),
        region.instancesTagged(NODE_POOL_TAG, wanted.nodePools),
      ]);
      const listed = new Map(found.flat().map((instance) => [instance.id, instance]));
      const instances = await region.withVolumes([...listed.values()]);
      for (const { id } of instances) listed.delete(id);
      return { instances, ending: [...listed.values()] };
    });
    const answers = await Promise.all(byRegion);
    return {
      account,
      instances: answers.flatMap((each) => each.instances),
      ending: answers.flatMap((each) => each.ending),
    };
  });
}
