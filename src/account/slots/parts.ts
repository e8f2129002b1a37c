/** Sorts what has a slot's tags into the slot's parts. */
import { attachmentPoint, compareDevices } from "../../aws/devices";
import { generationIn } from "../../aws/slot-tags";
import { parseDevices, TAG } from "../../aws/tags";
import type { AutoScalingGroup, EbsVolume, Instance } from "../../cloud/records";
import { groupedBy } from "../../text/order";

export interface DeployedVolume extends EbsVolume {
  readonly device: string;
  readonly generation: number;
}

/** A slot exists if its Auto Scaling group, an instance or a volume does. */
export interface SlotParts {
  readonly region: string;
  readonly cluster: string;
  readonly group: string;
  readonly name: string;
  /** Never one that is only kept for a subnet that the slot has left. */
  readonly autoScalingGroup: AutoScalingGroup | undefined;
  /** The instance that the Auto Scaling group counts. */
  readonly instance: Instance | undefined;
  /** Instances that are terminating, or that belong to a previous generation. */
  readonly otherInstances: readonly Instance[];
  readonly generation: number;
  /** The devices that should each have a persistent volume. */
  readonly devices: readonly string[];
  /** The current volumes, in the order of their devices. */
  readonly volumes: readonly DeployedVolume[];
  /** The volumes that Terraform keeps from before a restore. */
  readonly previous: readonly DeployedVolume[];
  /** Other volumes with the slot's tags, such as an old one that came back from the Recycle Bin. */
  readonly strays: readonly DeployedVolume[];
}

/** The generations that the slot's Auto Scaling group says are kept under `previous`. */
export function previousGenerations(group: AutoScalingGroup | undefined): number[] {
  return group?.tags[TAG.previous]?.split(" ").map(Number) ?? [];
}

export function asSlotVolume(volume: EbsVolume): DeployedVolume[] {
  const device = volume.tags[TAG.device];
  return device === undefined ? [] : [{ ...volume, device, generation: generationIn(volume.tags) }];
}

const newestFirst = (a: { createdAt: Date }, b: { createdAt: Date }): number => +b.createdAt - +a.createdAt;

export function assemble(
  groups: readonly AutoScalingGroup[],
  instances: readonly Instance[],
  all: readonly DeployedVolume[],
): Omit<SlotParts, "region" | "cluster" | "group" | "name"> {
  const [autoScalingGroup] = groups.filter(({ tags }) => !(TAG.retired in tags)).sort(newestFirst);
  const instance = instances.find(
    ({ id, state }) => state !== "shutting-down" && autoScalingGroup?.instanceIds.includes(id),
  );
  // Only the Auto Scaling group tells which generation is current. Without it, an apply is taken to be half done.
  const generation = autoScalingGroup
    ? generationIn(autoScalingGroup.tags)
    : Math.max(1, ...all.map((each) => each.generation));
  const isAttached = ({ id }: DeployedVolume): number =>
    Number(instance?.attachments.some(({ volumeId }) => volumeId === id));
  // Of two volumes for one device of one generation, the other is a stray.
  const chosen = [...groupedBy(all, (each) => `${each.generation} ${attachmentPoint(each.device)}`).values()]
    .map((twins) => twins.sort((a, b) => isAttached(b) - isAttached(a) || newestFirst(a, b))[0]!)
    .sort((a, b) => a.generation - b.generation || compareDevices(a.device, b.device));
  const ofGeneration = chosen.filter((each) => each.generation === generation);
  const stated = (autoScalingGroup ?? ofGeneration.toSorted(newestFirst)[0])?.tags[TAG.persistent];
  const devices =
    stated !== undefined || autoScalingGroup ? parseDevices(stated ?? "") : ofGeneration.map(({ device }) => device);
  const points = devices.map(attachmentPoint);
  const volumes = ofGeneration.filter(({ device }) => points.includes(attachmentPoint(device)));
  // A generation above the current one that is not listed belongs to a restore whose apply is not finished.
  const isKept = (number: number): boolean =>
    !autoScalingGroup || number > generation || previousGenerations(autoScalingGroup).includes(number);
  const previous = chosen.filter((each) => each.generation !== generation && isKept(each.generation));
  return {
    ...{ autoScalingGroup, instance, generation, devices, volumes, previous },
    otherInstances: instances.filter((each) => each !== instance),
    strays: all.filter((each) => !volumes.includes(each) && !previous.includes(each)),
  };
}
