/** What AWS says about a region, as plain data. This file holds only types, so any folder may use them. */
import type { Product } from "../aws/price-list";
import type { Tags } from "../aws/tags";
import type { GroupDefinition, NodeGroupDefinition } from "./definition-records";

export interface Attachment {
  readonly instanceId: string;
  readonly volumeId: string;
  readonly device: string;
  readonly deleteOnTermination: boolean;
}

export interface EbsVolume {
  readonly id: string;
  readonly zone: string;
  /** `available`, `in-use`, `creating` or `error`. A volume that is being deleted is not listed. */
  readonly state: string;
  readonly sizeGiB: number;
  readonly type: string;
  readonly iops: number | null;
  readonly throughput: number | null;
  readonly createdAt: Date;
  /** The snapshot that it was made from. */
  readonly snapshotId: string | null;
  /** The ARN of its KMS key, if it is encrypted. */
  readonly keyId: string | null;
  readonly encrypted: boolean;
  readonly multiAttach: boolean;
  readonly attachments: readonly Attachment[];
  readonly tags: Tags;
}

export interface Instance {
  readonly id: string;
  /** `running`, `stopped`, `shutting-down` and so on. A terminated instance is not listed. */
  readonly state: string;
  readonly type: string;
  readonly imageId: string | null;
  /** When it was launched or last started. A reboot is neither. */
  readonly launchedAt: Date;
  /** When it began to terminate or stop, where EC2 tells that. */
  readonly endingSince: Date | null;
  readonly privateDnsName: string | null;
  /** Whether an AWS service runs it, as EKS Auto Mode does. Its volumes' flags can't be changed then. */
  readonly managed: boolean;
  readonly rootDevice: string | null;
  readonly autoScalingGroup: string | null;
  /** The launch template version that it came from. */
  readonly template: { readonly id: string; readonly version: string } | null;
  readonly attachments: readonly Attachment[];
  readonly tags: Tags;
}

/** A volume as its instance holds it. */
export interface InstanceVolume extends Pick<EbsVolume, "id" | "iops" | "throughput" | "keyId" | "tags"> {
  readonly createdAt?: Date;
  readonly zone?: string;
  /** False where only its instance names it so far. Its figures and type are then `null`, and its tags empty. */
  readonly described: boolean;
  readonly sizeGiB: number | null;
  readonly type: string | null;
  readonly device: string;
  readonly root: boolean;
  readonly deleteOnTermination: boolean;
}

/** An instance that is running, stopped or on its way to either, with its volumes. */
export interface LiveInstance extends Instance {
  readonly volumes: readonly InstanceVolume[];
}

/** A single instance that `import --instance` turns into a slot. */
export interface Server extends Instance {
  readonly region: string;
  readonly vpc: string | undefined;
  readonly subnet: string | undefined;
  readonly privateIp: string | undefined;
  readonly hasPublicIp: boolean;
  /** How many network interfaces it has. */
  readonly interfaces: number;
  readonly securityGroups: readonly string[];
  readonly sshKeyName: string | undefined;
  readonly profile: string | undefined;
  readonly detailedMonitoring: boolean;
  /** With its root. */
  readonly volumes: readonly ServerVolume[];
}

export type ServerVolume = EbsVolume & Attachment;

/** What an account says about the instances that a review asks for. */
export interface LiveAnswer {
  /** The id of the account that answered. */
  readonly account: string;
  readonly instances: readonly LiveInstance[];
  /** The instances that are shutting down already, or that ended between two calls. */
  readonly ending: readonly Instance[];
}

export interface Snapshot {
  readonly id: string;
  readonly volumeId: string;
  /** `pending`, `completed` or `error`. */
  readonly state: string;
  /** The size of its volume. It stores no more than that, and often far less. */
  readonly sizeGiB: number;
  /** All the written blocks that it holds, including those it shares with other snapshots. `null` while pending. */
  readonly fullSizeGiB: number | null;
  readonly startedAt: Date;
  readonly percentDone: number;
  /** No volume can be created from it until it is restored to the standard tier. */
  readonly archived: boolean;
  /** A copy's `startedAt` is when it was copied, and its `volumeId` means nothing. */
  readonly isCopy: boolean;
  /** The ARN of its KMS key, if it is encrypted. */
  readonly keyId: string | null;
  readonly description: string;
  readonly tags: Tags;
}

/** An image, a version of a launch template, or a launch configuration. */
export interface SnapshotUser {
  readonly name: string;
  readonly snapshotIds: readonly string[];
}

export interface BackupPolicy {
  readonly id: string;
  /** `ENABLED`, `DISABLED` or `ERROR`. */
  readonly state: string;
  readonly statusMessage: string;
  /** It backs up the instances that have any one of these. */
  readonly targetTags: readonly (readonly [key: string, value: string])[];
  /** `null` for a schedule that someone has changed to a cron expression. */
  readonly everyHours: number | null;
  /** The regions that it copies each backup to. */
  readonly copyRegions: readonly string[];
  readonly createdAt: Date;
  readonly modifiedAt: Date;
}

/** What a group launches from. A template's version may be `$Latest` or `$Default`. */
export type LaunchSource =
  | { readonly kind: "template"; readonly id?: string; readonly name?: string; readonly version: string }
  | { readonly kind: "configuration"; readonly name: string };

export interface AutoScalingGroup {
  readonly name: string;
  readonly createdAt: Date;
  readonly desiredCapacity: number;
  /** The instances that it counts as its own, apart from those that it is ending. */
  readonly instanceIds: readonly string[];
  /** Those of them that are protected from scale-in. */
  readonly protectedInstanceIds: readonly string[];
  readonly unhealthyInstanceIds: readonly string[];
  readonly targetGroupArns: readonly string[];
  readonly suspendedProcesses: readonly string[];
  readonly source: LaunchSource | null;
  /** The instance types that a mixed instances policy gives a template of their own. */
  readonly sourceByType: ReadonlyMap<string, LaunchSource>;
  /** For each instance that came from a launch configuration that still exists, its name. */
  readonly configurationByInstance: ReadonlyMap<string, string>;
  readonly tags: Tags;
}

/** One EBS mapping. `null` is a value that nothing states. */
export interface Mapping {
  readonly device: string;
  readonly deleteOnTermination: boolean | null;
  readonly sizeGiB: number | null;
  readonly type: string | null;
  readonly iops: number | null;
  readonly throughput: number | null;
  readonly encrypted?: boolean;
  /** These two only where the launch source names them itself. */
  readonly key?: string;
  readonly snapshotId?: string;
}

/** What a launch source makes now: its own mappings, laid over its image's. */
export interface ResolvedLaunch {
  /** With a template's id and version number filled in. */
  readonly source: LaunchSource;
  /** For `resolve:ssm:`, the image that the parameter names now. */
  readonly imageId: string | null;
  /** Why that parameter could not be read. The source's own mappings still hold. */
  readonly failure: string | undefined;
  /** `null` where the image can't be seen. */
  readonly rootDevice: string | null;
  readonly mappings: readonly Mapping[];
}

/** The figures of a volume that can be changed while it is in use. */
export interface VolumeTarget {
  readonly sizeGiB?: number;
  readonly type?: string;
  readonly iops?: number;
  readonly throughput?: number;
}

/** The latest change of a volume's figures. */
export interface Modification {
  readonly volumeId: string;
  /** `modifying`, `optimizing`, `completed` or `failed`. A new size is usable from `optimizing` on. */
  readonly state: string;
  readonly percentDone: number;
  readonly message: string;
  readonly startedAt: Date;
}

/** AWS's status checks of a volume. */
export interface VolumeCheck {
  readonly volumeId: string;
  readonly health: "ok" | "warning" | "impaired" | "unknown";
  /** How much of a volume that was created from a snapshot has been loaded. */
  readonly initializedPercent: number | null;
}

/** A deleted volume in the Recycle Bin, which tells no tags. */
export interface BinnedVolume extends Pick<EbsVolume, "id" | "zone" | "sizeGiB" | "type" | "iops" | "throughput"> {
  readonly deletedAt: Date;
  readonly expiresAt: Date;
}

export interface Inventory {
  readonly region: string;
  readonly volumes: readonly EbsVolume[];
  readonly instances: readonly Instance[];
  readonly groups: readonly AutoScalingGroup[];
  readonly snapshots: readonly Snapshot[];
  /** One message for each listing that broke off. Its list then holds what came before. */
  readonly failures: readonly string[];
}

/** Matches what has, for every key, one of its values. */
export type TagFilter = Readonly<Record<string, readonly string[]>>;

export type Listing = "volumes" | "instances" | "groups" | "snapshots";

/** The ways to list a region's volumes, snapshots, instances and groups. */
export interface Listings {
  /** Never fails: see {@link Inventory.failures}. Listings that are not asked for are empty. */
  inventory(listings: readonly Listing[]): Promise<Inventory>;
  /** As `inventory(["instances", "groups"])`, but only what has one of these names of a group in its tags. */
  groupsCalled(names: readonly string[]): Promise<Inventory>;
  volumesTagged(tags: TagFilter): Promise<EbsVolume[]>;
  snapshotsTagged(tags: TagFilter): Promise<Snapshot[]>;
  volumes(ids: readonly string[]): Promise<EbsVolume[]>;
  snapshots(ids: readonly string[]): Promise<Snapshot[]>;
  snapshotsOf(volumeIds: readonly string[]): Promise<Snapshot[]>;
  /** All that is encrypted, since EC2 has no filter for one key. */
  encrypted(): Promise<Pick<Inventory, "volumes" | "snapshots">>;
  instances(ids: readonly string[]): Promise<Instance[]>;
  instancesOfGroups(names: readonly string[]): Promise<Instance[]>;
  instancesTagged(key: string, values: readonly string[]): Promise<Instance[]>;
  /** Leaves out only the instances that EC2 shows as shutting down or terminated. */
  withVolumes(instances: readonly Instance[]): Promise<LiveInstance[]>;
}

/**
 * All that the commands ask of one region. A call that fails throws a `UserError` that names the region and the action.
 * An id that no longer exists is no failure: it is left out of the answer.
 */
export interface Region extends Listings {
  readonly name: string;
  /** Another region of the same account. */
  sibling(name: string): Region;
  /** The id of the account that the credentials are for. */
  account(): Promise<string>;
  launch(source: LaunchSource): Promise<ResolvedLaunch>;
  /** The account's own images, each named by its id. */
  images(): Promise<SnapshotUser[]>;
  /** Every version of every launch template, and every launch configuration. */
  launchSources(): Promise<SnapshotUser[]>;
  /** The ids of the other accounts that may create volumes from a snapshot; `every account` for a public one. */
  sharedWith(snapshotId: string): Promise<string[]>;
  /** What the Price List says of EBS in this region. */
  products(): Promise<Product[]>;
  definition(autoScalingGroup: string, source: LaunchSource): Promise<GroupDefinition>;
  nodeGroup(cluster: string, name: string): Promise<NodeGroupDefinition>;
  /** `undefined` if the region has no such instance, or it is terminating. */
  server(instanceId: string): Promise<Server | undefined>;
  /** Sets `DeleteOnTermination` to false. Nothing here can set it to true. */
  retain(instanceId: string, volumes: readonly Pick<Attachment, "volumeId" | "device">[]): Promise<void>;
  tag(ids: readonly string[], tags: Tags): Promise<void>;
  /** Makes at most one snapshot. */
  startSnapshot(volumeId: string, description: string, tags: Tags): Promise<SnapshotStart>;
  deleteVolume(id: string): Promise<Deletion>;
  deleteSnapshot(id: string): Promise<Deletion>;
  modifications(volumeIds: readonly string[]): Promise<Modification[]>;
  /** `null` where the volume has vanished. */
  modifyVolume(id: string, target: VolumeTarget): Promise<Modification | null>;
  /** Asks its Auto Scaling group to end an instance and launch another. It returns before the instance has ended. */
  replaceInstance(id: string): Promise<void>;
  volumeChecks(ids: readonly string[]): Promise<VolumeCheck[]>;
  /** The subnets that have this id, or else this Name tag. */
  subnets(idOrName: string): Promise<{ readonly id: string; readonly zone: string }[]>;
  /** As KMS names it, such as `Enabled` or `PendingDeletion`; `Deleted` for a key that no longer exists. */
  keyState(key: string): Promise<string>;
  recycleBin(): Promise<BinnedVolume[]>;
  undeleteVolume(id: string): Promise<void>;
  /** The Data Lifecycle Manager policies that have a group's tag. */
  backupPolicies(): Promise<BackupPolicy[]>;
  /** Snapshots all of an instance's volumes but the root at one instant, with their tags and these. */
  startSnapshots(instanceId: string, description: string, tags: Tags): Promise<Snapshot[]>;
  /** When an Auto Scaling group last began to launch or end an instance. AWS remembers that for six weeks. */
  lastScaledAt(group: string): Promise<Date | null>;
}

export interface Account {
  /** `null` where STS did not tell it. */
  readonly id: string | null;
  /** In its organisation. */
  readonly name: string | null;
  readonly profile: string | null;
}

export interface AccountReading<Result> {
  readonly account: Account;
  readonly regions: readonly Result[];
  /** Why no region could be read. */
  readonly failure: string | undefined;
}

export type Deletion = "deleted" | "gone" | "in-use";

/** After `unanswered` there may be a snapshot or not: only its description can tell. */
export type SnapshotStart =
  | { readonly kind: "started"; readonly snapshot: Snapshot }
  | { readonly kind: "volume-gone" }
  | { readonly kind: "unanswered"; readonly failure: string };
