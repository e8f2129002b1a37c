/** A group's backup policies and Recycle Bin rule. They find their subjects by tags that no template has to add. */
import { AutoscalingGroupTagA } from "@cdktf/provider-aws/lib/autoscaling-group-tag";
import type { EksNodeGroup } from "@cdktf/provider-aws/lib/eks-node-group";
import { RbinRule } from "@cdktf/provider-aws/lib/rbin-rule";
import { ownershipTags, TAG, type Tags } from "../aws/tags";
import type { Group } from "../spec/group";
import { launchKindOf } from "../spec/instances/launch-kinds";
import { type BackupResources, declareBackups } from "./backup-policies";
import type { Declarer } from "./declarer";
import { ownTags } from "./tags";
import { isToken } from "./tokens";

export interface SafeguardResources extends BackupResources {
  readonly recycleBinRule?: RbinRule;
}

export function declareSafeguards(declarer: Declarer, group: Required<Group>): SafeguardResources {
  const { backup, undelete } = group.spec;
  return {
    ...(backup ? declareBackups(declarer, group, backup) : { backupPolicies: [] }),
    recycleBinRule: undelete && declareBinRule(declarer, group, parseInt(undelete)),
  };
}

/** Puts the backup policies' target tags on the Auto Scaling group that EKS created, which passes them to new nodes. */
export function declareNodeGroupTargets(declarer: Declarer, nodeGroup: EksNodeGroup, targets: Tags): void {
  for (const [key, value] of Object.entries(targets)) {
    declarer.within(key.replace("ivol:", "").replaceAll("-", "_")).declare(AutoscalingGroupTagA, {
      autoscalingGroupName: nodeGroup.resources.get(0).autoscalingGroups.get(0).name,
      tag: { key, value, propagateAtLaunch: true },
    });
  }
}

function declareBinRule(declarer: Declarer, group: Required<Group>, days: number): RbinRule {
  return declarer.declare(RbinRule, {
    description: `Deleted volumes of ${group.name}`,
    resourceType: "EBS_VOLUME",
    retentionPeriod: { retentionPeriodValue: days, retentionPeriodUnit: "DAYS" },
    resourceTags: volumeMarks(group).map(([resourceTagKey, resourceTagValue]) => ({
      resourceTagKey,
      resourceTagValue,
    })),
    tags: ownershipTags(group.cluster, group.name),
  });
}

/**
 * A rule matches any one of its tags, and only `Name` says both cluster and group. Where volumes may lack our `Name`,
 * the group's name stands in: to keep a namesake's volumes too costs a little, and to miss one of ours loses data.
 */
function volumeMarks(group: Required<Group>): (readonly [key: string, value: string])[] {
  const { cloudLabels = {}, slots } = group.spec;
  const usersTags = [cloudLabels, ...(slots ?? []).flatMap(({ volumes = [] }) => volumes.map(({ tags = {} }) => tags))];
  const mayRename = (tags: Tags): boolean =>
    isToken(tags) || Object.keys(tags).some((key) => key === "Name" || /^\$\{/.test(key));
  if (usersTags.some(mayRename) || !launchKindOf(group.spec).tagsVolumes) return [[TAG.group, group.name]];
  const slotNames = slots?.map((slot) => slot.name).sort() ?? [undefined];
  return slotNames.map((slot) => ["Name", ownTags(group, slot).Name]);
}
