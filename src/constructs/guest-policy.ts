import { policyDocument } from "../aws/policy-document";
import { ownershipTags, TAG } from "../aws/tags";
import type { TaggingRight } from "../bootstrap/tagging";
import { error, type Problem } from "../spec/problem";

/** What the guest program of a group has to do in AWS. */
export interface GuestNeeds {
  readonly cluster: string;
  readonly group: string;
  readonly tagging?: TaggingRight;
  /** The ARNs of the volumes to attach, and of their keys. */
  readonly volumes: readonly string[];
  readonly keys: readonly string[];
  /** `BUCKET/PREFIX/` of the group's program in S3. */
  readonly programFolder?: string;
}

interface Statement {
  readonly Sid: string;
  readonly Action: string;
  readonly Resource: string | readonly string[];
  readonly Condition?: object;
}

/** An IAM policy document. It never allows detaching, deleting or removing a tag. */
export function guestPolicy({ cluster, group, tagging, volumes, keys, programFolder }: GuestNeeds): string {
  const tagged = (prefix: string): object => ({
    [`${prefix}/${TAG.cluster}`]: cluster,
    [`${prefix}/${TAG.group}`]: group,
  });
  const owned = tagged("aws:ResourceTag");
  const claims = tagging === "unowned";
  const statements: (Statement | false)[] = [
    { Sid: "FindVolumes", Action: "ec2:DescribeVolumes", Resource: "*" },
    tagging !== undefined && {
      Sid: "TagVolumes",
      Action: "ec2:CreateTags",
      Resource: "arn:*:ec2:*:*:volume/*",
      Condition: {
        ...(claims ? { StringEqualsIfExists: { ...owned, ...tagged("aws:RequestTag") } } : { StringEquals: owned }),
        "ForAllValues:StringEquals": {
          "aws:TagKeys": [TAG.device, TAG.retain, ...(claims ? Object.keys(ownershipTags(cluster, group)) : [])],
        },
      },
    },
    // By ARN, since a role that may tag could make any volume look like its own.
    volumes.length > 0 && { Sid: "AttachSlotVolumes", Action: "ec2:AttachVolume", Resource: volumes },
    volumes.length > 0 && {
      Sid: "AttachToOwnInstances",
      Action: "ec2:AttachVolume",
      Resource: "arn:*:ec2:*:*:instance/*",
      Condition: { StringEquals: owned },
    },
    keys.length > 0 && {
      Sid: "LetEbsUseTheKeys",
      Action: "kms:CreateGrant",
      Resource: keys,
      Condition: { Bool: { "kms:GrantIsForAWSResource": "true" } },
    },
    {
      Sid: "ReportState",
      Action: "ec2:CreateTags",
      Resource: "arn:*:ec2:*:*:instance/*",
      Condition: {
        // The caller's ARN ends in the id of the instance that is tagged. `$$` keeps IAM's variable from Terraform.
        StringLike: { "ec2:SourceInstanceARN": "arn:*/$${ec2:InstanceID}" },
        "ForAllValues:StringEquals": { "aws:TagKeys": [TAG.status, TAG.usage] },
      },
    },
    programFolder !== undefined && {
      Sid: "ReadProgram",
      Action: "s3:GetObject",
      Resource: `arn:*:s3:::${programFolder}*`,
    },
  ];
  return JSON.stringify(policyDocument(statements.flatMap((statement) => statement || [])));
}

/** The policy names each volume and key, and IAM would refuse it only after Terraform has made them all. */
export function policySizeProblems(volumes: number, keys: number): Problem[] {
  // Of IAM's 10,240 characters, the statements take up to 1,500, and each ARN up to 80 or, for a key, 100.
  if (1500 + volumes * 80 + keys * 100 <= 10_240) return [];
  const message = `A role's policy can name about 100 persistent volumes and keys; got ${volumes + keys}.`;
  return [error("role-policy-size", ["slots"], message, "Split the slots over several groups.")];
}
