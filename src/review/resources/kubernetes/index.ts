import { difference, inPlace } from "../../disks/differences";
import { type Disk, UNSEEN } from "../../disks/disk";
import { type Finding, finding } from "../../finding";
import { forgotten } from "../../forgotten";
import { hasAnotherOwner } from "../../owners";
import { destructionOf } from "../../plan/destruction";
import { isDestroyed } from "../../plan/plan";
import { Value } from "../../plan/value";
import type { Context, Reader } from "../../reader";
import { claimDisk, type Claims, claimsDeleted, claimsOf, reclaimPolicy, sizeOf } from "./claims";
import { customFindings, mayHoldData } from "./custom-objects";
import { isKarpenters, karpenterFindings, karpenterLookup } from "./node-class";
import { field, isDeleted, type KubernetesObject, OBJECT_TYPES, objectsBeside, objectsOf } from "./object";
import { deletesClaims, statefulSetFindings } from "./stateful-set";

const FINDINGS_BY_KIND = new Map<string | undefined, (object: KubernetesObject, context: Context) => Finding[]>([
  ["PersistentVolumeClaim", claimFindings],
  ["PersistentVolume", persistentVolumeFindings],
  ["StatefulSet", statefulSetFindings],
  ["StorageClass", weakenedPolicy],
  ["Namespace", namespaceFindings],
]);

export const kubernetesReader: Reader = {
  types: OBJECT_TYPES,
  findings(resource, context) {
    if (resource.action === "keep" || resource.action === "create") return [];
    return objectsOf(resource).flatMap((object) => {
      if (resource.action === "forget") return forgottenObject(object, context);
      if (isKarpenters(object)) return karpenterFindings(object, context);
      return (FINDINGS_BY_KIND.get(object.kind) ?? customFindings)(object, context);
    });
  },
  lookup(resource) {
    if (resource.action !== "update" && !isDestroyed(resource)) return undefined;
    // AWS's answer is kept by resource, so it can't stand for several objects of one List.
    const [object, ...others] = objectsOf(resource).filter(isKarpenters);
    return object && others.length === 0 ? karpenterLookup(object) : undefined;
  },
  isUnread(resource) {
    if (resource.action !== "update" && !isDestroyed(resource)) return false;
    return objectsOf(resource).some((object) => {
      if (FINDINGS_BY_KIND.has(object.kind) || isKarpenters(object)) return object.after.unknown;
      return object.resource.action === "update" ? mayHoldData(object) : customFindings(object).length === 0;
    });
  },
  encrypted: (holder) =>
    objectsOf(holder)
      .filter(({ kind }) => kind === "StorageClass")
      .map(({ before }) => ({
        holder,
        disk: { ...UNSEEN, kmsKeyId: field(before, "parameters", "kmsKeyId") },
        count: null,
      })),
};

function forgottenObject(object: KubernetesObject, { catalog }: Context): Finding[] {
  const { resource, kind, before } = object;
  if (kind === "PersistentVolume") return forgotten(resource, kind, 1, [persistentVolumeDisk(before)], catalog);
  if (kind !== "PersistentVolumeClaim" && kind !== "StatefulSet") return [];
  return claimsOf(object).flatMap((claims) => forgotten(resource, kind, claims.count, [claimDisk(claims)], catalog));
}

function claimFindings(claim: KubernetesObject): Finding[] {
  const { resource } = claim;
  const [claims] = claimsOf(claim) as [Claims];
  if (isDeleted(claim))
    return claimsDeleted(resource, claims, destructionOf(resource, "claim"), resource.action === "replace");
  const [before, after] = [claimDisk(claims), claimDisk({ owner: claim, spec: field(claim.after, "spec") })];
  if (after.size.number === undefined || after.size.number === before.size.number) return [];
  const disk = { ...before, size: after.size };
  return [
    finding(resource, disk, {
      kind: "change",
      subject: "claim",
      count: 1,
      differences: [difference("size", before.size, disk.size)],
      ...inPlace(before, disk),
    }),
  ];
}

function persistentVolumeFindings(volume: KubernetesObject, { catalog }: Context): Finding[] {
  if (!isDeleted(volume)) return weakenedPolicy(volume);
  const { resource, before, after } = volume;
  const disk = persistentVolumeDisk(before);
  const cause = destructionOf(resource, "PersistentVolume");
  if (reclaimPolicy(volume.kind, before).text !== "Retain") {
    return [
      finding(resource, disk, {
        kind: "data-loss",
        count: 1,
        explanation: `${cause}, whose reclaim policy deletes its data.`,
      }),
    ];
  }
  const id = disk.id.text;
  const isUsedAgain = resource.action === "replace" && persistentVolumeDisk(after).id.text === id;
  if (isUsedAgain) return weakenedPolicy(volume);
  if (id !== undefined && hasAnotherOwner(id, {}, catalog)) return [];
  return [
    finding(resource, disk, {
      kind: "orphan",
      count: 1,
      explanation: `${cause}. Its disk stays behind and keeps costing.`,
    }),
  ];
}

function persistentVolumeDisk(volume: Value): Disk {
  const blocks = field(volume, "spec", "persistentVolumeSource");
  const source = blocks.exists ? blocks : field(volume, "spec");
  const inTree = field(source, "awsElasticBlockStore");
  const handle =
    [field(source, "csi", "volumeHandle"), field(inTree, "volumeID"), field(inTree, "volumeId")].find(
      ({ text }) => text,
    ) ?? Value.NONE;
  const size = sizeOf(field(volume, "spec", "capacity", "storage"));
  return { ...UNSEEN, size, id: handle.holding(handle.text?.replace(/^aws:.*\//, "")) };
}

/** A PersistentVolume or a class that stops retaining. */
function weakenedPolicy({ resource, kind, before, after }: KubernetesObject): Finding[] {
  const [old, next] = [reclaimPolicy(kind, before), reclaimPolicy(kind, after)];
  if (resource.action === "delete" || old.text !== "Retain" || next.text === "Retain") return [];
  const isClass = kind === "StorageClass";
  return [
    finding(resource, isClass ? UNSEEN : persistentVolumeDisk(before), {
      kind: next.unknown ? "unknown" : "retention-removed",
      count: isClass ? null : 1,
      differences: [difference("reclaimPolicy", old, next)],
      explanation: `${isClass ? "The class's new volumes" : "The volume"} ${next.unknown ? "may" : "will"} be deleted with the claim.`,
    }),
  ];
}

/** A namespace takes every claim in it along, also those that no plan shows. */
function namespaceFindings(namespace: KubernetesObject): Finding[] {
  if (!isDeleted(namespace)) return [];
  const { resource, name } = namespace;
  const cause = destructionOf(resource, "namespace");
  const all = (kind: string): KubernetesObject[] => objectsBeside(namespace, kind, "namespace").get(name) ?? [];
  const owners = [
    ...all("PersistentVolumeClaim").filter((claim) => !isDeleted(claim)),
    ...all("StatefulSet").filter((set) => !deletesClaims(set)),
  ];
  const explanation = `${cause}, and with it every claim in it, in the plan or not. List them with \`kubectl get pvc\`.`;
  return [
    ...owners
      .flatMap(claimsOf)
      .flatMap((claims) =>
        claimsDeleted(resource, claims, `${cause}, and with it what ${claims.owner.resource.address} claims`),
      ),
    finding(resource, UNSEEN, { kind: "unknown", subject: "claim", count: null, endangers: "these", explanation }),
  ];
}
