import { clustersOf, groupOf, isEtcdVolume, isKept, isKubernetesVolume } from "../../aws/ownership";
import { monthlyUsd } from "../../aws/prices";
import { TAG } from "../../aws/tags";
import type { Inventory, Snapshot, EbsVolume } from "../../cloud/records";
import { sortedBy } from "../../text/order";
import { type Fleet, isPersistent, kopsOwner, type Member, slotKey } from "./fleet";
import type { PriceBook } from "./price-book";

export const FATES = ["retained", "will-be-retained", "deleted-with-cluster", "deleted-with-instance"] as const;
export type Fate = (typeof FATES)[number];

/** Why a volume outlives an instance. */
export type Reason = "on-purpose" | "kubernetes" | "etcd" | "slot" | "unexplained";

/** One volume of an audit, as it stands in the JSON. */
export interface AuditedVolume {
  readonly id: string;
  readonly region: string;
  readonly fate: Fate;
  readonly reason: Reason | null;
  readonly cluster: string | null;
  readonly group: string | null;
  readonly slot: string | null;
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

/** Whether it is a persistent volume of a slot that still exists: attached, waiting or paused. */
export function belongsToSlot(volume: EbsVolume, fleet: Fleet): boolean {
  const [attachment] = volume.attachments;
  const holder = fleet.members.get(attachment?.instanceId ?? "");
  if (attachment && isPersistent(holder?.autoScalingGroup, attachment.device)) return true;
  const slot = TAG.slot in volume.tags ? fleet.slots.get(slotKey(volume.tags)) : undefined;
  const device = volume.tags[TAG.device] ?? attachment?.device;
  return slot !== undefined && (device === undefined || isPersistent(slot, device));
}

export function fateOf(volume: EbsVolume, fleet: Fleet): Fate {
  // The instance's own mapping is what AWS acts on. It is missing only if the instance came or went meanwhile.
  const flags = volume.attachments.map((attachment) => {
    const mappings = fleet.members.get(attachment.instanceId)?.instance.attachments;
    return (mappings?.find(({ volumeId }) => volumeId === volume.id) ?? attachment).deleteOnTermination;
  });
  if (flags.includes(true)) return "deleted-with-instance";
  if (belongsToSlot(volume, fleet) || kopsOwner(fleet, volume.tags) !== undefined) return "deleted-with-cluster";
  return isDetached(volume) ? "retained" : "will-be-retained";
}

function reasonOf(volume: EbsVolume, fleet: Fleet, { saved, persistentVolumes }: Evidence): Reason {
  const { id, tags } = volume;
  if (belongsToSlot(volume, fleet)) return "slot";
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
  fleet: Fleet,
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
