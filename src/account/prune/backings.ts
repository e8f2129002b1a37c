/** Whether a PersistentVolume's disk exists. Each kind of disk has its own proof, and so its own row. */
import { VOLUME_ID } from "../../aws/identifiers";
import type { ClusterNode } from "../../kubernetes/nodes";
import type { PersistentVolume } from "./objects";
import type { Search } from "./search";

export interface Verdict {
  readonly disk: "exists" | "gone" | "unknown";
  readonly reason: string;
}

interface Backing {
  holds(volume: PersistentVolume): boolean;
  /** `carriers` are the Nodes with the volume's label. */
  judge(volume: PersistentVolume, carriers: readonly ClusterNode[], search: Search): Verdict;
}

export const unknown = (reason: string): Verdict => ({ disk: "unknown", reason });

const EBS: Backing = {
  holds: ({ volumeId = "" }) => VOLUME_ID.test(volumeId),
  judge({ volumeId = "" }, [carrier], { volumes, failures }) {
    const found = volumes.get(volumeId);
    if (found) return { disk: "exists", reason: `${found.state} in ${found.zone}` };
    if (failures.length > 0) return unknown("its volume was not found, but the search proves nothing");
    // EC2's listing lags behind a new volume.
    if (carrier) return unknown(`its volume was not found, but the Node ${carrier.name} has its label`);
    return { disk: "gone", reason: "no region has its volume" };
  },
};

/** A sparse file, logical volume or device. The disk under it may be retained, or its host may come back. */
const LOCAL: Backing = {
  holds: () => true,
  judge: (_, carriers) =>
    carriers.some(({ ready }) => ready)
      ? { disk: "exists", reason: "a Ready Node has it" }
      : unknown("it names no EBS volume, and no Ready Node has it"),
};

/** The first that holds a volume judges it. */
const BACKINGS: readonly Backing[] = [EBS, LOCAL];

export function judgeDisk(volume: PersistentVolume, carriers: readonly ClusterNode[], search: Search): Verdict {
  return BACKINGS.find((backing) => backing.holds(volume))!.judge(volume, carriers, search);
}
