import { byText } from "../text/order";
import { valueAt } from "../text/parsed";
import { larger } from "./arithmetic";
import type { Node, ListedVolume } from "./inventory";

const HOSTNAME = "kubernetes.io/hostname";

/** The local volumes of one class on one node. */
export interface LocalCapacity {
  storageClass: string | null;
  /** Null if the list does not tell. */
  node: string | null;
  /** The list has nodes, and not this one. No claim can use its volumes, so none of them counts as free. */
  nodeGone: boolean;
  volumes: number;
  totalBytes: bigint;
  boundBytes: bigint;
  /** Neither in use nor free: the claim is gone, and its data is still there. */
  releasedBytes: bigint;
  freeBytes: bigint;
  /** A claim gets one whole volume, so this is the most that one can ask for. */
  largestFreeBytes: bigint;
}

/** `wiped` counts the volumes on instance store that no node has. A disk of that kind can't move, so they are left out. */
export function localCapacities(
  volumes: readonly ListedVolume[],
  nodes: readonly Node[],
): { readonly local: LocalCapacity[]; readonly wiped: number } {
  const findNode = nodeFinder(nodes);
  const present = new Set(nodes.map(({ name }) => name));
  let wiped = 0;
  const rows = new Map<string, LocalCapacity>();
  for (const { storageClass = null, nodeAffinity, state, bytes, isInstanceStore } of volumes) {
    const node = findNode(nodeAffinity);
    if (isInstanceStore && node === null && nodes.length > 0) {
      wiped++;
      continue;
    }
    const key = `${storageClass ?? ""}\n${node ?? ""}`;
    let row = rows.get(key);
    if (row === undefined) {
      const sums = { totalBytes: 0n, boundBytes: 0n, releasedBytes: 0n, freeBytes: 0n, largestFreeBytes: 0n };
      const nodeGone = node !== null && present.size > 0 && !present.has(node);
      rows.set(key, (row = { storageClass, node, nodeGone, volumes: 0, ...sums }));
    }
    row.volumes++;
    row.totalBytes += bytes;
    if (state === "bound") row.boundBytes += bytes;
    else if (state === "released") row.releasedBytes += bytes;
    else if (!row.nodeGone) {
      row.freeBytes += bytes;
      row.largestFreeBytes = larger(row.largestFreeBytes, bytes);
    }
  }
  const local = [...rows.values()].sort((a, b) => byText(a.storageClass, b.storageClass) || byText(a.node, b.node));
  return { local, wiped };
}

/** A function from a volume's node affinity to the one node that it allows, or null. */
function nodeFinder(nodes: Iterable<Node>): (affinity: unknown) => string | null {
  const carriers = new Map<string, string | null>();
  const hosts = new Map<unknown, string>();
  for (const { name, labels } of nodes) {
    hosts.set(labels[HOSTNAME], name);
    for (const label in labels) carriers.set(label, carriers.has(label) ? null : name);
  }
  const nodeOf = (requirement: unknown): string | undefined => {
    const [key, operator] = [valueAt(requirement, "key"), valueAt(requirement, "operator")];
    if (operator === "Exists") return carriers.get(String(key)) ?? undefined;
    const [value, ...others] = list(valueAt(requirement, "values"));
    if (operator !== "In" || typeof value !== "string" || others.length > 0) return undefined;
    return key === HOSTNAME ? (hosts.get(value) ?? value) : key === "metadata.name" ? value : undefined;
  };
  return (affinity) => {
    const [term, ...alternatives] = list(valueAt(affinity, "required", "nodeSelectorTerms"));
    if (alternatives.length > 0) return null;
    const requirements = ["matchFields", "matchExpressions"].flatMap((field) => list(valueAt(term, field)));
    return requirements.map(nodeOf).find((node) => node !== undefined) ?? null;
  };
}

function list(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}
