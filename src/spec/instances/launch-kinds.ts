/**
 * What can launch a group's instances. `noun` is its name in a sentence, `target` its file in constructs/targets, and
 * `tagsVolumes` whether the volumes that it makes start with the group's tags.
 */
export const LAUNCH_KINDS = {
  LaunchTemplate: { noun: "launch template", target: "launch-template", tagsVolumes: true },
  LaunchConfiguration: { noun: "launch configuration", target: "launch-configuration", tagsVolumes: false },
  EksNodeGroup: { noun: "EKS node group", target: "eks-node-group", tagsVolumes: true },
};

export type LaunchKind = keyof typeof LAUNCH_KINDS;

/** The kinds under which a group makes its own Auto Scaling group. */
export type ScalingGroupKind = "LaunchTemplate" | "LaunchConfiguration";

export const DEFAULT_LAUNCH: LaunchKind = "LaunchTemplate";

export function launchKindOf({ launch }: { readonly launch?: LaunchKind }): (typeof LAUNCH_KINDS)[LaunchKind] {
  return LAUNCH_KINDS[launch ?? DEFAULT_LAUNCH];
}

export function isNodeGroup({ launch }: { readonly launch?: LaunchKind }): boolean {
  return launch === "EksNodeGroup";
}
