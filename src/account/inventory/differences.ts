/** An instance's devices beside those that its group declares, for `drift` and `protect`. */
import { counterpartOf, isRootDevice } from "../../aws/devices";
import type { InstanceVolume, Mapping } from "../../cloud/records";
import { counted } from "../../text/wording";
import { persistentDevices } from "./fleet";
import type { SurveyedMember } from "./survey";

type DifferenceValue = string | number | boolean;

export interface Difference {
  readonly instanceId: string;
  readonly volumeId: string | null;
  readonly device: string | null;
  /**
   * For `device`, the values are `present` and `absent`. `launch` is a slot's template version or configuration, and
   * `image` a slot's image where that alone has changed.
   */
  readonly field: "deleteOnTermination" | "size" | "type" | "iops" | "throughput" | "device" | "launch" | "image";
  readonly declared: DifferenceValue;
  readonly actual: DifferenceValue;
  readonly region: string;
  readonly group: string | null;
  readonly slot: string | null;
}

/** A device as its group declares it and as the instance has it. Either side may be absent. */
export interface Pairing {
  readonly device: string;
  readonly mapping?: Mapping;
  readonly volume?: InstanceVolume;
}

/** All that a slot's group says about a persistent volume. */
const RETAINED = { deleteOnTermination: false, sizeGiB: null, type: null, iops: null, throughput: null };

export function pairDevices({ instance, launch, autoScalingGroup }: SurveyedMember): Pairing[] {
  const persistent = persistentDevices(autoScalingGroup).map((device) => ({ device, ...RETAINED }));
  const unpaired = new Set(instance.volumes);
  const declared = [...(launch?.mappings ?? []), ...persistent].map((mapping): Pairing => {
    const root = launch?.rootDevice ? mapping.device === launch.rootDevice : isRootDevice(mapping.device);
    const volume = counterpartOf({ device: mapping.device, root }, [...unpaired], (each) => each);
    if (volume) unpaired.delete(volume);
    return { device: volume?.device ?? mapping.device, mapping, volume };
  });
  return [...declared, ...[...unpaired].map((volume) => ({ device: volume.device, volume }))];
}

export function difference(
  { instance, region, group, slot }: SurveyedMember,
  { device, volume }: Partial<Pairing>,
  field: Difference["field"],
  declared: DifferenceValue,
  actual: DifferenceValue,
): Difference {
  const place = { instanceId: instance.id, volumeId: volume?.id ?? null, device: device ?? null };
  return { ...place, field, declared, actual, region: region.name, group, slot };
}

/** How an instance differs from what its group would launch now: by its template, or else by its image. */
export function olderLaunch(member: SurveyedMember): Difference[] {
  const { instance, autoScalingGroup, launch } = member;
  if (launch === undefined) return [];
  const { source } = launch;
  const declared = source.kind === "template" ? `version ${source.version}` : source.name;
  const { template } = instance;
  const sameTemplate = source.kind === "template" && source.id === template?.id;
  const actual = template
    ? `${sameTemplate ? "" : `${template.id} `}version ${template.version}`
    : (autoScalingGroup?.configurationByInstance.get(instance.id) ?? "a deleted launch configuration");
  if (declared !== actual) return [difference(member, {}, "launch", declared, actual)];
  // With `resolve:ssm:`, one version of a template launches one image after another.
  const [next, current] = [launch.imageId, instance.imageId];
  return next && current && next !== current ? [difference(member, {}, "image", next, current)] : [];
}

/** A note, if this many instances could not be set beside a template. */
export function notComparedNote(count: number): string[] {
  return count > 0
    ? [`Not compared: ${counted(count, "instance")} starting, terminating, or with no group to compare with.`]
    : [];
}

/** A note for each device whose flag neither its template nor a visible image states. */
export function unknownFlagNotes(members: readonly SurveyedMember[]): string[] {
  const notes = members.flatMap((member) =>
    pairDevices(member)
      .filter(({ mapping, volume }) => (mapping ? mapping.deleteOnTermination === null : volume?.root && member.launch))
      .map(({ device }) => `Unknown: the group ${member.group} does not state deleteOnTermination for ${device}.`),
  );
  return [...new Set(notes)];
}
