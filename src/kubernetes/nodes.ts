import { isRecord, listAt, textAt, type UnknownRecord, valueAt } from "../text/parsed";
import { type ClusterAccess, kubectl, kubectlDelete, kubectlGet } from "./kubectl";

/** At the end of a provider id, or as the name that kops and EC2's resource names give a Node. */
const INSTANCE_ID = /^(?:aws:\/\/.*\/)?(i-[0-9a-f]{8,17})(?:\.|$)/;

export interface ClusterNode {
  readonly name: string;
  readonly uid: string;
  readonly ready: boolean;
  readonly cordoned: boolean;
  readonly instanceId: string | undefined;
  readonly labels: UnknownRecord;
}

/** All Nodes, or those with this label. */
export async function readNodes(access: ClusterAccess, label?: string): Promise<ClusterNode[]> {
  const objects = await kubectlGet(access, "nodes", ...(label === undefined ? [] : [`--selector=${label}`]));
  return objects.map(({ metadata, spec, status }) => {
    const name = textAt(metadata, "name") ?? "";
    const labels = valueAt(metadata, "labels");
    return {
      name,
      uid: textAt(metadata, "uid") ?? "",
      ready: listAt(status, "conditions").some(
        (it) => textAt(it, "type") === "Ready" && textAt(it, "status") === "True",
      ),
      cordoned: valueAt(spec, "unschedulable") === true,
      instanceId: INSTANCE_ID.exec(textAt(spec, "providerID") ?? name)?.[1],
      labels: isRecord(labels) ? labels : {},
    };
  });
}

/** Cordons a Node and evicts its pods, as their disruption budgets allow. It forces nothing. */
export async function drainNode(access: ClusterAccess, { name }: ClusterNode, seconds: number): Promise<void> {
  const flags = ["--ignore-daemonsets", "--delete-emptydir-data", `--timeout=${seconds}s`];
  await kubectl({ ...access, extraSeconds: seconds }, ["drain", name, ...flags]);
}

export function deleteNode(access: ClusterAccess, { name, uid }: ClusterNode): Promise<void> {
  return kubectlDelete(access, `/api/v1/nodes/${name}`, uid);
}
