import { type Access, withRegions } from "./connect";
import type { LiveInstance } from "./records";

/** The instances of these Auto Scaling groups, and those with these ids. One that does not exist is left out. */
export function readLiveInstances(
  access: Access,
  wanted: { readonly groups: readonly string[]; readonly instanceIds: readonly string[] },
): Promise<LiveInstance[]> {
  return withRegions(access, async (regions) => {
    const byRegion = regions.map(async (region) => {
      const found = await Promise.all([region.instancesOfGroups(wanted.groups), region.instances(wanted.instanceIds)]);
      return region.withVolumes([...new Map(found.flat().map((instance) => [instance.id, instance])).values()]);
    });
    return (await Promise.all(byRegion)).flat();
  });
}
