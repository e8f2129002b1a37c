/** What `ivol review --live` asks AWS. */
import { NODE_CLASS_TAG, NODE_POOL_TAG } from "../aws/karpenter";
import { type Access, withRegions } from "./connect";
import type { EbsVolume, LiveAnswer, Snapshot } from "./records";

/** Instances by their Auto Scaling group, by id, and by their EC2NodeClass or NodePool. */
export type WantedInstances = Readonly<
  Record<"groups" | "instanceIds" | "nodeClasses" | "nodePools", readonly string[]>
>;

/** An instance that does not exist is left out. */
export function readLiveInstances(access: Access, wanted: WantedInstances): Promise<LiveAnswer> {
  return withRegions(access, async (regions) => {
    const account = await regions[0]!.account();
    const byRegion = regions.map(async (region) => {
      const found = await Promise.all([
        region.instancesOfGroups(wanted.groups),
        region.instances(wanted.instanceIds),
        region.instancesTagged(NODE_CLASS_TAG, wanted.nodeClasses),
        region.instancesTagged(NODE_POOL_TAG, wanted.nodePools),
      ]);
      const listed = new Map(found.flat().map((instance) => [instance.id, instance]));
      const instances = await region.withVolumes([...listed.values()]);
      for (const { id } of instances) listed.delete(id);
      return { instances, ending: [...listed.values()] };
    });
    const answers = await Promise.all(byRegion);
    return {
      account,
      instances: answers.flatMap((each) => each.instances),
      ending: answers.flatMap((each) => each.ending),
    };
  });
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

/** Reads the first region of `access`. */
export function readLiveStorage(access: Access, wanted: WantedStorage): Promise<StorageAnswer> {
  return withRegions({ ...access, allRegions: false }, async ([first]) => {
    const region = first!;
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
  });
}
