import type { InstanceVolume, LiveInstance } from "../../cloud/records";
import type { SurveyedMember } from "../inventory/survey";
import type { GroupReading, SurveyedSlot } from "./read";

/** A slot, or an instance that is in none, with the data volumes that one backup holds. */
export interface Holder extends Pick<SurveyedMember, "region" | "group" | "autoScalingGroup"> {
  readonly slot: SurveyedSlot | undefined;
  readonly instance: LiveInstance | undefined;
  readonly volumes: readonly Pick<
    InstanceVolume,
    "id" | "device" | "sizeGiB" | "tags" | "createdAt" | "keyId" | "zone"
  >[];
}

export function holdersOf({ slots, others }: GroupReading): Holder[] {
  const dataOf = (member?: SurveyedMember): Holder["volumes"] =>
    member?.instance.volumes.filter(({ root }) => !root) ?? [];
  return [
    ...slots.map((slot): Holder => {
      const member = slot.condition.paused ? undefined : slot.member;
      const further = dataOf(member).filter(({ id }) => !slot.volumes.some((volume) => volume.id === id));
      return { ...slot, region: slot.api, slot, instance: member?.instance, volumes: [...slot.volumes, ...further] };
    }),
    ...others.map((member) => ({ ...member, slot: undefined, volumes: dataOf(member) })),
  ];
}
