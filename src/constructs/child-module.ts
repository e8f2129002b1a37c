import type { Construct } from "constructs";
import type { ManifestGroup } from "../manifest/groups";
import { isNodeGroup } from "../spec/instances/launch-kinds";
import { fromManifestGroup, type InstanceGroup } from "./instance-group";
import { declareOutputs, type Outputs, variable } from "./module-interface";
import type { ScalingResources } from "./launchers/launcher";
import { asChild, type Synthesis, synthesise } from "./terraform-json";

interface Declared {
  readonly name: string;
  readonly group: InstanceGroup;
  readonly slots: readonly (readonly [name: string, ScalingResources])[];
}

const OUTPUTS: Outputs<Declared> = {
  autoscaling_group_names: [
    "Each group's Auto Scaling groups: one, or one for each slot.",
    ({ group, slots }) => {
      if (group.nodeGroup) return [group.nodeGroup.resources.get(0).autoscalingGroups.get(0).name];
      return (slots.length > 0 ? slots.map(([, slot]) => slot) : [group]).map((each) => each.autoScalingGroup.id);
    },
  ],
  launch_template_ids: [
    "Each group's launch templates: one, or one for each slot.",
    ({ group, slots }) => [group, ...slots.map(([, slot]) => slot)].flatMap((each) => each.launchTemplate?.id ?? []),
  ],
  node_group_arn: ["Each group's managed node group.", ({ group }) => group.nodeGroup?.arn],
  role_name: ["The role that each group makes, to attach policies to.", ({ group }) => group.role?.name],
  role_arn: ["The role that each group makes, for an access entry or a key's policy.", ({ group }) => group.role?.arn],
  iam_policy: ["What each group's guest needs, to attach to a role of your own.", ({ group }) => group.guestPolicy],
  volume_ids: [
    "Each group's persistent volumes, by slot and device.",
    ({ slots }) =>
      Object.fromEntries(
        slots.map(([name, { volumes }]) => [
          name,
          Object.fromEntries(Object.entries(volumes).map(([device, { id }]) => [device, id])),
        ]),
      ),
  ],
};

/** The groups as a module for a root of the user's own, with a variable for each thing that a manifest leaves open. */
export function childModule(groups: readonly ManifestGroup[]): Synthesis {
  return asChild(synthesise(groups, declare, (stack, declared) => declareOutputs(stack, OUTPUTS, declared)));
}

function declare(scope: Construct, manifest: ManifestGroup): Declared {
  const { name, cluster, spec } = manifest;
  const hasType = spec.machineType ?? spec.mixedInstancesPolicy?.instances?.[0];
  const group = fromManifestGroup(scope, name, manifest, {
    cluster: cluster ? undefined : variable(scope, "cluster").stringValue,
    image: spec.image || isNodeGroup(spec) ? undefined : variable(scope, "image_id").stringValue,
    machineType: hasType ? undefined : variable(scope, "machine_type").stringValue,
    subnets: (spec.slots ?? spec.subnets) ? undefined : variable(scope, "subnet_ids").listValue,
    additionalSecurityGroups: spec.additionalSecurityGroups
      ? undefined
      : variable(scope, "security_group_ids").listValue,
  });
  return { name, group, slots: (spec.slots ?? []).map((slot) => [slot.name, group.slot(slot.name)]) };
}
