import { join } from "node:path";
import { ivol } from "../testbed/cli";
import { scratch } from "../testbed/files";

export const GiB = 2 ** 30;

const object = (kind: string, name: string, rest, metadata = {}) => ({
  apiVersion: kind === "StorageClass" ? "storage.k8s.io/v1" : "v1",
  kind,
  metadata: { name, ...metadata },
  ...rest,
});

export const list = (items: unknown[]) => ({
  apiVersion: "v1",
  items,
  kind: "List",
  metadata: { resourceVersion: "" },
});

export const storageClass = (name: string, parameters = {}, metadata = {}) =>
  object("StorageClass", name, { provisioner: "rbd.csi.ceph.com", parameters }, metadata);

export const localClass = (name: string) =>
  object("StorageClass", name, { provisioner: "kubernetes.io/no-provisioner" });

export const node = (name: string, labels = {}) => object("Node", name, {}, { labels });

export const volume = (name: string, storage: unknown, spec = {}, phase = "Available") =>
  object("PersistentVolume", name, {
    spec: { accessModes: ["ReadWriteOnce"], capacity: { storage }, ...spec },
    status: { phase },
  });

export const claim = (
  name: string,
  storage: unknown,
  spec = {},
  status: object = { phase: "Pending" },
  metadata = {},
) =>
  object(
    "PersistentVolumeClaim",
    name,
    { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } }, ...spec }, status },
    { namespace: "default", ...metadata },
  );

/** The fields of a ceph-csi volume. */
export const inPool = (pool: string, attributes = {}) => ({
  csi: { driver: "rbd.csi.ceph.com", volumeHandle: "image", volumeAttributes: { pool, ...attributes } },
});

export const claimedBy = (name: string, uid?: string) => ({ claimRef: { namespace: "default", name, uid } });

/** A claim and its volume. */
export const bound = (name: string, storage: string, spec: object, request = storage) => [
  volume(`pv-${name}`, storage, { ...spec, ...claimedBy(name) }, "Bound"),
  claim(name, request, { volumeName: `pv-${name}` }, { phase: "Bound", capacity: { storage } }),
];

/** The fields of a local volume on whichever node meets the requirement. */
export const localOn = (requirement: object, storageClassName = "local") => ({
  storageClassName,
  local: { path: "/dev/disk/by-uuid/0" },
  nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [requirement] }] } },
});
export const host = (...values: string[]) => ({ key: "kubernetes.io/hostname", operator: "In", values });
export const carrier = (id: string) => ({ key: `volume.ivol.dev/${id}`, operator: "Exists" });

/** `ceph df -f json`, from each pool's stored and max avail in GiB, and any further fields. */
export const df = (pools: Record<string, [stored: number, maxAvail: number, more?: object]>, rawFree = 100_000) => ({
  stats: { total_avail_bytes: rawFree * GiB },
  pools: Object.entries(pools).map(([name, [stored, maxAvail, more]], id) => ({
    name,
    id,
    stats: { stored: Math.round(stored * GiB), max_avail: Math.round(maxAvail * GiB), ...more },
  })),
});

/** An entry of `ceph osd pool ls detail -f json`. */
export const layout = (pool_name: string, size: number, crush_rule = 0, more = {}) => ({
  pool_name,
  type: 1,
  size,
  crush_rule,
  quota_max_bytes: 0,
  ...more,
});

/** Runs the command on these inputs. Each is text, or else saved as JSON. */
export function capacity(
  inputs: { volumes?: unknown; df?: unknown; pools?: unknown; columns?: number },
  ...args: string[]
) {
  const { volumes = [], df, pools, columns } = inputs;
  const given = Object.entries({
    volumes: Array.isArray(volumes) ? list(volumes) : volumes,
    "ceph-df": df,
    "ceph-pools": pools,
  }).filter(([, value]) => value !== undefined);
  const saved = (value) =>
    typeof value === "string" || Buffer.isBuffer(value) ? value : JSON.stringify(value, null, 2);
  const folder = scratch(Object.fromEntries(given.map(([flag, value]) => [flag, saved(value)])));
  return ivol(["capacity", ...given.flatMap(([flag]) => [`--${flag}`, join(folder, flag)]), ...args], { columns });
}

export async function report(inputs: Parameters<typeof capacity>[0], ...args: string[]) {
  const result = await capacity(inputs, ...args, "--format", "json");
  if (result.code === 2) throw new Error(result.stderr);
  return result.json;
}

/** One figure of every pool, in GiB. */
export const inGiB = ({ pools }, field: string) =>
  Object.fromEntries(pools.map((pool) => [pool.name, pool[`${field}Bytes`] / GiB]));
