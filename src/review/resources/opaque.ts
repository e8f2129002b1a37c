import { UNSEEN } from "../disks/disk";
import { finding } from "../finding";
import { destructionOf } from "../plan/destruction";
import { isDestroyed } from "../plan/plan";
import type { Reader } from "../reader";
import { OPAQUE_TYPES } from "./opaque-types";

/** The end of a resource whose disks can't be read is never taken for safe, and nor is an update said to be read. */
export const opaqueReader: Reader = {
  types: OPAQUE_TYPES,
  isUnread: ({ action, before, after }) =>
    action === "update" && after.differsFrom(before, ["tags", "tags_all"]) !== false,
  findings(resource) {
    if (!isDestroyed(resource)) return [];
    const explanation =
      `${destructionOf(resource, "resource")}. The review does not read ${resource.type}, ` +
      "so it can't tell which volumes are deleted. Check them by hand.";
    return [
      finding(resource, UNSEEN, { kind: "unknown", subject: "resource", count: null, endangers: "these", explanation }),
    ];
  },
};
