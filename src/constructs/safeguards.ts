/** A group's backup policy and Recycle Bin rule. Both find their subjects by tags that no template has to add. */
import { AutoscalingGroupTagA } from "@cdktf/provider-aws/lib/autoscaling-group-tag";
import { DlmLifecyclePolicy } from "@cdktf/provider-aws/lib/dlm-lifecycle-policy";
import type { EksNodeGroup } from "@cdktf/provider-aws/lib/eks-node-group";
import { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import { IamRolePolicy } from "@cdktf/provider-aws/lib/iam-role-policy";
import { RbinRule } from "@cdktf/provider-aws/lib/rbin-rule";
import type { ITerraformDependable } from "cdktf";
import { policyDocument } from "../aws/policy-document";
import { groupPath, ownershipTags, TAG } from "../aws/tags";
import type { Group } from "../spec/group";
import { launchKindOf } from "../spec/instances/launch-kinds";
import type { Backup } from "../spec/safeguards";
import type { Declarer } from "./declarer";
import { siteTags } from "./site-tags";
import { isToken, literal } from "./tokens";

const SNAPSHOTS = "arn:*:ec2:*::snapshot/*";

const policyOf = (...statements: object[]): string => JSON.stringify(policyDocument(statements));

const TRUST = policyOf({ Action: "sts:AssumeRole", Principal: { Service: "dlm.amazonaws.com" } });
const RIGHTS = policyOf(
  { Sid: "Read", Action: ["ec2:DescribeInstances", "ec2:DescribeSnapshots", "ec2:DescribeVolumes"], Resource: "*" },
  { Sid: "TakeSnapshots", Action: ["ec2:CreateSnapshot", "ec2:CreateSnapshots"], Resource: "*" },
  { Sid: "TagSnapshots", Action: "ec2:CreateTags", Resource: SNAPSHOTS },
  {
    Sid: "ExpireBackups",
    Action: "ec2:DeleteSnapshot",
    Resource: SNAPSHOTS,
    Condition: { Null: { [`aws:ResourceTag/${TAG.backupOf}`]: "false" } },
  },
);

/** Returns what must be there before the first volume and instance, and outlast the last. */
export function declareSafeguards(declarer: Declarer, group: Required<Group>): ITerraformDependable[] {
  const { backup, undelete } = group.spec;
  if (backup !== undefined) declareBackupPolicy(declarer, group, backup);
  return undelete === undefined ? [] : [declareBinRule(declarer, group, parseInt(undelete))];
}

/** A node group's instances always have the tag. On its Auto Scaling group, it tells `status` that backups are due. */
export function declareNodeGroupTarget(declarer: Declarer, nodeGroup: EksNodeGroup, value: string): void {
  declarer.within("backup_target").declare(AutoscalingGroupTagA, {
    autoscalingGroupName: nodeGroup.resources.get(0).autoscalingGroups.get(0).name,
    tag: { key: TAG.backupTarget, value, propagateAtLaunch: true },
  });
}

function declareBackupPolicy(declarer: Declarer, group: Required<Group>, { every, keep, role }: Backup): void {
  const { name, cluster } = group;
  const owner = groupPath(cluster, name);
  declarer.declare(DlmLifecyclePolicy, {
    // A description may hold no dot.
    description: `Backups of ${name.replaceAll(".", "-")}`,
    state: "ENABLED",
    ...(role === undefined ? declareRole(declarer.within("backup_role"), group) : { executionRoleArn: literal(role) }),
    policyDetails: {
      policyType: "EBS_SNAPSHOT_MANAGEMENT",
      resourceTypes: ["INSTANCE"],
      targetTags: { [TAG.backupTarget]: owner },
      parameters: { excludeBootVolume: true },
      schedule: [
        {
          name: "ivol",
          createRule: { interval: parseInt(every), intervalUnit: "HOURS" },
          retainRule: { interval: parseInt(keep), intervalUnit: "DAYS" },
          // The added keys are none that a volume has: a key that is both copied and added fails the policy.
          copyTags: true,
          tagsToAdd: { [TAG.backupOf]: owner },
          variableTags: { [TAG.backup]: "$(timestamp)", [TAG.instance]: "$(instance-id)" },
        },
      ],
    },
    tags: ownershipTags(cluster, name),
  });
}

function declareRole(
  declarer: Declarer,
  { name, cluster, spec }: Required<Group>,
): { readonly executionRoleArn: string; readonly dependsOn: ITerraformDependable[] } {
  const role = declarer.declare(IamRole, {
    namePrefix: `${name.slice(0, 25)}-backup-`,
    assumeRolePolicy: TRUST,
    permissionsBoundary: literal(spec.iam?.permissionsBoundary),
    tags: ownershipTags(cluster, name),
  });
  const rights = declarer.declare(IamRolePolicy, { name: "ivol-backup", role: role.name, policy: RIGHTS });
  return { executionRoleArn: role.arn, dependsOn: [rights] };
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
  const mayBeRenamed =
    isToken(cloudLabels) || Object.keys(cloudLabels).some((key) => key === "Name" || /^\$\{/.test(key));
  if (mayBeRenamed || !launchKindOf(group.spec).tagsVolumes) return [[TAG.group, group.name]];
  const slotNames = slots?.map((slot) => slot.name).sort() ?? [undefined];
  return slotNames.map((slot) => ["Name", siteTags(group, slot).Name]);
}
