/** What becomes of the volumes behind claims. Its reclaim policy decides, which a volume takes from its class. */
import { quantityBytes } from "../../../kubernetes/quantity";
import { type Disk, UNSEEN } from "../../disks/disk";
import { type Finding, finding, type Kind } from "../../finding";
import type { Resource } from "../../plan/plan";
import { Value } from "../../plan/value";
import { field, isDeleted, type KubernetesObject, objectsBeside } from "./object";

/** Claims that are alike: one claim, or those that one template of a StatefulSet has made. */
export interface Claims {
  /** The claim, or the StatefulSet. */
  readonly owner: KubernetesObject;
  readonly spec: Value;
  readonly count: number | null;
}

const EBS_PROVISIONERS = new Map([
  ["ebs.csi.aws.com", "gp3"],
  ["ebs.csi.eks.amazonaws.com", "gp3"],
  ["kubernetes.io/aws-ebs", "gp2"],
]);

export function claimsOf(owner: KubernetesObject): Claims[] {
  if (owner.kind === "PersistentVolumeClaim") return [{ owner, spec: field(owner.before, "spec"), count: 1 }];
  const replicas = replicasOf(owner.before);
  // A set that was scaled to zero has kept its claims, and nothing says how many.
  const count = replicas.number === 0 && retains(owner.before, "whenScaled") ? null : (replicas.shown.number ?? null);
  return templatesOf(owner.before).map((template) => ({ owner, spec: field(template, "spec"), count }));
}

/** Kubernetes defaults a StatefulSet to one replica. */
export function replicasOf(statefulSet: Value): Value {
  const replicas = field(statefulSet, "spec", "replicas");
  return replicas.exists ? replicas : replicas.holding(1);
}

export function retentionPolicy(statefulSet: Value, occasion: string): Value {
  return field(statefulSet, "spec", "persistentVolumeClaimRetentionPolicy", occasion);
}

export function retains(statefulSet: Value, occasion: string): boolean {
  return retentionPolicy(statefulSet, occasion).text !== "Delete";
}

export function templatesOf(statefulSet: Value): readonly Value[] {
  return field(statefulSet, "spec", "volumeClaimTemplates").items;
}

/** A quantity as a volume's size, which EBS rounds up to whole GiB. */
export function sizeOf(quantity: Value): Value {
  const bytes = quantityBytes(String(quantity.setting));
  return quantity.holding(bytes === undefined ? undefined : Math.ceil(Number(bytes) / 2 ** 30));
}

export function claimDisk({ owner, spec }: Pick<Claims, "owner" | "spec">): Disk {
  const disk = { ...UNSEEN, size: sizeOf(field(spec, "resources", "requests", "storage")) };
  const [storageClass] = classesOf(owner, spec);
  const usual = EBS_PROVISIONERS.get(field(storageClass?.before ?? Value.NONE, "provisioner").text ?? "");
  if (storageClass === undefined || usual === undefined) return disk;
  const parameter = (name: string): Value => field(storageClass.before, "parameters").at(name);
  const type = parameter("type").exists ? parameter("type") : new Value(usual);
  return { ...disk, type, iops: parameter("iops"), throughput: parameter("throughput") };
}

function named(user: KubernetesObject, kind: string, name: Value): readonly KubernetesObject[] {
  return name.text === undefined ? [] : (objectsBeside(user, kind).get(name.text) ?? []);
}

function classesOf(user: KubernetesObject, spec: Value): readonly KubernetesObject[] {
  return named(user, "StorageClass", field(spec, "storageClassName"));
}

/** As Kubernetes defaults it: a volume made by hand is retained, and one made by a class is deleted. */
export function reclaimPolicy(kind: string | undefined, object: Value): Value {
  const policy =
    kind === "StorageClass" ? field(object, "reclaimPolicy") : field(object, "spec", "persistentVolumeReclaimPolicy");
  return policy.unknown || policy.text ? policy : new Value(kind === "StorageClass" ? "Delete" : "Retain");
}

/** What deleting the claims does. `cause` is the resource whose change deletes them, and `clause` says how. */
export function claimsDeleted(cause: Resource, claims: Claims, clause: string, comeBack = false): Finding[] {
  const { owner, spec, count } = claims;
  const volumes = named(owner, "PersistentVolume", field(spec, "volumeName"));
  // A PersistentVolume that goes too has a finding of its own.
  if (count === 0 || volumes.some(isDeleted)) return [];
  const deciders = volumes.length > 0 ? volumes : classesOf(owner, spec);
  const policies = new Set(deciders.map(({ kind, before }) => reclaimPolicy(kind, before).text));
  // A PersistentVolume's new policy may be in force by the time that its claim goes.
  for (const { resource, kind, after } of volumes)
    if (resource.action === "update") policies.add(reclaimPolicy(kind, after).text);
  const decider = volumes.length > 0 ? "PersistentVolume" : "class";
  const report = (kind: Kind, sentence: string): Finding =>
    finding(cause, claimDisk(claims), {
      kind,
      subject: "claim",
      count,
      endangers: "these",
      explanation: `${clause}. ${sentence}`,
    });
  if (policies.size !== 1) {
    return [
      report(
        "unknown",
        "The plan does not show the reclaim policy that will apply, so the data may be deleted too. Check it with `kubectl get pv`.",
      ),
    ];
  }
  if (!policies.has("Retain")) return [report("data-loss", `The ${decider}'s reclaim policy deletes the data too.`)];
  const caveat =
    volumes.length > 0 ? "" : " A volume that is older than this policy keeps its own: check with `kubectl get pv`.";
  return [
    report("orphan", `The ${decider}'s reclaim policy retains the data, which keeps costing.${caveat}`),
    ...(comeBack
      ? [report("disruption", "The new claim is not bound to the retained volume, so its pod starts without the data.")]
      : []),
  ];
}
