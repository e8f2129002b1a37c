import {
  AutoscalingGroup,
  type AutoscalingGroupConfig,
  type AutoscalingGroupTag,
} from "@cdktf/provider-aws/lib/autoscaling-group";
import { Fn, Token } from "cdktf";
import { TAG } from "../aws/tags";
import { deviceTags } from "../spec/device-tags";
import type { InstanceGroupSpec } from "../spec/group";
import { INSTANCE_DEFAULTS } from "../spec/instances/defaults";
import { holdsData } from "../spec/rules/group";
import type { Declarer } from "./declarer";
import type { Tags } from "./tags";
import type { Blueprint } from "./launchers/launcher";
import { isToken } from "./tokens";

/** How an Auto Scaling group names what it launches with. */
export type LaunchSource = Pick<
  AutoscalingGroupConfig,
  "launchConfiguration" | "launchTemplate" | "mixedInstancesPolicy"
>;

export function declareScalingGroup(
  declarer: Declarer,
  { spec, slot, backupTarget, tags, scaling }: Blueprint,
  source: LaunchSource,
): AutoscalingGroup {
  const refresh = spec.instanceRefresh;
  const group = declarer.declare(AutoscalingGroup, {
    ...scaling,
    ...source,
    ...capacity(spec, scaling),
    suspendedProcesses: suspendedProcesses(spec),
    instanceRefresh: refresh && {
      strategy: "Rolling",
      preferences: {
        minHealthyPercentage: refresh.minHealthyPercentage ?? INSTANCE_DEFAULTS.minHealthyPercentage,
        instanceWarmup: refresh.instanceWarmup === undefined ? undefined : Token.asString(refresh.instanceWarmup),
      },
    },
    tag: [
      ...tagBlocks(isToken(tags) ? {} : tags, true),
      ...tagBlocks(slot === undefined ? {} : { [TAG.slot]: slot }, true),
      ...tagBlocks(backupTarget === undefined ? {} : { [TAG.backupTarget]: backupTarget }, true),
      ...tagBlocks(deviceTags(spec), false),
    ],
  });
  if (isToken(tags)) {
    const content = { key: "${tag.key}", value: "${tag.value}", propagate_at_launch: true };
    group.addOverride("dynamic.tag", { for_each: tags, content });
  }
  return group;
}

/**
 * After a change of size, the provider waits for the desired capacity in its state, which a group that shrinks never
 * has again. A group of one size states that capacity. Any other leaves it to its autoscaler, so there is none to wait
 * for; nor is there in a group that may not launch or terminate.
 */
function capacity(
  { suspendProcesses = [] }: InstanceGroupSpec,
  { minSize, maxSize }: Blueprint["scaling"],
): Pick<AutoscalingGroupConfig, "desiredCapacity" | "waitForCapacityTimeout"> {
  const isHeldUp = (process: string): boolean => process === "Launch" || process === "Terminate" || isToken(process);
  const isKnown = minSize === maxSize && !isToken(suspendProcesses) && !suspendProcesses.some(isHeldUp);
  return isKnown ? { desiredCapacity: minSize } : { waitForCapacityTimeout: "0" };
}

function tagBlocks(tags: Tags, propagateAtLaunch: boolean): AutoscalingGroupTag[] {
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
