import { isDeepStrictEqual } from "node:util";
import { quantityBytes } from "../kubernetes/quantity";
import { isRecord, type UnknownRecord } from "../text/parsed";
import { UserError } from "../text/user-error";
import { larger } from "./arithmetic";

export const KUBECTL_COMMAND = "kubectl get pv,pvc,sc,nodes -A -o json";

export interface ListedVolume {
  readonly name: string;
  readonly bytes: bigint;
  readonly storageClass: string | undefined;
  readonly state: "bound" | "released" | "unclaimed";
  /** As `namespace/name`. */
  readonly claim: string | undefined;
  readonly claimUid: string | undefined;
  readonly pool: string | undefined;
  readonly isLocal: boolean;
  readonly isInstanceStore: boolean;
  readonly nodeAffinity: unknown;
}

export interface Claim {
  /** As `namespace/name`. */
  readonly name: string;
  readonly uid: string | undefined;
  /** The largest of what it asks for and what it has. */
  readonly bytes: bigint;
  /** Undefined asks for the default class, and empty for none. */
  readonly storageClass: string | undefined;
  readonly volume: string | undefined;
  readonly phase: string | undefined;
}

export interface ListedClass {
  readonly name: string;
  readonly pool: string | undefined;
  readonly isLocal: boolean;
  /** When it was made, if it is marked as the default. */
  readonly defaultSince: string | undefined;
}

export interface Node {
  readonly name: string;
  readonly labels: UnknownRecord;
}

/** The storage of a cluster, by name. */
export interface ClusterStorage {
  readonly volumes: ReadonlyMap<string, ListedVolume>;
  readonly claims: ReadonlyMap<string, Claim>;
  readonly classes: ReadonlyMap<string, ListedClass>;
  readonly nodes: ReadonlyMap<string, Node>;
}

const NOTHING: UnknownRecord = {};
const record = (value: unknown): UnknownRecord => (isRecord(value) ? value : NOTHING);
const text = (value: unknown): string | undefined => (typeof value === "string" && value !== "" ? value : undefined);

/** Takes from Kubernetes objects what bears on capacity. Objects of other kinds are passed over. */
export function takeInventory(objects: readonly UnknownRecord[], file: string): ClusterStorage {
  const volumes = new Map<string, ListedVolume>();
  const claims = new Map<string, Claim>();
  const classes = new Map<string, ListedClass>();
  const nodes = new Map<string, Node>();
  const add = <Entry extends { name: string }>(entries: Map<string, Entry>, kind: string, entry: Entry): void => {
    const earlier = entries.get(entry.name);
    if (earlier === undefined) entries.set(entry.name, entry);
    else if (!isDeepStrictEqual(earlier, entry)) {
      throw new UserError(`${file} has two different versions of ${kind} ${entry.name}. Keep one list of one cluster.`);
    }
  };
  for (const object of objects) {
    const { kind } = object;
    if (kind === "PersistentVolume") add(volumes, kind, readVolume(object, file));
    else if (kind === "PersistentVolumeClaim") add(claims, kind, readClaim(object, file));
    else if (kind === "StorageClass") add(classes, kind, readClass(object, file));
    else if (kind === "Node") add(nodes, kind, readNode(object, file));
  }
  if (objects.length > 0 && volumes.size + claims.size + classes.size + nodes.size === 0) {
    throw new UserError(
      `${file} has a ${String(objects[0]?.kind)}, but no volume, claim or storage class. ` +
        `Expected the output of \`${KUBECTL_COMMAND}\`.`,
    );
  }
  return { volumes, claims, classes, nodes };
}

function readVolume(object: UnknownRecord, file: string): ListedVolume {
  const name = nameOf(object, file);
  const spec = record(object.spec);
  const claimRef = record(spec.claimRef);
  const claim = text(claimRef.name) && claimName(claimRef.namespace, claimRef.name as string);
  const { phase } = record(object.status);
  const isReleased = phase === "Released" || phase === "Failed";
  const isLocal = spec.local !== undefined || spec.hostPath !== undefined;
  return {
    name,
    bytes: storageBytes(file, spec.capacity, "spec.capacity", "PersistentVolume", name),
    storageClass: classOf(object) || undefined,
    // A volume that names its claim is spoken for, even before the controller has bound it.
    state: isReleased ? "released" : phase === "Bound" || claim ? "bound" : "unclaimed",
    claim,
    claimUid: text(claimRef.uid),
    pool: spec.rbd
      ? (text(record(spec.rbd).pool) ?? "rbd")
      : poolOf(record(spec.csi).volumeAttributes ?? record(spec.flexVolume).options),
    isLocal,
    isInstanceStore: isLocal && "ivol.dev/instance-store" in record(record(object.metadata).labels),
    nodeAffinity: isLocal ? spec.nodeAffinity : undefined,
  };
}

function readClaim(object: UnknownRecord, file: string): Claim {
  const [metadata, spec, status] = [record(object.metadata), record(object.spec), record(object.status)];
  const name = claimName(metadata.namespace, nameOf(object, file));
  const kind = "PersistentVolumeClaim";
  let bytes = storageBytes(file, record(spec.resources).requests, "spec.resources.requests", kind, name);
  if (record(status.capacity).storage)
    bytes = larger(bytes, storageBytes(file, status.capacity, "status.capacity", kind, name));
  // A request can be lowered after an expansion has begun, and only this still shows the expansion.
  if (record(status.allocatedResources).storage) {
    bytes = larger(bytes, storageBytes(file, status.allocatedResources, "status.allocatedResources", kind, name));
  }
  return {
    name,
    uid: text(metadata.uid),
    bytes,
    storageClass: classOf(object),
    volume: text(spec.volumeName),
    phase: text(status.phase),
  };
}

function readClass(object: UnknownRecord, file: string): ListedClass {
  const metadata = record(object.metadata);
  const isDefault = ["storageclass.kubernetes.io", "storageclass.beta.kubernetes.io"].some(
    (prefix) => String(record(metadata.annotations)[`${prefix}/is-default-class`]) === "true",
  );
  return {
    name: nameOf(object, file),
    pool: poolOf(object.parameters) ?? (object.provisioner === "kubernetes.io/rbd" ? "rbd" : undefined),
    isLocal: object.provisioner === "kubernetes.io/no-provisioner",
    defaultSince: isDefault ? (text(metadata.creationTimestamp) ?? "") : undefined,
  };
}

function readNode(object: UnknownRecord, file: string): Node {
  return { name: nameOf(object, file), labels: record(record(object.metadata).labels) };
}

/** With a data pool, as erasure coding needs, `pool` holds only the image's header. The others are Rook's old names. */
function poolOf(attributes: unknown): string | undefined {
  const { dataPool, dataBlockPool, pool, blockPool } = record(attributes);
  return text(dataPool) ?? text(dataBlockPool) ?? text(pool) ?? text(blockPool);
}

/** Kubernetes still honours the annotation, and before the field. */
function classOf(object: UnknownRecord): string | undefined {
  const annotations = record(record(object.metadata).annotations);
  const name = annotations["volume.beta.kubernetes.io/storage-class"] ?? record(object.spec).storageClassName;
  return typeof name === "string" ? name : undefined;
}

function claimName(namespace: unknown, name: string): string {
  return `${text(namespace) ?? "default"}/${name}`;
}

function nameOf(object: UnknownRecord, file: string): string {
  const name = text(record(object.metadata).name);
  if (name !== undefined) return name;
  throw new UserError(`${file} has a ${String(object.kind)} with no metadata.name. Is the file cut off, or edited?`);
}

/** Reads the `storage` of a map of resources. `path`, `kind` and `name` are for the message. */
function storageBytes(file: string, resources: unknown, path: string, kind: string, name: string): bigint {
  const value = record(resources).storage;
  // kubectl quotes a bare number, and people don't. Beyond 2^53 parsing has already changed it.
  const isExact = typeof value === "number" && value <= Number.MAX_SAFE_INTEGER;
  const bytes = typeof value === "string" || isExact ? quantityBytes(String(value)) : undefined;
  if (bytes !== undefined) return bytes;
  const found = value === undefined ? "missing" : JSON.stringify(value).slice(0, 60);
  throw new UserError(
    `${file}: ${path}.storage of ${kind} ${name} is ${found}; expected a quantity such as 10Gi, 500M or 1e9.`,
  );
}
