import type { ITerraformDependable } from "cdktf";
import { ownershipTags } from "../aws/tags";
import { storedProgram } from "../bootstrap/stored-program";
import { taggingRight } from "../bootstrap/tagging";
import type { Group } from "../spec/group";
import { groupSize } from "../spec/instances/defaults";
import { DEFAULT_LAUNCH } from "../spec/instances/launch-kinds";
import type { UserDataPart } from "../spec/instances/types";
import type { Problem } from "../spec/problem";
import { backupTargetTags } from "./backup-policies";
import type { Declarer } from "./declarer";
import { guestPolicy, policySizeProblems } from "./guest-policy";
import { declareProfile, type Profile } from "./instance-profile";
import { LAUNCHERS } from "./launchers";
import type { Launcher, LaunchSite } from "./launchers/launcher";
import { lookUpImage, subnetId } from "./lookups";
import { declareProgramObject } from "./program-object";
import { declareNodeGroupTargets, declareSafeguards, type SafeguardResources } from "./safeguards";
import { type SlotDeclaration, declareSlots } from "./slots";
import { ownTags, withCloudLabels } from "./tags";
import { isToken } from "./tokens";
import { groupUserData, inBase64 } from "./user-data";

/** What runs the instances of a whole group, or of one slot. */
export interface RunningSite {
  readonly site: LaunchSite;
  readonly launcher: Launcher;
  readonly slot?: SlotDeclaration;
}

export interface GroupResources extends SafeguardResources {
  readonly profile: Profile;
  readonly policy?: string;
  /** One for each slot. A group without slots has one. */
  readonly running: readonly RunningSite[];
}

/** Is given the problems that show only while declaring, and throws if one is an error. */
export type Refuse = (problems: Problem[]) => void;

/** Declares everything for a group that has passed its checks. */
export function declareGroup(
  declarer: Declarer,
  group: Required<Group>,
  usersDependencies: readonly ITerraformDependable[],
  refuse: Refuse,
): GroupResources {
  const { name, cluster, spec } = group;
  const safeguards = declareSafeguards(declarer, group);
  // The Recycle Bin rule must exist before the first volume, and outlast the last.
  const beforeVolumes = [...usersDependencies, ...(safeguards.recycleBinRule ? [safeguards.recycleBinRule] : [])];
  const slots = declareSlots(declarer, group, beforeVolumes);
  const sites = (spec.slots ? slots : [undefined]).map((slot) => ({
    slot,
    site: slot?.site ?? wholeSite(declarer, group),
    userData: checkedUserData(group, slot, refuse),
  }));

  const hasScript = sites.some(({ userData }) => userData.script !== undefined);
  const needs = guestNeeds(group, slots, refuse);
  const policy = hasScript ? guestPolicy(needs) : undefined;
  const program = hasScript ? declareProgramObject(declarer, group) : [];
  const profile = declareProfile(declarer, { name, spec, policy, tags: ownershipTags(cluster, name) });
  const image = lookUpImage(declarer, spec.image);

  const backupTargets = backupTargetTags(group);
  const launch = (site: LaunchSite, userData?: string): Launcher =>
    LAUNCHERS[spec.launch ?? DEFAULT_LAUNCH]({
      ...site,
      spec,
      cluster,
      image,
      profile,
      tags: withCloudLabels(site.declarer, site.tags, spec.cloudLabels),
      instanceTags: { ...site.instanceTags, ...backupTargets },
      userData: inBase64(site.declarer, userData),
      dependsOn: [...profile.permissions, ...program, ...beforeVolumes, ...(site.dependsOn ?? [])],
    });
  const running = sites.map(({ slot, site, userData }) => ({ slot, site, launcher: launch(site, userData.text) }));
  for (const site of slots.flatMap(({ retiredSites }) => retiredSites)) launch(site);
  const nodeGroup = running[0]?.launcher.nodeGroup;
  if (nodeGroup) declareNodeGroupTargets(declarer, nodeGroup, backupTargets);
  return { ...safeguards, profile, policy, running };
}

/** Writes each site's user data again, with these parts in place of the group's `additionalUserData`. */
export function replaceUserData(
  group: Required<Group>,
  { running }: GroupResources,
  additionalUserData: UserDataPart[],
  refuse: Refuse,
): void {
  for (const { slot, site, launcher } of running) {
    const { text } = checkedUserData({ ...group, spec: { ...group.spec, additionalUserData } }, slot, refuse);
    const encoded = inBase64(site.declarer, text) as string;
    if (launcher.launchTemplate) launcher.launchTemplate.userData = encoded;
    if (launcher.launchConfiguration) launcher.launchConfiguration.userDataBase64 = encoded;
  }
}

function checkedUserData(
  group: Group,
  slot: SlotDeclaration | undefined,
  refuse: Refuse,
): ReturnType<typeof groupUserData> {
  const ids = slot?.disks.map(({ device, resource }) => [device, resource.id] as const) ?? [];
  const userData = groupUserData(group, slot?.slot, ids.length > 0 ? Object.fromEntries(ids) : undefined);
  refuse(userData.problems);
  return userData;
}

function guestNeeds(
  group: Required<Group>,
  slots: readonly SlotDeclaration[],
  refuse: Refuse,
): Parameters<typeof guestPolicy>[0] {
  const disks = slots.flatMap((slot) => slot.disks);
  const keys = new Map(disks.flatMap(({ key }) => (key === undefined ? [] : [[key.identity, key.arn] as const])));
  if (group.spec.iam?.profile === undefined) refuse(policySizeProblems(disks.length, keys.size));
  return {
    cluster: group.cluster,
    group: group.name,
    tagging: taggingRight(group.spec),
    volumes: disks.map((disk) => disk.resource.arn),
    keys: [...keys.values()],
    programFolder: storedProgram(group)?.folder,
  };
}

function wholeSite(declarer: Declarer, group: Required<Group>): LaunchSite {
  const { subnets = [] } = group.spec;
  const tags = ownTags(group);
  return {
    declarer,
    label: group.name,
    name: tags.Name,
    tags,
    size: groupSize(group.spec),
    subnets: isToken(subnets) ? subnets : subnets.map((subnet) => subnetId(declarer, subnet)),
  };
}
