import type { Gauge } from "../report/document";
import type { Assessment } from "./assess";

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

export function capacityMetrics({ pools, local, unmapped }: Assessment): Gauge[] {
  const gauge = (subject: string, help: string, samples: Gauge["samples"]): Gauge => ({
    name: `ivol_capacity_${subject}_bytes`,
    help,
    samples,
  });
  const ofPools = (field: (typeof POOL_GAUGES)[number][1]): Gauge["samples"] =>
    pools.map((pool) => ({ labels: { pool: pool.name }, value: pool[field] }));
  const ofNodes = (field: (typeof LOCAL_GAUGES)[number][1]): Gauge["samples"] =>
    local.map((row) => ({ labels: { storage_class: row.storageClass, node: row.node }, value: row[field] }));
  const uncounted = unmapped.map(({ storageClass, reason, sizeBytes }) => ({
    labels: { storage_class: storageClass, reason },
    value: sizeBytes,
  }));
  return [
    ...POOL_GAUGES.map(([name, field, help]) => gauge(`pool_${name}`, help, ofPools(field))),
    ...LOCAL_GAUGES.map(([name, field, help]) => gauge(`local_${name}`, help, ofNodes(field))),
    gauge("unmapped", "The size of the volumes and claims that are counted nowhere else.", uncounted),
    {
      name: "ivol_capacity_partial",
      help: "1 if volumes are in a pool that Ceph did not report, so that the pools' metrics miss it.",
      samples: [{ labels: {}, value: Number(unmapped.some(({ reason }) => reason === "pool-not-reported")) }],
    },
  ];
}
