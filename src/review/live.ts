import { NODE_CLASS_TAG, NODE_POOL_TAG } from "../aws/karpenter";
import { clustersOf } from "../aws/ownership";
import type { LiveStorage, StorageAnswer, WantedInstances, WantedStorage } from "../cloud/live-review";
import type { Instance, LiveAnswer, Region } from "../cloud/records";
import { groupedBy } from "../text/order";
import { UserError } from "../text/user-error";
import { listed } from "../text/wording";
import type { Resource } from "./plan/plan";
import type { Lookup, Running, StorageLookup } from "./reader";

/** How the review asks one region, or without one the default region. */
export interface LiveReader {
  instances(region: string | undefined, wanted: WantedInstances): Promise<LiveAnswer>;
  storage(region: string | undefined, wanted: WantedStorage): Promise<StorageAnswer>;
  inRegion<Result>(region: string | undefined, work: (region: Region) => Promise<Result>): Promise<Result>;
}

/** The instances that the plans terminate. For any that AWS does not answer for, the plan's own evidence stands. */
export async function askRunning(
  lookups: ReadonlyMap<Resource, Lookup>,
  read: LiveReader,
): Promise<{ running: Map<Resource, Running>; notes: string[] }> {
  refuseSeveralAccounts([...lookups.keys()]);
  const byRegion = groupedBy(lookups, ([resource]) => resource.region);
  const running = new Map<Resource, Running>();
  const answers = [...byRegion].map(async ([region, asked]) => {
    const keys = (by: Lookup["by"]): string[] => asked.flatMap(([, each]) => (each.by === by ? (each.key ?? []) : []));
    const { account, instances, ending } = await read.instances(region, {
      groups: keys("groups"),
      instanceIds: keys("instanceIds"),
      nodeClasses: keys("nodeClasses"),
      nodePools: keys("nodePools"),
    });
    const [live, ended] = [finderOf(instances), finderOf(ending)];
    for (const [resource, lookup] of asked) {
      refuseOtherAccount(resource, account);
      // An instance that is still starting shows no volumes, which says nothing of those that it will have.
      const answered = live(lookup).filter(({ volumes }) => volumes.length > 0);
      const missing = Math.max(live(lookup).length, (lookup.expected ?? 0) - ended(lookup).length) - answered.length;
      const doubt = missing > 0 ? "AWS does not show the volumes of all its instances yet. Review again." : undefined;
      if (answered.length > 0) running.set(resource, { instances: answered, doubt });
    }
  });
  await Promise.all(answers);
  const notes = [...lookups]
    .filter(([resource, { expected }]) => expected !== 0 && !running.has(resource))
    .map(
      ([resource]) =>
        `AWS shows no instance of ${resource.address} with volumes, so its findings come from the plan alone.`,
    );
  return { running, notes };
}

/** The volumes and snapshots that each resource's findings depend on. */
export async function askStorage(
  lookups: ReadonlyMap<Resource, StorageLookup>,
  read: LiveReader,
): Promise<Map<Resource, LiveStorage>> {
  refuseSeveralAccounts([...lookups.keys()]);
  const storage = new Map<Resource, LiveStorage>();
  const answers = [...groupedBy(lookups, ([resource]) => resource.region)].map(async ([region, asked]) => {
    const keys = (by: StorageLookup["by"]): string[] => asked.flatMap(([, each]) => (each.by === by ? each.key : []));
    const wanted = { volumeIds: keys("volumeIds"), kmsKeyIds: keys("kmsKeyIds"), policyIds: keys("policyIds") };
    const { account, found } = await read.storage(region, wanted);
    for (const [resource, { key }] of asked) {
      refuseOtherAccount(resource, account);
      storage.set(resource, found.get(key) ?? { volumes: [], snapshots: [] });
    }
  });
  await Promise.all(answers);
  return storage;
}

function finderOf<Found extends Instance>(instances: readonly Found[]): (lookup: Lookup) => Found[] {
  const found = {
    groups: groupedBy(instances, ({ autoScalingGroup }) => autoScalingGroup),
    instanceIds: groupedBy(instances, ({ id }) => id),
    nodeClasses: groupedBy(instances, ({ tags }) => tags[NODE_CLASS_TAG]),
    nodePools: groupedBy(instances, ({ tags }) => tags[NODE_POOL_TAG]),
  };
  return ({ by, key = "", cluster }) =>
    (found[by].get(key) ?? []).filter(({ tags }) => cluster === undefined || clustersOf(tags).includes(cluster));
}

export function refuseOtherAccount({ address, account }: Resource, answering: string): void {
  if (account === undefined || account === answering) return;
  throw new UserError(
    `${address} is in the account ${account}, and --live has credentials for ${answering}. ` +
      "Pass the --profile of the plan's account.",
  );
}

/** Two accounts may each have a group of the same name, and one's flags must not answer for the other's. */
function refuseSeveralAccounts(resources: readonly Resource[]): void {
  const accounts = [...new Set(resources.flatMap(({ account }) => account ?? []))];
  if (accounts.length < 2) return;
  throw new UserError(
    `--live reads one account, and these plans change resources in ${listed(accounts, "and")}. ` +
      "Review each account's plans apart, with its --profile.",
  );
}
