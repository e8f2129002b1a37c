/** A group's Data Lifecycle Manager policies, and the role that they run as. */
import { DataAwsRegion } from "@cdktf/provider-aws/lib/data-aws-region";
import {
  DlmLifecyclePolicy,
  type DlmLifecyclePolicyPolicyDetailsSchedule as Schedule,
} from "@cdktf/provider-aws/lib/dlm-lifecycle-policy";
import { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import { IamRolePolicy } from "@cdktf/provider-aws/lib/iam-role-policy";
import { type ITerraformDependable, Op } from "cdktf";
import { policyDocument } from "../aws/policy-document";
import { groupPath, ownershipTags, TAG, type Tags } from "../aws/tags";
import type { Group } from "../spec/group";
import type { Backup } from "../spec/safeguards";
import type { Declarer } from "./declarer";
import { check } from "./slots/conditions";
import { literal } from "./tokens";

/**
 * Each of these is a policy of its own, because the provider replaces a policy that gains a schedule, and a replaced
 * policy's backups never expire. Policies may not share a target tag. The times are in UTC, and differ because st1 and
 * sc1 volumes allow one pending snapshot.
 */
const LONGER_BACKUPS = [
  { field: "weekly", targetTag: TAG.weeklyBackupTarget, cronExpression: "cron(30 1 ? * SUN *)" },
  { field: "monthly", targetTag: TAG.monthlyBackupTarget, cronExpression: "cron(30 4 1 * ? *)" },
] as const;

export interface BackupResources {
  /** The policy of `every`, then those of `weekly` and `monthly`. */
  readonly backupPolicies: readonly DlmLifecyclePolicy[];
  readonly backupRole?: IamRole;
}

/** The tags by which the group's policies find its instances. */
export function backupTargetTags({ name, cluster, spec: { backup } }: Required<Group>): Tags {
  if (backup === undefined) return {};
  const longer = LONGER_BACKUPS.filter(({ field }) => backup[field] !== undefined).map(({ targetTag }) => targetTag);
  return Object.fromEntries([TAG.backupTarget, ...longer].map((key) => [key, groupPath(cluster, name)]));
}

export function declareBackups(declarer: Declarer, group: Required<Group>, backup: Backup): BackupResources {
  const { name, cluster } = group;
  const owner = groupPath(cluster, name);
  const { region } = declarer.declare(DataAwsRegion, {});
  const own = backup.role === undefined ? declareRole(declarer.within("backup_role"), group, backup) : undefined;
  const declarePolicy = (at: Declarer, title: string, targetTag: string, schedule: Schedule): DlmLifecyclePolicy =>
    at.declare(DlmLifecyclePolicy, {
      // A description may hold no dot.
      description: `${title} of ${name.replaceAll(".", "-")}`,
      state: "ENABLED",
      executionRoleArn: own?.role.arn ?? literal(backup.role as string),
      dependsOn: own && [own.permissions],
      policyDetails: {
        policyType: "EBS_SNAPSHOT_MANAGEMENT",
        resourceTypes: ["INSTANCE"],
        targetTags: { [targetTag]: owner },
        parameters: { excludeBootVolume: true },
        schedule: [
          {
            ...schedule,
            // The added keys are none that a volume has: a key that is both copied and added fails the policy.
            copyTags: true,
            tagsToAdd: { [TAG.backupOf]: owner, [TAG.backupRegion]: region },
            variableTags: { [TAG.backup]: "$(timestamp)", [TAG.instance]: "$(instance-id)" },
          },
        ],
      },
      tags: ownershipTags(cluster, name),
    });

  const { every, keep, copy } = backup;
  const regular = declarePolicy(declarer, "Backups", TAG.backupTarget, {
    name: "ivol",
    createRule: { interval: parseInt(every), intervalUnit: "HOURS" },
    retainRule: inDays(keep),
    crossRegionCopyRule: copy && [
      { target: copy.region, encrypted: true, cmkArn: copy.key, copyTags: true, retainRule: inDays(copy.keep) },
    ],
  });
  if (copy) {
    const message = `backup.copy.region is ${region}, where group ${name} runs. Name another region.`;
    regular.lifecycle = { precondition: [check(Op.neq(copy.region, region), message)] };
  }
  const longer = LONGER_BACKUPS.flatMap(({ field, targetTag, cronExpression }) => {
    const days = backup[field];
    if (days === undefined) return [];
    const schedule = { name: `ivol-${field}`, createRule: { cronExpression }, retainRule: inDays(days) };
    return declarePolicy(declarer.within(field), `The ${field} backups`, targetTag, schedule);
  });
  return { backupPolicies: [regular, ...longer], backupRole: own?.role };
}

const inDays = (days: string): { interval: number; intervalUnit: string } => ({
  interval: parseInt(days),
  intervalUnit: "DAYS",
});

const SNAPSHOTS = "arn:*:ec2:*::snapshot/*";

const policyOf = (...statements: object[]): string => JSON.stringify(policyDocument(statements));

const TRUST = policyOf({ Action: "sts:AssumeRole", Principal: { Service: "dlm.amazonaws.com" } });

const TO_BACK_UP = [
  { Sid: "Read", Action: ["ec2:DescribeInstances", "ec2:DescribeSnapshots", "ec2:DescribeVolumes"], Resource: "*" },
  { Sid: "TakeSnapshots", Action: ["ec2:CreateSnapshot", "ec2:CreateSnapshots"], Resource: "*" },
  { Sid: "TagSnapshots", Action: "ec2:CreateTags", Resource: SNAPSHOTS },
  {
    Sid: "ExpireBackups",
    Action: "ec2:DeleteSnapshot",
    Resource: SNAPSHOTS,
    Condition: { Null: { [`aws:ResourceTag/${TAG.backupOf}`]: "false" } },
  },
];

/** A volume's key may be its snapshot's or the account's default, so the keys can't be named. Only EBS may use them. */
const TO_COPY = [
  { Sid: "ReadZones", Action: "ec2:DescribeAvailabilityZones", Resource: "*" },
  { Sid: "CopySnapshots", Action: "ec2:CopySnapshot", Resource: SNAPSHOTS },
  {
    Sid: "UseKeysThroughEbs",
    Action: ["kms:Decrypt", "kms:DescribeKey", "kms:Encrypt", "kms:GenerateDataKey*", "kms:ReEncrypt*"],
    Resource: "*",
    Condition: { StringLike: { "kms:ViaService": "ec2.*.amazonaws.com" } },
  },
  {
    Sid: "LetEbsUseTheKeys",
    Action: "kms:CreateGrant",
    Resource: "*",
    Condition: { Bool: { "kms:GrantIsForAWSResource": "true" } },
  },
];

function declareRole(
  declarer: Declarer,
  { name, cluster, spec }: Required<Group>,
  { copy }: Backup,
): { readonly role: IamRole; readonly permissions: ITerraformDependable } {
  const role = declarer.declare(IamRole, {
    namePrefix: `${name.slice(0, 25)}-backup-`,
    assumeRolePolicy: TRUST,
    permissionsBoundary: literal(spec.iam?.permissionsBoundary),
    tags: ownershipTags(cluster, name),
  });
  const policy = policyOf(...TO_BACK_UP, ...(copy ? TO_COPY : []));
  return { role, permissions: declarer.declare(IamRolePolicy, { name: "ivol-backup", role: role.name, policy }) };
}
