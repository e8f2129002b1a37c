import type { Source } from "../input/read";
import { type ClusterAccess, kubectl, kubectlGet, NotInstalled, outputOf } from "../kubernetes/kubectl";
import { type UnknownRecord, valueAt } from "../text/parsed";
import { unlessRefused, UserError } from "../text/user-error";
import { listed } from "../text/wording";

const DF = ["df", "detail", "-f", "json"];
const POOLS = ["osd", "pool", "ls", "detail", "-f", "json"];
const TOOLBOX_LABEL = "app=rook-ceph-tools";

/** Where to ask. Every command that is run only reads. */
export interface Live extends ClusterAccess {
  /** The namespace of Rook's toolbox, if `ceph` is to run there and nowhere else. */
  readonly toolbox?: string;
  readonly warn: (text: string) => void;
}

export interface CephReports {
  readonly df: Source;
  readonly pools: Source;
}

/** Volumes, claims and classes; and nodes, if local volumes need them and the user may list them. */
export async function liveObjects(live: Live): Promise<UnknownRecord[]> {
  const objects = await kubectlGet(live, "pv,pvc,sc", "--all-namespaces");
  if (!objects.some((object) => valueAt(object, "spec", "local") ?? valueAt(object, "spec", "hostPath")))
    return objects;
  return objects.concat((await unlessRefused(kubectlGet(live, "nodes"), live.warn)) ?? []);
}

/** Ceph's reports. Where nothing needs them, a cluster without Ceph is no fault. */
export async function liveCeph(live: Live, needed: boolean): Promise<CephReports | undefined> {
  if (!needed) return unlessRefused(askCeph(live), live.warn);
  const reports = await askCeph(live);
  if (reports !== undefined) return reports;
  throw new UserError(
    "Can't reach Ceph: `ceph` is not on the PATH, and Rook's toolbox is not running. " +
      "Provide either, or give --ceph-df FILE.",
  );
}

/** From `ceph` if it is installed, and else from Rook's toolbox. Undefined if there is neither. */
async function askCeph(live: Live): Promise<CephReports | undefined> {
  const reports = async (ceph: (args: string[]) => Promise<Source>): Promise<CephReports> => ({
    df: await ceph(DF),
    pools: await ceph(POOLS),
  });
  if (live.toolbox === undefined) {
    try {
      return await reports((args) => outputOf(live, "ceph", args));
    } catch (error) {
      if (!(error instanceof NotInstalled)) throw error;
    }
  }
  const pod = await findToolbox(live);
  return (
    pod && reports((args) => kubectl(live, ["exec", `--namespace=${pod.namespace}`, pod.name, "--", "ceph", ...args]))
  );
}

async function findToolbox(live: Live): Promise<{ namespace: string; name: string } | undefined> {
  const where = live.toolbox === undefined ? "--all-namespaces" : `--namespace=${live.toolbox}`;
  const pods = (await kubectlGet(live, "pods", where, `--selector=${TOOLBOX_LABEL}`))
    .filter((pod) => valueAt(pod, "status", "phase") === "Running" && !valueAt(pod, "metadata", "deletionTimestamp"))
    .map((pod) => pod.metadata as { namespace: string; name: string });
  const namespaces = [...new Set(pods.map((pod) => pod.namespace))];
  if (namespaces.length > 1) {
    throw new UserError(`Rook's toolbox runs in ${listed(namespaces, "and")}. Choose with --toolbox NAMESPACE.`);
  }
  if (pods.length === 0 && live.toolbox !== undefined) {
    throw new UserError(`No pod with the label ${TOOLBOX_LABEL} is running in ${live.toolbox}. Start Rook's toolbox.`);
  }
  return pods[0];
}
