import { UNSEEN } from "../disks/disk";
import { forgotten } from "../forgotten";
import type { Reader } from "../reader";
import { capacityOf } from "./capacity";
import { type GroupKind, tagsOf } from "./group";
import { launchesOf } from "./launch";
import { redirections } from "./launch-changes";
import { groupLosses } from "./losses";
import { terminationOf } from "./termination";

/** The reader of a resource type that keeps instances running. */
export function groupReader(kind: GroupKind): Reader {
  return {
    types: [kind.type],
    group(resource, catalog) {
      if (resource.action === "create") return undefined;
      const group = {
        resource,
        kind,
        name: kind.scalingGroupName(resource.before),
        capacity: capacityOf(resource, kind),
        launches: launchesOf(resource, catalog, kind.ownDisks),
        tags: tagsOf(resource.before),
      };
      return { termination: terminationOf(group), ...group };
    },
    lookup: (_, group) =>
      group?.termination && { by: "groups", key: group.name.text, expectsInstances: group.capacity !== 0 },
    findings(resource, context) {
      const group = context.groups.get(resource);
      if (group === undefined) return [];
      if (resource.action !== "forget") return [...groupLosses(group, context), ...redirections(group, context)];
      const disks = group.capacity === 0 ? [] : (group.launches[0]?.before.disks ?? [UNSEEN]);
      return forgotten(resource, "group", group.capacity, disks, context.catalog);
    },
  };
}
