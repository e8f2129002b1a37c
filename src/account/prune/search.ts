/**
 * The account's side. A PersistentVolume names no region, so a volume that EC2 does not list is gone
 * only if every region was asked, and the account is shown to be the cluster's.
 */
import { VOLUME_ID } from "../../aws/identifiers";
import { clustersOf } from "../../aws/ownership";
import { slotKey, slotOfKey } from "../../aws/slot-tags";
import { TAG } from "../../aws/tags";
import type { EbsVolume, Instance, Region } from "../../cloud/records";
import type { ClusterNode } from "../../kubernetes/nodes";
import { groupedBy } from "../../text/order";
import { UserError } from "../../text/user-error";
import { didYouMean } from "../inventory/coverage";
import { readGroups } from "../slots/read";
import type { DeployedSlot } from "../slots/slot";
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
  /** Of the volumes that were not found, those in the Recycle Bin. */
  readonly binned: ReadonlySet<string>;
  /** Of the volumes that were not found, those that belonged to a slot which still exists, by volume id. */
  readonly formerSlots: ReadonlyMap<string, DeployedSlot>;
  /** The id of the account that was searched, if a PersistentVolume names one to compare it with. */
  readonly account: string | undefined;
  /** Why the cluster may have disks in a second account. */
  readonly secondAccountSign: string | undefined;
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
  const [binned, formerSlots] = [new Set<string>(), new Map<string, DeployedSlot>()];
  const [forbidden, failures]: [string[], string[]] = [[], []];
  const inEachRegion = (ask: (region: Region) => Promise<void>): Promise<unknown> =>
    Promise.all(
      regions
        .filter(({ name }) => !forbidden.includes(name))
        .map((region) =>
          ask(region).catch((error: unknown) => {
            if (!(error instanceof UserError)) throw error;
            const isForbidden = (error.cause as Error | undefined)?.name === "UnauthorizedOperation";
            if (!isForbidden || named?.includes(region.name)) failures.push(error.message);
            else if (named) forbidden.push(region.name);
            else failures.push(`${error.message} If the cluster has no disk there, name its regions with --region.`);
          }),
        ),
    );
  await inEachRegion(async (region) => {
    for (const volume of await region.volumes(volumeIds)) volumes.set(volume.id, volume);
    for (const instance of await region.instances(instanceIds)) instances.set(instance.id, instance);
  });
  const absent = volumeIds.filter((id) => !volumes.has(id));
  if (absent.length > 0 && failures.length === 0) {
    await inEachRegion(async (region) => {
      for (const { id, expiresAt } of await region.recycleBin()) if (+expiresAt > Date.now()) binned.add(id);
      for (const [id, slot] of await slotsThatHad(region, absent)) formerSlots.set(id, slot);
    });
  }
  const account = persistentVolumes.some((each) => each.account) ? await regions[0]!.account() : undefined;
  const labelled = persistentVolumes.find((each) => each.account !== undefined && each.account !== account);
  const stranger = nodes.find(({ instanceId }) => instanceId !== undefined && !instances.has(instanceId));
  const secondAccountSign = labelled
    ? `${labelled.name} is labelled with ${labelled.account}`
    : stranger && `this one lacks the instance of the Node ${stranger.name}. If that is terminated, delete the Node`;
  forbidden.sort();
  failures.sort();
  return { volumes, instances, binned, formerSlots, account, secondAccountSign, forbidden, failures };
}

/** Only its snapshots still tell which slot a deleted volume belonged to. */
async function slotsThatHad(region: Region, volumeIds: readonly string[]): Promise<[string, DeployedSlot][]> {
  const snapshots = (await region.snapshotsOf(volumeIds)).filter(({ tags }) => TAG.slot in tags);
  const found: [string, DeployedSlot][] = [];
  for (const [key, ofSlot] of groupedBy(snapshots, ({ tags }) => slotKey(tags))) {
    const { cluster, group, name } = slotOfKey(key);
    const { slots, failures } = await readGroups([region], { cluster, groups: [group] }, { mayBeAbsent: true });
    if (failures.length > 0) throw new UserError(failures.join(" "));
    const slot = slots.find((each) => each.name === name);
    if (slot) for (const { volumeId } of ofSlot) found.push([volumeId, slot]);
  }
  return found;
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
      "have disks in another account or a forbidden region. If the instance has just terminated, run this again in a minute.",
  ];
}
