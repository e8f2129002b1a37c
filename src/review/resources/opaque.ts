import { difference } from "../disks/differences";
import { UNSEEN } from "../disks/disk";
import { finding, type Finding } from "../finding";
import { destructionOf } from "../plan/destruction";
import { isDestroyed, type Resource } from "../plan/plan";
import type { Value } from "../plan/value";
import type { Reader } from "../reader";
import { OPAQUE_TYPES } from "./opaque-types";

/** The end of a resource whose disks can't be read is never taken for safe, and nor is an update said to be read. */
export const opaqueReader: Reader = {
  types: OPAQUE_TYPES,
  isUnread: ({ action, before, after }) =>
    action === "update" && after.differsFrom(before, ["tags", "tags_all"]) !== false,
  encrypted: (holder) =>
    isDestroyed(holder) && !leavesSnapshot(holder.before)
      ? []
      : keysIn(holder.before).map((kmsKeyId) => ({ holder, disk: { ...UNSEEN, kmsKeyId }, count: null })),
  findings(resource) {
    if (resource.action === "update") return finalSnapshotRemoved(resource);
    if (!isDestroyed(resource)) return [];
    const explanation =
      `${destructionOf(resource, "resource")}. The review does not read ${resource.type}, ` +
      "so it can't tell which volumes are deleted. Check them by hand.";
    return [
      finding(resource, UNSEEN, { kind: "unknown", subject: "resource", count: null, endangers: "these", explanation }),
    ];
  },
};

/** Each service names its key in a way of its own, at any depth. */
function keysIn(values: Value): Value[] {
  return values.keys.flatMap((key) => (/kms_key(_id|_arn)?$/.test(key) ? values.at(key) : keysIn(values.at(key))));
}

function leavesSnapshot(values: Value): boolean {
  return values.at("skip_final_snapshot").flag === false;
}

function finalSnapshotRemoved(resource: Resource): Finding[] {
  const [old, next] = [resource.before.at("skip_final_snapshot"), resource.after.at("skip_final_snapshot")];
  if (!leavesSnapshot(resource.before) || next.flag !== true) return [];
  const differences = [difference("skipFinalSnapshot", old, next)];
  const explanation = "Deleting it will no longer leave a snapshot.";
  return [
    finding(resource, UNSEEN, {
      kind: "retention-removed",
      subject: "resource",
      count: null,
      differences,
      explanation,
    }),
  ];
}
