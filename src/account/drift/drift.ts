import { attachmentPoint, isRootDevice } from "../../aws/devices";
import { isEtcdVolume, isKubernetesVolume } from "../../aws/ownership";
import type { InstanceVolume, ResolvedLaunch, Mapping } from "../../cloud/records";
import { counted } from "../../text/wording";
import { type Coverage, coverage } from "../inventory/coverage";
import { persistentDevices } from "../inventory/fleet";
import type { Survey, Surveyed } from "../inventory/survey";

type Value = string | number | boolean;

export interface Difference {
  readonly instanceId: string;
  readonly volumeId: string | null;
  readonly device: string | null;
  /** For `device`, the values are `present` and `absent`. `launch` is a slot's template version or configuration. */
  readonly field: "deleteOnTermination" | "size" | "type" | "device" | "launch";
  readonly declared: Value;
  readonly actual: Value;
  readonly region: string;
  readonly group: string | null;
  readonly slot: string | null;
}

export interface OutdatedSlot extends Pick<Difference, "region" | "group" | "instanceId"> {
  readonly slot: string;
}

export interface Drift extends Coverage {
  /** How many were compared. */
  readonly instances: number;
  readonly differences: readonly Difference[];
  /** Slots whose instance is not what a replacement would be. */
  readonly outdatedSlots: readonly OutdatedSlot[];
}

/** A device as its group declares it and as the instance has it. Either side may be absent. */
export interface Pairing {
  readonly device: string;
  readonly mapping?: Mapping;
  readonly volume?: InstanceVolume;
}

export function pairDevices({ instance, launch, autoScalingGroup }: Surveyed): Pairing[] {
  const persistent = persistentDevices(autoScalingGroup).map((device): Mapping => ({
    device,
    deleteOnTermination: false,
    sizeGiB: null,
    type: null,
  }));
  const unpaired = new Set(instance.volumes);
  // Root goes with root, since a new image may call it by another name.
  const isRoot = ({ device }: Mapping): boolean =>
    launch?.rootDevice
      ? device === launch.rootDevice
      : isRootDevice(device) && !instance.volumes.some((volume) => !volume.root && volume.device === device);
  const declared = [...(launch?.mappings ?? []), ...persistent].map((mapping): Pairing => {
    const volume = [...unpaired].find(({ root, device }) =>
      isRoot(mapping) ? root : !root && attachmentPoint(device) === attachmentPoint(mapping.device),
    );
    if (volume) unpaired.delete(volume);
    return { device: volume?.device ?? mapping.device, mapping, volume };
  });
  return [...declared, ...[...unpaired].map((volume) => ({ device: volume.device, volume }))];
}

export function difference(
  { instance, region, group, slot }: Surveyed,
  { device, volume }: Partial<Pairing>,
  field: Difference["field"],
  declared: Value,
  actual: Value,
): Difference {
  const place = { instanceId: instance.id, volumeId: volume?.id ?? null, device: device ?? null };
  return { ...place, field, declared, actual, region: region.name, group, slot };
}

export function findDrift({ inventories, members, failures }: Survey): Drift {
  // An instance that is still starting has no volumes to show yet.
  const compared = members.filter(({ launch, instance }) => launch && instance.volumes.length > 0);
  const found = compared.map((member) => ({
    member,
    differences: [...pairDevices(member).flatMap((pairing) => compare(member, pairing)), ...olderLaunch(member)],
  }));
  const outdatedSlots = found.flatMap(({ member: { region, group, slot, instance }, differences }) =>
    slot !== null && differences.some(({ field }) => field === "launch")
      ? { region: region.name, group, slot, instanceId: instance.id }
      : [],
  );
  const left = members.length - compared.length;
  const notes = [
    ...(left > 0
      ? [`Not compared: ${counted(left, "instance")} still starting, or with no group to compare with.`]
      : []),
    ...unknownFlags(compared),
  ];
  return {
    ...coverage(inventories, notes, failures),
    instances: compared.length,
    differences: found.flatMap(({ differences }) => differences),
    outdatedSlots,
  };
}

function compare(member: Surveyed, pairing: Pairing): Difference[] {
  const { mapping, volume } = pairing;
  if (volume === undefined) return [difference(member, pairing, "device", "present", "absent")];
  if (mapping === undefined) {
    const isExpected = volume.root || isKubernetesVolume(volume.tags) || isEtcdVolume(volume.tags);
    return isExpected ? [] : [difference(member, pairing, "device", "absent", "present")];
  }
  const fields = [
    ["deleteOnTermination", mapping.deleteOnTermination, volume.deleteOnTermination],
    ["size", mapping.sizeGiB, volume.sizeGiB],
    ["type", mapping.type, volume.type],
  ] as const;
  return fields.flatMap(([field, declared, actual]) =>
    declared === null || declared === actual ? [] : difference(member, pairing, field, declared, actual),
  );
}

/** No apply replaces a slot's instance, so a new image or user data waits until someone does. */
function olderLaunch(member: Surveyed): Difference[] {
  const { slot, instance, autoScalingGroup } = member;
  if (slot === null) return [];
  const { source } = member.launch as ResolvedLaunch;
  const declared = source.kind === "template" ? `version ${source.version}` : source.name;
  const { template } = instance;
  const sameTemplate = source.kind === "template" && source.id === template?.id;
  const actual = template
    ? `${sameTemplate ? "" : `${template.id} `}version ${template.version}`
    : (autoScalingGroup?.configurationByInstance.get(instance.id) ?? "a deleted launch configuration");
  return declared === actual ? [] : [difference(member, {}, "launch", declared, actual)];
}

/** A note for each device whose flag neither its template nor a visible image states. */
export function unknownFlags(members: readonly Surveyed[]): string[] {
  const notes = members.flatMap((member) =>
    pairDevices(member)
      .filter(({ mapping, volume }) => (mapping ? mapping.deleteOnTermination === null : volume?.root && member.launch))
      .map(({ device }) => `Unknown: the group ${member.group} does not state deleteOnTermination for ${device}.`),
  );
  return [...new Set(notes)];
}
