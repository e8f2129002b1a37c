import { IMAGE_ROOT } from "../disks/disk";
import { scaleIn } from "../groups/capacity";
import type { GroupChange, Termination } from "../groups/group";
import { groupReader } from "../groups/reader";
import { changesAny, endsAll, mayEnd } from "../groups/termination";
import { Value } from "../plan/value";

export const eksNodeGroupReader = groupReader({
  type: "aws_eks_node_group",
  scalingGroupName: (values) => values.block("resources").block("autoscaling_groups").at("name"),
  identity: (values) => ({ cluster: values.at("cluster_name"), name: values.at("node_group_name") }),
  sizes(values) {
    const scaling = values.block("scaling_config");
    return { desired: scaling.at("desired_size"), min: scaling.at("min_size"), max: scaling.at("max_size") };
  },
  instanceTypes: (values) => values.at("instance_types").items,
  attributes: {
    read: ["launch_template", "version", "release_version", "scaling_config", "node_repair_config", "tags", "tags_all"],
    harmless: {
      "EKS changes it on the running nodes.": ["labels", "taint"],
      "It says how nodes are replaced, once something else replaces them.": [
        "update_config",
        "force_update_version",
        "timeouts",
      ],
      "It describes the node group.": ["id", "arn", "region", "status", "resources", "node_group_name_prefix"],
    },
    doubtful: [
      ...["ami_type", "capacity_type", "cluster_name", "disk_size", "instance_types"],
      ...["node_group_name", "node_role_arn", "remote_access", "subnet_ids"],
    ],
  },
  endings: [nodeUpdate, scaleIn, nodeRepair],
  rollsOut: () => true,
  ownDisks: (values) => [{ ...IMAGE_ROOT, size: values.at("disk_size"), deleteOnTermination: new Value(true) }],
  isManaged: true,
});

function nodeUpdate({ resource, launches }: GroupChange): Termination | undefined {
  const rolls = changesAny(resource, ["launch_template", "version", "release_version"], launches);
  if (rolls === false) return undefined;
  return rolls
    ? endsAll("The node group's update replaces its nodes")
    : mayEnd("The node group's update may replace its nodes");
}

function nodeRepair({ resource }: GroupChange): Termination | undefined {
  const enabled = resource.after.block("node_repair_config").at("enabled");
  if (!(enabled.flag || enabled.unknown) || changesAny(resource, ["node_repair_config"], []) === false)
    return undefined;
  return mayEnd("Node repair may replace the nodes that it finds unhealthy");
}
