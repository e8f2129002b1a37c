/** A Terraform value that is known only at apply: cdktf's `IResolvable`, restated so that this folder needs no cdktf. */
export interface Resolvable {
  readonly creationStack: string[];
  resolve(context: never): unknown;
}

/** How a prepared disk is offered to Kubernetes. */
export interface PersistentVolumeOptions {
  /**
   * `Filesystem` formats the disk. `Block` hands it to the pod raw, and never formats it.
   * @default "Filesystem"
   */
  readonly mode?: "Filesystem" | "Block";
  /**
   * The StorageClass that claims ask for. An entry of `storageClasses` with this name says how to format and mount.
   * @default "ivol"
   */
  readonly storageClassName?: string;
  /**
   * Labels on the PersistentVolume.
   * @default - none
   */
  readonly labels?: Record<string, string>;
}

/** An EBS volume beside the root. */
export interface Volume {
  /** Where it is attached, such as `/dev/xvdd`. */
  readonly device: string;
  /**
   * Size in GiB.
   * @default - the snapshot's size; required without `snapshotId`
   */
  readonly size?: number;
  /**
   * `gp3`, `gp2`, `io1`, `io2`, `st1`, `sc1` or `standard`.
   * @default "gp3"
   */
  readonly type?: string;
  /**
   * Provisioned IOPS. Required for io1 and io2.
   * @default - 3000 for gp3
   */
  readonly iops?: number;
  /**
   * Provisioned MiB/s, for gp3.
   * @default - 125 for gp3
   */
  readonly throughput?: number;
  /**
   * Whether it is encrypted.
   * @default true
   */
  readonly encrypted?: boolean | Resolvable;
  /**
   * The KMS key that encrypts it. The key's policy must let the Auto Scaling service-linked role use it.
   * @default - the account's EBS key
   */
  readonly key?: string;
  /**
   * The snapshot that it starts from.
   * @default - it starts blank
   */
  readonly snapshotId?: string;
  /**
   * Whether it is deleted with its instance. With `false` it survives termination and `cdktf destroy`, and keeps
   * costing until someone deletes it. A running instance keeps the value that it was launched with.
   * @default true
   */
  readonly deleteOnTermination?: boolean | Resolvable;
  /**
   * Losing it is expected, so `ivol review` shows the loss without failing on it.
   * @default false
   */
  readonly disposable?: boolean;
  /**
   * It belongs to a slot instead of an instance, and a replacement instance gets it back. Needs `slots`.
   * @default false
   */
  readonly persistent?: boolean;
  /**
   * Whether a persistent volume leaves a snapshot when Terraform deletes it.
   * @default true
   */
  readonly finalSnapshot?: boolean | Resolvable;
  /**
   * Take a filesystem or partition that is already on the disk as it is, instead of refusing the disk.
   * @default false
   */
  readonly adopt?: boolean;
  /**
   * Prepare it in the guest and register it as a PersistentVolume.
   * @default - it is not registered
   */
  readonly persistentVolume?: PersistentVolumeOptions;
}

/** A filesystem for the node itself. */
export interface VolumeMount {
  /** The `device` of one of the group's volumes. */
  readonly device: string;
  /**
   * `ext4` or `xfs`.
   * @default "ext4"
   */
  readonly filesystem?: string;
  /** Where it is mounted. */
  readonly path: string;
  /**
   * Arguments for `mkfs`.
   * @default - none
   */
  readonly formatOptions?: string[];
  /**
   * Mount options.
   * @default - none
   */
  readonly mountOptions?: string[];
}

/** A sparse file on the root disk, attached as a loop device. */
export interface SparseLoopDevice {
  /** A Kubernetes quantity, such as `10Gi`. */
  readonly size: string;
}

/** A disk, GPT partition or logical volume that the host already has. */
export interface RawBlockDevice {
  /** Any of the device's names under `/dev`. */
  readonly devicePath: string;
}

/** A logical volume, made in a volume group that the host already has. */
export interface LvmLogicalVolume {
  /** The volume group. */
  readonly vgName: string;
  /** A Kubernetes quantity, such as `10Gi`. */
  readonly size: string;
}

/** A PersistentVolume on something that the host already has. It takes exactly one of the three backings. */
export interface LocalVolume {
  /** With the host's identity, the name decides the volume's UUID: renaming it makes another volume. */
  readonly name: string;
  /** Back it with a sparse file. */
  readonly sparseLoopDevice?: SparseLoopDevice;
  /** Back it with an existing device. */
  readonly rawBlockDevice?: RawBlockDevice;
  /** Back it with a new logical volume. */
  readonly lvmLogicalVolume?: LvmLogicalVolume;
  /**
   * Take a filesystem or partition that is already on the device as it is, instead of refusing the device.
   * @default false
   */
  readonly adopt?: boolean;
  /**
   * How it is offered to Kubernetes.
   * @default - Filesystem mode, in the class `ivol`
   */
  readonly persistentVolume?: PersistentVolumeOptions;
}

/** How the Filesystem volumes of a class are formatted and mounted. */
export interface StorageClass {
  /** The name that `storageClassName` refers to. */
  readonly name: string;
  /**
   * `ext4` or `xfs`.
   * @default "ext4"
   */
  readonly fsType?: string;
  /**
   * Arguments for `mkfs`.
   * @default - none
   */
  readonly mkfsOptions?: string[];
  /**
   * Mount options.
   * @default - none
   */
  readonly mountOptions?: string[];
}

/** Where one slot's persistent volume comes from. It takes exactly one of `snapshotId` and `volumeId`. */
export interface SlotVolume {
  /** The `device` of one of the group's persistent volumes. */
  readonly device: string;
  /** Start from this snapshot. */
  readonly snapshotId?: string;
  /** Take over this detached volume, which must be in the slot's zone. */
  readonly volumeId?: string;
}

/** A place for one instance, with persistent volumes that outlive it. */
export interface Slot {
  /** The slot's identity: renaming a slot removes it and makes another. */
  readonly name: string;
  /** The subnet, which decides the zone of the slot's volumes. */
  readonly subnet: string;
  /**
   * Run no instance, and keep the volumes.
   * @default false
   */
  readonly paused?: boolean;
  /**
   * Where this slot's volumes come from.
   * @default - each starts blank, or from the volume's own `snapshotId`
   */
  readonly volumes?: SlotVolume[];
}

/** One part of the user data. */
export interface UserDataPart {
  /** A file name for the part. */
  readonly name: string;
  /** Its MIME type, such as `text/x-shellscript`, `text/cloud-config` or `application/node.eks.aws`. */
  readonly type: string;
  /** Its text. */
  readonly content: string;
}

/** What the instances may do in AWS. */
export interface IamOptions {
  /**
   * The name or ARN of an instance profile of your own.
   * @default - one is made, with only the rights that the guest bootstrap needs
   */
  readonly profile?: string;
  /**
   * Policies to attach to the role that is made.
   * @default - none
   */
  readonly managedPolicyArns?: string[];
  /**
   * The permissions boundary of the role that is made.
   * @default - none
   */
  readonly permissionsBoundary?: string;
  /**
   * Under a launch configuration, let the guest tag its volumes. They start untagged, so the right can't be confined
   * to them: an instance could then claim any unowned volume in the account for this group.
   * @default false
   */
  readonly tagUntaggedVolumes?: boolean;
}

/** Settings of the instance metadata service. */
export interface InstanceMetadata {
  /**
   * `required` for IMDSv2 only, or `optional`.
   * @default "required"
   */
  readonly httpTokens?: string;
  /**
   * How many network hops a token may travel.
   * @default 1
   */
  readonly httpPutResponseHopLimit?: number;
}

/** Several instance types, and a share of spot instances. */
export interface MixedInstancesPolicy {
  /**
   * Instance types, in order of preference.
   * @default - `machineType` alone
   */
  readonly instances?: string[];
  /**
   * How on-demand types are chosen: `prioritized` or `lowest-price`.
   * @default - AWS's default
   */
  readonly onDemandAllocationStrategy?: string;
  /**
   * How many instances are always on demand.
   * @default 0
   */
  readonly onDemandBase?: number;
  /**
   * The percentage of the rest that is on demand.
   * @default 100
   */
  readonly onDemandAboveBase?: number;
  /**
   * How spot pools are chosen, such as `price-capacity-optimized`.
   * @default - AWS's default
   */
  readonly spotAllocationStrategy?: string;
  /**
   * How many pools the `lowest-price` strategy spreads over.
   * @default - AWS's default
   */
  readonly spotInstancePools?: number;
}

/** A rolling replacement of the instances whenever what they would launch with changes. */
export interface InstanceRefresh {
  /**
   * The percentage of the group that stays in service.
   * @default 90
   */
  readonly minHealthyPercentage?: number;
  /**
   * Seconds until a new instance counts as ready.
   * @default - the group's health check grace period
   */
  readonly instanceWarmup?: number;
}

/** The EBS volumes of an instance. */
export interface VolumeSetSpec {
  /**
   * The root volume's size in GiB.
   * @default - 128; by `role`, 64 for a control plane and 32 for a bastion
   */
  readonly rootVolumeSize?: number;
  /**
   * The root volume's type: `gp3`, `gp2`, `io1`, `io2` or `standard`.
   * @default "gp3"
   */
  readonly rootVolumeType?: string;
  /**
   * The root volume's provisioned IOPS. Required for io1 and io2.
   * @default - 3000 for gp3
   */
  readonly rootVolumeIops?: number;
  /**
   * The root volume's provisioned MiB/s, for gp3.
   * @default - 125 for gp3
   */
  readonly rootVolumeThroughput?: number;
  /**
   * Whether the root volume is encrypted.
   * @default true
   */
  readonly rootVolumeEncryption?: boolean | Resolvable;
  /**
   * The KMS key that encrypts the root volume.
   * @default - the account's EBS key
   */
  readonly rootVolumeEncryptionKey?: string;
  /**
   * Whether the root volume is deleted with its instance. With `false` it survives termination and `cdktf destroy`,
   * and keeps costing until someone deletes it. A running instance keeps the value that it was launched with.
   * @default true
   */
  readonly rootVolumeDeleteOnTermination?: boolean | Resolvable;
  /**
   * EBS volumes beside the root. Their order has no meaning.
   * @default - none
   */
  readonly volumes?: Volume[];
}

/** An instance group: the `spec` of a manifest, and the props of the construct. */
export interface InstanceGroupSpec extends VolumeSetSpec {
  /**
   * What launches the instances. AWS accounts made since October 2024 can't create a launch configuration.
   * @default "LaunchTemplate"
   */
  readonly launch?: "LaunchTemplate" | "LaunchConfiguration";
  /**
   * The kops role, which only decides the default root size.
   * @default "Node"
   */
  readonly role?: string;
  /** An image id, `owner/name` (the newest match) or `ssm:/parameter`. Required to deploy. */
  readonly image?: string;
  /** The instance type. Required to deploy. */
  readonly machineType?: string;
  /**
   * The fewest instances.
   * @default - `maxSize` if that is 0, otherwise 1
   */
  readonly minSize?: number;
  /**
   * The most instances.
   * @default - `minSize`
   */
  readonly maxSize?: number;
  /** Subnet ids, or the values of their `Name` tags. Required to deploy, unless there are `slots`. */
  readonly subnets?: string[];
  /**
   * Places for one instance each, instead of `subnets`, `minSize` and `maxSize`. Their order has no meaning.
   * @default - none
   */
  readonly slots?: Slot[];
  /**
   * Whether instances are EBS-optimised.
   * @default - as the instance type has it
   */
  readonly rootVolumeOptimization?: boolean | Resolvable;
  /**
   * Filesystems for the node itself.
   * @default - none
   */
  readonly volumeMounts?: VolumeMount[];
  /**
   * PersistentVolumes on what the host already has.
   * @default - none
   */
  readonly localVolumes?: LocalVolume[];
  /**
   * How each class formats and mounts.
   * @default - a class that is not listed is ext4 with no options
   */
  readonly storageClasses?: StorageClass[];
  /**
   * Security group ids.
   * @default - the VPC's default group
   */
  readonly additionalSecurityGroups?: string[];
  /**
   * Your own user data, which runs after the guest bootstrap. It is text: `${x}` is not a Terraform template.
   * @default - none
   */
  readonly additionalUserData?: UserDataPart[];
  /**
   * Tags for the group, its instances and their volumes.
   * @default - none
   */
  readonly cloudLabels?: Record<string, string>;
  /**
   * The instance profile.
   * @default - one is made, with only the rights that the guest bootstrap needs
   */
  readonly iam?: IamOptions;
  /**
   * Settings of the instance metadata service.
   * @default - IMDSv2 only, one hop
   */
  readonly instanceMetadata?: InstanceMetadata;
  /**
   * Several instance types, and a share of spot instances.
   * @default - `machineType` alone
   */
  readonly mixedInstancesPolicy?: MixedInstancesPolicy;
  /**
   * The highest hourly spot price in USD. Without `mixedInstancesPolicy`, setting it makes every instance spot.
   * @default - on demand
   */
  readonly maxPrice?: string;
  /**
   * The name of an EC2 key pair.
   * @default - none
   */
  readonly sshKeyName?: string;
  /**
   * Whether instances get a public address.
   * @default - as the subnet has it
   */
  readonly associatePublicIp?: boolean | Resolvable;
  /**
   * Auto Scaling processes to suspend.
   * @default - `AZRebalance` if the group has retained volumes or PersistentVolumes
   */
  readonly suspendProcesses?: string[];
  /**
   * Replace the running instances, and so their volumes, when what they would launch with changes.
   * @default - running instances are left alone
   */
  readonly instanceRefresh?: InstanceRefresh;
}

/** A group with its identity. */
export interface Group {
  readonly name: string;
  /** Absent in a fragment, which can be checked and shown but not deployed. */
  readonly cluster?: string;
  readonly spec: InstanceGroupSpec;
}
