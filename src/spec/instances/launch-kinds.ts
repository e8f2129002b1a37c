/**
 * What can launch a group's instances. `noun` is its name in a sentence, `target` its file in constructs/targets, and
 * `tagsVolumes` whether the volumes that it makes start with the group's tags.
 */
export const LAUNCH_KINDS = {
  LaunchTemplate: { noun: "launch template", target: "launch-template", tagsVolumes: true },
  LaunchConfiguration: { noun: "launch configuration", target: "launch-configuration", tagsVolumes: false },
};

export type LaunchKind = keyof typeof LAUNCH_KINDS;

export const DEFAULT_LAUNCH: LaunchKind = "LaunchTemplate";

export function launchKindOf({ launch }: { readonly launch?: LaunchKind }): (typeof LAUNCH_KINDS)[LaunchKind] {
  return LAUNCH_KINDS[launch ?? DEFAULT_LAUNCH];
}
