import { namesDevice } from "../../aws/devices";
import { clustersOf, isKubernetesVolume, isShared } from "../../aws/ownership";
import { KUBERNETES_CLUSTER_TAG_PREFIX, TAG, type Tags } from "../../aws/tags";
import type { InstanceVolume } from "../../cloud/records";
import { counted, listed } from "../../text/wording";
import { type Coverage, coverage } from "../inventory/coverage";
import { type Difference, difference, pairDevices, type Pairing, unknownFlagNotes } from "../inventory/differences";
import { kopsOwner } from "../inventory/fleet";
import type { Survey, SurveyedMember } from "../inventory/survey";

/** `changed` has been read back. `gone`: the instance ended, or the volume left it, first. */
export type Outcome = "planned" | "changed" | "gone" | "failed";

export interface FlagChange extends Difference {
  readonly volumeId: string;
  readonly device: string;
  readonly outcome: Outcome;
}

export interface TagChange extends Pick<FlagChange, "instanceId" | "volumeId" | "device" | "region" | "outcome"> {
  readonly tags: Tags;
}

export interface Protection extends Coverage {
  readonly applied: boolean;
  readonly instances: number;
  readonly differences: readonly FlagChange[];
  readonly tagged: readonly TagChange[];
}

/** With `devices`, those are retained whatever the group says. Without, those that the group says to retain. */
export function planProtection({ inventories, members, failures }: Survey, devices: readonly string[]): Protection {
  const isChosen = ({ mapping, volume }: Pairing, member: SurveyedMember): boolean =>
    devices.length > 0
      ? devices.some((device) => volume && volumesAt(device, member).includes(volume))
      : mapping !== undefined || (volume?.root === true && member.launch !== undefined);
  const targets = members.flatMap((member) =>
    pairDevices(member).flatMap((pairing) => {
      const { mapping, volume } = pairing;
      if (volume === undefined || !isChosen(pairing, member)) return [];
      const retain = devices.length > 0 || mapping?.deleteOnTermination === false || !volume.deleteOnTermination;
      return { member, pairing, volume, retain };
    }),
  );
  const differences = targets
    .filter(({ retain, volume }) => retain && volume.deleteOnTermination)
    .map(({ member, pairing, volume }): FlagChange => {
      const found = difference(member, pairing, "deleteOnTermination", false, true);
      return { ...found, volumeId: volume.id, device: volume.device, outcome: "planned" };
    });
  const tagged = targets.flatMap(({ member, volume, retain }): TagChange[] => {
    const tags = missingTags(member, volume, retain);
    const place = { instanceId: member.instance.id, volumeId: volume.id, device: volume.device };
    return Object.keys(tags).length > 0 ? [{ ...place, region: member.region.name, tags, outcome: "planned" }] : [];
  });
  const ownedByKops = targets.filter(
    ({ member, volume, retain }) => retain && kopsOwner(member.fleet, volume.tags),
  ).length;
  const notes = [
    ...(devices.length > 0 ? [] : [...unknownFlagNotes(members), ...grouplessNote(members)]),
    ...(ownedByKops > 0
      ? [`\`kops delete cluster\` would still delete ${counted(ownedByKops, "volume")} with its tag.`]
      : []),
  ];
  return {
    applied: false,
    ...coverage(inventories, notes, [...failures, ...unprotectable(members, devices)]),
    instances: members.length,
    differences,
    tagged,
  };
}

/** Nothing says what an instance in no group should retain, which must not read as nothing to do. */
function grouplessNote(members: readonly SurveyedMember[]): string[] {
  const count = members.filter(({ autoScalingGroup }) => autoScalingGroup === undefined).length;
  if (count === 0) return [];
  return [`Not protected or tagged: ${counted(count, "instance")} in no Auto Scaling group. Use --device for those.`];
}

/** The volumes that a `--device` means. `/dev/sda1` can be a second disk beside the root, so the very name goes first. */
function volumesAt(device: string, { instance }: SurveyedMember): InstanceVolume[] {
  const exact = instance.volumes.filter((volume) => volume.device === device);
  return exact.length > 0 ? exact : instance.volumes.filter((volume) => namesDevice(device, volume));
}

/** A slip in a device's name, or an instance that shows no volumes yet, must not pass for "protected". */
function unprotectable(members: readonly SurveyedMember[], devices: readonly string[]): string[] {
  const starting = members.filter(({ instance }) => instance.state === "pending" && instance.volumes.length === 0);
  const held = new Set(members.flatMap(({ instance }) => instance.volumes.map(({ device }) => device)));
  const isHeld = (device: string): boolean => members.some((member) => volumesAt(device, member).length > 0);
  return [
    ...starting.map(({ region, instance }) => `${region.name}: ${instance.id} has no volumes yet. Run this again.`),
    ...devices
      .filter((device) => held.size > 0 && !isHeld(device))
      .map((device) => `No instance has a volume at ${device}. They have ${listed([...held].sort(), "and")}.`),
  ];
}

/** Never changes whose a volume is, and leaves Kubernetes's own volumes to Kubernetes. */
function missingTags({ clusters, group, fleet }: SurveyedMember, volume: InstanceVolume, retain: boolean): Tags {
  const { tags, device } = volume;
  const isForeign = clustersOf(tags).some((cluster) => !clusters.includes(cluster));
  if (isForeign || isShared(tags) || isKubernetesVolume(tags)) return {};
  const [cluster] = clusters;
  const wanted = {
    ...(cluster !== undefined && { [TAG.cluster]: cluster }),
    // With this tag, `kops delete cluster` would delete the very volume that is being protected.
    ...(cluster !== undefined &&
      !fleet.kopsClusters.has(cluster) && { [KUBERNETES_CLUSTER_TAG_PREFIX + cluster]: "owned" }),
    ...(group !== null && { [TAG.group]: group }),
    [TAG.device]: device,
    [TAG.retain]: String(retain),
  };
  return Object.fromEntries(
    Object.entries(wanted).filter(
      ([key, value]) => !(key in tags) || (key === TAG.retain && retain && tags[key] !== value),
    ),
  );
}
