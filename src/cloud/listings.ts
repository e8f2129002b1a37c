import { paginateDescribeAutoScalingGroups } from "@aws-sdk/client-auto-scaling";
import {
  type Filter,
  paginateDescribeInstances,
  paginateDescribeSnapshots,
  paginateDescribeVolumes,
} from "@aws-sdk/client-ec2";
import { TAG, type Tags } from "../aws/tags";
import { thousands } from "../text/wording";
import { attempt, chunks, type Clients, MAX_FILTER_VALUES } from "./clients";
import type {
  AutoScalingGroup,
  Instance,
  Inventory,
  Listing,
  Listings,
  LiveInstance,
  Snapshot,
  EbsVolume,
  TagFilter,
} from "./records";
import { GROUP_NAME_TAG, toGroups, toInstances, toSnapshots, toVolumes } from "./translate";

/** Without this, an account can hide the instances and volumes of EKS Auto Mode. */
const WITH_MANAGED = { IncludeManagedResources: true };

interface Lister<Item> {
  readonly noun: Listing;
  readonly action: string;
  key(item: Item): string;
  pages(clients: Clients, filters?: Filter[]): AsyncIterable<Item[]>;
}

// Each lister asks for the largest page that AWS gives.
const VOLUMES: Lister<EbsVolume> = {
  noun: "volumes",
  action: "ec2:DescribeVolumes",
  key: ({ id }) => id,
  async *pages({ ec2: client }, Filters) {
    for await (const page of paginateDescribeVolumes({ client, pageSize: 500 }, { Filters, ...WITH_MANAGED })) {
      yield toVolumes(page.Volumes);
    }
  },
};

const INSTANCES: Lister<Instance> = {
  noun: "instances",
  action: "ec2:DescribeInstances",
  key: ({ id }) => id,
  async *pages({ ec2: client }, Filters) {
    for await (const page of paginateDescribeInstances({ client, pageSize: 1000 }, { Filters, ...WITH_MANAGED })) {
      yield toInstances(page.Reservations);
    }
  },
};

const SNAPSHOTS: Lister<Snapshot> = {
  noun: "snapshots",
  action: "ec2:DescribeSnapshots",
  key: ({ id }) => id,
  async *pages({ ec2: client, region }, Filters) {
    for await (const page of paginateDescribeSnapshots({ client, pageSize: 1000 }, { OwnerIds: ["self"], Filters })) {
      yield toSnapshots(page.Snapshots, region);
    }
  },
};

const GROUPS: Lister<AutoScalingGroup> = {
  noun: "groups",
  action: "autoscaling:DescribeAutoScalingGroups",
  key: ({ name }) => name,
  async *pages({ autoScaling: client }, Filters) {
    for await (const page of paginateDescribeAutoScalingGroups({ client, pageSize: 100 }, { Filters })) {
      yield toGroups(page.AutoScalingGroups);
    }
  },
};

const exists = ({ state }: Instance): boolean => state !== "terminated";
const isLive = (instance: Instance): boolean => exists(instance) && instance.state !== "shutting-down";

export function listingsIn(clients: Clients): Listings {
  const instancesTagged: Listings["instancesTagged"] = async (key, values) =>
    (await tagged(clients, INSTANCES, { [key]: values })).filter(exists);
  return {
    inventory: (listings) => inventory(clients, listings),
    groupsCalled: (names) => groupsCalled(clients, names),
    volumesTagged: (tags) => tagged(clients, VOLUMES, tags),
    snapshotsTagged: (tags) => tagged(clients, SNAPSHOTS, tags),
    volumes: (ids) => matching(clients, VOLUMES, "volume-id", ids),
    snapshots: (ids) => matching(clients, SNAPSHOTS, "snapshot-id", ids),
    snapshotsOf: (volumeIds) => matching(clients, SNAPSHOTS, "volume-id", volumeIds),
    encrypted: async () => ({
      volumes: await matching(clients, VOLUMES, "encrypted", ["true"]),
      snapshots: await matching(clients, SNAPSHOTS, "encrypted", ["true"]),
    }),
    instances: async (ids) => (await matching(clients, INSTANCES, "instance-id", ids)).filter(exists),
    instancesOfGroups: (names) => instancesTagged(GROUP_NAME_TAG, names),
    instancesTagged,
    withVolumes: (instances) => withVolumes(clients, instances),
  };
}

/**
 * Lists the whole region. Filters can't say "any of these tags, or attached to one of these instances", and one pass
 * takes fewer calls than a pass for each.
 */
async function inventory(clients: Clients, listings: readonly Listing[]): Promise<Inventory> {
  const failures: string[] = [];
  const list = async <Item>(lister: Lister<Item>): Promise<Item[]> => {
    const found = new Map<string, Item>();
    if (listings.includes(lister.noun)) {
      await collect(clients, lister, found).catch((error: Error) => failures.push(error.message));
    }
    return [...found.values()];
  };
  const [volumes, instances, groups, snapshots] = await Promise.all([
    list(VOLUMES),
    list(INSTANCES),
    list(GROUPS),
    list(SNAPSHOTS),
  ]);
  let found = { volumes, instances };
  if (listings.includes("volumes") && failures.length === 0) {
    found = await reconciled(clients, found).catch((error: Error) => (failures.push(error.message), found));
  }
  return {
    region: clients.region,
    volumes: found.volumes,
    instances: found.instances.filter(exists),
    groups,
    snapshots,
    failures: failures.sort(),
  };
}

async function groupsCalled(clients: Clients, names: readonly string[]): Promise<Inventory> {
  const failures: string[] = [];
  const noting = (error: Error): never[] => (failures.push(error.message), []);
  // Auto Scaling takes five values in a filter.
  const lists = chunks(names, 5).map((some) => matching(clients, GROUPS, "tag-value", some).catch(noting));
  const groups = [...new Map((await Promise.all(lists)).flat().map((group) => [group.name, group])).values()];
  const filters = [{ [TAG.group]: names }, { [GROUP_NAME_TAG]: groups.map(({ name }) => name) }] as TagFilter[];
  const found = await Promise.all(filters.map((filter) => tagged(clients, INSTANCES, filter).catch(noting)));
  const instances = lastOfEach(found.flat()).filter(exists);
  return { region: clients.region, volumes: [], instances, groups, snapshots: [], failures };
}

/** AWS filters by the last tag's values in chunks, so only that one may have many. */
async function tagged<Item extends { tags: Tags }>(
  clients: Clients,
  lister: Lister<Item>,
  tags: TagFilter,
): Promise<Item[]> {
  const filters = Object.entries(tags).map(([key, values]) => ({
    key,
    Name: `tag:${key}`,
    Values: [...new Set(values)],
  }));
  if (filters.some(({ Values }) => Values.length === 0)) return [];
  const { Name, Values } = filters.at(-1)!;
  const found = await matching(clients, lister, Name, Values, filters.slice(0, -1));
  // A filter takes `*` and `?` in a value for wildcards.
  const wanted = filters.map(({ key, Values }) => [key, new Set<string | undefined>(Values)] as const);
  return found.filter((item) => wanted.every(([key, values]) => values.has(item.tags[key])));
}

/** Asks by filter, since a list of ids fails the whole call when one of them has vanished. */
async function matching<Item>(
  clients: Clients,
  lister: Lister<Item>,
  Name: string,
  values: readonly string[],
  others: readonly Filter[] = [],
): Promise<Item[]> {
  const found = new Map<string, Item>();
  const room = MAX_FILTER_VALUES - others.flatMap(({ Values }) => Values).length;
  for (const Values of chunks([...new Set(values)], room)) {
    await collect(clients, lister, found, [...others, { Name, Values }]);
  }
  return [...found.values()];
}

/** Collects by key, since an item can show on two pages of a list that changes while it is read. */
function collect<Item>(
  clients: Clients,
  lister: Lister<Item>,
  found: Map<string, Item>,
  filters?: Filter[],
): Promise<void> {
  return attempt(clients, lister.action, async () => {
    for await (const page of lister.pages(clients, filters)) {
      for (const item of page) found.set(lister.key(item), item);
      if (!filters) clients.progress(`${clients.region}: read ${thousands(found.size)} ${lister.noun}`);
    }
  });
}

/**
 * Two listings show two moments. So where an instance names a volume that the other listing does not show as attached,
 * this asks again about both: the volume may be new, or the instance may have ended.
 */
async function reconciled(
  clients: Clients,
  { instances, volumes }: { instances: Instance[]; volumes: EbsVolume[] },
): Promise<{ instances: Instance[]; volumes: EbsVolume[] }> {
  const attached = new Set(volumes.flatMap(({ id, attachments }) => (attachments.length > 0 ? id : [])));
  const lacking = instances
    .filter(isLive)
    .flatMap(({ attachments }) => attachments)
    .filter(({ volumeId }) => !attached.has(volumeId));
  const [instanceIds, volumeIds] = [lacking.map((each) => each.instanceId), lacking.map((each) => each.volumeId)];
  const [again, late] = await Promise.all([
    matching(clients, INSTANCES, "instance-id", instanceIds),
    matching(clients, VOLUMES, "volume-id", volumeIds),
  ]);
  return { instances: lastOfEach([...instances, ...again]), volumes: lastOfEach([...volumes, ...late]) };
}

function lastOfEach<Item extends { id: string }>(items: readonly Item[]): Item[] {
  return [...new Map(items.map((item) => [item.id, item])).values()];
}

const UNDESCRIBED = { sizeGiB: null, type: null, iops: null, throughput: null, keyId: null, tags: {} };

async function withVolumes(clients: Clients, chosen: readonly Instance[]): Promise<LiveInstance[]> {
  const live = chosen.filter(isLive);
  const ids = live.map(({ id }) => id);
  const attached = await matching(clients, VOLUMES, "attachment.instance-id", ids);
  const { instances, volumes } = await reconciled(clients, { instances: live, volumes: attached });
  const byId = new Map(volumes.map((volume) => [volume.id, volume]));
  return instances.filter(isLive).map((instance) => ({
    ...instance,
    volumes: instance.attachments.map(({ volumeId: id, device, deleteOnTermination }) => ({
      ...(byId.get(id) ?? UNDESCRIBED),
      ...{ id, device, deleteOnTermination, root: device === instance.rootDevice, described: byId.has(id) },
    })),
  }));
}
