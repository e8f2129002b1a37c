import { clustersOf, groupOf, isKubernetesVolume, isMadeByKops, isShared, kopsWouldDelete } from "../../aws/ownership";
import { parseDevices, TAG, type Tags } from "../../aws/tags";
import type { AutoScalingGroup, Instance, Inventory } from "../../cloud/records";

/** An instance, with what its own tags and its Auto Scaling group's say together. */
export interface Member {
  readonly instance: Instance;
  readonly autoScalingGroup: AutoScalingGroup | undefined;
  readonly clusters: readonly string[];
  readonly group: string | null;
  readonly slot: string | null;
}

/** A region's instances and groups, indexed for questions about volumes. */
export interface Fleet {
  /** By instance id. */
  readonly members: ReadonlyMap<string, Member>;
  /** The volumes that instances name, which EC2 may show sooner than it shows those volumes as attached. */
  readonly attachedVolumeIds: ReadonlySet<string>;
  readonly clustersWithInstances: ReadonlySet<string>;
  readonly clustersWithGroups: ReadonlySet<string>;
  /** The clusters that kops created, and that still have a group or an instance. */
  readonly kopsClusters: ReadonlySet<string>;
}

export function fleetOf({ instances, groups }: Pick<Inventory, "instances" | "groups">): Fleet {
  const groupsByName = new Map(groups.map((group) => [group.name, group]));
  const members = instances.map((instance): Member => {
    const autoScalingGroup = groupsByName.get(instance.autoScalingGroup ?? "");
    const tags = { ...instance.tags, ...autoScalingGroup?.tags };
    const group = groupOf(tags) ?? instance.autoScalingGroup;
    return { instance, autoScalingGroup, clusters: clustersOf(tags), group, slot: tags[TAG.slot] ?? null };
  });
  const fromKops = [...groups, ...instances].filter(({ tags }) => isMadeByKops(tags));
  return {
    members: new Map(members.map((member) => [member.instance.id, member])),
    attachedVolumeIds: new Set(instances.flatMap(({ attachments }) => attachments.map(({ volumeId }) => volumeId))),
    clustersWithInstances: new Set([
      ...members.flatMap(({ clusters }) => clusters),
      // A group can count an instance that EC2 does not show yet.
      ...groups.flatMap(({ instanceIds, tags }) => (instanceIds.length > 0 ? clustersOf(tags) : [])),
    ]),
    clustersWithGroups: new Set(groups.flatMap(({ tags }) => clustersOf(tags))),
    kopsClusters: new Set(fromKops.flatMap(({ tags }) => clustersOf(tags))),
  };
}

/** The devices that a slot's instance attaches at boot. */
export function persistentDevices(group: AutoScalingGroup | undefined): string[] {
  return parseDevices(group?.tags[TAG.persistent] ?? "");
}

/** Whether a volume on this instance is a claim's, is shared, or is another cluster's. */
export function isManagedElsewhere(tags: Tags, { clusters }: Member): boolean {
  return isKubernetesVolume(tags) || isShared(tags) || clustersOf(tags).some((cluster) => !clusters.includes(cluster));
}

/** The live kops cluster whose deletion would delete a volume with these tags. */
export function kopsOwner(fleet: Fleet, tags: Tags): string | undefined {
  return clustersOf(tags).find((cluster) => fleet.kopsClusters.has(cluster) && kopsWouldDelete(tags, cluster));
}
