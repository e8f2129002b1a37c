import { namesDevice } from "../../aws/devices";
import { BACKUP_TARGET_TAGS, KUBERNETES_CLUSTER_TAG_PREFIX, TAG, type Tags } from "../../aws/tags";
import type { InstanceVolume } from "../../cloud/records";
import { groupedBy } from "../../text/order";
import { counted, listed } from "../../text/wording";
import { type Coverage, coverage } from "../inventory/coverage";
import { type Difference, difference, pairDevices, type Pairing, unknownFlagNotes } from "../inventory/differences";
import { isManagedElsewhere, kopsOwner } from "../inventory/fleet";
import type { Survey, SurveyedMember } from "../inventory/survey";

/** `changed` has been read back. `gone`: the instance terminated, or the volume was detached, first. */
export type ProtectOutcome = "planned" | "changed" | "gone" | "failed";

export interface FlagChange extends Difference {
  readonly volumeId: string;
  readonly device: string;
  readonly outcome: ProtectOutcome;
}

export interface TagChange extends Pick<FlagChange, "instanceId" | "volumeId" | "device" | "region" | "outcome"> {
  readonly tags: Tags;
}

/** An instance from before its group had a backup, which gets the tag that the policy finds it by. */
export interface Enrolment extends Pick<FlagChange, "instanceId" | "region" | "group" | "slot" | "outcome"> {
  readonly tags: Tags;
}

/** Why an instance is passed over, each with the end of a sentence about such instances. */
const SKIP_REASONS = {
  "no-group": "in no Auto Scaling group. Use --device for those, or --group to leave them out.",
  managed: "that AWS manages, whose flags can't be changed. Use --group to leave them out.",
  "in-transition": "starting or terminating. Run this again.",
};
type SkipReason = keyof typeof SKIP_REASONS;

export interface Protection extends Coverage {
  readonly applied: boolean;
  readonly instances: number;
  readonly differences: readonly FlagChange[];
  readonly tagged: readonly TagChange[];
  readonly enrolled: readonly Enrolment[];
  readonly skipped: readonly { readonly region: string; readonly instanceId: string; readonly reason: SkipReason }[];
}

/** With `devices`, those are retained whatever the group says. Without, those that the group says to retain. */
export function planProtection(survey: Survey, devices: readonly string[]): Protection {
  const members = survey.members.filter((member) => skipReason(member, devices) === undefined);
  const skipped = [
    ...survey.members.flatMap((member) => {
      const reason = skipReason(member, devices);
      return reason ? { region: member.region.name, instanceId: member.instance.id, reason } : [];
    }),
    ...survey.inTransition.map((instance) => ({ ...instance, reason: "in-transition" as const })),
  ];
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
    ...(devices.length > 0 ? [] : unknownFlagNotes(members)),
    ...[...groupedBy(skipped, ({ reason }) => reason)].map(
      ([reason, { length }]) => `Not protected or tagged: ${counted(length, "instance")} ${SKIP_REASONS[reason]}`,
    ),
    ...(ownedByKops > 0
      ? [`\`kops delete cluster\` would still delete ${counted(ownedByKops, "volume")} with its tag.`]
      : []),
  ];
  return {
    applied: false,
    ...coverage(survey.inventories, notes, [...survey.failures, ...unprotectable(members, devices)]),
    instances: survey.members.length,
    differences,
    tagged,
    enrolled: members.flatMap(enrolment),
    skipped,
  };
}

/** A group passes a new tag only to the instances that it launches from then on. */
function enrolment({ instance, autoScalingGroup, region, group, slot }: SurveyedMember): Enrolment[] {
  const missing = Object.entries(autoScalingGroup?.tags ?? {}).filter(
    ([key, value]) => BACKUP_TARGET_TAGS.includes(key) && instance.tags[key] !== value,
  );
  if (missing.length === 0) return [];
  const tags = Object.fromEntries(missing);
  return [{ instanceId: instance.id, region: region.name, group, slot, tags, outcome: "planned" }];
}

function skipReason(
  { instance, autoScalingGroup }: SurveyedMember,
  devices: readonly string[],
): SkipReason | undefined {
  if (instance.managed) return "managed";
  return devices.length === 0 && !autoScalingGroup?.source ? "no-group" : undefined;
}

/** The volumes that a `--device` means. `/dev/sda1` can be a disk beside the root, so the exact name goes first. */
function volumesAt(device: string, { instance }: SurveyedMember): InstanceVolume[] {
  const exact = instance.volumes.filter((volume) => volume.device === device);
  return exact.length > 0 ? exact : instance.volumes.filter((volume) => namesDevice(device, volume));
}

/** A mistyped device, or an instance that shows no volumes yet, must not pass for "protected". */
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
function missingTags(member: SurveyedMember, volume: InstanceVolume, retain: boolean): Tags {
  const { clusters, group, fleet } = member;
  const { tags, device } = volume;
  if (!volume.described || isManagedElsewhere(tags, member)) return {};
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
