import type { Resolvable } from "../field-kinds";
import type { LaunchKind } from "./launch-kinds";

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
  /**
   * The time of the backup that `volumes` name, as `ivol restore` writes it. With it, new snapshots there end the
   * slot's instance and replace all its volumes.
   * @default - no edit replaces a volume of a slot that is not paused
   */
  readonly restorePoint?: string;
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
  /** Policies to attach to the role that is made. @default - none */
  readonly managedPolicyArns?: string[];
  /** The permissions boundary of the role that is made. @default - none */
  readonly permissionsBoundary?: string;
  /**
   * Under a launch configuration, let the guest tag its volumes. They start untagged, so the right can't be confined
   * to them: an instance could then claim any unowned volume in the account for this group.
   * @default false
   */
  readonly tagUntaggedVolumes?: boolean;
}

/** How the guest bootstrap reaches the instances. */
export interface GuestOptions {
  /**
   * An S3 bucket of yours, in the group's region. The construct stores the program there, and the user data holds only
   * the volumes and a loader.
   * @default - the program is in the user data
   */
  readonly bucket?: string;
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

/** What launches the instances, how many there are, and where they run. */
export interface PlacementSpec {
  /**
   * What launches the instances. AWS accounts made since October 2024 can't create a launch configuration.
   * @default "LaunchTemplate"
   */
  readonly launch?: LaunchKind;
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
}

/** How the instances are set up, bought and replaced. */
export interface InstanceSettings {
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
   * How the guest bootstrap reaches the instances.
   * @default - in the user data
   */
  readonly guest?: GuestOptions;
  /** Tags for the group, its instances and their volumes. @default - none */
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
  /** The name of an EC2 key pair. @default - none */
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
