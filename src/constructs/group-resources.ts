import type { TerraformResourceLifecycle } from "cdktf";
import { groupPath, ownershipTags } from "../aws/tags";
import { storedProgram } from "../bootstrap/stored-program";
import { taggingRight } from "../bootstrap/tagging";
import type { Group } from "../spec/group";
import { groupSize } from "../spec/instances/defaults";
import { DEFAULT_LAUNCH } from "../spec/instances/launch-kinds";
import type { Slot } from "../spec/instances/types";
import type { Problem } from "../spec/problem";
import type { Declarer } from "./declarer";
import { guestPolicy, policySizeProblems } from "./guest-policy";
import { declareProfile, type Profile } from "./instance-profile";
import { LAUNCHERS } from "./launchers";
import type { Launcher, ScalingResources } from "./launchers/launcher";
import { lookUpImage, subnetId } from "./lookups";
import { declareProgramObject } from "./program-object";
import { declareNodeGroupTarget, declareSafeguards } from "./safeguards";
import { siteLabel, siteTags } from "./site-tags";
import { declareSlotVolumes, type PersistentDisk, type SlotVolumes } from "./slot-volumes";
import { type Tags, withCloudLabels } from "./tags";
import { isToken } from "./tokens";
import { groupUserData, inBase64 } from "./user-data";

type SiteResources = Launcher & Pick<ScalingResources, "volumes">;

export interface GroupResources {
  readonly profile: Profile;
  readonly policy?: string;
  /** By slot. A group without slots has one entry, under `undefined`. */
  readonly scaling: ReadonlyMap<string | undefined, SiteResources>;
}

/** Where one Auto Scaling group runs, and how large it is. */
interface Site {
  readonly slot?: Slot;
  readonly declarer: Declarer;
  readonly label: string;
  readonly tags: Tags & { readonly Name: string };
  readonly subnets: string[];
  readonly size: { readonly minSize: number; readonly maxSize: number };
  readonly disks: readonly PersistentDisk[];
  readonly lifecycle?: TerraformResourceLifecycle;
}

/** Declares everything for a group that has passed its checks. `refuse` is given what only shows now, and throws. */
export function declareGroup(
  declarer: Declarer,
  group: Required<Group>,
  refuse: (problems: Problem[]) => void,
): GroupResources {
  const { name, cluster, spec } = group;
  const binRules = declareSafeguards(declarer, group);
  const backupTarget = spec.backup && groupPath(cluster, name);
  const slots = spec.slots && declareSlotVolumes(declarer, group, binRules);
  const sites = (slots?.map((slot) => slotSite(declarer, group, slot)) ?? [wholeSite(declarer, group)]).map((site) => {
    const volumeIds = Object.fromEntries(site.disks.map((disk) => [disk.device, disk.resource.id]));
    const userData = groupUserData(group, site.slot, site.disks.length > 0 ? volumeIds : undefined);
    refuse(userData.problems);
    return { ...site, userData };
  });

  const disks = sites.flatMap((site) => site.disks);
  const keys = new Map(disks.flatMap(({ key }) => (key === undefined ? [] : [[key.identity, key.arn] as const])));
  const volumes = disks.map((disk) => disk.resource.arn);
  if (spec.iam?.profile === undefined) refuse(policySizeProblems(volumes.length, keys.size));
  const hasScript = sites.some((site) => site.userData.script !== undefined);
  const needs = {
    tagging: taggingRight(spec),
    volumes,
    keys: [...keys.values()],
    programFolder: storedProgram(group)?.folder,
  };
  const policy = hasScript ? guestPolicy({ cluster, group: name, ...needs }) : undefined;
  const program = hasScript ? declareProgramObject(declarer, group) : [];
  const profile = declareProfile(declarer, { name, spec, policy, tags: ownershipTags(cluster, name) });
  const image = lookUpImage(declarer, spec.image);

  const dependsOn = [...profile.rights, ...program, ...binRules];
  const scaling = sites.map((site): [string | undefined, SiteResources] => {
    const resources = LAUNCHERS[spec.launch ?? DEFAULT_LAUNCH](site.declarer, {
      spec,
      cluster,
      label: site.label,
      image,
      profile,
      tags: withCloudLabels(site.declarer, site.tags, spec.cloudLabels),
      userData: inBase64(site.declarer, site.userData.text),
      slot: site.slot?.name,
      backupTarget,
      scaling: {
        name: site.tags.Name,
        ...site.size,
        vpcZoneIdentifier: site.subnets,
        dependsOn: dependsOn.length > 0 ? dependsOn : undefined,
        lifecycle: site.lifecycle,
      },
    });
    if (backupTarget && resources.nodeGroup) {
      declareNodeGroupTarget(declarer, resources.nodeGroup, backupTarget);
    }
    const byDevice = Object.fromEntries(site.disks.map((disk) => [disk.device, disk.resource]));
    return [site.slot?.name, { ...resources, volumes: byDevice }];
  });
  return { profile, policy, scaling: new Map(scaling) };
}

function wholeSite(declarer: Declarer, group: Required<Group>): Site {
  const { name, spec } = group;
  const { subnets = [] } = spec;
  return {
    declarer,
    label: name,
    tags: siteTags(group),
    subnets: isToken(subnets) ? subnets : subnets.map((subnet) => subnetId(declarer, subnet)),
    size: groupSize(spec),
    disks: [],
  };
}

function slotSite(declarer: Declarer, group: Required<Group>, { slot, subnetId, ...volumes }: SlotVolumes): Site {
  return {
    slot,
    declarer: declarer.within(slot.name),
    label: siteLabel(group.name, slot.name),
    tags: siteTags(group, slot.name),
    subnets: [subnetId],
    size: groupSize({ slots: [slot] }),
    ...volumes,
  };
}
