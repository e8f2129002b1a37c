import type { Construct } from "constructs";
import type { ManifestGroup } from "../manifest/groups";
import { isNodeGroup } from "../spec/instances/launch-kinds";
import { fromManifestGroup, type InstanceGroup } from "./instance-group";
import { declareOutputs, type Outputs, variable } from "./module-interface";
import type { SlotResources } from "./slots/resources";
import { asChild, type Synthesis, synthesise } from "./terraform-json";

const bySlot =
  (valueOf: (slot: SlotResources) => unknown) =>
  ({ slots }: InstanceGroup): object =>
    Object.fromEntries(slots.map((slot) => [slot.name, valueOf(slot)]));

const volumeIds = ({ volumes }: SlotResources): object =>
  Object.fromEntries(Object.entries(volumes).map(([device, { id }]) => [device, id]));

const OUTPUTS: Outputs<InstanceGroup> = {
  autoscaling_group_names: [
    "Each group's Auto Scaling groups: one, or one for each slot.",
    ({ nodeGroup, autoScalingGroups }) =>
      nodeGroup ? [nodeGroup.resources.get(0).autoscalingGroups.get(0).name] : autoScalingGroups.map(({ id }) => id),
  ],
  launch_template_ids: [
    "Each group's launch templates: one, or one for each slot.",
    ({ launchTemplates }) => launchTemplates.map(({ id }) => id),
  ],
  node_group_arn: ["Each group's managed node group.", ({ nodeGroup }) => nodeGroup?.arn],
  role_name: ["The role that each group creates, to attach policies to.", ({ role }) => role?.name],
  role_arn: ["The role that each group creates, for an access entry or a key's policy.", ({ role }) => role?.arn],
  iam_policy: ["What each group's guest needs, to attach to a role of your own.", ({ guestPolicy }) => guestPolicy],
  backup_role_arn: [
    "The role that takes each group's backups, for a key's policy.",
    ({ backupRole }) => backupRole?.arn,
  ],
  volume_ids: ["Each group's persistent volumes, by slot and device.", bySlot(volumeIds)],
  slots: [
    "Each group's slots by name, each with its address, DNS name and volumes.",
    bySlot((slot) => ({
      address: slot.address,
      dns_name: slot.dnsName,
      network_interface_id: slot.networkInterfaceId,
      autoscaling_group_name: slot.autoScalingGroup.id,
      volume_ids: volumeIds(slot),
    })),
  ],
};

/** The groups as a module for a root of the user's own, with a variable for each thing that a manifest leaves open. */
export function childModule(groups: readonly ManifestGroup[]): Synthesis {
  return asChild(synthesise(groups, declare, (stack, declared) => declareOutputs(stack, OUTPUTS, declared)));
}

function declare(scope: Construct, manifest: ManifestGroup): InstanceGroup {
  const { name, cluster, spec } = manifest;
  const hasType = spec.machineType ?? spec.mixedInstancesPolicy?.instances?.[0];
  return fromManifestGroup(scope, name, manifest, {
    cluster: cluster ? undefined : variable(scope, "cluster").stringValue,
    image: spec.image || isNodeGroup(spec) ? undefined : variable(scope, "image_id").stringValue,
    machineType: hasType ? undefined : variable(scope, "machine_type").stringValue,
    subnets: (spec.slots ?? spec.subnets) ? undefined : variable(scope, "subnet_ids").listValue,
    additionalSecurityGroups: spec.additionalSecurityGroups
      ? undefined
      : variable(scope, "security_group_ids").listValue,
  });
}
