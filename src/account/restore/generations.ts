/** A slot's declaration after a restore, and after an undo. Both keep every volume that exists declared. */
import { atDevice } from "../../aws/devices";
import { TAG } from "../../aws/tags";
import { generationOf } from "../../spec/instances/slots";
import type { PreviousGeneration, Slot, SlotVolume } from "../../spec/instances/types";
import { UserError } from "../../text/user-error";
import { listed } from "../../text/wording";
import { previousGenerations } from "../slots/parts";
import type { DeployedSlot } from "../slots/slot";

/** Stands for what only the user's program knows. */
const subnetOfGeneration = (generation: number): string => `<the subnet of generation ${generation}>`;

/** A program is not read, so its slot is taken to be declared as it is deployed. */
export function declarationOf(name: string, deployed: DeployedSlot | undefined): Slot {
  const { generation = 1, volumes = [], previous = [], autoScalingGroup, condition } = deployed ?? {};
  const entry = (number: number): PreviousGeneration => {
    const own = [...volumes, ...previous].filter((each) => each.generation === number);
    const restorePoint = own[0]?.tags[TAG.restorePoint];
    const ids = own.map(({ device, id }) => ({ device, volumeId: id }));
    return {
      generation: number,
      subnet: subnetOfGeneration(number),
      ...(restorePoint && { restorePoint }),
      volumes: ids,
    };
  };
  const numbers = new Set([...previousGenerations(autoScalingGroup), ...previous.map((each) => each.generation)]);
  const { subnet, restorePoint } = entry(generation);
  return {
    name,
    subnet,
    generation,
    restorePoint,
    previous: [...numbers].map(entry),
    ...(condition?.paused && { paused: true }),
  };
}

/** With no Auto Scaling group, the highest generation is taken for the current one. After an undo the file knows better. */
export function asDeclared<Deployed extends DeployedSlot>(deployed: Deployed, slot: Slot): Deployed {
  const generation = generationOf(slot);
  const wasUndone =
    generation < deployed.generation && slot.previous?.some((each) => each.generation === deployed.generation);
  if (deployed.autoScalingGroup || !wasUndone) return deployed;
  const all = [...deployed.previous, ...deployed.volumes];
  const volumes = all.filter((each) => each.generation === generation);
  return { ...deployed, generation, volumes, previous: all.filter((each) => !volumes.includes(each)) };
}

/**
 * Every generation that the slot declares and that AWS has something of, with the volumes that still exist. One that
 * was written but never applied is left out, so that running a restore again replaces its own edit. The one that
 * is deployed comes last, which is where an undo looks.
 */
function keptGenerations(slot: Slot, deployed: DeployedSlot | undefined): PreviousGeneration[] {
  if (deployed === undefined) return [];
  const { subnet, restorePoint, privateIp, previous = [] } = slot;
  const existing = [...deployed.volumes, ...deployed.previous];
  const ids = new Set([...existing, ...deployed.strays].map(({ id }) => id));
  const older = previous.map((entry) => ({
    ...entry,
    volumes: entry.volumes.filter(({ volumeId }) => ids.has(volumeId)),
  }));
  const generation = generationOf(slot);
  const volumes = existing
    .filter((each) => each.generation === generation)
    .map(({ device, id }) => ({ device, volumeId: id }));
  const isDeployed = volumes.length > 0 || generation === deployed.generation;
  const current = {
    generation,
    subnet,
    ...(restorePoint && { restorePoint }),
    ...(privateIp && { privateIp }),
    volumes,
  };
  const kept = isDeployed ? [...older, current] : older;
  const inUse = kept.find((entry) => entry.generation === deployed.generation);
  if (inUse) return [...kept.filter((entry) => entry !== inUse), inUse];
  throw new UserError(
    `Slot ${slot.name} runs generation ${deployed.generation}, which this file does not declare. ` +
      "Use the version of the file that was last applied.",
  );
}

/** A volume's own tags stay with its device. */
function withTags({ volumes = [] }: Slot, sources: readonly SlotVolume[]): SlotVolume[] {
  return sources.map((source) => {
    const tags = atDevice(volumes, source.device)?.tags;
    return { ...source, ...(tags && { tags }) };
  });
}

export interface Origin {
  readonly restorePoint: string;
  readonly volumes: readonly SlotVolume[];
  /** The subnet to move to. */
  readonly subnet: string | undefined;
  /** The generations that the slot's backups show. No number is used twice. */
  readonly used: readonly number[];
}

export function restored(slot: Slot, deployed: DeployedSlot | undefined, origin: Origin): Slot {
  const previous = keptGenerations(slot, deployed);
  const inAws = [...(deployed?.strays ?? []), ...(deployed?.previous ?? []), ...previous];
  const { subnet = slot.subnet, restorePoint } = origin;
  return {
    ...slot,
    subnet,
    privateIp: subnet === slot.subnet ? slot.privateIp : undefined,
    generation: 1 + Math.max(1, ...origin.used, ...inAws.map(({ generation }) => generation)),
    restorePoint,
    volumes: withTags(slot, origin.volumes),
    previous: previous.length > 0 ? previous : undefined,
  };
}

/** Goes back to the generation before the deployed one, or to the one that is asked for. */
export function undone(
  slot: Slot,
  deployed: DeployedSlot | undefined,
  devices: readonly string[],
  asked?: number,
): Slot {
  const kept = keptGenerations(slot, deployed);
  const isUnapplied = generationOf(slot) !== deployed?.generation && slot.volumes?.some(({ snapshotId }) => snapshotId);
  if (deployed && isUnapplied)
    throw new UserError(`The restore of slot ${slot.name} has not been applied. To undo it, revert the edit.`);
  const others = kept.filter(({ generation }) => generation !== deployed?.generation);
  const target = others.findLast(({ generation }) => generation === (asked ?? generation));
  if (target === undefined) {
    const numbers = others.map(({ generation }) => `${generation}`);
    const what =
      numbers.length === 0
        ? "no previous volumes"
        : `no previous generation ${asked}. It has ${listed(numbers, "and")}`;
    throw new UserError(
      `Slot ${slot.name} has ${what}. \`ivol backup --list\` shows the backups that you can restore instead.`,
    );
  }
  // A volume that has come back from the Recycle Bin is in no entry. Terraform imports it.
  const volumesOf = ({ generation, volumes }: PreviousGeneration): SlotVolume[] => [
    ...(deployed?.previous ?? [])
      .filter((each) => each.generation === generation && !atDevice(volumes, each.device))
      .filter(({ device }) => devices.includes(device))
      .map(({ device, id }) => ({ device, volumeId: id })),
    ...volumes,
  ];
  const lackingIn = (entry: PreviousGeneration): string[] =>
    devices.filter((each) => !atDevice(volumesOf(entry), each));
  const lacking = lackingIn(target);
  if (lacking.length > 0) {
    const whole = others.findLast((entry) => lackingIn(entry).length === 0);
    throw new UserError(
      `Generation ${target.generation} of slot ${slot.name} has no volume for ${listed(lacking, "and")}, which would ` +
        "start blank. Bring the volume back with `ivol undelete`, or restore a backup." +
        (whole ? ` Or pass --generation ${whole.generation}, which has all its volumes.` : ""),
    );
  }
  const { generation, subnet, restorePoint, privateIp } = target;
  const previous = kept.filter((entry) => entry !== target);
  return { ...slot, subnet, privateIp, generation, restorePoint, volumes: withTags(slot, volumesOf(target)), previous };
}
