/** The IAM policy of each command that calls AWS. Tests run the commands under these, and fail on a right not used. */
import { policyDocument } from "../aws/policy-document";
import { BACKUP_TARGET_TAGS, KUBERNETES_CLUSTER_TAG_PREFIX, TAG } from "../aws/tags";
import { UserError } from "../text/user-error";

type PolicyCondition = Readonly<Record<string, Readonly<Record<string, string | readonly string[]>>>>;

interface Statement {
  readonly Sid: string;
  readonly Action: readonly string[];
  readonly Resource: string;
  readonly Condition?: PolicyCondition;
}

interface Right extends Statement {
  /** Where a cluster is named, the right covers only resources with that cluster's tags. */
  readonly perCluster?: true;
}

const GROUPS = "arn:*:autoscaling:*:*:autoScalingGroup:*:autoScalingGroupName/*";
const INSTANCES = "arn:*:ec2:*:*:instance/*";
const VOLUMES = "arn:*:ec2:*:*:volume/*";
const SNAPSHOTS = "arn:*:ec2:*::snapshot/*";
const TAKEN_BY_CLEANUP = { Null: { [`aws:ResourceTag/${TAG.cleanup}`]: "false" } };

/** AWS can't confine most of these to some resources. */
const read = (...actions: string[]): Right => ({ Sid: "Read", Action: actions.toSorted(), Resource: "*" });

const SURVEY = [
  "autoscaling:DescribeAutoScalingGroups",
  "ec2:DescribeInstances",
  "ec2:DescribeRegions",
  "ec2:DescribeVolumes",
];
const LAUNCHES = [
  "autoscaling:DescribeLaunchConfigurations",
  "ec2:DescribeImages",
  "ec2:DescribeLaunchTemplateVersions",
];
const POLICIES = ["dlm:GetLifecyclePolicies", "dlm:GetLifecyclePolicy"];
const COSTS = ["ec2:DescribeSnapshots", "pricing:GetProducts"];

const RIGHTS = {
  audit: [read(...SURVEY, ...COSTS, ...POLICIES, "ec2:DescribeImages", "ec2:ListVolumesInRecycleBin")],
  backup: [
    read(...SURVEY, "ec2:DescribeSnapshots", "kms:DescribeKey"),
    { Sid: "BackUpInstances", Action: ["ec2:CreateSnapshots"], Resource: INSTANCES, perCluster: true },
    // An instance's volumes may have no tag to confine this by.
    { Sid: "BackUpTheirVolumes", Action: ["ec2:CreateSnapshots"], Resource: VOLUMES },
    { Sid: "BackUpDetachedVolumes", Action: ["ec2:CreateSnapshot"], Resource: VOLUMES, perCluster: true },
    { Sid: "CreateSnapshots", Action: ["ec2:CreateSnapshot", "ec2:CreateSnapshots"], Resource: SNAPSHOTS },
    {
      Sid: "TagNewSnapshots",
      Action: ["ec2:CreateTags"],
      Resource: SNAPSHOTS,
      Condition: { StringEquals: { "ec2:CreateAction": ["CreateSnapshot", "CreateSnapshots"] } },
    },
    {
      Sid: "AddMissingTags",
      Action: ["ec2:CreateTags"],
      Resource: SNAPSHOTS,
      Condition: {
        Null: { [`aws:ResourceTag/${TAG.backup}`]: "false" },
        "ForAllValues:StringEquals": { "aws:TagKeys": [TAG.cluster, TAG.group, TAG.slot, TAG.device] },
      },
    },
  ],
  cleanup: [
    read(...SURVEY, ...COSTS, ...LAUNCHES, ...POLICIES, "ec2:DescribeLaunchTemplates", "ec2:DescribeSnapshotAttribute"),
    { Sid: "RemoveVolumes", Action: ["ec2:CreateSnapshot", "ec2:DeleteVolume"], Resource: VOLUMES, perCluster: true },
    { Sid: "CreateSnapshots", Action: ["ec2:CreateSnapshot"], Resource: SNAPSHOTS },
    {
      Sid: "TagNewSnapshots",
      Action: ["ec2:CreateTags"],
      Resource: SNAPSHOTS,
      Condition: { StringEquals: { "ec2:CreateAction": "CreateSnapshot" } },
    },
    {
      Sid: "RecordDeletions",
      Action: ["ec2:CreateTags"],
      Resource: SNAPSHOTS,
      Condition: { ...TAKEN_BY_CLEANUP, "ForAllValues:StringEquals": { "aws:TagKeys": [TAG.volumeDeleted] } },
    },
    {
      Sid: "DeleteOwnSnapshots",
      Action: ["ec2:DeleteSnapshot"],
      Resource: SNAPSHOTS,
      Condition: TAKEN_BY_CLEANUP,
      perCluster: true,
    },
    {
      // Final snapshots and backups. Those of other tools stay out of reach, even by their ids.
      Sid: "DeleteGroupsSnapshots",
      Action: ["ec2:DeleteSnapshot"],
      Resource: SNAPSHOTS,
      Condition: { Null: { [`aws:ResourceTag/${TAG.cluster}`]: "false" } },
      perCluster: true,
    },
  ],
  drift: [read(...SURVEY, ...LAUNCHES)],
  import: [read(...SURVEY, ...LAUNCHES, "eks:DescribeNodegroup")],
  protect: [
    read(...SURVEY, ...LAUNCHES),
    { Sid: "ChangeInstances", Action: ["ec2:ModifyInstanceAttribute"], Resource: INSTANCES, perCluster: true },
    {
      Sid: "TagInstancesForBackup",
      Action: ["ec2:CreateTags"],
      Resource: INSTANCES,
      Condition: { "ForAllValues:StringEquals": { "aws:TagKeys": [...BACKUP_TARGET_TAGS] } },
      perCluster: true,
    },
    // The volumes that need protecting may have no tag yet to confine these by.
    { Sid: "RetainVolumes", Action: ["ec2:ModifyInstanceAttribute"], Resource: VOLUMES },
    {
      Sid: "TagVolumes",
      Action: ["ec2:CreateTags"],
      Resource: VOLUMES,
      Condition: {
        "ForAllValues:StringLike": {
          "aws:TagKeys": [TAG.cluster, TAG.group, TAG.device, TAG.retain, `${KUBERNETES_CLUSTER_TAG_PREFIX}*`],
        },
      },
    },
  ],
  prune: [read(...SURVEY, "ec2:DescribeSnapshots", "ec2:ListVolumesInRecycleBin")],
  rebind: [read(...SURVEY, "ec2:DescribeSnapshots")],
  resize: [
    read(...SURVEY, ...LAUNCHES, "ec2:DescribeVolumesModifications"),
    { Sid: "ModifyVolumes", Action: ["ec2:ModifyVolume"], Resource: VOLUMES, perCluster: true },
  ],
  restore: [read(...SURVEY, "ec2:DescribeSnapshots", "ec2:DescribeSubnets", "autoscaling:DescribeScalingActivities", "kms:DescribeKey")],
  review: [read("ec2:DescribeInstances", "ec2:DescribeSnapshots", "ec2:DescribeVolumes")],
  roll: [
    read(...SURVEY, ...LAUNCHES, "kms:DescribeKey"),
    {
      Sid: "ClaimInstances",
      Action: ["ec2:CreateTags"],
      Resource: INSTANCES,
      Condition: { "ForAllValues:StringEquals": { "aws:TagKeys": [TAG.roll] } },
      perCluster: true,
    },
    { Sid: "ReplaceInstances", Action: ["autoscaling:TerminateInstanceInAutoScalingGroup"], Resource: GROUPS, perCluster: true },
  ],
  status: [read(...SURVEY, ...LAUNCHES, "ec2:DescribeSnapshots", "ec2:DescribeVolumeStatus", "kms:DescribeKey", "dlm:GetLifecyclePolicies", "dlm:GetLifecyclePolicy")],
  undelete: [
    read("ec2:DescribeRegions", "ec2:DescribeVolumes", "ec2:ListVolumesInRecycleBin"),
    // The bin tells no tags, so a cluster's can't be counted on to confine this.
    { Sid: "RestoreVolumes", Action: ["ec2:RestoreVolumeFromRecycleBin"], Resource: VOLUMES },
  ],
} satisfies Record<string, readonly Right[]>;

export type AwsCommand = keyof typeof RIGHTS;
export const AWS_COMMANDS = Object.keys(RIGHTS) as AwsCommand[];

/** For `audit --org`. The role is named, since the right to assume any would reach each account's administrator. */
const organization = (role: string): Right[] => [
  { Sid: "ListAccounts", Action: ["organizations:ListAccounts"], Resource: "*" },
  { Sid: "EnterAccounts", Action: ["sts:AssumeRole"], Resource: `arn:*:iam::*:role/${role}` },
];

/** A policy document that allows the command with any of its options, and nothing else. */
export function commandPolicy(command: AwsCommand, cluster?: string, role?: string): object {
  if (cluster?.includes("${")) throw new UserError(`IAM would read part of ${cluster} as a variable. Name the cluster.`);
  const rights: readonly Right[] = [...RIGHTS[command], ...(role === undefined ? [] : organization(role))];
  const statements = rights.flatMap(({ perCluster, ...statement }) =>
    perCluster && cluster !== undefined ? confined(statement, cluster) : [statement],
  );
  return policyDocument(statements);
}

/** A statement for each tag, since the conditions of one must all hold: kops and EKS set only the second. */
function confined({ Sid, Condition, ...rest }: Statement, cluster: string): Statement[] {
  const tagged = (suffix: string, key: string, value: string): Statement => ({
    Sid: Sid + suffix,
    ...rest,
    Condition: { ...Condition, StringEquals: { ...Condition?.StringEquals, [`aws:ResourceTag/${key}`]: value } },
  });
  return [
    tagged("ByIvolTag", TAG.cluster, cluster),
    tagged("ByKubernetesTag", KUBERNETES_CLUSTER_TAG_PREFIX + cluster, "owned"),
  ];
}
