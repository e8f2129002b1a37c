import { DataAwsPartition } from "@cdktf/provider-aws/lib/data-aws-partition";
import { IamInstanceProfile } from "@cdktf/provider-aws/lib/iam-instance-profile";
import { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import { IamRolePolicy } from "@cdktf/provider-aws/lib/iam-role-policy";
import { IamRolePolicyAttachment } from "@cdktf/provider-aws/lib/iam-role-policy-attachment";
import { Fn, type ITerraformDependable, TerraformCount, Token } from "cdktf";
import { policyDocument } from "../aws/policy-document";
import { NODE_POLICIES } from "../aws/eks";
import type { Tags } from "../aws/tags";
import type { InstanceGroupSpec } from "../spec/group";
import { isNodeGroup } from "../spec/instances/launch-kinds";
import { isRecord } from "../text/parsed";
import { type Declarer, shortHash } from "./declarer";
import { isToken, literal } from "./tokens";

export interface Profile {
  /** A node group names its role instead. */
  readonly name?: string;
  readonly roleArn?: string;
  readonly role?: IamRole;
  readonly instanceProfile?: IamInstanceProfile;
  /** What must be in place before an instance boots. */
  readonly permissions: ITerraformDependable[];
}

const TRUST_EC2 = JSON.stringify(
  policyDocument([{ Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }]),
);

interface ProfileNeeds {
  readonly name: string;
  readonly spec: InstanceGroupSpec;
  readonly policy?: string;
  readonly tags: Tags;
}

/** The user's profile, or a new one whose role has `policy` and nothing that the user did not ask for. */
export function declareProfile(declarer: Declarer, group: ProfileNeeds): Profile {
  if (isNodeGroup(group.spec)) return declareNodeRole(declarer, group);
  const own = group.spec.iam?.profile;
  if (own !== undefined) {
    // The last part of an ARN is the name, and a name has no slash.
    return { name: isToken(own) ? Fn.basename(own) : literal(own.replace(/^.*\//, "")), permissions: [] };
  }
  const { role, permissions } = declareRole(declarer, group, group.spec.iam?.managedPolicyArns);
  const instanceProfile = declarer.declare(IamInstanceProfile, { namePrefix: namePrefixOf(group), role: role.name });
  return { name: instanceProfile.name, role, instanceProfile, permissions };
}

/** EKS creates a node group's profile, and lets its role into the cluster. */
function declareNodeRole(declarer: Declarer, group: ProfileNeeds): Profile {
  const { eks, iam } = group.spec;
  if (eks?.nodeRole !== undefined) return { roleArn: literal(eks.nodeRole), permissions: [] };
  // Two attachments of one policy are one in IAM, and removing either would detach it.
  const isOurs = (arn: string): boolean => NODE_POLICIES.some((name) => arn.endsWith(`:aws:policy/${name}`));
  const others = iam?.managedPolicyArns?.filter((arn) => !isOurs(arn));
  const { role, permissions } = declareRole(declarer, group, others);
  const { partition } = declarer.declare(DataAwsPartition, {});
  const joining = NODE_POLICIES.map((name) =>
    declarer
      .within(name)
      .declare(IamRolePolicyAttachment, { role: role.name, policyArn: `arn:${partition}:iam::aws:policy/${name}` }),
  );
  return { roleArn: role.arn, role, permissions: [...permissions, ...joining] };
}

function declareRole(
  declarer: Declarer,
  group: ProfileNeeds,
  managedPolicyArns?: string[],
): { role: IamRole; permissions: ITerraformDependable[] } {
  const { spec, policy, tags } = group;
  const role = declarer.declare(IamRole, {
    namePrefix: namePrefixOf(group),
    assumeRolePolicy: TRUST_EC2,
    permissionsBoundary: literal(spec.iam?.permissionsBoundary),
    tags,
  });
  const inline =
    policy === undefined ? [] : [declarer.declare(IamRolePolicy, { name: "ivol-guest", role: role.name, policy })];
  return { role, permissions: [...inline, ...attachPolicies(declarer, role.name, managedPolicyArns)] };
}

const namePrefixOf = ({ name }: ProfileNeeds): string => `${name.slice(0, 32)}-`;

function attachPolicies(declarer: Declarer, role: string, arns: string[] = []): IamRolePolicyAttachment[] {
  const [known, deferred] = isToken(arns) ? [[], arns] : [arns.filter((arn) => !isToken(arn)), arns.filter(isToken)];
  const attachments = [...new Set(known)]
    .sort()
    .map((arn) => declarer.within(shortHash(arn)).declare(IamRolePolicyAttachment, { role, policyArn: literal(arn) }));
  if (deferred.length === 0) return attachments;
  // A token has no text to make an address from.
  const count = TerraformCount.of(Fn.lengthOf(deferred));
  const policyArn = Token.asString(Fn.element(deferred, count.index));
  return [...attachments, declarer.declare(IamRolePolicyAttachment, { count, role, policyArn })];
}

/** A statement of an IAM policy, as AWS's documentation writes it. */
export interface PolicyStatement {
  /** A name for the statement. @default - none */
  readonly Sid?: string;
  /** Whether it allows or denies. @default "Allow" */
  readonly Effect?: "Allow" | "Deny";
  /** The actions, such as `s3:GetObject`. */
  readonly Action: string | string[];
  /** The ARNs, or `*`. A policy variable in them, such as `${aws:userid}`, is left for IAM. */
  readonly Resource: string | string[];
  /** By operator and then by key, such as `{ Bool: { "aws:SecureTransport": "true" } }`. @default - none */
  readonly Condition?: Record<string, Record<string, string | string[]>>;
}

/** The inline policy that holds a program's own statements. Declaring it again replaces them. */
export function declareAddedPolicy(
  declarer: Declarer,
  role: IamRole,
  statements: readonly PolicyStatement[],
): IamRolePolicy {
  const document = withLiterals(policyDocument(statements));
  // Through a local, Terraform encodes the tokens' values, which may be lists.
  const policy = Fn.jsonencode(declarer.local(document).expression);
  return declarer.declare(IamRolePolicy, { name: "ivol-added", role: role.name, policy });
}

function withLiterals(value: unknown): unknown {
  if (typeof value === "string") return literal(value);
  if (isToken(value)) return value;
  if (Array.isArray(value)) return value.map(withLiterals);
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withLiterals(inner)]));
}
