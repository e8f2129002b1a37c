import { VOLUME_TYPES } from "../aws/volume-types";
import { DEFAULTS } from "./defaults";
import { choice, flag, integer, type IntegerField, list, map, object, text, type TextField } from "./field";
import { FORMS } from "./forms";
import type * as Spec from "./types";

export const GROUP_NAME = text("The group's name.", 100, { form: FORMS.name, structural: true });

/** It ends a tag key, `kubernetes.io/cluster/NAME`, and a key holds 128 characters. */
export const CLUSTER_NAME = text("The cluster's name.", 106, { form: FORMS.name });

/** Each type narrows this range, and says so in a rule of its own. */
const figure = (description: string, unit: string): IntegerField => integer(description, 0, 2 ** 31 - 1, { unit });
const count = (description: string): IntegerField => integer(description, 0, 1_000_000);
const arn = (description: string): TextField => text(description, 2048);

const size = figure("Size in GiB. Required without a snapshot.", "GiB");
const type = choice("The EBS volume type.", Object.keys(VOLUME_TYPES), { default: DEFAULTS.type });
const iops = figure("Provisioned IOPS: 3000 by default for gp3, and required for io1 and io2.", "IOPS");
const throughput = figure("Provisioned MiB/s, for gp3: 125 by default.", "MiB/s");
const encrypted = flag("Whether the volume is encrypted.", { default: DEFAULTS.encrypted });
const key = arn("The KMS key that encrypts the volume. By default, the account's EBS key.");
const RETENTION = "With false it survives termination and `cdktf destroy`, and keeps costing.";
const device = text("Where the volume is attached.", 16, { form: FORMS.device });
const snapshotId = text("The snapshot that the volume starts from.", 32, { form: FORMS.snapshotId });
const adopt = flag("Take a filesystem or partition that is already there as it is.", { structural: true });
const devicePath = text("A device of the host.", 255, { form: FORMS.devicePath });
const quantity = text("Size, as a Kubernetes quantity.", 24, { form: FORMS.quantity });
const className = text("The name of a StorageClass.", 253, { form: FORMS.storageClass, structural: true });
const filesystem = choice("The filesystem.", ["ext4", "xfs"], { default: DEFAULTS.filesystem, structural: true });
const mkfsOptions = list("Arguments for mkfs.", 32, text("One argument.", 255, { form: FORMS.option }));
// The API server estimates a rule's cost from lengths such as these, and refuses a CRD whose rules cost too much.
const mountOptions = list("Mount options.", 16, text("One option.", 80, { form: FORMS.option }));
const machineType = text("The instance type.", 64, { form: FORMS.machineType });
const subnet = text("A subnet id, or the value of its Name tag.", 256);

const persistentVolume = object<Spec.PersistentVolumeOptions>("Prepare it, and register it as a PersistentVolume.", {
  mode: choice("Filesystem formats the disk; Block never does.", ["Filesystem", "Block"], {
    default: DEFAULTS.mode,
    structural: true,
  }),
  storageClassName: { ...className, default: DEFAULTS.storageClassName },
  labels: {
    ...map(
      "Labels on the PersistentVolume.",
      16,
      text("A label's key.", 317, { form: FORMS.labelKey }),
      text("A label's value.", 63, { form: FORMS.labelValue, mayBeEmpty: true }),
    ),
    structural: true,
  },
});

const volume = object<Spec.Volume>(
  "An EBS volume.",
  {
    device,
    size,
    type,
    iops,
    throughput,
    encrypted,
    key,
    snapshotId,
    // No `default` here: a stored `true` would contradict `persistent`.
    deleteOnTermination: flag(`Whether the volume is deleted with its instance: true by default. ${RETENTION}`),
    disposable: flag("Losing it is expected, so `ivol review` does not fail on it.", { structural: true }),
    persistent: flag("It belongs to a slot, and a replacement instance gets it back.", { structural: true }),
    finalSnapshot: flag("Whether a persistent volume leaves a snapshot when Terraform deletes it: true by default."),
    adopt,
    persistentVolume,
  },
  ["device"],
);

const volumeMount = object<Spec.VolumeMount>(
  "A filesystem for the node itself.",
  {
    device: { ...devicePath, description: "The device of one of the group's volumes." },
    filesystem,
    path: text("Where it is mounted.", 255, { form: FORMS.mountPath }),
    formatOptions: mkfsOptions,
    mountOptions,
  },
  ["device", "path"],
);

const localVolume = object<Spec.LocalVolume>(
  "A PersistentVolume on what the host already has, with exactly one backing.",
  {
    name: text("With the host's identity, it decides the volume's UUID.", 100, { form: FORMS.name, structural: true }),
    sparseLoopDevice: object<Spec.SparseLoopDevice>("A sparse file on the root disk.", { size: quantity }, ["size"]),
    rawBlockDevice: object<Spec.RawBlockDevice>("A disk, GPT partition or logical volume.", { devicePath }, [
      "devicePath",
    ]),
    lvmLogicalVolume: object<Spec.LvmLogicalVolume>(
      "A new logical volume.",
      { vgName: text("An existing volume group.", 127, { form: FORMS.volumeGroup }), size: quantity },
      ["vgName", "size"],
    ),
    adopt,
    persistentVolume,
  },
  ["name"],
);

const storageClass = object<Spec.StorageClass>(
  "How the Filesystem volumes of a class are formatted and mounted.",
  { name: className, fsType: filesystem, mkfsOptions, mountOptions },
  ["name"],
);

const slotVolume = object<Spec.SlotVolume>(
  "Where one of the slot's persistent volumes comes from: a snapshot or a volume.",
  {
    device: { ...device, description: "The device of a persistent volume.", structural: true },
    snapshotId,
    volumeId: text("A detached volume in the slot's zone, to take over.", 32, { form: FORMS.volumeId }),
  },
  ["device"],
);

/** Their names must fit the 256 characters of one tag. */
const MAX_VOLUMES = 40;

/** With more, the API server could not afford to check that no existing volume is taken twice. */
const [MAX_SLOTS, MAX_SLOT_VOLUMES] = [32, 28];

const slot = object<Spec.Slot>(
  "A place for one instance, with persistent volumes that outlive it.",
  {
    name: text("The slot's identity.", 32, { form: FORMS.slotName, structural: true }),
    subnet,
    paused: flag("Run no instance, and keep the volumes.", { structural: true }),
    volumes: list(
      "Where this slot's volumes come from. By default they start blank.",
      MAX_SLOT_VOLUMES,
      slotVolume,
      "device",
    ),
  },
  ["name", "subnet"],
);

const userDataPart = object<Spec.UserDataPart>(
  "One MIME part.",
  {
    name: text("A file name for the part.", 255, { form: FORMS.fileName }),
    type: text("Its MIME type.", 127, { form: FORMS.mimeType, structural: true }),
    content: text("Its text.", 16_384),
  },
  ["name", "type", "content"],
);

const iam = object<Spec.IamOptions>("The instance profile. By default one is made, with the least rights.", {
  profile: arn("The name or ARN of an instance profile of your own."),
  managedPolicyArns: list("Policies to attach to the role that is made.", 20, arn("A policy's ARN.")),
  permissionsBoundary: arn("The permissions boundary of the role that is made."),
  tagUntaggedVolumes: flag("Under a launch configuration, let instances tag any volume that has no owner.", {
    structural: true,
  }),
});

const instanceMetadata = object<Spec.InstanceMetadata>("Settings of the instance metadata service.", {
  httpTokens: choice("Whether IMDSv2 is required.", ["required", "optional"], { default: DEFAULTS.httpTokens }),
  httpPutResponseHopLimit: integer("How many hops a token may travel.", 1, 64, {
    default: DEFAULTS.httpPutResponseHopLimit,
  }),
});

const mixedInstancesPolicy = object<Spec.MixedInstancesPolicy>("Several instance types, and a share of spot.", {
  instances: list("Instance types, in order of preference.", 40, machineType),
  onDemandAllocationStrategy: choice("How on-demand types are chosen.", ["prioritized", "lowest-price"]),
  onDemandBase: count("How many instances are always on demand."),
  onDemandAboveBase: integer("The percentage of the rest that is on demand: 100 by default.", 0, 100),
  spotAllocationStrategy: choice("How spot pools are chosen.", [
    "lowest-price",
    "capacity-optimized",
    "capacity-optimized-prioritized",
    "price-capacity-optimized",
  ]),
  spotInstancePools: integer("How many pools the lowest-price strategy spreads over.", 0, 20),
});

const instanceRefresh = object<Spec.InstanceRefresh>("Replace the instances when what they launch with changes.", {
  minHealthyPercentage: integer("The percentage that stays in service.", 0, 100, {
    default: DEFAULTS.minHealthyPercentage,
  }),
  instanceWarmup: count("Seconds until a new instance counts as ready."),
});

const scalingProcess = choice("An Auto Scaling process.", [
  "AZRebalance",
  "AddToLoadBalancer",
  "AlarmNotification",
  "HealthCheck",
  "InstanceRefresh",
  "Launch",
  "ReplaceUnhealthy",
  "ScheduledActions",
  "Terminate",
]);

/** The fields that say which EBS volumes an instance has. */
export const VOLUME_SET = object<Spec.VolumeSetSpec>("The EBS volumes of an instance.", {
  rootVolumeSize: { ...size, description: "The root's size in GiB: by default 128, or what `role` says." },
  rootVolumeType: type,
  rootVolumeIops: iops,
  rootVolumeThroughput: throughput,
  rootVolumeEncryption: encrypted,
  rootVolumeEncryptionKey: key,
  rootVolumeDeleteOnTermination: flag(`Whether the root volume is deleted with its instance. ${RETENTION}`, {
    default: DEFAULTS.deleteOnTermination,
  }),
  volumes: list("EBS volumes beside the root.", MAX_VOLUMES, volume, "device"),
});

/** Every field of a group. */
export const GROUP_SPEC = object<Omit<Spec.InstanceGroupSpec, keyof Spec.VolumeSetSpec>>("An instance group.", {
  launch: choice("What launches the instances.", ["LaunchTemplate", "LaunchConfiguration"], {
    default: DEFAULTS.launch,
    structural: true,
  }),
  role: text("The kops role, which decides the default root size.", 63, { default: DEFAULTS.role, structural: true }),
  image: text("An image id, owner/name, or ssm:/parameter.", 2048, { form: FORMS.image }),
  machineType,
  minSize: count("The fewest instances: 1 by default."),
  maxSize: count("The most instances: minSize by default."),
  subnets: list("Where instances run.", 64, subnet),
  slots: list("Places for one instance each, instead of subnets, minSize and maxSize.", MAX_SLOTS, slot, "name"),
  ...VOLUME_SET.fields,
  rootVolumeOptimization: flag("Whether instances are EBS-optimised. By default, as the instance type has it."),
  volumeMounts: list("Filesystems for the node itself.", MAX_VOLUMES, volumeMount, "device"),
  localVolumes: list("PersistentVolumes on what the host already has.", 64, localVolume, "name"),
  storageClasses: list("How each class formats and mounts.", 16, storageClass, "name"),
  additionalSecurityGroups: list("Security groups. By default, the VPC's own.", 16, text("A security group id.", 255)),
  additionalUserData: list("Your own user data, which runs after the guest bootstrap.", 16, userDataPart),
  // A resource holds 50 tags. The rest are for ours and for those that AWS's tools add.
  cloudLabels: map(
    "Tags for the group, its instances and their volumes.",
    42,
    text("A tag's key.", 128),
    text("A tag's value.", 256, { mayBeEmpty: true }),
  ),
  iam,
  instanceMetadata,
  mixedInstancesPolicy,
  maxPrice: text("The highest hourly spot price. Alone, it makes every instance spot.", 16, { form: FORMS.price }),
  sshKeyName: text("The name of an EC2 key pair.", 255),
  associatePublicIp: flag("Whether instances get a public address. By default, as the subnet has it."),
  suspendProcesses: list("Auto Scaling processes to suspend.", 9, scalingProcess),
  instanceRefresh,
});
