import { clustersOf, groupOf, isEtcdVolume, isKept, isKubernetesVolume } from "../../aws/ownership";
import { monthlyUsd } from "../../aws/prices";
import { generationIn } from "../../aws/slot-tags";
import { TAG } from "../../aws/tags";
import type { Inventory, Snapshot, EbsVolume } from "../../cloud/records";
import { sortedBy } from "../../text/order";
import { type Fleet, kopsOwner, type Member } from "./fleet";
import { declaredRole, type Holdings, slotRoleOf } from "./holdings";
import type { PriceBook } from "./price-book";

export const FATES = ["retained", "will-be-retained", "deleted-with-cluster", "deleted-with-instance"] as const;
export type Fate = (typeof FATES)[number];

/** Why a volume outlives an instance. */
export type Reason = "on-purpose" | "kubernetes" | "etcd" | "slot" | "previous" | "stray" | "unexplained";

/** One volume of an audit, as it stands in the JSON. */
export interface AuditedVolume {
  readonly id: string;
  readonly region: string;
  readonly fate: Fate;
  readonly reason: Reason | null;
  readonly cluster: string | null;
  readonly group: string | null;
  readonly slot: string | null;
  /** For a slot's volume, the number that each restore raises. */
  readonly generation: number | null;
  readonly device: string | null;
  readonly instanceId: string | null;
  readonly zone: string;
  readonly sizeGiB: number;
  readonly type: string;
  readonly iops: number | null;
  readonly throughput: number | null;
  readonly createdAt: Date;
  readonly latestSnapshot: { readonly id: string; readonly startedAt: Date } | null;
  readonly persistentVolume: string | null;
  readonly monthlyUsd: number | null;
}

/** What an earlier audit saved of a volume: all that says whose it is, once it is detached and has no tags. */
export interface SavedVolume extends Pick<AuditedVolume, "id" | "region" | "fate" | "group" | "device" | "sizeGiB"> {
  /** Some saved audits lack it. */
  readonly account?: string | null;
}

/** What is known beside the account. The maps go by volume id. */
export interface Evidence {
  readonly cluster: string | undefined;
  readonly saved: ReadonlyMap<string, SavedVolume>;
  readonly savedAt: Date | undefined;
  /** The saved audit's path, for the commands that a report prints. */
  readonly savedPath: string | undefined;
  readonly persistentVolumes: ReadonlyMap<string, string>;
  readonly prices: PriceBook;
}

/** The instances that hold a volume: more than one only with Multi-Attach. */
function holders(volume: EbsVolume, fleet: Fleet): Member[] {
  return volume.attachments.flatMap(({ instanceId }) => fleet.members.get(instanceId) ?? []);
}

export function isDetached(volume: EbsVolume): boolean {
  return volume.attachments.length === 0 && volume.state !== "in-use";
}

export function belongsToCluster(volume: EbsVolume, fleet: Fleet, evidence: Evidence): boolean {
  const { cluster, saved, persistentVolumes } = evidence;
  if (cluster === undefined) return false;
  const named = clustersOf(volume.tags);
  return (
    named.includes(cluster) ||
    saved.has(volume.id) ||
    holders(volume, fleet).some(({ clusters }) => clusters.includes(cluster)) ||
    (named.length === 0 && persistentVolumes.has(volume.id))
  );
}

export function fateOf(volume: EbsVolume, fleet: Holdings): Fate {
  // The instance's own mapping is what AWS acts on. It is missing only if the instance came or went meanwhile.
  const flags = volume.attachments.map((attachment) => {
    const mappings = fleet.members.get(attachment.instanceId)?.instance.attachments;
    return (mappings?.find(({ volumeId }) => volumeId === volume.id) ?? attachment).deleteOnTermination;
  });
  if (flags.includes(true)) return "deleted-with-instance";
  if (declaredRole(volume, fleet) || kopsOwner(fleet, volume.tags) !== undefined) return "deleted-with-cluster";
  return isDetached(volume) ? "retained" : "will-be-retained";
}

function reasonOf(volume: EbsVolume, fleet: Holdings, { saved, persistentVolumes }: Evidence): Reason {
  const { id, tags } = volume;
  const role = slotRoleOf(volume, fleet)?.role;
  if (role !== undefined) return role === "current" ? "slot" : role;
  if (isEtcdVolume(tags)) return "etcd";
  if (isKubernetesVolume(tags)) return "kubernetes";
  const wasFlagged = !isDetached(volume) || saved.get(id)?.fate === "will-be-retained";
  if (wasFlagged || tags[TAG.retain] === "true" || isKept(tags)) return "on-purpose";
  return persistentVolumes.has(id) ? "kubernetes" : "unexplained";
}

/** Describes these volumes of a region, in the order of a report. */
export function auditVolumes(
  volumes: readonly EbsVolume[],
  { region, snapshots }: Inventory,
  fleet: Holdings,
  evidence: Evidence,
): AuditedVolume[] {
  const latest = latestCompleted(snapshots);
  const audited = volumes.map((volume): AuditedVolume => {
    const { id, zone, sizeGiB, type, iops, throughput, createdAt, tags } = volume;
    const [[holder], [attachment]] = [holders(volume, fleet), volume.attachments];
    const [saved, snapshot, fate] = [evidence.saved.get(id), latest.get(id), fateOf(volume, fleet)];
    const named = clustersOf(tags);
    return {
      id,
      region,
      fate,
      reason: fate === "deleted-with-instance" ? null : reasonOf(volume, fleet, evidence),
      cluster:
        named.find((name) => name === evidence.cluster) ?? named[0] ?? evidence.cluster ?? holder?.clusters[0] ?? null,
      group: groupOf(tags) ?? holder?.group ?? saved?.group ?? null,
      slot: tags[TAG.slot] ?? holder?.slot ?? null,
      generation: TAG.slot in tags ? generationIn(tags) : null,
      device: attachment?.device ?? tags[TAG.device] ?? saved?.device ?? null,
      instanceId: attachment?.instanceId ?? null,
      ...{ zone, sizeGiB, type, iops, throughput, createdAt },
      latestSnapshot: snapshot ? { id: snapshot.id, startedAt: snapshot.startedAt } : null,
      persistentVolume: evidence.persistentVolumes.get(id) ?? null,
      monthlyUsd: monthlyUsd(volume, evidence.prices.in(region)),
    };
  });
  return sortedBy(audited, ({ cluster, group, slot, device, id }) => [cluster, group, slot, device, id]);
}

function latestCompleted(snapshots: readonly Snapshot[]): Map<string, Snapshot> {
  const completed = snapshots.filter(({ state }) => state === "completed");
  completed.sort((a, b) => a.startedAt.getTime() - b.startedAt.getTime());
  return new Map(completed.map((snapshot) => [snapshot.volumeId, snapshot]));
}
