import { clustersOf, groupNamesOf, nodeGroupOf } from "../../aws/ownership";
import { TAG } from "../../aws/tags";
import type { GroupDefinition, NodeGroupDefinition } from "../../cloud/definition-records";
import type * as Records from "../../cloud/records";
import { UserError } from "../../text/user-error";
import { listed } from "../../text/wording";
import { didYouMean, regionNames } from "../inventory/coverage";

/** All that AWS says about one group. */
export interface LiveGroup {
  readonly name: string;
  readonly cluster: string | undefined;
  readonly scalingGroup: Records.AutoScalingGroup;
  readonly definition: GroupDefinition;
  readonly launch: Records.ResolvedLaunch;
  readonly nodeGroup: NodeGroupDefinition | undefined;
  readonly instances: readonly Records.Instance[];
}

/** The one group that has this name, as an Auto Scaling group or in its cluster. */
export async function findGroup(
  regions: readonly Records.Region[],
  name: string,
  cluster: string | undefined,
): Promise<LiveGroup> {
  const { region, group } = await theOnly(regions, name, cluster);
  if (group.source === null) throw new UserError(`${group.name} names no launch template and no launch configuration.`);
  const managed = nodeGroupOf(group.tags);
  const [definition, launch, instances, nodeGroup] = await Promise.all([
    region.definition(group.name, group.source),
    region.launch(group.source),
    region.instancesOfGroups([group.name]),
    managed && region.nodeGroup(managed.cluster, managed.name),
  ]);
  const identity = { name: groupNamesOf(group.tags)[0] ?? group.name, cluster: cluster ?? clustersOf(group.tags)[0] };
  return { ...identity, scalingGroup: group, definition, launch, nodeGroup, instances };
}

async function theOnly(
  regions: readonly Records.Region[],
  name: string,
  cluster: string | undefined,
): Promise<{ region: Records.Region; group: Records.AutoScalingGroup }> {
  const inventories = await Promise.all(regions.map((region) => region.inventory(["groups"])));
  const [failure] = inventories.flatMap(({ failures }) => failures);
  if (failure !== undefined) throw new UserError(failure);
  // A group whose tags name no cluster may be imported into any.
  const mayBeOfCluster = (clusters: readonly string[]): boolean =>
    cluster === undefined || clusters.length === 0 || clusters.includes(cluster);
  const all = regions
    .flatMap((region, index) => inventories[index]!.groups.map((group) => ({ region, group })))
    .filter(({ group }) => mayBeOfCluster(clustersOf(group.tags)));
  const exact = all.filter(({ group }) => group.name === name);
  const [only, ...others] =
    exact.length > 0 ? exact : all.filter(({ group }) => groupNamesOf(group.tags).includes(name));
  if (only === undefined) {
    const hint = didYouMean(name, new Set(all.flatMap(({ group }) => [...groupNamesOf(group.tags), group.name])));
    const where = `${cluster === undefined ? "" : `of ${cluster} `}in ${regionNames(inventories)}`;
    throw new UserError(
      `No Auto Scaling group or node group ${where} is called ${name}.` +
        (hint || " For a node pool of Karpenter's, pass its EC2NodeClass to `ivol show`."),
    );
  }
  if (TAG.slot in only.group.tags) {
    throw new UserError(`${name} has slots, so it was deployed from a manifest or an InstanceGroup. Start from that.`);
  }
  if (others.length === 0) return only;
  const names = [only, ...others].map(({ region, group }) => `${group.name} in ${region.name}`);
  throw new UserError(`${name} could be ${listed(names, "or")}. Name one of those, or add --cluster or --region.`);
}
