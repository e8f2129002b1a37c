/** What `ivol review --live` asks AWS. */
import {
  type Filter,
  paginateDescribeSnapshots,
  paginateDescribeVolumes,
  type Snapshot as SdkSnapshot,
  type Volume,
} from "@aws-sdk/client-ec2";
import { NODE_CLASS_TAG, NODE_POOL_TAG } from "../aws/karpenter";
import { attempt, chunks, type Clients, MAX_FILTER_VALUES } from "./clients";
import { type Access, clientsOf, logIn, withRegions } from "./connect";
import { accountOf } from "./identity";
import type { EbsVolume, LiveAnswer, Snapshot } from "./records";
import { toSnapshots, toVolumes } from "./translate";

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

/** Reads the first region of `access`. EC2 has no filter for a key, so all that is encrypted is listed and compared. */
export async function readLiveStorage(access: Access, wanted: WantedStorage): Promise<StorageAnswer> {
  const clients = clientsOf(await logIn(access));
  const found = new Map<string, LiveStorage>(
    Object.values(wanted).flatMap((ids) => ids.map((id) => [id, { volumes: [], snapshots: [] }])),
  );
  const byId = (Name: string, ids: readonly string[]): Filter[] =>
    chunks(ids, MAX_FILTER_VALUES).map((Values) => ({ Name, Values }));
  const encrypted = wanted.kmsKeyIds.length > 0 ? [{ Name: "encrypted", Values: ["true"] }] : [];
  const ofKey = (arn = ""): LiveStorage | undefined => found.get(arn.replace(/^.*\//, ""));
  for (const volume of await volumesMatching(clients, byId("volume-id", wanted.volumeIds)))
    found.get(volume.VolumeId ?? "")?.volumes.push(...toVolumes([volume]));
  for (const volume of await volumesMatching(clients, encrypted))
    ofKey(volume.KmsKeyId)?.volumes.push(...toVolumes([volume]));
  for (const snapshot of await snapshotsMatching(clients, encrypted))
    ofKey(snapshot.KmsKeyId)?.snapshots.push(...toSnapshots([snapshot]));
  for (const snapshot of toSnapshots(await snapshotsMatching(clients, byId(`tag:${POLICY_TAG}`, wanted.policyIds))))
    found.get(snapshot.tags[POLICY_TAG] ?? "")?.snapshots.push(snapshot);
  return { account: await accountOf(clients), found };
}

/** What matches any one of the filters. */
function volumesMatching(clients: Clients, filters: readonly Filter[]): Promise<Volume[]> {
  return attempt(clients, "ec2:DescribeVolumes", async () => {
    const volumes: Volume[] = [];
    for (const filter of filters) {
      const request = { Filters: [filter], IncludeManagedResources: true };
      for await (const page of paginateDescribeVolumes({ client: clients.ec2, pageSize: 500 }, request))
        volumes.push(...(page.Volumes ?? []));
    }
    return volumes;
  });
}

function snapshotsMatching(clients: Clients, filters: readonly Filter[]): Promise<SdkSnapshot[]> {
  return attempt(clients, "ec2:DescribeSnapshots", async () => {
    const snapshots: SdkSnapshot[] = [];
    for (const filter of filters) {
      const request = { Filters: [filter], OwnerIds: ["self"] };
      for await (const page of paginateDescribeSnapshots({ client: clients.ec2, pageSize: 1000 }, request))
        snapshots.push(...(page.Snapshots ?? []));
    }
    return snapshots;
  });
}
