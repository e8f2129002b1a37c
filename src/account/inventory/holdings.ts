/** A region's instances, groups and slots together, and what each volume is to its slot. */
import { slotKey } from "../../aws/slot-tags";
import { TAG } from "../../aws/tags";
import type { EbsVolume } from "../../cloud/records";
import { type DeployedSlot, type SlotListing, slotsOf } from "../slots/slot";
import { type Fleet, fleetOf } from "./fleet";

export interface Holdings extends Fleet {
  /** By {@link slotKey}. */
  readonly slots: ReadonlyMap<string, DeployedSlot>;
}

export interface SlotRole {
  readonly slot: DeployedSlot;
  readonly role: "current" | "previous" | "stray";
}

export function holdingsOf(listing: SlotListing): Holdings {
  const keyOf = ({ cluster, group, name }: DeployedSlot): string =>
    slotKey({ [TAG.cluster]: cluster, [TAG.group]: group, [TAG.slot]: name });
  return { ...fleetOf(listing), slots: new Map(slotsOf(listing).map((slot) => [keyOf(slot), slot])) };
}

/** A volume that was tagged for a slot after the listing counts as current, which is the role that is never deleted. */
export function slotRoleOf({ id, tags }: EbsVolume, { slots }: Holdings): SlotRole | undefined {
  const slot = slots.get(slotKey(tags));
  const isAmong = (volumes: readonly EbsVolume[]): boolean => volumes.some((volume) => volume.id === id);
  return slot && { slot, role: isAmong(slot.strays) ? "stray" : isAmong(slot.previous) ? "previous" : "current" };
}

/**
 * The role in which Terraform declares this volume, if it does. Without the slot's Auto Scaling group, nothing shows
 * that Terraform still knows the slot.
 */
export function declaredRole(volume: EbsVolume, holdings: Holdings): "current" | "previous" | undefined {
  const found = slotRoleOf(volume, holdings);
  return found?.slot.autoScalingGroup && found.role !== "stray" ? found.role : undefined;
}
