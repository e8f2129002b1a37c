import { TAG } from "../../aws/tags";
import { UNSEEN } from "../disks/disk";
import { instanceStoreLoss } from "../disks/instance-store";
import type { Finding } from "../finding";
import { forgotten } from "../forgotten";
import { Value } from "../plan/value";
import type { Context, Reader } from "../reader";
import { capacityOf } from "./capacity";
import { newlyDisposable } from "./disposable";
import { type GroupKind, hasUnknownTags, type PlannedGroup, tagsOf } from "./group";
import { launchesOf } from "./launch";
import { redirections } from "./launch-changes";
import { groupLosses } from "./losses";
import { terminationOf } from "./termination";

/** The reader of a resource type that keeps instances running. */
export function groupReader(kind: GroupKind): Reader {
  return {
    types: [kind.type],
    attributes: kind.attributes,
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
      return { ...group, termination: terminationOf(group) };
    },
    lookup(resource, { groups }) {
      const group = groups.get(resource);
      return group?.termination && { by: "groups", key: group.name.text, expected: group.capacity };
    },
    // Tags that are not known may make a device disposable.
    isUnread: ({ action, after }) => (action === "update" || action === "replace") && hasUnknownTags(after),
    findings(resource, context) {
      const group = context.groups.get(resource);
      if (group === undefined) return [];
      if (resource.action !== "forget") {
        return groupLosses(group, context).concat(
          localLosses(group, context),
          redirections(group, context),
          retagging(group),
        );
      }
      const disks = group.capacity === 0 ? [] : (group.launches[0]?.before.disks ?? [UNSEEN]);
      return forgotten(resource, "group", group.capacity, disks, context.catalog);
    },
  };
}

function retagging(group: PlannedGroup): Finding[] {
  const { resource } = group;
  if (resource.action !== "update" && resource.action !== "replace") return [];
  const next = tagsOf(resource.after).get(TAG.disposable);
  return next === undefined && hasUnknownTags(resource.after) ? [] : newlyDisposable(resource, group, next);
}

function localLosses(group: PlannedGroup, { running }: Context): Finding[] {
  const { resource, kind, capacity, termination, launches } = group;
  const stopped = resource.action === "update" ? (kind.stops?.(group) ?? 0) : 0;
  const count = termination ? capacity && capacity - (termination.survivors ?? 0) : stopped;
  if (count !== null && count <= 0) return [];
  const own = kind.instanceTypes(resource.before);
  const types =
    running.get(resource)?.instances.map(({ type }) => new Value(type)) ??
    (own.length > 0 ? own : launches.map(({ before }) => before.source?.before.at("instance_type") ?? Value.NONE));
  if (termination === undefined) return instanceStoreLoss(resource, types, "The group stops instances", { count });
  return instanceStoreLoss(resource, types, termination.cause, {
    count,
    atMost: termination.survivors === null,
    endangers: "these",
  });
}
