/** The one model of a deployed slot. Every command takes a slot's parts and its state from here. */
import { SLOT_TAGS, slotKey, slotOfKey } from "../../aws/slot-tags";
import type { Tags } from "../../aws/tags";
import type { Inventory } from "../../cloud/records";
import { groupedBy, sortedBy } from "../../text/order";
import { type Condition, slotCondition, type SlotState, stateOf } from "./condition";
import { asSlotVolume, assemble, type SlotParts } from "./parts";

/** How long an instance may take to start, unless an option says otherwise. */
const START_MS = 30 * 60_000;

export interface DeployedSlot extends SlotParts {
  readonly state: SlotState;
  /** The detail behind `state`, with its reason. */
  readonly condition: Condition;
}

export type SlotListing = Pick<Inventory, "region" | "groups" | "instances" | "volumes">;

/** The slots in one region's listings, in the order of their names. */
export function slotsOf({ region, groups, instances, volumes }: SlotListing, startMs = START_MS): DeployedSlot[] {
  const groupTags = new Map(groups.map(({ name, tags }) => [name, tags]));
  const bySlot = <Item>(items: readonly Item[], tagsOf: (item: Item) => Tags): Map<string, Item[]> =>
    groupedBy(
      items.filter((item) => SLOT_TAGS.every((key) => key in tagsOf(item))),
      (item) => slotKey(tagsOf(item)),
    );
  const groupsOf = bySlot(groups, ({ tags }) => tags);
  const instancesOf = bySlot(instances, (each) => ({ ...each.tags, ...groupTags.get(each.autoScalingGroup ?? "") }));
  const volumesOf = bySlot(volumes.flatMap(asSlotVolume), ({ tags }) => tags);
  const slots = [...new Set([...groupsOf.keys(), ...instancesOf.keys(), ...volumesOf.keys()])].map((key) => {
    const parts = assemble(groupsOf.get(key) ?? [], instancesOf.get(key) ?? [], volumesOf.get(key) ?? []);
    const slot = { region, ...slotOfKey(key), ...parts };
    const condition = slotCondition(slot, startMs);
    return { ...slot, condition, state: stateOf(condition) };
  });
  return sortedBy(slots, ({ cluster, group, name }) => [cluster, group, name]);
}
