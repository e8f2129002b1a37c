import { TAG } from "../../../aws/tags";
import { IMAGE_ROOT, UNSEEN } from "../../disks/disk";
import { finding } from "../../finding";
import { newlyDisposable } from "../../groups/disposable";
import { listsDisk } from "../../groups/group";
import { overridesOf } from "../../groups/launch";
import { groupReader } from "../../groups/reader";
import { willExist } from "../../plan/plan";
import type { Reader } from "../../reader";
import { SCALING_GROUP_ATTRIBUTES } from "./attributes";
import {
  capacityRebalance,
  healthChecks,
  lifetime,
  purchaseOptions,
  rebalance,
  refresh,
  resumedProcesses,
} from "./replacements";
import { capacityUnits, returnedToPool, scaleInOrReuse, warmPool } from "./sizing";

export const autoScalingGroupReader = groupReader({
  type: "aws_autoscaling_group",
  scalingGroupName: (values) => values.at("name"),
  sizes: (values) => ({
    desired: values.at("desired_capacity"),
    min: values.at("min_size"),
    max: values.at("max_size"),
  }),
  instanceTypes: (values) => overridesOf(values).map((override) => override.at("instance_type")),
  attributes: SCALING_GROUP_ATTRIBUTES,
  endings: [
    refresh,
    lifetime,
    scaleInOrReuse,
    warmPool,
    rebalance,
    purchaseOptions,
    capacityUnits,
    resumedProcesses,
    healthChecks,
    capacityRebalance,
  ],
  stops: (group) =>
    group.resource.after.block("warm_pool").at("pool_state").text === "Running" ? 0 : returnedToPool(group),
  rollsOut: (values) => values.at("instance_refresh").hasItems,
});

/** A tag that is set apart from its group can make the group's disks disposable too. */
export const groupTagReader: Reader = {
  types: ["aws_autoscaling_group_tag"],
  isUnread: ({ after }) => after.block("tag").at("key").unknown && !after.at("autoscaling_group_name").unknown,
  findings(resource, { catalog, groups }) {
    const values = resource.action === "delete" ? resource.before : resource.after;
    if (resource.action === "keep" || values.block("tag").at("key").text !== TAG.disposable) return [];
    const next = resource.action === "delete" ? undefined : values.block("tag").at("value");
    const name = values.at("autoscaling_group_name");
    const owner =
      catalog.find("aws_autoscaling_group", "name", name.text, resource) ??
      catalog.find("aws_eks_node_group", "scalingGroup", name.text, resource);
    const group = owner && willExist(owner) ? groups.get(owner) : undefined;
    if (group !== undefined) return newlyDisposable(resource, group, next);
    // Without the tag only the root is disposable.
    if (next === undefined && listsDisk(values.block("tag").at("value"), IMAGE_ROOT)) return [];
    // The plan makes this group, or takes it away.
    if (name.unknown || owner !== undefined) return [];
    const explanation = "This changes which devices are disposable in a group that is outside the plan.";
    return [finding(resource, UNSEEN, { kind: "unknown", count: null, endangers: "predecessors", explanation })];
  },
};
