/** The contents of one region of the paging server, and short ways to fill it. Tests change the objects in place. */

export type Tags = Record<string, string>;

export interface StoredVolume {
  zone?: string;
  id: string;
  size: number;
  type: string;
  iops?: number;
  throughput?: number;
  state?: string;
  created: Date;
  snapshot?: string;
  key?: string;
  multiAttach?: boolean;
  health?: string;
  /** The percentage of its snapshot that it has loaded. */
  loaded?: number;
  tags: Tags;
  attachment?: { instanceId: string; device: string; deleted: boolean };
  /** DescribeVolumes lags behind the instance: it lacks this volume, or shows it as detached. */
  lag?: "unlisted" | "detached";
  modification?: { state: string; started: Date; message?: string };
}

export interface StoredInstance {
  id: string;
  type: string;
  state: string;
  root: string;
  configuration?: string;
  image?: string;
  launched?: Date;
  protected?: boolean;
  unhealthy?: boolean;
  /** Why, and when, it began to terminate. */
  reason?: string;
  /** Its group is ending it, which EC2 does not show yet. */
  ending?: boolean;
  /** As EKS Auto Mode's are: hidden, with its volumes, from a listing that does not ask for such. */
  managed?: boolean;
  /** Only its group shows it so far. */
  unlisted?: boolean;
  /** More of its description, as EC2's XML has it. */
  described?: object;
  tags: Tags;
}

export interface StoredSnapshot {
  id: string;
  volumeId: string;
  size: number;
  /** The GiB that it holds; by default, its whole size. */
  written?: number;
  key?: string;
  state: string;
  started: Date;
  description?: string;
  percent?: number;
  archived?: boolean;
  /** The accounts that may create volumes from it, or `all`. */
  sharedWith?: string[];
  unlisted?: boolean;
  tags: Tags;
}

/** A disk in a template, a launch configuration or an image; or one that an instance starts with. */
export interface Disk {
  size?: number;
  type?: string;
  iops?: number;
  throughput?: number;
  deleted?: boolean;
  suppressed?: boolean;
  snapshot?: string;
  tags?: Tags;
}

/** By device. */
export type Disks = Record<string, Disk>;
export type TemplateChoice = { id: string; version?: string };

export interface StoredGroup {
  name: string;
  desired: number;
  created?: Date;
  targetGroups?: string[];
  suspended?: string[];
  tags: Tags;
  template?: TemplateChoice;
  configuration?: string;
  /** Makes it a mixed instances policy, with these templates for these instance types. */
  overrides?: Record<string, TemplateChoice | undefined>;
}

export const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000);

let serial = 0;
const newId = (prefix: string) => `${prefix}-${(++serial).toString(16).padStart(17, "0")}`;

export class StoredRegion {
  volumes: StoredVolume[] = [];
  instances: StoredInstance[] = [];
  snapshots: StoredSnapshot[] = [];
  groups: StoredGroup[] = [];
  subnets: { id: string; zone: string; tags: Tags }[] = [];
  recycleBin: StoredVolume[] = [];
  /** Each template's versions, from 1 on. The first is its default. */
  templates: Record<string, { image?: string; disks: Disks }[]> = {};
  configurations: Record<string, { image?: string; disks: Disks }> = {};
  /** An image's first disk is its root. */
  images: Record<string, Disks> = {};
  /** The image that each `resolve:ssm:` alias names. */
  aliases: Record<string, string> = {};
  /** How a snapshot that CreateSnapshot makes starts out. */
  newSnapshots: Partial<StoredSnapshot> = {};

  constructor(
    readonly name: string,
    readonly account: string,
  ) {}

  volume(tags: Tags = {}, more: Partial<StoredVolume> = {}) {
    return add(this.volumes, { id: newId("vol"), size: 100, type: "gp3", created: daysAgo(3), tags, ...more });
  }

  snapshot(volumeId: string, tags: Tags = {}, more: Partial<StoredSnapshot> = {}) {
    const started = new Date(Date.now());
    return add(this.snapshots, { id: newId("snap"), volumeId, size: 100, state: "completed", started, tags, ...more });
  }

  /** A volume is in the zone `a`, unless it names another. */
  subnet(id: string, tags: Tags = {}, zone = "b") {
    return add(this.subnets, { id, tags, zone: this.name + zone });
  }

  group(name: string, tags: Tags = {}, more: Partial<StoredGroup> = {}) {
    return add(this.groups, { name, desired: 1, tags, ...more });
  }

  /** An instance and its volumes, of which the first is its root. */
  instance(group: StoredGroup | null, disks: Disks, more: Partial<StoredInstance> = {}) {
    const tags = { ...(group && { "aws:autoscaling:groupName": group.name }), ...more.tags };
    const root = Object.keys(disks)[0] ?? "/dev/xvda";
    const instance = add(this.instances, { id: newId("i"), type: "m6i.large", state: "running", root, ...more, tags });
    const volumes = Object.entries(disks).map(([device, { deleted = true, tags, ...disk }]) =>
      this.volume({ ...tags }, { ...disk, attachment: { instanceId: instance.id, device, deleted } }),
    );
    return Object.assign(instance, { volumes });
  }

  terminate(instance: StoredInstance) {
    instance.state = "terminated";
    const held = this.volumes.filter(({ attachment }) => attachment?.instanceId === instance.id);
    this.remove(...held.filter(({ attachment }) => attachment!.deleted));
    for (const volume of held) delete volume.attachment;
  }

  /** What `cdktf destroy` does to groups and instances. */
  tearDown() {
    for (const instance of this.instances) this.terminate(instance);
    this.groups = [];
  }

  remove(...gone: (StoredVolume | StoredSnapshot)[]) {
    this.volumes = this.volumes.filter((volume) => !gone.includes(volume));
    this.snapshots = this.snapshots.filter((snapshot) => !gone.includes(snapshot));
  }
}

function add<Item>(list: Item[], item: Item) {
  list.push(item);
  return item;
}
