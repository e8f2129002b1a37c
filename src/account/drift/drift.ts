import { isEtcdVolume, isKubernetesVolume } from "../../aws/ownership";
import { type Coverage, coverage } from "../inventory/coverage";
import {
  type Difference,
  difference,
  olderLaunch,
  notComparedNote,
  pairDevices,
  type Pairing,
  unknownFlagNotes,
} from "../inventory/differences";
import type { Survey, SurveyedMember } from "../inventory/survey";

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

export function findDrift({ inventories, members, inTransition, failures }: Survey): Drift {
  // An instance that is still starting has no volumes to show yet.
  const compared = members.filter(({ launch, instance }) => launch && instance.volumes.length > 0);
  const found = compared.map((member) => ({
    member,
    differences: [
      ...pairDevices(member).flatMap((pairing) => compare(member, pairing)),
      // No apply replaces a slot's instance, so a new image or user data waits until someone does.
      ...(member.slot === null ? [] : olderLaunch(member)),
    ],
  }));
  const outdatedSlots = found.flatMap(({ member: { region, group, slot, instance }, differences }) =>
    slot !== null && differences.some(({ field }) => field === "launch" || field === "image")
      ? { region: region.name, group, slot, instanceId: instance.id }
      : [],
  );
  const left = members.length + inTransition.length - compared.length;
  const notes = [...notComparedNote(left), ...unknownFlagNotes(compared)];
  return {
    ...coverage(inventories, notes, failures),
    instances: compared.length,
    differences: found.flatMap(({ differences }) => differences),
    outdatedSlots,
  };
}

function compare(member: SurveyedMember, pairing: Pairing): Difference[] {
  const { mapping, volume } = pairing;
  if (volume === undefined) return [difference(member, pairing, "device", "present", "absent")];
  if (mapping === undefined) {
    const isExpected = volume.root || isKubernetesVolume(volume.tags) || isEtcdVolume(volume.tags);
    return isExpected || !volume.described ? [] : [difference(member, pairing, "device", "absent", "present")];
  }
  const fields = [
    ["deleteOnTermination", mapping.deleteOnTermination, volume.deleteOnTermination],
    ["size", mapping.sizeGiB, volume.sizeGiB],
    ["type", mapping.type, volume.type],
    // Another type has other figures, which would only repeat that difference.
    ["iops", mapping.type === volume.type ? mapping.iops : null, volume.iops],
    ["throughput", mapping.type === volume.type ? mapping.throughput : null, volume.throughput],
  ] as const;
  return fields.flatMap(([field, declared, actual]) =>
    declared === null || actual === null || declared === actual
      ? []
      : difference(member, pairing, field, declared, actual),
  );
}
