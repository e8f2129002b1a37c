import type { Resolvable, Suggested } from "../field-kinds";
import type { LaunchKind } from "./launch-kinds";

/** Where one slot's persistent volume comes from. It takes exactly one of `snapshotId` and `volumeId`. */
export interface SlotVolume {
  /** The `device` of one of the group's persistent volumes. */
  readonly device: string;
  /** Start from this snapshot. */
  readonly snapshotId?: string;
  /** Take over this volume, which must be in the slot's zone, and detached before the slot runs. */
  readonly volumeId?: string;
  /** Tags for this volume alone. They win over `cloudLabels`. @default - none */
  readonly tags?: Record<string, string>;
}

/** A place for one instance, with persistent volumes that outlive it. */
export interface Slot {
  /** The slot's identity: renaming a slot removes it and creates another. */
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
   * The slot's address under `stableAddress`. It must be free in the slot's subnet.
   * @default - AWS chooses one
   */
  readonly privateIp?: string;
  /** Variables for this slot's `/etc/ivol/instance.env`. The values are plain text. @default - none */
  readonly env?: Record<string, string>;
  /**
   * The number of the slot's current set of volumes. `ivol restore` raises it, which creates new volumes.
   * @default 1
   */
  readonly generation?: number;
  /**
   * The time of the backup that the volumes came from, as `ivol restore` writes it.
   * @default - the slot was not restored
   */
  readonly restorePoint?: string;
  /**
   * The volumes that the slot had before each restore. They are kept, and billed, until you remove their entry.
   * @default - none
   */
  readonly previous?: PreviousGeneration[];
}

/** A volume that a slot no longer uses. */
export interface PreviousVolume {
  /** The device that it had. */
  readonly device: string;
  /** Its id. */
  readonly volumeId: string;
}

/** What a slot had before a restore. `ivol restore` writes it, and `ivol restore --undo` goes back to it. */
export interface PreviousGeneration {
  /** The slot's `generation` at that time. */
  readonly generation: number;
  /** The slot's `subnet` at that time, written the same way. */
  readonly subnet: string;
  /** The slot's `restorePoint` at that time. @default - none */
  readonly restorePoint?: string;
  /** The slot's `privateIp` at that time. @default - none */
  readonly privateIp?: string;
  /** The volumes that still exist. Removing one from this list deletes it, after its final snapshot. */
  readonly volumes: PreviousVolume[];
}

/** Route 53 records for the slots' addresses. */
export interface StableDns {
  /** The id of a hosted zone. */
  readonly zoneId: string;
  /** The name that lists all running slots, such as `db.prod.internal`. Slot `a` is then `a.db.prod.internal`. */
  readonly name: string;
}

/** A private IP for each slot that survives a replacement, a pause and a restore. */
export interface StableAddress {
  /** Names for the addresses. @default - none */
  readonly dns?: StableDns;
}

/** A load balancer that instances are registered with. It takes exactly one of its two fields. */
export interface ExternalLoadBalancer {
  /** The ARN of a target group. */
  readonly targetGroupArn?: string;
  /** The name of a Classic Load Balancer. */
  readonly loadBalancerName?: string;
}

/** When Auto Scaling replaces an instance as unhealthy. */
export interface HealthCheck {
  /**
   * `EC2` uses the status checks. `ELB` also uses the checks of the group's load balancers.
   * @default "EC2"
   */
  readonly type?: Suggested<"EC2" | "ELB">;
  /**
   * Seconds after a launch before the first check counts.
   * @default 300
   */
  readonly gracePeriod?: number;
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
   * @default - one is created, with only the permissions that the guest bootstrap needs
   */
  readonly profile?: string;
  /** Policies to attach to the role that is created. @default - none */
  readonly managedPolicyArns?: string[];
  /** The permissions boundary of the role that is created. @default - none */
  readonly permissionsBoundary?: string;
  /**
   * Under a launch configuration, let the guest tag its volumes. They start untagged, so the permission can't be confined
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
   * What launches the instances. AWS accounts created since October 2024 can't create a launch configuration.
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
  /**
   * Gives each slot a private IP that survives a replacement, a pause and a restore. `{}` is enough.
   * @default - each instance gets a new address
   */
  readonly stableAddress?: StableAddress;
  /**
   * Load balancers that the instances are registered with. To detach the last one, leave an empty list.
   * @default - the group's load balancers are left as they are
   */
  readonly externalLoadBalancers?: ExternalLoadBalancer[];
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
  /**
   * A shell command, such as `pg_isready -q`. The instance is `ready` only while it passes.
   * @default - the instance is ready once its volumes are
   */
  readonly readyCheck?: string;
  /** Tags for the group, its instances and their volumes. @default - none */
  readonly cloudLabels?: Record<string, string>;
  /**
   * The instance profile.
   * @default - one is created, with only the permissions that the guest bootstrap needs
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
  /**
   * When Auto Scaling replaces an instance as unhealthy.
   * @default - when it fails EC2's status checks
   */
  readonly healthCheck?: HealthCheck;
  /**
   * Whether EC2 sends the instances' metrics every minute, which is billed.
   * @default false
   */
  readonly detailedInstanceMonitoring?: boolean | Resolvable;
}
