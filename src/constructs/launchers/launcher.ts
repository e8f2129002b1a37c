import type { AutoscalingGroup, AutoscalingGroupConfig } from "@cdktf/provider-aws/lib/autoscaling-group";
import type { EbsVolume } from "@cdktf/provider-aws/lib/ebs-volume";
import type { EksNodeGroup } from "@cdktf/provider-aws/lib/eks-node-group";
import type { LaunchConfiguration } from "@cdktf/provider-aws/lib/launch-configuration";
import type { LaunchTemplate, LaunchTemplateMetadataOptions } from "@cdktf/provider-aws/lib/launch-template";
import type { InstanceGroupSpec } from "../../spec/group";
import { INSTANCE_DEFAULTS } from "../../spec/instances/defaults";
import type { Declarer } from "../declarer";
import type { Profile } from "../instance-profile";
import type { Image } from "../lookups";
import type { Tags } from "../tags";

/** What one Auto Scaling group, of a whole group or of one slot, launches its instances with, and where. */
export interface Blueprint {
  readonly spec: InstanceGroupSpec;
  readonly cluster: string;
  /** The start of the template's or configuration's name in AWS. */
  readonly label: string;
  readonly image: Image;
  readonly profile: Profile;
  /** In base64. */
  readonly userData?: string;
  readonly tags: Tags;
  readonly slot?: string;
  /** The value of the tag by which the group's backup policy finds its instances. */
  readonly backupTarget?: string;
  readonly scaling: Pick<
    AutoscalingGroupConfig,
    "name" | "minSize" | "maxSize" | "vpcZoneIdentifier" | "dependsOn" | "lifecycle"
  >;
}

/** Declares the resources that launch the instances of one launch kind. */
export type DeclareLauncher = (declarer: Declarer, blueprint: Blueprint) => Launcher;

/** An Auto Scaling group or a managed node group, and what it launches from. */
export interface Launcher extends Partial<Omit<ScalingResources, "volumes">> {
  readonly nodeGroup?: EksNodeGroup;
}

/** One Auto Scaling group and what belongs to it: a whole group, or one slot. */
export interface ScalingResources {
  readonly autoScalingGroup: AutoscalingGroup;
  /** Absent under `launch: "LaunchConfiguration"`. */
  readonly launchTemplate?: LaunchTemplate;
  /** Present only under `launch: "LaunchConfiguration"`. */
  readonly launchConfiguration?: LaunchConfiguration;
  /** A slot's persistent volumes, by device. */
  readonly volumes: Record<string, EbsVolume>;
}

export function metadataOptions({ instanceMetadata }: InstanceGroupSpec): LaunchTemplateMetadataOptions {
  return {
    // For a launch configuration, the provider sends httpTokens only beside this.
    httpEndpoint: "enabled",
    httpTokens: instanceMetadata?.httpTokens ?? INSTANCE_DEFAULTS.httpTokens,
    httpPutResponseHopLimit: instanceMetadata?.httpPutResponseHopLimit ?? INSTANCE_DEFAULTS.httpPutResponseHopLimit,
  };
}
