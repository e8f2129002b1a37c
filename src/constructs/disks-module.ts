import type { LaunchTemplateBlockDeviceMappings } from "@cdktf/provider-aws/lib/launch-template";
import type { Construct } from "constructs";
import { EKS_ROOT_DEVICE } from "../aws/eks";
import type { ManifestGroup } from "../manifest/groups";
import { rootVolume } from "../spec/disks/defaults";
import { runsBottlerocket } from "../spec/instances/eks";
import { isNodeGroup } from "../spec/instances/launch-kinds";
import { hasErrors } from "../spec/problem";
import { type FieldSupport, supportProblems } from "../spec/field-support";
import { declareOutputs, type Outputs, variable } from "./module-interface";
import { InvalidGroupError } from "./problems";
import { asChild, type Synthesis, synthesise } from "./terraform-json";
import { VOLUME_SET_FIELDS, VolumeSet } from "./volume-set";

const SUPPORT: FieldSupport = {
  output: "A module of disks",
  supported: [...VOLUME_SET_FIELDS, "role"],
  leftOut: [
    ...["launch", "machineType", "minSize", "maxSize", "subnets", "additionalSecurityGroups", "iam", "eks"],
    ...["instanceMetadata", "mixedInstancesPolicy", "maxPrice", "sshKeyName", "associatePublicIp"],
    ...["suspendProcesses", "instanceRefresh", "rootVolumeOptimization"],
    ...["externalLoadBalancers", "healthCheck", "detailedInstanceMonitoring"],
  ],
  elsewhere: "your own template, group and role",
};

interface Declared {
  readonly name: string;
  readonly disks: VolumeSet;
}

const OUTPUTS: Outputs<Declared> = {
  block_device_mappings: [
    "For a launch template, or terraform-aws-modules' autoscaling.",
    ({ disks }) => disks.blockDeviceMappings.map(inHcl),
  ],
  block_device_mappings_by_name: [
    "The same as a map, for terraform-aws-modules' eks.",
    ({ disks }) =>
      Object.fromEntries(
        disks.blockDeviceMappings.map((each, index) => [index === 0 ? "root" : each.deviceName!, inHcl(each)]),
      ),
  ],
  volume_tags: ["The tags for the template's volumes and instances.", ({ disks }) => disks.volumeTags],
  tag_specifications: [
    "The same as a launch template's tag_specifications.",
    ({ disks }) => disks.tagSpecifications.map(({ resourceType, tags }) => ({ resource_type: resourceType, tags })),
  ],
  group_tags: [
    "The tags for the Auto Scaling group or node group, which `ivol review` reads.",
    ({ disks }) => disks.groupTags,
  ],
  user_data: ["The whole user data, in base64.", ({ disks }) => disks.userData],
  user_data_parts: [
    "Its parts, for cloudinit_config or terraform-aws-modules' cloudinit_pre_nodeadm.",
    ({ disks }) =>
      disks.userDataParts.map(({ name, type, content }) => ({ filename: name, content_type: type, content })),
  ],
  iam_policy: ["What the guest needs, to attach to the instances' role.", ({ disks }) => disks.guestPolicy],
};

/** A module that creates no group: its outputs are the parts of a launch template that are about disks. */
export function disksModule(groups: readonly ManifestGroup[]): Synthesis {
  const found = groups.flatMap((group) => supportProblems(group, groups, SUPPORT).map(group.locate));
  if (hasErrors(found)) return { problems: found };
  const { module, problems } = asChild(
    synthesise(groups, declare, (stack, all) => declareOutputs(stack, OUTPUTS, all)),
  );
  return { module, problems: [...found, ...problems] };
}

function declare(scope: Construct, { name, cluster, spec, locate }: ManifestGroup): Declared {
  const carried = Object.entries(spec).filter(([field]) => VOLUME_SET_FIELDS.includes(field));
  const rootDeviceName = (): string =>
    isNodeGroup(spec) ? EKS_ROOT_DEVICE : variable(scope, "root_device_name").stringValue;
  try {
    const disks = new VolumeSet(scope, name, {
      ...Object.fromEntries(carried),
      cluster: cluster ?? variable(scope, "cluster").stringValue,
      rootDeviceName: spec.image === undefined ? rootDeviceName() : undefined,
      rootVolumeSize: rootVolume(spec).size,
      // A TOML part is how a VolumeSet knows that there is no shell to run the guest in.
      ...(runsBottlerocket(spec) && { additionalUserData: spec.additionalUserData ?? [EMPTY_SETTINGS] }),
    });
    return { name, disks };
  } catch (fault) {
    throw fault instanceof InvalidGroupError ? new InvalidGroupError(fault.problems.map(locate)) : fault;
  }
}

const EMPTY_SETTINGS = { name: "settings.toml", type: "application/toml", content: "\n" };

/** Every attribute is there, so that a `dynamic` block can read each without `try`. */
function inHcl({ deviceName, ebs = {} }: LaunchTemplateBlockDeviceMappings): object {
  return {
    device_name: deviceName,
    ebs: {
      delete_on_termination: ebs.deleteOnTermination === "true",
      encrypted: ebs.encrypted === "true",
      iops: ebs.iops,
      kms_key_id: ebs.kmsKeyId,
      snapshot_id: ebs.snapshotId,
      throughput: ebs.throughput,
      volume_initialization_rate: ebs.volumeInitializationRate,
      volume_size: ebs.volumeSize,
      volume_type: ebs.volumeType,
    },
  };
}
