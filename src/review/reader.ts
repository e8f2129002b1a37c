import type { LiveStorage, WantedInstances, WantedStorage } from "../cloud/live-review";
import type { LiveInstance } from "../cloud/records";
import type { Disk } from "./disks/disk";
import type { Finding } from "./finding";
import type { PlannedGroup } from "./groups/group";
import type { AttributeTable } from "./plan/attributes";
import type { Catalog } from "./plan/catalog";
import type { Resource } from "./plan/plan";
import type { SafeguardIndex } from "./safeguards/safeguard-index";

/** The running instances of a group or an `aws_instance`, as AWS reported them. */
export interface Running {
  readonly instances: readonly LiveInstance[];
  /** Why these may not be all that the plan terminates, so that they can't clear the plan's own findings. */
  readonly doubt: string | undefined;
}

/** What the findings about one resource depend on, beyond the resource. */
export interface Context {
  readonly catalog: Catalog;
  readonly safeguardIndex: SafeguardIndex;
  /** The groups that exist before the apply. */
  readonly groups: ReadonlyMap<Resource, PlannedGroup>;
  /** The same groups by the construct that declares them. A construct has one for each slot. */
  readonly groupsByOwner: ReadonlyMap<string | undefined, readonly PlannedGroup[]>;
  /** The groups that launch from a template or launch configuration, both before and after the apply. */
  readonly users: ReadonlyMap<Resource, readonly PlannedGroup[]>;
  readonly running: ReadonlyMap<Resource, Running>;
  /** What AWS answered to each resource's {@link StorageLookup}. Empty without `--live`. */
  readonly storage: ReadonlyMap<Resource, LiveStorage>;
  /** What the plans show to be encrypted with the key that has this id or alias. */
  encryptedWith(keyName: string): readonly EncryptedData[];
  /** The plans span regions, so a printed command must name its own. */
  readonly namesRegion: boolean;
}

/** Volumes or snapshots that exist, and still will after the apply. */
export interface EncryptedData {
  readonly holder: Resource;
  /** Its `kmsKeyId` is the key. */
  readonly disk: Disk;
  readonly count: number | null;
}

/** How `--live` finds the instances that a plan terminates. */
export interface Lookup {
  readonly by: keyof WantedInstances;
  /** The name of the group, class or pool, or the instance's id. */
  readonly key: string | undefined;
  /** For a name that other clusters may have too. */
  readonly cluster?: string;
  /** How many instances the plan shows; `null` if it does not. */
  readonly expected: number | null;
}

/** What `--live` asks about volumes and snapshots: one volume, those of a KMS key, or those of a backup policy. */
export interface StorageLookup {
  readonly by: keyof WantedStorage;
  readonly key: string;
}

/** What the review knows of one kind of resource. */
export interface Reader {
  readonly types: readonly string[];
  findings(resource: Resource, context: Context): Finding[];
  /** Whether this change may do more to volumes than the findings say, so that the verdict must not cover it. */
  isUnread?(resource: Resource, context: Context): boolean;
  encrypted?(resource: Resource, context: Context): EncryptedData[];
  /** For a resource whose updates are read attribute by attribute. */
  readonly attributes?: AttributeTable;
  /** For a resource that keeps instances running. */
  group?(resource: Resource, catalog: Catalog): PlannedGroup | undefined;
  lookup?(resource: Resource, context: Context): Lookup | undefined;
  storageLookup?(resource: Resource, context: Context): StorageLookup | undefined;
}
