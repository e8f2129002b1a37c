/**
 * What can launch a group's instances. `noun` is its name in a sentence, and `tagsVolumes` says whether the volumes
 * that it creates start with the group's tags.
 */
export const LAUNCH_KINDS = {
  LaunchTemplate: { noun: "launch template", tagsVolumes: true },
  LaunchConfiguration: { noun: "launch configuration", tagsVolumes: false },
  EksNodeGroup: { noun: "EKS node group", tagsVolumes: true },
};

export type LaunchKind = keyof typeof LAUNCH_KINDS;

export const DEFAULT_LAUNCH: LaunchKind = "LaunchTemplate";

export function launchKindOf({ launch }: { readonly launch?: LaunchKind }): (typeof LAUNCH_KINDS)[LaunchKind] {
  return LAUNCH_KINDS[launch ?? DEFAULT_LAUNCH];
}

export function isNodeGroup({ launch }: { readonly launch?: LaunchKind }): boolean {
  return launch === "EksNodeGroup";
}
