import { VOLUME_SET } from "../spec/fields";
import { type Problem, quoted } from "../spec/problem";
import { isRecord, type UnknownRecord, valueAt } from "../text/parsed";
import { nearest } from "../text/suggest";
import { listed } from "../text/wording";
import { error, warning } from "./draft";
import { KOPS_API_VERSIONS } from "./kops";
import { METALK8S_API_GROUP } from "./metalk8s";
import { API_VERSION } from "./own";

export type DocumentKind =
  | "own-group"
  | "bare-spec"
  | "kops-group"
  | "karpenter-group"
  | "kops-cluster"
  | "metalk8s-volume"
  | "storage-object"
  | "other";

/** What a document is; or a problem, if it is so nearly one that we read that skipping it would be an accident. */
export function kindOf(document: UnknownRecord): DocumentKind | Problem {
  const { apiVersion, kind } = document;
  const version = typeof apiVersion === "string" ? apiVersion : "";
  if (kind === "InstanceGroup") return groupKind(document, version);
  if (kind === "Cluster" && KOPS_API_VERSIONS.includes(version)) return "kops-cluster";
  if (kind === "Volume" && /metalk8s/i.test(version)) return "metalk8s-volume";
  if (kind === "StorageClass" || kind === "PersistentVolume") return "storage-object";
  const meant = meantKind(document, version);
  if (meant !== undefined) {
    return error("kind", ["kind"], `Expected the kind ${meant}; got ${quoted(kind)}.`, `Write \`kind: ${meant}\`.`);
  }
  if (kind !== undefined || apiVersion !== undefined) return "other";
  if (hasVolumeField(document.spec)) return "own-group";
  return hasVolumeField(document) ? "bare-spec" : "other";
}

function groupKind(document: UnknownRecord, version: string): DocumentKind | Problem {
  if (version === API_VERSION) return "own-group";
  if (KOPS_API_VERSIONS.includes(version)) {
    return valueAt(document, "spec", "manager") === "Karpenter" ? "karpenter-group" : "kops-group";
  }
  const found = quoted(document.apiVersion);
  // Other projects have a kind of this name, under an API group of their own.
  const [group = ""] = version.split("/");
  if (group.includes(".") && !/ivol|kops/i.test(group) && nearest(group, ["ivol.dev", "kops.k8s.io"]) === undefined) {
    const message = `This InstanceGroup is of ${found}, not ours or kops's, so it is skipped.`;
    return warning("api-version", ["apiVersion"], message, `If it is meant to be deployed, use ${API_VERSION}.`);
  }
  const fix = `Use ${listed([API_VERSION, ...KOPS_API_VERSIONS.slice(0, 2)], "or")}.`;
  return error("api-version", ["apiVersion"], `Expected an apiVersion of ours or of kops; got ${found}.`, fix);
}

/** The kind that a document must have meant: the only one of its API group, or the one that it nearly names. */
function meantKind(document: UnknownRecord, version: string): string | undefined {
  if (version.startsWith("ivol.dev/")) return "InstanceGroup";
  if (version.startsWith(`${METALK8S_API_GROUP}/`)) return "Volume";
  const isKops = KOPS_API_VERSIONS.includes(version);
  // The key may be what is misspelt.
  const written = document.kind ?? Object.entries(document).find(([key]) => nearest(key, ["kind"]))?.[1];
  if (typeof written !== "string") return isKops ? "InstanceGroup" : undefined;
  const kinds = ["InstanceGroup", "StorageClass", "PersistentVolume", ...(isKops ? ["Cluster"] : [])];
  return nearest(written.normalize("NFKC"), kinds);
}

function hasVolumeField(spec: unknown): boolean {
  const fields = [...Object.keys(VOLUME_SET.fields), "volumeMounts", "localVolumes"];
  return (
    isRecord(spec) && Object.keys(spec).some((name) => /^rootVolume/i.test(name) || nearest(name, fields) !== undefined)
  );
}
