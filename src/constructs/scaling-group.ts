import {
  AutoscalingGroup,
  type AutoscalingGroupConfig,
  type AutoscalingGroupMixedInstancesPolicy,
  type AutoscalingGroupTag,
} from "@cdktf/provider-aws/lib/autoscaling-group";
import type { LaunchConfiguration } from "@cdktf/provider-aws/lib/launch-configuration";
import { LaunchTemplate } from "@cdktf/provider-aws/lib/launch-template";
import { Fn, TerraformIterator, Token } from "cdktf";
import { TAG } from "../aws/tags";
import { DEFAULTS } from "../spec/defaults";
import { holdsData } from "../spec/rules/group";
import type { InstanceGroupSpec, MixedInstancesPolicy } from "../spec/types";
import type { Declarer } from "./declarer";
import { deviceTags, type Tags } from "./tags";
import { isToken } from "./tokens";

interface Placement extends Pick<
  AutoscalingGroupConfig,
  "name" | "minSize" | "maxSize" | "vpcZoneIdentifier" | "dependsOn" | "lifecycle"
> {
  readonly slot?: string;
  readonly tags: Tags;
}

export function declareScalingGroup(
  declarer: Declarer,
  spec: InstanceGroupSpec,
  launcher: LaunchTemplate | LaunchConfiguration,
  { slot, tags, ...placement }: Placement,
): AutoscalingGroup {
  const refresh = spec.instanceRefresh;
  const group = declarer.declare(AutoscalingGroup, {
    ...placement,
    ...launchSettings(spec, launcher),
    suspendedProcesses: suspendedProcesses(spec),
    instanceRefresh: refresh && {
      strategy: "Rolling",
      preferences: {
        minHealthyPercentage: refresh.minHealthyPercentage ?? DEFAULTS.minHealthyPercentage,
        instanceWarmup: refresh.instanceWarmup === undefined ? undefined : Token.asString(refresh.instanceWarmup),
      },
    },
    tag: [
      ...tagBlocks(isToken(tags) ? {} : tags, true),
      ...tagBlocks(slot === undefined ? {} : { [TAG.slot]: slot }, true),
      ...tagBlocks(deviceTags(spec), false),
    ],
  });
  if (isToken(tags)) {
    const content = { key: "${tag.key}", value: "${tag.value}", propagate_at_launch: true };
    group.addOverride("dynamic.tag", { for_each: tags, content });
  }
  return group;
}

function tagBlocks(tags: Tags, propagateAtLaunch: boolean): AutoscalingGroupTag[] {
  return Object.keys(tags)
    .sort()
    .map((key) => ({ key, value: tags[key] ?? "", propagateAtLaunch }));
}

function launchSettings(
  spec: InstanceGroupSpec,
  launcher: LaunchTemplate | LaunchConfiguration,
): Pick<AutoscalingGroupConfig, "launchConfiguration" | "launchTemplate" | "mixedInstancesPolicy"> {
  if (!(launcher instanceof LaunchTemplate)) return { launchConfiguration: launcher.name };
  // With "$Latest" the group would not change with its template: no refresh would start, and no plan would show it.
  const version = Token.asString(launcher.latestVersion);
  const policy = spec.mixedInstancesPolicy;
  if (policy === undefined) return { launchTemplate: { id: launcher.id, version } };
  return {
    mixedInstancesPolicy: {
      launchTemplate: {
        launchTemplateSpecification: { launchTemplateId: launcher.id, version },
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

/** Rebalancing terminates healthy instances to even out the zones, which a group with data can't afford. */
function suspendedProcesses(spec: InstanceGroupSpec): string[] | undefined {
  const [theirs, ours] = [spec.suspendProcesses ?? [], holdsData(spec) ? ["AZRebalance"] : []];
  if (isToken(theirs)) return Token.asList(Fn.concat([theirs, ours]));
  const processes = [...new Set([...theirs, ...ours])].sort();
  return processes.length > 0 ? processes : undefined;
}
