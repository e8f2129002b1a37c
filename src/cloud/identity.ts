import { attempt, type Clients } from "./clients";
import { BEFORE_PARSING, required, requireWholeReply } from "./replies";

/** The credentials' account. EC2 names an owner only beside what it lists; STS always does, and needs no right. */
export async function accountOf(clients: Clients): Promise<string> {
  const { GetCallerIdentityCommand, STSClient } = await import("@aws-sdk/client-sts");
  const sts = new STSClient(clients.settings);
  sts.middlewareStack.add(requireWholeReply, BEFORE_PARSING);
  return attempt(clients, "sts:GetCallerIdentity", async () =>
    required(await sts.send(new GetCallerIdentityCommand({})), "Account"),
  ).finally(() => sts.destroy());
}
