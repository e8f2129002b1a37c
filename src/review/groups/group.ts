import { namesDevice } from "../../aws/devices";
import { parseDevices, TAG } from "../../aws/tags";
import { type Disk, placeOf } from "../disks/disk";
import type { AttributeTable } from "../plan/attributes";
import type { Resource } from "../plan/plan";
import { Value } from "../plan/value";
import type { LaunchChange } from "./launch";

/** How applying a plan ends instances. */
export interface Termination {
  /** A clause that starts a sentence. */
  readonly cause: string;
  /** False if it depends on what the plan does not show. */
  readonly certain: boolean;
  /** How many instances are spared; `null` if some may be. */
  readonly survivors: number | null;
  /** Whether new instances take their place. */
  readonly replaces: boolean;
}

/** A group that exists before the plan is applied. */
export interface GroupChange {
  readonly resource: Resource;
  readonly kind: GroupKind;
  /** The name of its Auto Scaling group. */
  readonly name: Value;
  /** How many instances it has; `null` if the plan does not show it. */
  readonly capacity: number | null;
  readonly launches: readonly LaunchChange[];
  /** Its tags before the change, so that a pull request can't excuse its own loss. */
  readonly tags: ReadonlyMap<string | undefined, Value>;
}

export interface PlannedGroup extends GroupChange {
  readonly termination: Termination | undefined;
}

/** One way in which a change to a group can end its instances. */
export type Ending = (group: GroupChange) => Termination | undefined;

/** What sets one resource type for groups apart from another. */
export interface GroupKind {
  readonly type: string;
  scalingGroupName(values: Value): Value;
  /** Its cluster and its name there, where the resource itself says them. */
  readonly identity?: (values: Value) => { readonly cluster: Value; readonly name: Value };
  sizes(values: Value): { readonly desired: Value; readonly min: Value; readonly max: Value };
  readonly attributes: AttributeTable;
  readonly endings: readonly Ending[];
  /** How many instances an update stops, and so wipes the local disks of, without ending them. */
  readonly stops?: (group: GroupChange) => number;
  /** The instance types that the group itself names, in place of its source's. */
  instanceTypes(values: Value): readonly Value[];
  /** Whether a new version of its template replaces its instances. */
  rollsOut(values: Value): boolean;
  /** The disks of its instances where it names no template. */
  readonly ownDisks?: (values: Value) => Disk[];
  /** AWS launches from a copy of the template, in an Auto Scaling group whose name no other account has. */
  readonly isManaged?: boolean;
}

/** Groups have had three ways to hold tags: blocks, a list and a map. */
const TAG_ATTRIBUTES = ["tags_all", "tags", "tag"];

export function tagsOf(values: Value): PlannedGroup["tags"] {
  const tags = new Map<string | undefined, Value>();
  for (const attribute of TAG_ATTRIBUTES) {
    const held = values.at(attribute);
    if (held.hasItems) for (const tag of held.items) tags.set(tag.at("key").text, tag.at("value"));
    else for (const key of held.keys) tags.set(key, held.at(key));
  }
  return tags;
}

/** Identifies the group whose construct declares a resource, within its plan. */
export function ownerOf(resource: Resource, side: "before" | "after"): string | undefined {
  const tags = tagsOf(resource[side]);
  const [cluster, group] = [tags.get(TAG.cluster)?.text, tags.get(TAG.group)?.text];
  return cluster && group && JSON.stringify([resource.plan.name, cluster, group]);
}

/** Whether only apply can tell which tags there will be. */
export function hasUnknownTags(values: Value): boolean {
  const blocks = values.at("tag");
  return values.at("tags").unknown || blocks.unknown || blocks.items.some((tag) => tag.at("key").unknown);
}

/** Whether the disk is a slot's, which the next instance attaches again. */
export function isPersistent({ tags }: PlannedGroup, disk: Disk): boolean {
  return listsDisk(tags.get(TAG.persistent) ?? Value.NONE, disk);
}

/** Whether a tag that holds a list of devices names this disk. */
export function listsDisk(tag: Value, disk: Disk): boolean {
  return parseDevices(tag.text ?? "").some((device) => namesDevice(device, placeOf(disk)));
}
