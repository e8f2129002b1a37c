import type { AutoscalingGroup } from "@cdktf/provider-aws/lib/autoscaling-group";
import type { EbsVolume } from "@cdktf/provider-aws/lib/ebs-volume";
import type { EksNodeGroup } from "@cdktf/provider-aws/lib/eks-node-group";
import type { LaunchConfiguration } from "@cdktf/provider-aws/lib/launch-configuration";
import type { LaunchTemplate, LaunchTemplateMetadataOptions } from "@cdktf/provider-aws/lib/launch-template";
import type { ITerraformDependable, TerraformResourceLifecycle } from "cdktf";
import type { Tags } from "../../aws/tags";
import type { InstanceGroupSpec } from "../../spec/group";
import { INSTANCE_DEFAULTS } from "../../spec/instances/defaults";
import type { Declarer } from "../declarer";
import type { Profile } from "../instance-profile";
import type { Image } from "../lookups";

/** Where one Auto Scaling group or node group runs: that of a whole group, or of one slot in one subnet. */
export interface LaunchSite {
  readonly declarer: Declarer;
  /** The start of the template's or configuration's name in AWS. */
  readonly label: string;
  /** The Auto Scaling group's name. */
  readonly name: string;
  readonly size: { readonly minSize: number; readonly maxSize: number };
  readonly subnets: string[];
  /** The interface that the instance is launched with, as a list that may turn out empty. */
  readonly networkInterface?: { readonly ids: string[]; readonly zone: string };
  /** For the group, its template, its instances and their volumes. */
  readonly tags: Tags;
  /** For the group and its instances. */
  readonly instanceTags?: Tags;
  /** For the group alone. */
  readonly groupTags?: Tags;
  /** Becomes the template's description. When it changes, the group is replaced, which terminates its instance. */
  readonly restartKey?: { readonly text: string | undefined };
  /** What must exist before an instance boots, and until the group is deleted. */
  readonly dependsOn?: ITerraformDependable[];
  readonly lifecycle?: TerraformResourceLifecycle;
  /** The slot has left this subnet. What exists here is kept as it is, at size 0. */
  readonly isRetired?: boolean;
}

/** A site, with what its instances are launched with. */
export interface Blueprint extends LaunchSite {
  readonly spec: InstanceGroupSpec;
  readonly cluster: string;
  readonly image: Image;
  readonly profile: Profile;
  /** In base64. */
  readonly userData?: string;
}

/** Declares the resources that launch the instances of one launch kind. */
export type DeclareLauncher = (blueprint: Blueprint) => Launcher;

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
