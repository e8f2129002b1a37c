import { UNSEEN } from "./disk";
import { type Finding, finding } from "./finding";
import type { Catalog } from "./plan/catalog";
import { isDestroyed, UNREAD_TYPES } from "./plan/plan";
import { destructionOf } from "./termination";

/** Destroying a resource that the review can't look into must not pass for touching no volume. */
export function unreadLosses(catalog: Catalog): Finding[] {
  return catalog
    .ofType(...UNREAD_TYPES)
    .filter(isDestroyed)
    .map((resource) =>
      finding(resource, UNSEEN, {
        kind: "unknown",
        count: null,
        terminates: "these",
        explanation:
          `${destructionOf(resource, "resource")}. The review does not read ${resource.type}, ` +
          "so it can't tell which volumes are deleted. Check them by hand.",
      }),
    );
}
