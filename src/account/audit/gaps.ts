/** What an audit may have left out, so that it says so. */
import { clustersOf, isKubernetesVolume } from "../../aws/ownership";
import { monthlyUsd } from "../../aws/prices";
import type { Inventory } from "../../cloud/records";
import { counted } from "../../text/wording";
import { undescribedVolume } from "../inventory/coverage";
import { type AuditedVolume, type Evidence, isDetached } from "../inventory/fates";
import type { Fleet } from "../inventory/fleet";
import { volumesAndCost } from "../report-parts";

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

export function unsearchedRegionsNote(inventories: readonly Inventory[], { saved }: Evidence): string[] {
  const elsewhere = [...saved.values()].filter(({ region }) => !inventories.some((each) => each.region === region));
  if (elsewhere.length === 0) return [];
  return [
    `Not checked: ${counted(elsewhere.length, "saved volume")} in other regions, such as ${elsewhere[0]?.region}.`,
  ];
}

/** The EBS CSI driver tags a volume with its cluster only if it is told the name, so these may be any cluster's. */
export function unownedClaimsNote(
  inventories: readonly Inventory[],
  audited: readonly AuditedVolume[],
  { prices }: Evidence,
): string[] {
  const listed = new Set(audited.map(({ id }) => id));
  const unowned = inventories
    .flatMap(({ volumes }) => volumes.filter(isDetached))
    .filter(({ id, tags }) => !listed.has(id) && isKubernetesVolume(tags) && clustersOf(tags).length === 0)
    .map((volume) => ({ ...volume, monthlyUsd: monthlyUsd(volume, prices) }));
  if (unowned.length === 0) return [];
  return [
    `Not counted: ${volumesAndCost(unowned)} that Kubernetes made and whose tags name no cluster, ` +
      `such as ${unowned[0]?.id}. Pass --volumes to count this cluster's, or leave out --cluster to list them all.`,
  ];
}
