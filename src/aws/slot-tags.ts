/** What tags say about the slot that a resource belongs to. */
import { TAG, type Tags } from "./tags";

/** The tags that together name a slot. */
export const SLOT_TAGS = [TAG.cluster, TAG.group, TAG.slot];

/** A key that is the same for a slot's Auto Scaling group and for its volumes. */
export function slotKey(tags: Partial<Tags>): string {
  return JSON.stringify(SLOT_TAGS.map((key) => tags[key]));
}

/** The names in a {@link slotKey}. */
export function slotOfKey(key: string): { cluster: string; group: string; name: string } {
  const [cluster, group, name] = JSON.parse(key) as [string, string, string];
  return { cluster, group, name };
}

/** Each restore raises the number that a slot's volumes and Auto Scaling group are tagged with. */
export function generationIn(tags: Tags): number {
  return Number(tags[TAG.generation]) || 1;
}
