import { ownershipTags } from "../aws/tags";
import type { Group } from "../spec/group";
import type { Tags } from "./tags";

/** `db`, and for a slot `db_a`. */
export function siteLabel(group: string, slot?: string): string {
  return slot === undefined ? group : `${group}_${slot}`;
}

/** Our tags on a whole group or on one slot. `Name` is also the name of its Auto Scaling group. */
export function siteTags({ name, cluster }: Required<Group>, slot?: string): Tags & { readonly Name: string } {
  return { Name: `${siteLabel(name, slot)}.${cluster}`, ...ownershipTags(cluster, name) };
}
