import { VOLUME_SET } from "../spec/fields";
import { type Problem, quoted } from "../spec/problem";
import { isRecord, type UnknownRecord, valueAt } from "../spec/records";
import { nearest } from "../spec/suggest";
import { listed } from "../spec/wording";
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

/** What a document is; or a problem, if it is so nearly a group that skipping it would drop one by accident. */
export function kindOf(document: UnknownRecord): DocumentKind | Problem {
  const { apiVersion, kind } = document;
  const version = typeof apiVersion === "string" ? apiVersion : "";
  const isKops = KOPS_API_VERSIONS.includes(version);
  if (kind === "InstanceGroup") {
    if (isKops) return valueAt(document, "spec", "manager") === "Karpenter" ? "karpenter-group" : "kops-group";
    if (version === API_VERSION) return "own-group";
    // Other projects have a kind of this name, under an API group of their own.
    const [group = ""] = version.split("/");
    if (group.includes(".") && !/ivol|kops/i.test(group) && nearest(group, ["ivol.dev", "kops.k8s.io"]) === undefined) {
      const message = `This InstanceGroup is of ${quoted(apiVersion)}, not ours or kops's, so it is skipped.`;
      return warning("api-version", ["apiVersion"], message, `If it is meant to be deployed, use ${API_VERSION}.`);
    }
    const fix = `Use ${listed([API_VERSION, ...KOPS_API_VERSIONS.slice(0, 2)], "or")}.`;
    return error(
      "api-version",
      ["apiVersion"],
      `Expected an apiVersion of ours or of kops; got ${quoted(apiVersion)}.`,
      fix,
    );
  }
  if (kind === "Cluster" && isKops) return "kops-cluster";
  if (kind === "Volume" && version.startsWith(`${METALK8S_API_GROUP}/`)) return "metalk8s-volume";
  if (kind === "StorageClass" || kind === "PersistentVolume") return "storage-object";
  const isNearMiss = typeof kind === "string" ? nearest(kind, ["InstanceGroup"]) !== undefined : kind === undefined;
  const hasKindElsewhere = Object.entries(document).some(([key, value]) => key !== "kind" && value === "InstanceGroup");
  if (version.startsWith("ivol.dev/") || (isKops && isNearMiss) || hasKindElsewhere) {
    return error(
      "kind",
      ["kind"],
      `Expected the kind InstanceGroup; got ${quoted(kind)}.`,
      "Write `kind: InstanceGroup`.",
    );
  }
  if (kind !== undefined || apiVersion !== undefined) return "other";
  if (hasVolumeField(document.spec)) return "own-group";
  return hasVolumeField(document) ? "bare-spec" : "other";
}

function hasVolumeField(spec: unknown): boolean {
  const fields = [...Object.keys(VOLUME_SET.fields), "volumeMounts", "localVolumes"];
  return (
    isRecord(spec) && Object.keys(spec).some((name) => /^rootVolume/i.test(name) || nearest(name, fields) !== undefined)
  );
}
