import type { ClusterAccess } from "../../kubernetes/kubectl";
import { type ClusterNode, readNodes } from "../../kubernetes/nodes";
import { shellCommand } from "../../text/shell";
import { listed } from "../../text/wording";
import { completeness } from "../failures";
import type { Coverage } from "../inventory/coverage";
import { judgeDisk, unknown, type DiskVerdict } from "./backings";
import { type Dependents, type PersistentVolume, readDependents, readVolumes } from "./objects";
import { type SearchScope, mismatch, type Search, searchAccount } from "./search";

/** `terminating`: its deletion is accepted, and something holds it up. `skipped`: something changed after the plan. */
export type PruneOutcome = "planned" | "removed" | "terminating" | "skipped" | "failed" | "unknown" | "kept";

export interface PruneStep extends Dependents {
  readonly volume: PersistentVolume;
  readonly outcome: PruneOutcome;
  readonly reason: string;
}

export interface Pruning extends Coverage {
  readonly applied: boolean;
  /** How many PersistentVolumes of ours the cluster has. */
  readonly checked: number;
  /** One for each of them, apart from those whose disk exists and is on a Node. */
  readonly steps: readonly PruneStep[];
}

const OUTCOMES = { gone: "planned", unknown: "unknown", exists: "kept" } as const;

export async function planPruning(cluster: string, access: ClusterAccess, account: SearchScope): Promise<Pruning> {
  const volumes = await readVolumes(access);
  const nodes = await readNodes(access);
  const search = await searchAccount(account, volumes, nodes);
  const doubts = search.failures.length > 0 ? search.failures : mismatch(cluster, nodes, search);
  // A volume that was found exists, whatever else the search missed.
  const restsOnAbsence = volumes.some(({ volumeId, store }) =>
    store ? !search.instances.has(store.instanceId) : volumeId !== undefined && !search.volumes.has(volumeId),
  );
  const failures = restsOnAbsence ? doubts : [];
  const { forbidden } = search;
  return {
    regions: account.regions.map(({ name }) => name).filter((name) => !forbidden.includes(name)),
    ...completeness(failures),
    notes: forbidden.length > 0 ? [`Not searched, because a policy forbids it: ${listed(forbidden, "and")}.`] : [],
    applied: false,
    checked: volumes.length,
    steps: await stepsFor(access, volumes, nodes, { ...search, failures }),
  };
}

export async function stepsFor(
  access: ClusterAccess,
  volumes: readonly PersistentVolume[],
  nodes: readonly ClusterNode[],
  search: Search,
): Promise<PruneStep[]> {
  const verdicts = new Map<PersistentVolume, DiskVerdict>();
  for (const volume of volumes) {
    const carriers = nodes.filter(({ labels }) => volume.nodeLabel in labels);
    const verdict = judgeDisk(volume, carriers, search, nodes);
    if (verdict.disk !== "exists" || carriers.length === 0) verdicts.set(volume, verdict);
  }
  const dependentsOf = await readDependents(access, [...verdicts.keys()]);
  return [...verdicts].map(([volume, verdict]) => {
    const dependents = dependentsOf(volume);
    const { disk, reason } = (verdict.disk === "gone" && stillNeeded(volume, dependents, volumes, search)) || verdict;
    return { volume, ...dependents, outcome: OUTCOMES[disk], reason };
  });
}

/** Why the objects of a disk that is gone must stay all the same. */
function stillNeeded(
  volume: PersistentVolume,
  { claim, pods }: Dependents,
  all: readonly PersistentVolume[],
  { formerSlots }: Search,
): DiskVerdict | undefined {
  const user = pods.find(({ running }) => running);
  if (user) return unknown(`its disk was not found, but the pod ${user.name} is Running`);
  const slot = formerSlots.get(volume.volumeId ?? "");
  // A rebind that was interrupted has deleted the claim, and has reserved the new PersistentVolume for its name.
  const isSuccessor = ({ claimRef }: PersistentVolume): boolean =>
    claimRef?.uid === "" && claimRef.name === volume.claimRef?.name && claimRef.namespace === volume.claimRef.namespace;
  if (slot === undefined || !(claim ?? all.some(isSuccessor))) return undefined;
  const { cluster, group, name } = slot;
  const rebind = shellCommand(["ivol", "rebind", "--cluster", cluster, "--group", group, "--slot", name]);
  return { disk: "exists", reason: `its slot still exists; once that is restored, \`${rebind}\` moves the claim` };
}
