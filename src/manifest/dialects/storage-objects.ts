import { checkMountOptions, knowsOptionsOf, type MountTarget } from "../../mount-options/check";
import { DEVICE_SOURCES, SOURCES_WITHOUT_OPTIONS } from "../../mount-options/table";
import { choice, type Field, list, text } from "../../spec/field-kinds";
import { error, type Path, type Problem } from "../../spec/problem";
import { checkShape } from "../../spec/shape";
import { isRecord, type UnknownRecord, valueAt } from "../../text/parsed";
import { nearest } from "../../text/suggest";
import type { Dialect } from "../dialect";
import { ebsClassProblems } from "./ebs-class";

/** Kubernetes sets no limit but the size of a request. These are far beyond the one page that mount(2) takes. */
const MOUNT_OPTIONS = list("Mount options.", 1024, text("One option.", 65_536, { mayBeEmpty: true }));
const NAME = text("A filesystem or a driver.", 65_536, { mayBeEmpty: true });
const MODE = choice("The volume's mode.", ["Filesystem", "Block"]);

/** The sources of the volumes that Kubernetes's own provisioners make. */
const PROVISIONED: ReadonlyMap<unknown, string> = new Map([
  ["kubernetes.io/aws-ebs", "awsElasticBlockStore"],
  ["kubernetes.io/host-path", "hostPath"],
]);

const KINDS = ["StorageClass", "PersistentVolume"];

/** Kubernetes's own objects, of which the mount options and the parameters of an EBS class are checked. */
export const STORAGE_OBJECTS: Dialect = {
  apiGroups: ["storage.k8s.io"],
  owns: ({ kind }) => KINDS.includes(kind as string),
  meantKind: (_, kind = "") => nearest(kind, KINDS),
  check: (documents) =>
    documents.flatMap(({ value, locate }) => [...checkStorageObject(value), ...ebsClassProblems(value)].map(locate)),
  passesOver: (document) => !knowsOptionsOf(mountOf(document).target),
};

/** Reads a field that may be absent, and records a malformed one. */
type Read = <Value>(field: Field, ...path: Path) => Value | undefined;

/** What is wrong with the mount options of a PersistentVolume or StorageClass, with paths from the document's root. */
export function checkStorageObject(document: UnknownRecord): Problem[] {
  const { target, options, path, malformed } = mountOf(document);
  if (malformed.length > 0) return malformed;
  return checkMountOptions(target, options).map(({ rule, index, message, fix }) =>
    error(rule, [...path, index], message, fix),
  );
}

function mountOf(document: UnknownRecord): {
  target: MountTarget;
  options: string[];
  path: Path;
  malformed: Problem[];
} {
  const isClass = document.kind === "StorageClass";
  const malformed: Problem[] = [];
  const read: Read = <Value>(field: Field, ...path: Path) => {
    const value = valueAt(document, ...path) ?? undefined;
    if (value !== undefined) malformed.push(...checkShape(field, value, path).problems);
    return value as Value | undefined;
  };
  const path = isClass ? ["mountOptions"] : ["spec", "mountOptions"];
  const options = read<string[]>(MOUNT_OPTIONS, ...path) ?? [];
  const target = isClass ? classTarget(document, read) : volumeTarget(document, read);
  return { target, options, path, malformed };
}

function volumeTarget(volume: UnknownRecord, read: Read): MountTarget {
  const known = [...SOURCES_WITHOUT_OPTIONS, ...DEVICE_SOURCES];
  const source = known.find((name) => isRecord(valueAt(volume, "spec", name))) ?? "csi";
  const driver = read<string>(NAME, "spec", "csi", "driver");
  return { source, driver, mode: read(MODE, "spec", "volumeMode"), filesystem: read(NAME, "spec", source, "fsType") };
}

/** A class has no mode: that is each volume's choice. */
function classTarget({ provisioner, parameters }: UnknownRecord, read: Read): MountTarget {
  const keys = Object.keys(isRecord(parameters) ? parameters : {});
  const key =
    keys.find((each) => each === "csi.storage.k8s.io/fstype") ?? keys.find((each) => each.toLowerCase() === "fstype");
  const filesystem = key === undefined ? undefined : read<string>(NAME, "parameters", key);
  // Volumes that are made by hand can be of any source, unless their class says how to format them.
  const isLocal = provisioner === "kubernetes.io/no-provisioner" && Boolean(filesystem);
  return {
    source: isLocal ? "local" : (PROVISIONED.get(provisioner) ?? "csi"),
    driver: typeof provisioner === "string" ? provisioner : undefined,
    filesystem,
  };
}
