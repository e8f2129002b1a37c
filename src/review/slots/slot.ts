/** A slot as a plan shows it. Its resources are found by their tags, since their addresses and names change. */
import { TAG } from "../../aws/tags";
import { memoize } from "../../text/memoize";
import { groupedBy } from "../../text/order";
import { ownerOf, tagsOf } from "../groups/group";
import type { Catalog } from "../plan/catalog";
import { type Resource, willExist } from "../plan/plan";
import { Value } from "../plan/value";

export interface PlannedSlot {
  /** `slot a`, for a sentence. */
  readonly label: string;
  readonly resources: readonly Resource[];
  /** The Auto Scaling group that serves the slot, before and after the apply. It may be missing on either side. */
  readonly group: { readonly before: Resource | undefined; readonly after: Resource | undefined };
}

export function tagOf(values: Value, key: string): Value {
  return tagsOf(values).get(key) ?? Value.NONE;
}

/** The generation that a resource is tagged with, on one side of its change. */
export function plannedGeneration(values: Value): number {
  return tagOf(values, TAG.generation).number ?? 1;
}

/** Whether a group runs an instance on this side of its change. */
export function runs(group: Resource | undefined, side: "before" | "after"): boolean {
  return group !== undefined && group[side].at("max_size").number !== 0;
}

export function slotsOf(catalog: Catalog): PlannedSlot[] {
  return [...slotsIn(catalog).values()];
}

export function slotOf(resource: Resource, catalog: Catalog): PlannedSlot | undefined {
  return slotsIn(catalog).get(keyOf(resource));
}

/** A volume that is taken over has a slot's tags only after the apply. */
const sideOf = (resource: Resource): "before" | "after" => (willExist(resource) ? "after" : "before");

function keyOf(resource: Resource): string {
  const [owner, slot] = [ownerOf(resource, sideOf(resource)), tagOf(resource[sideOf(resource)], TAG.slot).text];
  return owner && slot ? `${owner}${slot}` : "";
}

const slotsIn = memoize((catalog: Catalog) => {
  const members = groupedBy(catalog.ofType("aws_autoscaling_group", "aws_ebs_volume", "aws_network_interface"), keyOf);
  members.delete("");
  return new Map([...members].map(([key, resources]) => [key, slotFrom(resources)]));
});

function slotFrom(resources: readonly Resource[]): PlannedSlot {
  const serving = (side: "before" | "after"): Resource | undefined =>
    resources.find(
      (each) =>
        each.type === "aws_autoscaling_group" &&
        !each.deposed &&
        each[side].exists &&
        !tagOf(each[side], TAG.retired).flag,
    );
  const first = resources[0]!;
  const name = tagOf(first[sideOf(first)], TAG.slot).shown.text;
  return {
    label: name ? `slot ${name}` : "the slot",
    resources,
    group: { before: serving("before"), after: serving("after") },
  };
}
