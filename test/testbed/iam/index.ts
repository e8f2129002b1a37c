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

const TRUST_ANYONE = {
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: "*" }],
};

/** The test's side of `enforcement.py`, in the emulator at this endpoint. */
export function iamOf(endpoint: string) {
  const record = scratchFile("verdicts.jsonl", "");
  const evaluator = [process.execPath, join(__dirname, "evaluator.mjs"), join(TOOLS, "iam")];

  /** Calls IAM or STS as the administrator, and returns a reader of the answer's fields. */
  async function administer(service: string, Action: string, parameters: Record<string, string>) {
    const authorization = `AWS4-HMAC-SHA256 Credential=testing/20000101/us-east-1/${service}/aws4_request`;
    const body = new URLSearchParams({ Action, ...parameters });
    const answer = await fetch(endpoint, { method: "POST", body, headers: { authorization } });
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

  const verdicts = (): Verdict[] =>
    readFileSync(record, "utf8")
      .split("\n")
      .flatMap((line) => (line ? JSON.parse(line) : []));

  return {
    settings: { IVOL_IAM_RECORD: record, IVOL_IAM_EVALUATOR: JSON.stringify(evaluator) },
    refusals: () => verdicts().filter(({ result }) => result !== "Allowed"),

    /** For each role that has made a call, the grants of its inline policy that allowed none, as `Sid action`. */
    async unusedGrants() {
      const unused: Record<string, string[]> = {};
      for (const role of new Set(verdicts().map((verdict) => verdict.role))) {
        const own = verdicts().filter((verdict) => verdict.role === role);
        const used = new Set(own.flatMap(({ sids, action }) => sids.map((sid) => `${sid} ${action}`)));
        unused[role] = (await grantsOf(role)).filter((grant) => !used.has(grant));
      }
      return unused;
    },

    /** Makes a role with this policy alone, and returns the credentials of a session of it. */
    async assumeNewRole(RoleName: string, policy: object) {
      const role = await administer("iam", "CreateRole", {
        RoleName,
        AssumeRolePolicyDocument: JSON.stringify(TRUST_ANYONE),
      });
      await administer("iam", "PutRolePolicy", {
        RoleName,
        PolicyName: "only",
        PolicyDocument: JSON.stringify(policy),
      });
      const session = await administer("sts", "AssumeRole", { RoleArn: role("Arn"), RoleSessionName: "test" });
      return {
        accessKeyId: session("AccessKeyId"),
        secretAccessKey: session("SecretAccessKey"),
        sessionToken: session("SessionToken"),
      };
    },
  };
}
