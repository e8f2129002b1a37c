/** The review can't tell what an operator does when one of its objects goes, only that the object stands for data. */
import { UNSEEN } from "../../disks/disk";
import { type Finding, finding } from "../../finding";
import { destructionOf } from "../../plan/destruction";
import { field, isDeleted, type KubernetesObject, objectsBeside } from "./object";
import { settingsOf, showsStorage } from "./storage-values";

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
  return OPERATOR_API.test(before.at("apiVersion").text ?? "") && showsStorage(settingsOf(before.at("spec")));
}

export function customFindings(object: KubernetesObject): Finding[] {
  if (!isDeleted(object) || !mayHoldData(object)) return [];
  const { resource, kind } = object;
  const doubt = kind === undefined ? "Its manifest can't be read" : "It stands for storage";
  const explanation = `${destructionOf(resource, "object")}. ${doubt}, so data may be deleted with it. Check it by hand.`;
  return [
    finding(resource, UNSEEN, { kind: "unknown", subject: "resource", count: null, endangers: "these", explanation }),
  ];
}
