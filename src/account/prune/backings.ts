/** Whether a PersistentVolume's disk exists. Each kind of disk has its own proof. */
import { VOLUME_ID } from "../../aws/identifiers";
import type { ClusterNode } from "../../kubernetes/nodes";
import { GENERATION_LABEL, type PersistentVolume } from "./objects";
import type { Search } from "./search";

export interface DiskVerdict {
  readonly disk: "exists" | "gone" | "unknown";
  readonly reason: string;
}

type Nodes = readonly ClusterNode[];

export const unknown = (reason: string): DiskVerdict => ({ disk: "unknown", reason });

function otherAccount({ account }: PersistentVolume, search: Search): string | undefined {
  return account !== undefined && account !== search.account ? `it is labelled with ${account}` : undefined;
}

function judgeEbs(volume: PersistentVolume, [carrier]: Nodes, search: Search): DiskVerdict {
  const [{ volumeId = "" }, { volumes, binned, failures }] = [volume, search];
  const found = volumes.get(volumeId);
  if (found) return { disk: "exists", reason: `${found.state} in ${found.zone}` };
  if (binned.has(volumeId)) {
    return { disk: "exists", reason: `in the Recycle Bin; \`ivol undelete ${volumeId}\` brings it back` };
  }
  if (failures.length > 0) return unknown("its volume was not found, but the search proves nothing");
  // EC2's listing lags behind a new volume.
  if (carrier) return unknown(`its volume was not found, but the Node ${carrier.name} has its label`);
  const doubt = volume.account === undefined ? search.secondAccountSign : otherAccount(volume, search);
  return doubt
    ? unknown(`its volume may be in another account: ${doubt}`)
    : { disk: "gone", reason: "no region has its volume" };
}

/** Its data is lost when its instance stops or terminates, or when the guest has found the disks blank. */
function judgeInstanceStore(volume: PersistentVolume, carriers: Nodes, search: Search, nodes: Nodes): DiskVerdict {
  const [{ instanceId, generation }, { instances, failures }] = [volume.store!, search];
  const instance = instances.get(instanceId);
  const [carrier] = carriers;
  if (instance === undefined) {
    if (failures.length > 0) return unknown(`${instanceId} was not found, but the search proves nothing`);
    if (carrier) return unknown(`${instanceId} was not found, but the Node ${carrier.name} has its label`);
    const doubt = otherAccount(volume, search);
    if (doubt) return unknown(`${instanceId} may be in another account: ${doubt}`);
    return { disk: "gone", reason: `no region has its instance, ${instanceId}` };
  }
  if (instance.state === "stopped") {
    if (carriers.some(({ ready }) => ready)) return unknown(`${instanceId} is stopped, but its Node is still Ready`);
    return { disk: "gone", reason: `${instanceId} is stopped, which wipes its instance store` };
  }
  if (carrier) return { disk: "exists", reason: `the Node ${carrier.name} has it` };
  // A missing label proves nothing: a Node that was created again has none at first.
  const isLater = (label: unknown): boolean =>
    typeof label === "string" && label.startsWith(`${instanceId}.`) && label !== generation;
  const generations = nodes.filter(({ ready }) => ready).map(({ labels }) => labels[GENERATION_LABEL]);
  return generations.some(isLater)
    ? { disk: "gone", reason: `${instanceId} has since found its instance store blank` }
    : unknown(`no Node has it, but ${instanceId} is ${instance.state}`);
}

/** `carriers` are those of the `nodes` that have the volume's label. */
export function judgeDisk(volume: PersistentVolume, carriers: Nodes, search: Search, nodes: Nodes): DiskVerdict {
  if (VOLUME_ID.test(volume.volumeId ?? "")) return judgeEbs(volume, carriers, search);
  if (volume.store) return judgeInstanceStore(volume, carriers, search, nodes);
  // A sparse file, logical volume or device. The disk under it may be retained, or its host may come back.
  return carriers.some(({ ready }) => ready)
    ? { disk: "exists", reason: "a Ready Node has it" }
    : unknown("it names no EBS volume, and no Ready Node has it");
}
