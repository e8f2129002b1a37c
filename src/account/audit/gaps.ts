/** What an audit of a cluster may have left out, so that it says so. */
import { clustersOf, isKubernetesVolume } from "../../aws/ownership";
import { monthlyUsd } from "../../aws/prices";
import type { Inventory } from "../../cloud/records";
import { undescribedVolume } from "../inventory/coverage";
import { type AuditedVolume, type Evidence, isDetached } from "../inventory/fates";
import type { Fleet } from "../inventory/fleet";
import type { Billed } from "../inventory/totals";

/** A failure for each volume that one of the cluster's instances names, and that EC2 does not show as attached yet. */
export function undescribedVolumes(
  { region, volumes }: Inventory,
  fleet: Fleet,
  cluster: string | undefined,
): string[] {
  if (cluster === undefined) return [];
  const attached = new Set(volumes.filter((volume) => !isDetached(volume)).map(({ id }) => id));
  return [...fleet.members.values()]
    .filter(({ clusters, instance }) => clusters.includes(cluster) && instance.state !== "shutting-down")
    .flatMap(({ instance }) => instance.attachments.filter(({ volumeId }) => !attached.has(volumeId)))
    .map(({ instanceId, volumeId }) => undescribedVolume(region, instanceId, volumeId));
}

/** A detached volume that the audit does not list, and whose tags name no cluster. */
export interface UnownedVolume extends Billed {
  readonly id: string;
  readonly ofClaim: boolean;
}

export function unownedVolumes(
  { region, volumes }: Inventory,
  audited: readonly AuditedVolume[],
  { prices }: Evidence,
): UnownedVolume[] {
  const listed = new Set(audited.map(({ id }) => id));
  return volumes
    .filter((volume) => isDetached(volume) && !listed.has(volume.id) && clustersOf(volume.tags).length === 0)
    .map((volume) => ({
      id: volume.id,
      sizeGiB: volume.sizeGiB,
      monthlyUsd: monthlyUsd(volume, prices.in(region)),
      ofClaim: isKubernetesVolume(volume.tags),
    }));
}
