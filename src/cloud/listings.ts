import { paginateDescribeAutoScalingGroups } from "@aws-sdk/client-auto-scaling";
import {
  type Filter,
  paginateDescribeInstances,
  paginateDescribeSnapshots,
  paginateDescribeVolumes,
} from "@aws-sdk/client-ec2";
import { thousands } from "../text/wording";
import { attempt, chunks, type Clients } from "./clients";
import type {
  AutoScalingGroup,
  Instance,
  Inventory,
  Listing,
  LiveInstance,
  Region,
  Snapshot,
  EbsVolume,
} from "./records";
import { GROUP_NAME_TAG, toGroups, toInstances, toSnapshots, toVolumes } from "./translate";

const MAX_FILTER_VALUES = 200;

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
    for await (const page of paginateDescribeVolumes({ client, pageSize: 500 }, { Filters })) {
      yield toVolumes(page.Volumes);
    }
  },
};

const INSTANCES: Lister<Instance> = {
  noun: "instances",
  action: "ec2:DescribeInstances",
  key: ({ id }) => id,
  async *pages({ ec2: client }, Filters) {
    for await (const page of paginateDescribeInstances({ client, pageSize: 1000 }, { Filters })) {
      yield toInstances(page.Reservations);
    }
  },
};

const SNAPSHOTS: Lister<Snapshot> = {
  noun: "snapshots",
  action: "ec2:DescribeSnapshots",
  key: ({ id }) => id,
  async *pages({ ec2: client }, Filters) {
    for await (const page of paginateDescribeSnapshots({ client, pageSize: 1000 }, { OwnerIds: ["self"], Filters })) {
      yield toSnapshots(page.Snapshots);
    }
  },
};

const GROUPS: Lister<AutoScalingGroup> = {
  noun: "groups",
  action: "autoscaling:DescribeAutoScalingGroups",
  key: ({ name }) => name,
  async *pages({ autoScaling: client }) {
    for await (const page of paginateDescribeAutoScalingGroups({ client, pageSize: 100 }, {})) {
      yield toGroups(page.AutoScalingGroups);
    }
  },
};

type Listings = Pick<Region, "inventory" | "volumes" | "snapshots" | "instances" | "instancesOfGroups" | "withVolumes">;

export function listingsIn(clients: Clients): Listings {
  return {
    inventory: (listings) => inventory(clients, listings),
    volumes: (ids) => matching(clients, VOLUMES, "volume-id", ids),
    snapshots: (ids) => matching(clients, SNAPSHOTS, "snapshot-id", ids),
    instances: (ids) => matching(clients, INSTANCES, "instance-id", ids),
    async instancesOfGroups(names) {
      const found = await matching(clients, INSTANCES, `tag:${GROUP_NAME_TAG}`, names);
      // A filter takes `*` and `?` in a name for wildcards.
      return found.filter(({ autoScalingGroup }) => autoScalingGroup !== null && names.includes(autoScalingGroup));
    },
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
  return { region: clients.region, volumes, instances, groups, snapshots, failures: failures.sort() };
}

/** Asks by filter, since a list of ids fails the whole call when one of them has vanished. */
async function matching<Item>(
  clients: Clients,
  lister: Lister<Item>,
  Name: string,
  values: readonly string[],
): Promise<Item[]> {
  const found = new Map<string, Item>();
  for (const Values of chunks([...new Set(values)], MAX_FILTER_VALUES)) {
    await collect(clients, lister, found, [{ Name, Values }]);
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

async function withVolumes(clients: Clients, instances: readonly Instance[]): Promise<LiveInstance[]> {
  const live = instances.filter(({ state }) => state !== "shutting-down");
  const ids = live.map(({ id }) => id);
  const found = await matching(clients, VOLUMES, "attachment.instance-id", ids);
  const volumes = new Map(found.map((volume) => [volume.id, volume]));
  return live.flatMap((instance) => {
    const held = instance.attachments.flatMap(({ volumeId, device, deleteOnTermination }) => {
      const volume = volumes.get(volumeId);
      return volume ? { ...volume, device, root: device === instance.rootDevice, deleteOnTermination } : [];
    });
    const endedMeanwhile = held.length === 0 && instance.attachments.length > 0;
    return endedMeanwhile ? [] : { ...instance, volumes: held };
  });
}
