import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFile } from "../files";
import { TOOLS } from "../tools";

/** What IAM said of one action on one resource. A call may raise several such questions. */
export interface Verdict {
  role: string;
  action: string;
  resource: string;
  /** `Allowed`, `ImplicitlyDenied`, `ExplicitlyDenied`, or why the question could not be put. */
  result: string;
  /** The statements that allow it. */
  sids: string[];
}

/** The credentials under which the emulator takes a call for one by the role of this instance. */
export const instanceCredentials = (instanceId: string) => ({
  accessKeyId: instanceId,
  secretAccessKey: "testing",
  sessionToken: "testing/session+token=",
});

export const asEnvironment = ({
  accessKeyId,
  secretAccessKey,
  sessionToken,
}: ReturnType<typeof instanceCredentials>) => ({
  AWS_ACCESS_KEY_ID: accessKeyId,
  AWS_SECRET_ACCESS_KEY: secretAccessKey,
  AWS_SESSION_TOKEN: sessionToken,
});

const trusting = (Principal: object | string) => ({
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal }],
});

/** The account that the administrator's keys are for. */
export const OWN_ACCOUNT = "123456789012";

/** The test's side of `enforcement.py`, in the emulator at this endpoint. */
export function iamOf(endpoint: string) {
  const record = scratchFile("verdicts.jsonl", "");
  const evaluator = [process.execPath, join(__dirname, "evaluator.mjs"), join(TOOLS, "iam")];

  /** Calls IAM, STS or EC2 as an account's administrator, and returns a reader of the answer's fields. */
  async function administer(
    service: string,
    Action: string,
    parameters: Record<string, string>,
    account = OWN_ACCOUNT,
    region = "us-east-1",
  ) {
    const authorization = `AWS4-HMAC-SHA256 Credential=testing/20000101/${region}/${service}/aws4_request`;
    const body = new URLSearchParams({ Action, ...parameters });
    const answer = await fetch(endpoint, {
      method: "POST",
      body,
      headers: { authorization, "x-moto-account-id": account },
    });
    const xml = await answer.text();
    if (!answer.ok) throw new Error(`${service}:${Action} failed: ${xml}`);
    return (field: string) => new RegExp(`<${field}>([^<]*)`).exec(xml)![1]!;
  }

  async function grantsOf(RoleName: string): Promise<string[]> {
    const PolicyName = (await administer("iam", "ListRolePolicies", { RoleName }))("member");
    const stored = await administer("iam", "GetRolePolicy", { RoleName, PolicyName });
    const { Statement } = JSON.parse(decodeURIComponent(stored("PolicyDocument")));
    return Statement.flatMap(({ Sid, Action }) => [Action].flat().map((action) => `${Sid} ${action}`));
  }

  /** Makes a role with this policy alone, and returns its ARN. */
  async function createRole(RoleName: string, policy: object, account = OWN_ACCOUNT, trusted: object | string = "*") {
    const AssumeRolePolicyDocument = JSON.stringify(trusting(trusted));
    const role = await administer("iam", "CreateRole", { RoleName, AssumeRolePolicyDocument }, account);
    const PolicyDocument = JSON.stringify(policy);
    await administer("iam", "PutRolePolicy", { RoleName, PolicyName: "only", PolicyDocument }, account);
    return role("Arn");
  }

  const verdicts = (): Verdict[] =>
    readFileSync(record, "utf8")
      .split("\n")
      .flatMap((line) => (line ? JSON.parse(line) : []));

  return {
    settings: { IVOL_IAM_RECORD: record, IVOL_IAM_EVALUATOR: JSON.stringify(evaluator) },
    administer,
    createRole,
    refusals: () => verdicts().filter(({ result }) => result !== "Allowed"),

    /** For these roles, or each that has made a call, the grants of its policy that allowed none, as `Sid action`. */
    async unusedGrants(roles = verdicts().map((verdict) => verdict.role)) {
      const unused: Record<string, string[]> = {};
      for (const role of new Set(roles)) {
        const own = verdicts().filter((verdict) => verdict.role === role);
        const used = new Set(own.flatMap(({ sids, action }) => sids.map((sid) => `${sid} ${action}`)));
        unused[role] = (await grantsOf(role)).filter((grant) => !used.has(grant));
      }
      return unused;
    },

    /** Makes a role with this policy alone, and returns the credentials of a session of it. */
    async assumeNewRole(RoleName: string, policy: object) {
      const RoleArn = await createRole(RoleName, policy);
      const session = await administer("sts", "AssumeRole", { RoleArn, RoleSessionName: "test" });
      return {
        accessKeyId: session("AccessKeyId"),
        secretAccessKey: session("SecretAccessKey"),
        sessionToken: session("SessionToken"),
      };
    },
  };
}
