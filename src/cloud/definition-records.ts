/** How a group is set up, beyond its volumes. Like records.ts, this file holds only types. */
import type { Tags } from "../aws/tags";

/** In each of these, `others` has AWS's names for the settings that are stated and have no field here. */
export interface GroupDefinition {
  readonly minSize: number;
  readonly maxSize: number;
  readonly subnets: readonly string[];
  /** The tags that reach its instances. */
  readonly propagatedTags: Tags;
  readonly mixedInstancesPolicy?: {
    readonly instances: readonly string[];
    readonly onDemandAllocationStrategy?: string;
    readonly onDemandBase?: number;
    readonly onDemandAboveBase?: number;
    readonly spotAllocationStrategy?: string;
    readonly spotInstancePools?: number;
  };
  readonly targetGroupArns: readonly string[];
  readonly loadBalancerNames: readonly string[];
  /** Without a `type`, only EC2's status checks count. */
  readonly healthCheck: { readonly type?: "ELB"; readonly gracePeriod?: number };
  readonly maxPrice?: string;
  readonly launch: LaunchSettings;
  readonly others: readonly string[];
}

/** What a launch template or a launch configuration states. */
export interface LaunchSettings {
  readonly image?: string;
  readonly machineType?: string;
  readonly sshKeyName?: string;
  readonly profile?: string;
  readonly securityGroups: readonly string[];
  readonly associatePublicIp?: boolean;
  readonly httpTokens?: string;
  readonly hopLimit?: number;
  readonly ebsOptimized?: boolean;
  readonly detailedMonitoring?: boolean;
  readonly maxPrice?: string;
  /** For its instances and their volumes. */
  readonly tags: Tags;
  readonly hasUserData: boolean;
  readonly others: readonly string[];
}

export interface NodeGroupDefinition {
  readonly amiType?: string;
  readonly capacityType?: string;
  readonly labels: Tags;
  readonly tags: Tags;
  readonly taints: readonly { readonly key?: string; readonly value?: string; readonly effect?: string }[];
  readonly nodeRole?: string;
  readonly minSize?: number;
  readonly maxSize?: number;
  /** Without one, all its user data is EKS's. */
  readonly hasOwnTemplate: boolean;
  readonly others: readonly string[];
}
