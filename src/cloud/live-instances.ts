import { type Access, withRegions } from "./connect";
import type { LiveAnswer } from "./records";

/** The instances of these Auto Scaling groups, and those with these ids. One that does not exist is left out. */
export function readLiveInstances(
  access: Access,
  wanted: { readonly groups: readonly string[]; readonly instanceIds: readonly string[] },
): Promise<LiveAnswer> {
  return withRegions(access, async (regions) => {
    const account = await regions[0]!.account();
    const byRegion = regions.map(async (region) => {
      const found = await Promise.all([region.instancesOfGroups(wanted.groups), region.instances(wanted.instanceIds)]);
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
