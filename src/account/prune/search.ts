/**
 * The account's side. A PersistentVolume names no account and no region, so a volume that EC2 does not list is gone
 * only if every region was asked, and the account is shown to be the cluster's.
 */
import { VOLUME_ID } from "../../aws/identifiers";
import { clustersOf } from "../../aws/ownership";
import type { EbsVolume, Instance, Region } from "../../cloud/records";
import type { ClusterNode } from "../../kubernetes/nodes";
import { UserError } from "../../text/user-error";
import { didYouMean } from "../inventory/coverage";
import type { PersistentVolume } from "./objects";

export interface SearchScope {
  /** Every region that the account has enabled. */
  readonly regions: readonly Region[];
  /** The regions that the user says the cluster is in, if any. A policy may then forbid the others. */
  readonly named: readonly string[] | undefined;
}

/** What EC2 has of the volumes and instances that it was asked for. */
export interface Search {
  readonly volumes: ReadonlyMap<string, EbsVolume>;
  readonly instances: ReadonlyMap<string, Instance>;
  /** The regions that a policy forbids, and that the user did not name. */
  readonly forbidden: readonly string[];
  /** With any of these, what was not found may still exist. */
  readonly failures: readonly string[];
}

export async function searchAccount(
  { regions, named }: SearchScope,
  persistentVolumes: readonly PersistentVolume[],
  nodes: readonly ClusterNode[],
): Promise<Search> {
  const volumeIds = persistentVolumes.flatMap(({ volumeId = "" }) => (VOLUME_ID.test(volumeId) ? volumeId : []));
  const instanceIds = [
    ...new Set([...nodes, ...persistentVolumes.map(({ store }) => store)].flatMap((each) => each?.instanceId ?? [])),
  ];
  const [volumes, instances] = [new Map<string, EbsVolume>(), new Map<string, Instance>()];
  const [forbidden, failures]: [string[], string[]] = [[], []];
  const ask = async (region: Region): Promise<void> => {
    try {
      for (const volume of await region.volumes(volumeIds)) volumes.set(volume.id, volume);
      for (const instance of await region.instances(instanceIds)) instances.set(instance.id, instance);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const isForbidden = (error.cause as Error | undefined)?.name === "UnauthorizedOperation";
      if (!isForbidden || named?.includes(region.name)) failures.push(error.message);
      else if (named) forbidden.push(region.name);
      else failures.push(`${error.message} If the cluster has no disk there, name its regions with --region.`);
    }
  };
  await Promise.all(regions.map(ask));
  return { volumes, instances, forbidden: forbidden.sort(), failures: failures.sort() };
}

/** Why this may not be the account that has all of the cluster's disks; nothing if it is shown to be. */
export function mismatch(cluster: string, nodes: readonly ClusterNode[], { volumes, instances }: Search): string[] {
  const clusters = new Set([...volumes.values(), ...instances.values()].flatMap(({ tags }) => clustersOf(tags)));
  if (!clusters.has(cluster)) {
    const hint = didYouMean(cluster, clusters) || " Check --cluster, --context and --profile.";
    return [
      `No Node or PersistentVolume of this context has an instance or volume of ${cluster} in this account.${hint}`,
    ];
  }
  const unfound = nodes.find(({ ready, instanceId }) => ready && instanceId && !instances.has(instanceId));
  if (unfound === undefined) return [];
  return [
    `The Node ${unfound.name} is Ready, but its instance ${unfound.instanceId} was not found, so the cluster may ` +
      "have disks in another account or a forbidden region. If the instance has just ended, run this again in a minute.",
  ];
}
