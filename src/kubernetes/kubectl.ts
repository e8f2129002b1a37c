import { execFile } from "node:child_process";
import type { Source } from "../input/read";
import type { UnknownRecord } from "../text/parsed";
import { UserError } from "../text/user-error";
import { KUBERNETES_LIST, kubernetesObjects } from "./list";

/** `ceph` waits five minutes for monitors that it can't reach, and `kubectl` for ever for a server that hangs. */
const TIMEOUT_SECONDS = 120;

export interface ClusterAccess {
  readonly context?: string;
  /** For a command that waits by design: how much longer than others it may take. */
  readonly extraSeconds?: number;
  readonly progress: (text: string) => void;
}

export class NotInstalled extends UserError {}

export async function kubectlGet(access: ClusterAccess, ...args: string[]): Promise<UnknownRecord[]> {
  return kubernetesObjects(await kubectl(access, ["get", ...args, "--output=json"]), "kubectl get");
}

/**
 * Asks for the deletion of the object at this API path, if it still has this UID. One that is gone, or that another of
 * its name has replaced, is no failure. Only the raw form of `kubectl delete` takes a precondition.
 */
export async function kubectlDelete(access: ClusterAccess, path: string, uid: string): Promise<void> {
  const options = JSON.stringify({ apiVersion: "v1", kind: "DeleteOptions", preconditions: { uid } });
  await kubectl(access, ["delete", `--raw=${path}`, "--filename=-"], options).catch((error: Error) => {
    if (!/Error from server \((NotFound|Conflict)\)/.test(error.message)) throw error;
  });
}

export function kubectl(access: ClusterAccess, args: string[], stdin?: string): Promise<Source> {
  const context = access.context === undefined ? [] : [`--context=${access.context}`];
  return outputOf(access, "kubectl", [...context, ...args], stdin);
}

export function outputOf(access: ClusterAccess, program: string, args: string[], stdin?: string): Promise<Source> {
  const name = `\`${[program, ...args].join(" ")}\``;
  access.progress(`Running ${name}`);
  const seconds = TIMEOUT_SECONDS + (access.extraSeconds ?? 0);
  const limits = { timeout: seconds * 1000, maxBuffer: KUBERNETES_LIST.maxMegabytes * 2 ** 20 };
  return new Promise((resolve, reject) => {
    execFile(program, args, { ...limits, killSignal: "SIGKILL" }, (error, text, complaint) => {
      if (error === null) return resolve({ name, text });
      if (error.code === "ENOENT") return reject(new NotInstalled(`This needs ${program}, which is not on the PATH.`));
      // kubectl logs each retry before it says what is wrong.
      const said = complaint.replace(/^[IWE]\d{4} .*\n/gm, "").trim();
      const cause = error.killed ? `no answer in ${seconds} s` : said || `it ended with ${error.code ?? error.signal}`;
      const isUnreachable = program === "kubectl" && /connection to the server|Unable to connect/.test(cause);
      const fix = isUnreachable ? " Check KUBECONFIG and --context." : "";
      reject(new UserError(`${name} failed: ${cause.slice(0, 2000)}${fix}`));
    })
      // A program that ends before it reads says why in its own failure.
      .stdin?.on("error", () => undefined)
      .end(stdin);
  });
}
