import {
  AutoscalingGroup,
  type AutoscalingGroupConfig,
  type AutoscalingGroupTag,
} from "@cdktf/provider-aws/lib/autoscaling-group";
import { conditional, Fn, type TerraformResourceLifecycle, Token } from "cdktf";
import type { Tags } from "../aws/tags";
import { deviceTags } from "../spec/device-tags";
import type { InstanceGroupSpec } from "../spec/group";
import { INSTANCE_DEFAULTS } from "../spec/instances/defaults";
import { holdsData } from "../spec/rules/group";
import type { Blueprint } from "./launchers/launcher";
import { isEmpty } from "./slots/conditions";
import { isToken } from "./tokens";

/** How an Auto Scaling group names what it launches with. */
export type LaunchReference = Pick<
  AutoscalingGroupConfig,
  "launchConfiguration" | "launchTemplate" | "mixedInstancesPolicy"
>;

/** A retired group may be in a lost zone, so nothing about it changes but its size and its tags. */
const RETIRED: TerraformResourceLifecycle = {
  ignoreChanges: [
    ...["name", "launch_configuration", "launch_template", "mixed_instances_policy"],
    ...["vpc_zone_identifier", "availability_zones", "target_group_arns", "load_balancers"],
  ],
};

export function declareScalingGroup(blueprint: Blueprint, reference: LaunchReference): AutoscalingGroup {
  const { declarer, spec, tags } = blueprint;
  const { instanceRefresh: refresh, externalLoadBalancers: balancers, healthCheck } = spec;
  const group = declarer.declare(AutoscalingGroup, {
    name: blueprint.name,
    ...blueprint.size,
    ...placement(blueprint),
    ...reference,
    ...capacity(blueprint),
    suspendedProcesses: suspendedProcesses(spec),
    targetGroupArns: balancers?.flatMap(({ targetGroupArn }) => targetGroupArn ?? []),
    loadBalancers: balancers?.flatMap(({ loadBalancerName }) => loadBalancerName ?? []),
    healthCheckType: healthCheck && (healthCheck.type ?? "EC2"),
    healthCheckGracePeriod: healthCheck?.gracePeriod,
    instanceRefresh: refresh && {
      strategy: "Rolling",
      preferences: {
        minHealthyPercentage: refresh.minHealthyPercentage ?? INSTANCE_DEFAULTS.minHealthyPercentage,
        instanceWarmup: refresh.instanceWarmup === undefined ? undefined : Token.asString(refresh.instanceWarmup),
      },
    },
    tag: [
      ...tagBlocks(isToken(tags) ? {} : tags, true),
      ...tagBlocks(blueprint.instanceTags ?? {}, true),
      ...tagBlocks({ ...deviceTags(spec), ...blueprint.groupTags }, false),
    ],
    dependsOn: blueprint.dependsOn,
    lifecycle: blueprint.isRetired ? RETIRED : blueprint.lifecycle,
  });
  if (isToken(tags)) {
    const content = { key: "${tag.key}", value: "${tag.value}", propagate_at_launch: true };
    group.addOverride("dynamic.tag", { for_each: tags, content });
  }
  return group;
}

/** Where the template names a network interface, AWS wants the group to name a zone and no subnet. */
function placement({ subnets, networkInterface }: Blueprint): Partial<AutoscalingGroupConfig> {
  if (networkInterface === undefined) return { vpcZoneIdentifier: subnets };
  const hasNone = isEmpty(networkInterface.ids);
  return {
    vpcZoneIdentifier: Token.asList(conditional(hasNone, Fn.tolist(subnets), Token.nullValue())),
    availabilityZones: Token.asList(conditional(hasNone, Token.nullValue(), Fn.tolist([networkInterface.zone]))),
    // A launch fails while the last instance still holds the interface, and Auto Scaling then tries again.
    ignoreFailedScalingActivities: true,
  };
}

/**
 * After a change of size, the provider waits for the desired capacity in its state, which a group that shrinks never
 * has again. A group of one size states that capacity. Any other leaves it to its autoscaler, so there is none to wait
 * for; nor is there in a group that may not launch or terminate.
 */
function capacity({ spec, size, isRetired }: Blueprint): Partial<AutoscalingGroupConfig> {
  if (isRetired) return { desiredCapacity: 0, waitForCapacityTimeout: "0" };
  const { suspendProcesses = [] } = spec;
  const isHeldUp = (process: string): boolean => process === "Launch" || process === "Terminate" || isToken(process);
  const isKnown = size.minSize === size.maxSize && !isToken(suspendProcesses) && !suspendProcesses.some(isHeldUp);
  return isKnown ? { desiredCapacity: size.minSize } : { waitForCapacityTimeout: "0" };
}

export function tagBlocks(tags: Tags, propagateAtLaunch: boolean): AutoscalingGroupTag[] {
  return Object.keys(tags)
    .sort()
    .map((key) => ({ key, value: tags[key] ?? "", propagateAtLaunch }));
}

/** Rebalancing terminates healthy instances to even out the zones, which a group with data can't afford. */
function suspendedProcesses(spec: InstanceGroupSpec): string[] | undefined {
  const [theirs, ours] = [spec.suspendProcesses ?? [], holdsData(spec) ? ["AZRebalance"] : []];
  if (isToken(theirs)) return Token.asList(Fn.concat([theirs, ours]));
  const processes = [...new Set([...theirs, ...ours])].sort();
  return processes.length > 0 ? processes : undefined;
}
