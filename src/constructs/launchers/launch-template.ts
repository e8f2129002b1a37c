import type { AutoscalingGroupMixedInstancesPolicy } from "@cdktf/provider-aws/lib/autoscaling-group";
import { LaunchTemplate, type LaunchTemplateConfig } from "@cdktf/provider-aws/lib/launch-template";
import { conditional, dependable, Fn, type Postcondition, TerraformIterator, Token } from "cdktf";
import type { Tags } from "../../aws/tags";
import { type ResolvedVolume, rootVolume } from "../../spec/disks/defaults";
import type { InstanceGroupSpec } from "../../spec/group";
import type { MixedInstancesPolicy } from "../../spec/instances/types";
import { blockDeviceMapping, flagText, launchedVolumes } from "../mappings";
import { declareScalingGroup, type LaunchReference } from "../scaling-group";
import { isEmpty } from "../slots/conditions";
import { isToken, literal, literalList } from "../tokens";
import { type Blueprint, metadataOptions, type DeclareLauncher } from "./launcher";

const DESCRIPTION_IS_OURS =
  "The description of a slot's launch template is what replaces its instance at a restore. Remove your override of it.";

export const declareTemplateGroup: DeclareLauncher = (blueprint) => {
  const { spec, restartKey, lifecycle } = blueprint;
  const launchTemplate = declareLaunchTemplate(blueprint, {
    instanceType: spec.machineType,
    securityGroups: literalList(spec.additionalSecurityGroups),
  });
  if (restartKey) {
    const isChanged = (): boolean => launchTemplate.descriptionInput !== restartKey.text;
    launchTemplate.node.addValidation({ validate: () => (isChanged() ? [DESCRIPTION_IS_OURS] : []) });
  }
  const replaceTriggeredBy = [...(lifecycle?.replaceTriggeredBy ?? []), `${dependable(launchTemplate)}.description`];
  const autoScalingGroup = declareScalingGroup(
    restartKey ? { ...blueprint, lifecycle: { ...lifecycle, replaceTriggeredBy } } : blueprint,
    launchReference(spec, launchTemplate),
  );
  return { launchTemplate, autoScalingGroup };
};

/** What in a template depends on who launches from it. */
interface TemplateUse {
  readonly instanceType: string | undefined;
  readonly securityGroups: string[] | undefined;
  /** Where the group does not tag its instances itself. */
  readonly instanceTags?: Tags;
}

export function declareLaunchTemplate(
  blueprint: Blueprint,
  { instanceType, securityGroups, instanceTags }: TemplateUse,
): LaunchTemplate {
  const { declarer, spec, image, tags, profile } = blueprint;
  const volumes = [{ ...rootVolume(spec), device: image.rootDevice }, ...launchedVolumes(spec)];
  const postcondition = volumes.flatMap(refuseLeftoverFigures);
  const { detailedInstanceMonitoring: monitoring, rootVolumeOptimization, maxPrice } = spec;
  return declarer.declare(LaunchTemplate, {
    namePrefix: `${blueprint.label.slice(0, 90)}-`.padStart(3, "_"),
    description: blueprint.restartKey?.text,
    imageId: image.id,
    instanceType,
    keyName: literal(spec.sshKeyName),
    iamInstanceProfile: profile.name === undefined ? undefined : { name: profile.name },
    metadataOptions: metadataOptions(spec),
    ebsOptimized: rootVolumeOptimization === undefined ? undefined : flagText(rootVolumeOptimization),
    blockDeviceMappings: volumes.map((volume) => blockDeviceMapping(declarer, volume)),
    ...network(blueprint, securityGroups),
    monitoring: monitoring === undefined ? undefined : { enabled: monitoring },
    instanceMarketOptions:
      maxPrice === undefined || spec.mixedInstancesPolicy !== undefined
        ? undefined
        : { marketType: "spot", spotOptions: { maxPrice } },
    userData: blueprint.userData,
    tagSpecifications: [
      ...(instanceTags ? [{ resourceType: "instance", tags: instanceTags }] : []),
      { resourceType: "volume", tags },
    ],
    tags,
    updateDefaultVersion: true,
    lifecycle: blueprint.isRetired
      ? { ignoreChanges: "all" }
      : postcondition.length > 0
        ? { postcondition }
        : undefined,
  });
}

/** With a network interface, AWS wants the security groups on the interface. */
function network({ spec, networkInterface }: Blueprint, securityGroups: string[] | undefined): LaunchTemplateConfig {
  if (networkInterface !== undefined) {
    const each = TerraformIterator.fromList(networkInterface.ids);
    const whilePending = (ids: string[]): string[] =>
      Token.asList(conditional(isEmpty(networkInterface.ids), Fn.tolist(ids), Token.nullValue()));
    return {
      networkInterfaces: each.dynamic({ network_interface_id: Token.asString(each.value), device_index: 0 }),
      vpcSecurityGroupIds: securityGroups && whilePending(securityGroups),
    };
  }
  if (spec.associatePublicIp === undefined) return { vpcSecurityGroupIds: securityGroups };
  const associatePublicIpAddress = flagText(spec.associatePublicIp);
  return { networkInterfaces: [{ associatePublicIpAddress, deleteOnTermination: "true", securityGroups }] };
}

/**
 * For a figure that a mapping leaves out, the provider keeps what the mapping at that position had before, and offers
 * no way to clear it: an st1 volume that takes a gp3's place gets its IOPS, and no instance can launch.
 */
function refuseLeftoverFigures(volume: ResolvedVolume, position: number): Postcondition[] {
  const figures = { volume_size: volume.size, iops: volume.iops, throughput: volume.throughput };
  const omitted = Object.entries(figures).flatMap(([name, value]) => (value === undefined ? [name] : []));
  if (omitted.length === 0 || isToken(volume.type)) return [];
  const isUnset = (name: string): string => `coalesce(self.block_device_mappings[${position}].ebs[0].${name}, 0) == 0`;
  return [
    {
      condition: `\${${omitted.map(isUnset).join(" && ")}}`,
      errorMessage:
        `${volume.device} would keep the ${omitted.join(" or ")} of the mapping that was in its place, which the provider ` +
        "can't clear. Run `ivol protect` for this group, then plan with -replace for this launch template.",
    },
  ];
}

function launchReference(spec: InstanceGroupSpec, template: LaunchTemplate): LaunchReference {
  // With "$Latest" the group would not change with its template: no refresh would start, and no plan would show it.
  const version = Token.asString(template.latestVersion);
  const policy = spec.mixedInstancesPolicy;
  if (policy === undefined) return { launchTemplate: { id: template.id, version } };
  return {
    mixedInstancesPolicy: {
      launchTemplate: {
        launchTemplateSpecification: { launchTemplateId: template.id, version },
        override: overrides(policy),
      },
      instancesDistribution: {
        onDemandAllocationStrategy: policy.onDemandAllocationStrategy,
        onDemandBaseCapacity: policy.onDemandBase ?? 0,
        // Always stated, so that spot is never a default.
        onDemandPercentageAboveBaseCapacity: policy.onDemandAboveBase ?? 100,
        spotAllocationStrategy: policy.spotAllocationStrategy,
        spotInstancePools: policy.spotInstancePools,
        spotMaxPrice: spec.maxPrice,
      },
    },
  };
}

function overrides({
  instances,
}: MixedInstancesPolicy): AutoscalingGroupMixedInstancesPolicy["launchTemplate"]["override"] {
  if (instances === undefined || !isToken(instances)) return instances?.map((instanceType) => ({ instanceType }));
  const types = TerraformIterator.fromList(instances);
  return types.dynamic({ instance_type: Token.asString(types.value) });
}
