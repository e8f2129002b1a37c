import { printable } from "../report/terminal";
import type { Assessment } from "./assess";

type Labels = Readonly<Record<string, string | null>>;

const POOL_GAUGES = [
  ["total", "totalBytes", "What the pool can hold, within its quota."],
  ["stored", "storedBytes", "What has been written to the pool, without replicas."],
  ["reserved", "reservedBytes", "What Kubernetes has promised from the pool."],
  ["shared", "sharedBytes", "What other pools on the same disks have promised and not yet written."],
  ["available", "availableBytes", "What can still be promised; negative if the pool is over-committed."],
] as const;

const LOCAL_GAUGES = [
  ["total", "totalBytes", "The size of all local volumes."],
  ["bound", "boundBytes", "The size of the local volumes that are claimed."],
  ["released", "releasedBytes", "The size of the local volumes whose claim is gone."],
  ["free", "freeBytes", "The size of the local volumes that can be claimed."],
  ["largest_free", "largestFreeBytes", "The size of the largest local volume that can be claimed."],
] as const;

/** The text exposition format, as the node exporter's textfile collector reads it. */
export function capacityMetrics({ pools, local, unmapped }: Assessment): string {
  const uncounted = new Map<string, bigint>();
  for (const { storageClass, reason, sizeBytes } of unmapped) {
    const labels = labelSet({ storage_class: storageClass, reason });
    uncounted.set(labels, (uncounted.get(labels) ?? 0n) + sizeBytes);
  }
  return [
    ...POOL_GAUGES.flatMap(([name, field, help]) =>
      gauge(
        `pool_${name}`,
        help,
        pools.map((pool) => [labelSet({ pool: pool.name }), pool[field]]),
      ),
    ),
    ...LOCAL_GAUGES.flatMap(([name, field, help]) =>
      gauge(
        `local_${name}`,
        help,
        local.map((row) => [labelSet({ storage_class: row.storageClass, node: row.node }), row[field]]),
      ),
    ),
    ...gauge("unmapped", "The size of the volumes and claims that are counted nowhere else.", [...uncounted]),
  ].join("\n");
}

function gauge(
  subject: string,
  help: string,
  samples: readonly (readonly [labels: string, value: bigint])[],
): string[] {
  if (samples.length === 0) return [];
  const name = `ivol_capacity_${subject}_bytes`;
  const lines = samples.map(([labels, value]) => `${name}{${labels}} ${value}`);
  return [`# HELP ${name} ${help}`, `# TYPE ${name} gauge`, ...lines];
}

function labelSet(labels: Labels): string {
  return Object.entries(labels)
    .map(([name, value]) => `${name}="${printable(value ?? "").replace(/["\\]/g, "\\$&")}"`)
    .join(",");
}
