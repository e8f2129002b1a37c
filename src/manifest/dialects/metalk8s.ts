import { checkSpec } from "../../spec/check";
import type { InstanceGroupSpec } from "../../spec/group";
import { error, type Path, type Problem, unknownField, warning } from "../../spec/problem";
import { BACKINGS } from "../../spec/rules/guest";
import { isRecord, type UnknownRecord, valueAt } from "../../text/parsed";
import { nearest } from "../../text/suggest";
import { quoted } from "../../text/wording";
import type { Dialect } from "../dialect";
import type { ManifestDocument } from "../documents";
import type { LocatedProblem } from "../located-problem";

const API_GROUP = "storage.metalk8s.scality.com";

export const METALK8S: Dialect = {
  apiGroups: [API_GROUP],
  owns: ({ apiVersion, kind }) => kind === "Volume" && typeof apiVersion === "string" && /metalk8s/i.test(apiVersion),
  meantKind: (apiVersion) => (apiVersion.startsWith(`${API_GROUP}/`) ? "Volume" : undefined),
  check: (_, all) => metalk8sHosts(all).flatMap((host) => host.problems),
};

const VOLUME_FIELDS = ["nodeName", "storageClassName", "mode", "template", ...BACKINGS];

/** Where each field of ours stands in a Volume or a StorageClass. */
const ORIGINS: Readonly<Record<string, Path>> = {
  name: ["metadata", "name"],
  mode: ["spec", "mode"],
  storageClassName: ["spec", "storageClassName"],
  labels: ["spec", "template", "metadata", "labels"],
  fsType: ["parameters", "fsType"],
  mkfsOptions: ["parameters", "mkfsOptions"],
  mountOptions: ["mountOptions"],
};

/** The Volumes of one node, as the local volumes of a spec. */
export interface Host {
  readonly node: string;
  readonly spec: InstanceGroupSpec;
  readonly problems: readonly LocatedProblem[];
}

/** Reads MetalK8s Volumes, with the StorageClasses that they name, node by node. */
export function metalk8sHosts(documents: readonly ManifestDocument[]): Host[] {
  const volumes = documents.filter(({ value }) => METALK8S.owns(value));
  const nodeOf = ({ value }: ManifestDocument): string => {
    const node = valueAt(value, "spec", "nodeName");
    return typeof node === "string" ? node : "";
  };
  const classes = documents.filter(({ value }) => value.kind === "StorageClass");
  const on = (node: string): ManifestDocument[] => volumes.filter((each) => nodeOf(each) === node);
  return [...new Set(volumes.map(nodeOf))].map((node) => host(node, on(node), classes));
}

function host(node: string, volumes: readonly ManifestDocument[], allClasses: readonly ManifestDocument[]): Host {
  const nameOf = ({ value }: ManifestDocument): unknown => valueAt(value, "metadata", "name");
  const classes = allClasses.filter((each) =>
    volumes.some(({ value }) => valueAt(value, "spec", "storageClassName") === nameOf(each)),
  );
  const spec = {
    localVolumes: volumes.map(({ value }) => localVolume(value)),
    storageClasses: classes.map(({ value }) => storageClass(value)),
  };
  const problems = [
    ...volumes.flatMap((volume) => volumeProblems(volume.value, node, classes.map(nameOf)).map(volume.locate)),
    ...checkSpec(spec).map((problem) => {
      const [list, index = 0, ...inner] = problem.path;
      const document = (list === "storageClasses" ? classes : volumes)[Number(index)] as ManifestDocument;
      const [field = "", ...rest] = inner[0] === "persistentVolume" ? inner.slice(1) : inner;
      return document.locate({
        ...problem,
        path: Object.hasOwn(ORIGINS, field) ? [...(ORIGINS[field] ?? []), ...rest] : ["spec", ...inner],
      });
    }),
  ];
  return { node, spec: spec as InstanceGroupSpec, problems };
}

function localVolume(document: UnknownRecord): object {
  const at = (field: string): unknown => valueAt(document, ...(ORIGINS[field] ?? ["spec", field])) ?? undefined;
  // A quantity may be a bare number of bytes.
  const withTextSize = (backing: unknown): unknown =>
    isRecord(backing) && typeof backing.size === "number" ? { ...backing, size: String(backing.size) } : backing;
  return {
    name: at("name"),
    ...Object.fromEntries(BACKINGS.map((backing) => [backing, withTextSize(at(backing))])),
    persistentVolume: { mode: at("mode"), storageClassName: at("storageClassName"), labels: at("labels") },
  };
}

function storageClass(document: UnknownRecord): object {
  const at = (field: string): unknown => valueAt(document, ...(ORIGINS[field] ?? [])) ?? undefined;
  return {
    name: at("name"),
    fsType: at("fsType"),
    mkfsOptions: fromJson(at("mkfsOptions")),
    mountOptions: at("mountOptions"),
  };
}

/** A class's parameters are all text, so its mkfsOptions are a JSON array in a string. */
function fromJson(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

function volumeProblems(document: UnknownRecord, node: string, classNames: readonly unknown[]): Problem[] {
  const spec = isRecord(document.spec) ? document.spec : {};
  const problems = Object.keys(spec)
    .filter((name) => !VOLUME_FIELDS.includes(name))
    .map((name) => {
      const meant = nearest(name, VOLUME_FIELDS);
      return unknownField(["spec", name], meant ? `Did you mean ${meant}?` : "Remove it.");
    });
  if (node === "")
    problems.push(error("required", ["spec", "nodeName"], "The Volume names no node.", "Set spec.nodeName."));
  if (
    spec.mode !== "Block" &&
    typeof spec.storageClassName === "string" &&
    !classNames.includes(spec.storageClassName)
  ) {
    const message = `The StorageClass ${quoted(spec.storageClassName)} is not among the input, so the volume is ext4 with no options.`;
    problems.push(
      warning("storage-class-missing", ["spec", "storageClassName"], message, "Pass the class's manifest too."),
    );
  }
  return problems;
}
