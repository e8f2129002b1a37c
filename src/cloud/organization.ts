/** The accounts of an AWS organisation, and the way into each. */
import { paginateListAccounts, OrganizationsClient } from "@aws-sdk/client-organizations";
import { AssumeRoleCommand, STSClient } from "@aws-sdk/client-sts";
import { attempt, type Clients } from "./clients";
import { BEFORE_PARSING, required, requireWholeReply } from "./replies";

export interface MemberAccount {
  readonly id: string;
  readonly name: string;
  readonly partition: string;
}

export function activeAccounts(clients: Clients): Promise<MemberAccount[]> {
  const client = new OrganizationsClient(clients.settings);
  return attempt(clients, "organizations:ListAccounts", async () => {
    const active: MemberAccount[] = [];
    for await (const page of paginateListAccounts({ client }, {})) {
      for (const { Id: id = "", Name: name = "", Arn = "", State, Status } of required(page, "Accounts")) {
        if ((State ?? Status) === "ACTIVE") active.push({ id, name, partition: Arn.split(":")[1] ?? "aws" });
      }
    }
    if (active.length === 0) throw new Error("the reply names no active account");
    return active;
  }).finally(() => client.destroy());
}

/** Keys that last an hour. */
export function assumeRole(
  clients: Clients,
  { id, partition }: MemberAccount,
  role: string,
): Promise<Clients["settings"]["credentials"]> {
  const sts = new STSClient(clients.settings);
  sts.middlewareStack.add(requireWholeReply, BEFORE_PARSING);
  const command = new AssumeRoleCommand({
    RoleArn: `arn:${partition}:iam::${id}:role/${role}`,
    RoleSessionName: "ivol-audit",
  });
  return attempt(clients, "sts:AssumeRole", async () => {
    const { AccessKeyId, SecretAccessKey, SessionToken } = (await sts.send(command)).Credentials ?? {};
    if (!AccessKeyId || !SecretAccessKey) throw new Error("the reply holds no keys");
    return { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey, sessionToken: SessionToken };
  }).finally(() => sts.destroy());
}
