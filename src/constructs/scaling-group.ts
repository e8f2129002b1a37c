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
import type { Blueprint } from "./targets/target";
import { isToken } from "./tokens";

/** How an Auto Scaling group names what it launches with. */
export type LaunchSource = Pick<
  AutoscalingGroupConfig,
  "launchConfiguration" | "launchTemplate" | "mixedInstancesPolicy"
>;

export function declareScalingGroup(
  declarer: Declarer,
  { spec, slot, tags, scaling }: Blueprint,
  source: LaunchSource,
): AutoscalingGroup {
  const refresh = spec.instanceRefresh;
  const group = declarer.declare(AutoscalingGroup, {
    ...scaling,
    ...source,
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

/** Rebalancing terminates healthy instances to even out the zones, which a group with data can't afford. */
function suspendedProcesses(spec: InstanceGroupSpec): string[] | undefined {
  const [theirs, ours] = [spec.suspendProcesses ?? [], holdsData(spec) ? ["AZRebalance"] : []];
  if (isToken(theirs)) return Token.asList(Fn.concat([theirs, ours]));
  const processes = [...new Set([...theirs, ...ours])].sort();
  return processes.length > 0 ? processes : undefined;
}
