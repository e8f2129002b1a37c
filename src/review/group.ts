import { attachmentPoint, isRootDevice } from "../aws/devices";
import { parseDevices, ROOT, TAG } from "../aws/tags";
import type { Disk } from "./disk";
import { type LaunchChange, launchesOf } from "./launch";
import type { Catalog } from "./plan/catalog";
import type { Resource } from "./plan/plan";
import { Value } from "./plan/value";
import { capacityOf, type Termination, terminationOf } from "./termination";

/** An Auto Scaling group or an EKS node group that exists before the plan is applied. */
export interface Group {
  readonly resource: Resource;
  /** Its Auto Scaling group's. */
  readonly name: Value;
  /** How many instances it has; `null` if the plan does not show it. */
  readonly capacity: number | null;
  readonly launches: readonly LaunchChange[];
  readonly termination: Termination | undefined;
  /** As they were before the change, so that a pull request can't excuse its own loss. */
  readonly tags: ReadonlyMap<string | undefined, Value>;
}

export function groupsIn(catalog: Catalog): Group[] {
  return catalog
    .ofType("aws_autoscaling_group", "aws_eks_node_group")
    .filter(({ action }) => action !== "create")
    .map((resource) => {
      const launches = launchesOf(resource, catalog);
      const { before } = resource;
      const managed = before.block("resources").block("autoscaling_groups").at("name");
      return {
        resource,
        name: resource.type === "aws_eks_node_group" ? managed : before.at("name"),
        capacity: capacityOf(resource),
        launches,
        termination: terminationOf(resource, launches),
        tags: tagsOf(before),
      };
    });
}

/** Groups have had three ways to hold tags: blocks, a list and a map. */
function tagsOf(values: Value): Group["tags"] {
  const tags = new Map<string | undefined, Value>();
  for (const attribute of ["tags_all", "tags", "tag"]) {
    const held = values.at(attribute);
    if (held.hasItems) for (const tag of held.items) tags.set(tag.at("key").text, tag.at("value"));
    else for (const key of held.keys) tags.set(key, held.at(key));
  }
  return tags;
}

export function isDisposable({ tags }: Group, disk: Disk): boolean {
  const tag = tags.get(TAG.disposable);
  return tag === undefined ? disk.root : lists(tag, disk);
}

/** Whether the disk is a slot's, which the next instance attaches again. */
export function isPersistent({ tags }: Group, disk: Disk): boolean {
  return lists(tags.get(TAG.persistent) ?? Value.NONE, disk);
}

function lists(tag: Value, disk: Disk): boolean {
  return parseDevices(tag.text ?? "").some((device) => namesDisk(device, disk.device.text, disk.root));
}

/** Whether what a person wrote, `root` or a device in any spelling, means this disk. */
export function namesDisk(written: string, device: string | null | undefined, root: boolean): boolean {
  if (written === ROOT) return root;
  if (device == null) return root && isRootDevice(written);
  return attachmentPoint(written) === attachmentPoint(device);
}
