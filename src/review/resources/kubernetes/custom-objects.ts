/** The review can't tell what an operator does when one of its objects goes, only that the object stands for data. */
import { difference } from "../../disks/differences";
import { UNSEEN } from "../../disks/disk";
import { type Finding, finding } from "../../finding";
import { destructionOf } from "../../plan/destruction";
import type { Value } from "../../plan/value";
import { field, isDeleted, type KubernetesObject, objectsBeside } from "./object";
import { settingsOf, storageRisk, storesIn } from "./storage-values";

const DATA_KINDS = /^(VolumeSnapshot(Content)?|Ceph(Cluster|BlockPool|Filesystem|ObjectStore))$/;
/** The API groups of Kubernetes's own workloads have no dot. Karpenter's objects have a reader of their own. */
const OPERATOR_API = /^(?!karpenter\.).*\..*\//;

/** Whether the object may stand for data. A definition does if the plan keeps such an object of its kind. */
export function mayHoldData(object: KubernetesObject): boolean {
  const { kind, before } = object;
  if (kind === "CustomResourceDefinition") {
    const defined = objectsBeside(object, field(before, "spec", "names", "kind").text ?? "");
    return [...defined.values()].flat().some((each) => each.kind !== kind && !isDeleted(each) && mayHoldData(each));
  }
  if (kind === undefined || DATA_KINDS.test(kind)) return true;
  return isOperators(object) && storesIn(settingsOf(before.at("spec"))).size > 0;
}

export function customFindings(object: KubernetesObject): Finding[] {
  const { resource, kind, written, after } = object;
  const report = (explanation: string): Finding[] => [
    finding(resource, UNSEEN, { kind: "unknown", subject: "resource", count: null, endangers: "these", explanation }),
  ];
  if (isDeleted(object) && mayHoldData(object)) {
    const doubt = kind === undefined ? "Its manifest can't be read" : "It stands for storage";
    return report(`${destructionOf(resource, "object")}. ${doubt}, so data may be deleted with it. Check it by hand.`);
  }
  if (resource.action === "delete" || !after.exists) return [];
  const [old, next] = [written.at("spec"), after.at("spec")];
  const risk = isOperators(object) && storageRisk(settingsOf(old), settingsOf(next), written.sensitive);
  if (risk) return report(risk);
  return kind?.startsWith("VolumeSnapshot") && !after.unknown ? weakenedDeletionPolicy(object) : [];
}

/** A VolumeSnapshotClass, or one snapshot's VolumeSnapshotContent, that stops retaining. */
function weakenedDeletionPolicy({ resource, before, after }: KubernetesObject): Finding[] {
  const policy = (body: Value): Value => (body.at("spec").exists ? body.at("spec") : body).at("deletionPolicy");
  if (policy(before).text !== "Retain" || policy(after).text === "Retain") return [];
  return [
    finding(resource, UNSEEN, {
      kind: "retention-removed",
      topic: "safeguard",
      subject: "resource",
      count: null,
      differences: [difference("deletionPolicy", policy(before), policy(after))],
      explanation: "Deleting a VolumeSnapshot will now delete its snapshot too.",
    }),
  ];
}

function isOperators({ before }: KubernetesObject): boolean {
  return OPERATOR_API.test(before.at("apiVersion").text ?? "");
}
