/** The calls that the paging server answers, as the trees of AWS's XML. */
import { groupedBy } from "../../../src/text/order";
import {
  daysAgo,
  type Disks,
  type StoredGroup,
  type StoredInstance,
  type StoredRegion,
  type StoredSnapshot,
  type StoredVolume,
  type Tags,
  type TemplateChoice,
} from "./region";

export class Refusal extends Error {
  constructor(
    readonly code: string,
    message = code,
    readonly status = 400,
  ) {
    super(message);
  }
}

export const ACCOUNT = "123456789012";

export interface Call {
  action: string;
  region: StoredRegion;
  /** The access key that signed it. */
  key: string;
  params: URLSearchParams;
  /** Every page of a listing comes after an empty one. */
  emptyPages: boolean;
}

/** The numbered prefixes under `list` that have `field`: `Filter.1`, `Filter.2`… */
function entries(params: URLSearchParams, list: string, field = "") {
  const found: string[] = [];
  while (params.has(`${list}.${found.length + 1}${field}`)) found.push(`${list}.${found.length + 1}`);
  return found;
}

const values = (params: URLSearchParams, list: string) => entries(params, list).map((key) => params.get(key)!);

const tagsIn = (params: URLSearchParams, list: string): Tags =>
  Object.fromEntries(entries(params, list, ".Key").map((at) => [params.get(`${at}.Key`), params.get(`${at}.Value`)]));

function filtered<Item extends { id: string; tags: Tags; volumeId?: string; attachment?: { instanceId: string } }>(
  { params }: Call,
  items: Item[],
) {
  const filters = entries(params, "Filter", ".Name").map((at) => ({
    name: params.get(`${at}.Name`)!,
    accepted: new Set(values(params, `${at}.Value`)),
  }));
  if (filters.flatMap(({ accepted }) => [...accepted]).length > 200) throw new Refusal("FilterLimitExceeded");
  const field = (item: Item, name: string) => {
    if (name.startsWith("tag:")) return item.tags[name.slice(4)];
    if (name === "encrypted") return String("key" in item && item.key !== undefined);
    if (name === "attachment.instance-id") return item.attachment?.instanceId;
    if (name === "volume-id" && item.volumeId) return item.volumeId;
    if (/^(volume|instance|snapshot|image|subnet)-id$/.test(name)) return item.id;
    throw new Refusal("InvalidParameterValue", `The filter '${name}' is invalid`);
  };
  return items.filter((item) => filters.every(({ name, accepted }) => accepted.has(field(item, name)!)));
}

/** One page of at most `limit`, and the token of the next. */
function page<Item>({ params, emptyPages }: Call, items: Item[], limit: number): [Item[], string | undefined] {
  const [from = "0", filled] = params.get("NextToken")?.split(":") ?? [];
  if (emptyPages && !filled) return [[], `${from}:filled`];
  const end = Number(from) + Math.min(limit, Number(params.get("MaxResults") ?? params.get("MaxRecords") ?? 50));
  return [items.slice(Number(from), end), end < items.length ? String(end) : undefined];
}

function find<Item extends { id: string }>(items: Item[], id: string | null, kind: string) {
  const item = items.find((each) => each.id === id);
  if (!item) throw new Refusal(`Invalid${kind}.NotFound`, `'${id}' does not exist.`);
  return item;
}

const tagSet = (tags: Tags) => Object.entries(tags).map(([key, value]) => ({ key, value }));

const volumeTree = ({ id: volumeId, attachment, ...volume }: StoredVolume, region: string) => ({
  volumeId,
  size: volume.size,
  snapshotId: volume.snapshot,
  volumeType: volume.type,
  iops: volume.iops,
  throughput: volume.throughput,
  encrypted: volume.key !== undefined,
  kmsKeyId: volume.key,
  multiAttachEnabled: volume.multiAttach,
  availabilityZone: volume.zone ?? `${region}a`,
  status: volume.state ?? (attachment ? "in-use" : "available"),
  createTime: volume.created.toISOString(),
  attachmentSet: [attachment ?? []].flat().map(({ instanceId, device, deleted: deleteOnTermination }) => ({
    ...{ volumeId, instanceId, device, deleteOnTermination },
    status: "attached",
  })),
  tagSet: tagSet(volume.tags),
});

const snapshotTree = ({
  id,
  volumeId,
  size,
  state,
  started,
  description,
  percent = 0,
  tags,
  key,
  written = size,
  archived,
}: StoredSnapshot) => ({
  snapshotId: id,
  volumeId,
  volumeSize: size,
  kmsKeyId: key,
  storageTier: archived ? "archive" : "standard",
  fullSnapshotSizeInBytes: state === "completed" ? written * 2 ** 30 : undefined,
  status: state,
  description,
  progress: `${state === "completed" ? 100 : percent}%`,
  startTime: started.toISOString(),
  tagSet: tagSet(tags),
});

const modificationTree = ({ id: volumeId, modification }: StoredVolume) => ({
  volumeId,
  modificationState: modification!.state,
  statusMessage: modification!.message,
  startTime: modification!.started.toISOString(),
  progress: 40,
});

const mappingTrees = (disks: Disks) =>
  Object.entries(disks).map(
    ([deviceName, { size, type, iops, throughput, deleted, suppressed, snapshot: snapshotId }]) =>
      suppressed
        ? { deviceName, noDevice: "" }
        : {
            deviceName,
            ebs: { volumeSize: size, volumeType: type, iops, throughput, deleteOnTermination: deleted, snapshotId },
          },
  );

function groupTree(group: StoredGroup, members: StoredInstance[] = []) {
  const template = (choice?: TemplateChoice) => choice && { launchTemplateId: choice.id, version: choice.version };
  const overrides = Object.entries(group.overrides ?? {}).map(([instanceType, own]) => ({
    instanceType,
    launchTemplateSpecification: template(own),
  }));
  return {
    autoScalingGroupName: group.name,
    createdTime: group.created?.toISOString(),
    targetGroupARNs: group.targetGroups,
    desiredCapacity: group.desired,
    suspendedProcesses: group.suspended?.map((processName) => ({ processName })),
    launchConfigurationName: group.configuration,
    ...(group.overrides
      ? {
          mixedInstancesPolicy: {
            launchTemplate: { launchTemplateSpecification: template(group.template), overrides },
          },
        }
      : { launchTemplate: template(group.template) }),
    instances: members.map(({ id, state, configuration, ...instance }) => ({
      instanceId: id,
      protectedFromScaleIn: instance.protected,
      healthStatus: instance.unhealthy ? "Unhealthy" : "Healthy",
      lifecycleState: instance.ending || /shutting-down|terminated/.test(state) ? "Terminating" : "InService",
      launchConfigurationName: configuration,
    })),
    tags: tagSet(group.tags),
  };
}

const isHidden = ({ params }: Call, instance: StoredInstance) =>
  instance.managed && params.get("IncludeManagedResources") !== "true";

/** Those of Auto Scaling and STS, which share a protocol. */
export const QUERY_ACTIONS: Record<string, (call: Call) => object> = {
  GetCallerIdentity: ({ region }) => ({ account: region.account }),
  // An account's id serves as its access key.
  AssumeRole: ({ params }) => ({
    credentials: {
      accessKeyId: params.get("RoleArn")!.split(":")[4],
      secretAccessKey: "testing",
      sessionToken: "testing",
      expiration: daysAgo(-1).toISOString(),
    },
  }),
  DescribeAutoScalingGroups(call) {
    if ((call.params.get("Filters.member.1.Name") ?? "tag-value") !== "tag-value") throw new Refusal("ValidationError");
    const wanted = values(call.params, "Filters.member.1.Values.member");
    const [groups, nextToken] = page(
      call,
      call.region.groups.filter(
        ({ tags }) => wanted.length === 0 || Object.values(tags).some((value) => wanted.includes(value)),
      ),
      100,
    );
    const members = groupedBy(call.region.instances, ({ tags }) => tags["aws:autoscaling:groupName"]);
    return { autoScalingGroups: groups.map((group) => groupTree(group, members.get(group.name))), nextToken };
  },
  DescribeScalingActivities: () => ({ activities: [] }),
  TerminateInstanceInAutoScalingGroup({ region, params }) {
    find(region.instances, params.get("InstanceId"), "InstanceID").ending = true;
    return {};
  },
  DescribeLaunchConfigurations: ({ region, params }) => ({
    launchConfigurations: Object.entries(region.configurations)
      .filter(([name]) => name === (params.get("LaunchConfigurationNames.member.1") ?? name))
      .map(([launchConfigurationName, { image: imageId, disks }]) => ({
        ...{ launchConfigurationName, imageId },
        blockDeviceMappings: mappingTrees(disks),
      })),
  }),
};

export const EC2_ACTIONS: Record<string, (call: Call) => object> = {
  DescribeVolumes(call) {
    const hidden = new Set(call.region.instances.filter((each) => isHidden(call, each)).map(({ id }) => id));
    const shown = call.region.volumes
      .filter(({ lag, attachment }) => lag !== "unlisted" && !hidden.has(attachment?.instanceId ?? ""))
      .map((volume) => (volume.lag ? { ...volume, attachment: undefined } : volume));
    const [volumes, nextToken] = page(call, filtered(call, shown), 500);
    return { volumeSet: volumes.map((volume) => volumeTree(volume, call.region.name)), nextToken };
  },
  DescribeSnapshots(call) {
    if (call.params.get("Owner.1") !== "self") throw new Refusal("Unsupported", "That lists all public snapshots.");
    const shown = call.region.snapshots.filter(({ unlisted }) => !unlisted);
    const [snapshots, nextToken] = page(call, filtered(call, shown), 1000);
    return { snapshotSet: snapshots.map(snapshotTree), nextToken };
  },
  DescribeSnapshotAttribute({ region, params }) {
    if (params.get("Attribute") !== "createVolumePermission") throw new Refusal("InvalidParameterValue");
    const { id: snapshotId, sharedWith = [] } = find(region.snapshots, params.get("SnapshotId"), "Snapshot");
    const createVolumePermission = sharedWith.map((each) => (each === "all" ? { group: each } : { userId: each }));
    return { snapshotId, createVolumePermission };
  },
  DescribeSubnets: (call) => ({
    subnetSet: filtered(call, call.region.subnets).map(({ id, zone }) => ({ subnetId: id, availabilityZone: zone })),
  }),
  DescribeInstances(call) {
    const shown = call.region.instances.filter((each) => !each.unlisted && !isHidden(call, each));
    const [instances, nextToken] = page(call, filtered(call, shown), 1000);
    const mappings = new Map(instances.map(({ id }) => [id, [] as object[]]));
    for (const { id: volumeId, attachment } of call.region.volumes) {
      const ebs = { volumeId, deleteOnTermination: attachment?.deleted };
      mappings.get(attachment?.instanceId ?? "")?.push({ deviceName: attachment!.device, ebs });
    }
    const trees = instances.map(({ id, type, state, root, image, managed, launched, reason, tags, described }) => ({
      ...described,
      instanceId: id,
      reason,
      launchTime: launched?.toISOString(),
      instanceType: type,
      instanceState: { name: state },
      imageId: image,
      operator: { managed: managed === true },
      rootDeviceName: root,
      blockDeviceMapping: mappings.get(id),
      tagSet: tagSet(tags),
    }));
    return { reservationSet: trees.map((tree) => ({ instancesSet: [tree] })), nextToken };
  },
  DescribeLaunchTemplates(call) {
    const [ids, nextToken] = page(call, Object.keys(call.region.templates), 200);
    return { launchTemplates: ids.map((id) => ({ launchTemplateId: id, launchTemplateName: id })), nextToken };
  },
  DescribeLaunchTemplateVersions(call) {
    const { region, params } = call;
    const [launchTemplateId, asked] = [params.get("LaunchTemplateId")!, params.get("LaunchTemplateVersion.1")];
    const versions = region.templates[launchTemplateId];
    if (!versions) throw new Refusal("InvalidLaunchTemplateId.NotFound", `${launchTemplateId} does not exist.`);
    const all = versions.map((_, at) => at + 1);
    const [numbers, nextToken] =
      asked === null ? page(call, all, 200) : [[{ $Latest: versions.length, $Default: 1 }[asked] ?? Number(asked)]];
    const launchTemplateVersionSet = numbers.map((versionNumber) => {
      const { image, disks } = versions[versionNumber - 1]!;
      const imageId = (params.get("ResolveAlias") === "true" && region.aliases[image!]) || image;
      return {
        launchTemplateId,
        versionNumber,
        launchTemplateData: { imageId, blockDeviceMappingSet: mappingTrees(disks) },
      };
    });
    return { launchTemplateVersionSet, nextToken };
  },
  DescribeImages(call) {
    const images = Object.entries(call.region.images).map(([id, disks]) => ({ id, disks, tags: {} }));
    return {
      imagesSet: filtered(call, images).map(({ id, disks }) => ({
        imageId: id,
        rootDeviceName: Object.keys(disks)[0],
        blockDeviceMapping: mappingTrees(disks),
      })),
    };
  },
  ModifyInstanceAttribute({ region, params }) {
    const instance = find(region.instances, params.get("InstanceId"), "InstanceID");
    if (instance.state === "terminated") throw new Refusal("IncorrectInstanceState");
    for (const at of entries(params, "BlockDeviceMapping", ".DeviceName")) {
      const volume = region.volumes.find(
        ({ attachment }) =>
          attachment?.instanceId === instance.id && attachment.device === params.get(`${at}.DeviceName`),
      );
      if (!volume) throw new Refusal("InvalidInstanceAttributeValue");
      volume.attachment!.deleted = params.get(`${at}.Ebs.DeleteOnTermination`) !== "false";
    }
    return {};
  },
  CreateTags({ region, params }) {
    const resources = values(params, "ResourceId").map((id) =>
      id.startsWith("vol-")
        ? find(region.volumes, id, "Volume")
        : id.startsWith("i-")
          ? find(region.instances, id, "InstanceID")
          : find(region.snapshots, id, "Snapshot"),
    );
    for (const { tags } of resources) Object.assign(tags, tagsIn(params, "Tag"));
    return {};
  },
  CreateSnapshot({ region, params }) {
    const { id, size } = find(region.volumes, params.get("VolumeId"), "Volume");
    const tags = tagsIn(params, "TagSpecification.1.Tag");
    if (Object.keys(tags).length > 50) throw new Refusal("TagLimitExceeded");
    if (Object.keys(tags).some((key) => key.startsWith("aws:"))) throw new Refusal("InvalidParameterValue");
    const description = params.get("Description") ?? undefined;
    return snapshotTree(region.snapshot(id, tags, { size, description, ...region.newSnapshots }));
  },
  CreateSnapshots({ region, params }) {
    const { id, root } = find(region.instances, params.get("InstanceSpecification.InstanceId"), "InstanceID");
    const [tags, description] = [tagsIn(params, "TagSpecification.1.Tag"), params.get("Description") ?? undefined];
    const snapshots = region.volumes
      .filter(({ attachment }) => attachment?.instanceId === id && attachment.device !== root)
      .map((each) =>
        region.snapshot(each.id, { ...each.tags, ...tags }, { size: each.size, description, ...region.newSnapshots }),
      );
    return { snapshotSet: snapshots.map(snapshotTree).map(({ status: state, ...rest }) => ({ state, ...rest })) };
  },
  DescribeVolumeStatus({ region, params }) {
    const ids = new Set(values(params, "VolumeId"));
    const asked = region.volumes.filter(({ id }) => ids.has(id));
    const volumeStatusSet = [...ids].map((volumeId) => {
      const { health: status = "ok", loaded: progress } = find(asked, volumeId, "Volume");
      return { volumeId, volumeStatus: { status }, initializationStatusDetails: progress && { progress } };
    });
    return { volumeStatusSet };
  },
  DescribeVolumesModifications(call) {
    const modified = call.region.volumes.filter(({ modification }) => modification);
    const [volumes, nextToken] = page(call, filtered(call, modified), 500);
    return { volumeModificationSet: volumes.map(modificationTree), nextToken };
  },
  ModifyVolume({ region, params }) {
    const volume = find(region.volumes, params.get("VolumeId"), "Volume");
    if (/ing$/.test(volume.modification?.state ?? "")) throw new Refusal("IncorrectModificationState");
    volume.type = params.get("VolumeType") ?? volume.type;
    for (const [name, field] of Object.entries({ Size: "size", Iops: "iops", Throughput: "throughput" })) {
      if (params.has(name)) volume[field] = Number(params.get(name));
    }
    volume.modification = { state: "modifying", started: new Date(Date.now()) };
    return { volumeModification: modificationTree(volume) };
  },
  ListVolumesInRecycleBin(call) {
    const [volumes, nextToken] = page(call, call.region.recycleBin, 500);
    const times = { recycleBinEnterTime: daysAgo(1).toISOString(), recycleBinExitTime: daysAgo(-6).toISOString() };
    const volumeSet = volumes.map(({ id: volumeId, size, type: volumeType }) => ({
      ...{ volumeId, size, volumeType, ...times },
      availabilityZone: `${call.region.name}a`,
    }));
    return { volumeSet, nextToken };
  },
  RestoreVolumeFromRecycleBin({ region, params }) {
    const volume = find(region.recycleBin, params.get("VolumeId"), "Volume");
    region.recycleBin.splice(region.recycleBin.indexOf(volume), 1);
    region.volumes.push(volume);
    return { return: true };
  },
  DeleteVolume({ region, params }) {
    const volume = find(region.volumes, params.get("VolumeId"), "Volume");
    if (volume.attachment) throw new Refusal("VolumeInUse");
    region.remove(volume);
    return {};
  },
  DeleteSnapshot({ region, params }) {
    region.remove(find(region.snapshots, params.get("SnapshotId"), "Snapshot"));
    return {};
  },
};
