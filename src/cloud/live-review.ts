/** What `ivol review --live` asks AWS. */
import { NODE_CLASS_TAG, NODE_POOL_TAG } from "../aws/karpenter";
import type { EbsVolume, LiveAnswer, Region, Snapshot } from "./records";

/** Instances by their Auto Scaling group, by id, and by their EC2NodeClass or NodePool. */
export type WantedInstances = Readonly<
  Record<"groups" | "instanceIds" | "nodeClasses" | "nodePools", readonly string[]>
>;

/** An instance that does not exist is left out. */
export async function readLiveInstances(region: Region, wanted: WantedInstances): Promise<LiveAnswer> {
  const account = await region.account();
  const found = await Promise.all([
    region.instancesOfGroups(wanted.groups),
    region.instances(wanted.instanceIds),
    region.instancesTagged(NODE_CLASS_TAG, wanted.nodeClasses),
    region.instancesTagged(NODE_POOL_TAG, wanted.nodePools),
  ]);
  const listed = new Map(found.flat().map((instance) => [instance.id, instance]));
  const instances = await region.withVolumes([...listed.values()]);
  for (const { id } of instances) listed.delete(id);
  return { account, instances, ending: [...listed.values()] };
}

/** Volumes by id, the volumes and snapshots of KMS keys, and the snapshots of backup policies. */
export type WantedStorage = Readonly<Record<"volumeIds" | "kmsKeyIds" | "policyIds", readonly string[]>>;

export interface LiveStorage {
  readonly volumes: EbsVolume[];
  readonly snapshots: Snapshot[];
}

export interface StorageAnswer {
  /** The id of the account that answered. */
  readonly account: string;
  /** By the id that was asked for. */
  readonly found: ReadonlyMap<string, LiveStorage>;
}

const POLICY_TAG = "aws:dlm:lifecycle-policy-id";

export async function readLiveStorage(region: Region, wanted: WantedStorage): Promise<StorageAnswer> {
  const found = new Map<string, LiveStorage>(
    Object.values(wanted).flatMap((ids) => ids.map((id) => [id, { volumes: [], snapshots: [] }])),
  );
  for (const volume of await region.volumes(wanted.volumeIds)) found.get(volume.id)?.volumes.push(volume);
  if (wanted.kmsKeyIds.length > 0) {
    const { volumes, snapshots } = await region.encrypted();
    const ofKey = (arn: string | null): LiveStorage | undefined => found.get(arn?.replace(/^.*\//, "") ?? "");
    for (const volume of volumes) ofKey(volume.keyId)?.volumes.push(volume);
    for (const snapshot of snapshots) ofKey(snapshot.keyId)?.snapshots.push(snapshot);
  }
  for (const snapshot of await region.snapshotsTagged({ [POLICY_TAG]: wanted.policyIds }))
    found.get(snapshot.tags[POLICY_TAG]!)?.snapshots.push(snapshot);
  return { account: await region.account(), found };
}
