import { IamInstanceProfile } from "@cdktf/provider-aws/lib/iam-instance-profile";
import { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import { IamRolePolicy } from "@cdktf/provider-aws/lib/iam-role-policy";
import { IamRolePolicyAttachment } from "@cdktf/provider-aws/lib/iam-role-policy-attachment";
import { Fn, type ITerraformDependable, TerraformCount, Token } from "cdktf";
import type { IamOptions } from "../spec/instances/types";
import { Declarer, shortHash } from "./declarer";
import type { Tags } from "./tags";
import { isToken, literal } from "./tokens";

export interface Profile {
  readonly name: string;
  readonly role?: IamRole;
  readonly instanceProfile?: IamInstanceProfile;
  /** What must be in place before an instance boots. */
  readonly rights: ITerraformDependable[];
}

const TRUST_EC2 = JSON.stringify({
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }],
});

/** The user's profile, or a new one whose role has `policy` and nothing that the user did not ask for. */
export function declareProfile(
  declarer: Declarer,
  group: { readonly name: string; readonly iam?: IamOptions; readonly policy?: string; readonly tags: Tags },
): Profile {
  const { iam = {}, policy, tags } = group;
  if (iam.profile !== undefined) {
    // The last part of an ARN is the name, and a name has no slash.
    const name = isToken(iam.profile) ? Fn.basename(iam.profile) : literal(iam.profile.replace(/^.*\//, ""));
    return { name, rights: [] };
  }
  const namePrefix = `${group.name.slice(0, 32)}-`;
  const permissionsBoundary = literal(iam.permissionsBoundary);
  const role = declarer.declare(IamRole, { namePrefix, assumeRolePolicy: TRUST_EC2, permissionsBoundary, tags });
  const instanceProfile = declarer.declare(IamInstanceProfile, { namePrefix, role: role.name });
  const inline =
    policy === undefined ? [] : [declarer.declare(IamRolePolicy, { name: "ivol-guest", role: role.name, policy })];
  const rights = [...inline, ...attachPolicies(declarer, role.name, iam.managedPolicyArns)];
  return { name: instanceProfile.name, role, instanceProfile, rights };
}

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
