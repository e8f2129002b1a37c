import type { Listener } from "../text/listener";
import { UserError } from "../text/user-error";
import { type ClusterAccess, kubectl, NotInstalled } from "./kubectl";

export interface NamedContext extends ClusterAccess {
  readonly context: string;
}

/** The context that `--context` names, or else the current one. It stays the same even if someone switches meanwhile. */
export async function openContext(named: string | undefined, { progress, remark }: Listener): Promise<NamedContext> {
  const context = named ?? (await currentContext({ progress }));
  remark(`Using the Kubernetes context ${JSON.stringify(context)}.`);
  return { context, progress };
}

async function currentContext(access: ClusterAccess): Promise<string> {
  try {
    return (await kubectl(access, ["config", "current-context"])).text.trim();
  } catch (error) {
    if (error instanceof NotInstalled) throw error;
    throw new UserError("kubectl has no current context. Pass --context, or set KUBECONFIG.", { cause: error });
  }
}
