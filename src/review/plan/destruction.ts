import { listed } from "../../text/wording";
import type { Resource } from "./plan";

/** Why a resource is destroyed or replaced, as a clause about `the group`, `the instance` or `the volume`. */
export function destructionOf({ action, deposed, forcedBy, reason }: Resource, subject: string): string {
  if (deposed) return `The plan destroys the ${subject} that an unfinished replacement left behind`;
  if (action === "delete") return `The plan destroys the ${subject}`;
  const why =
    forcedBy.length > 0 ? `a change of ${listed([...new Set(forcedBy)], "and")} forces it` : REASONS.get(reason);
  return `The plan replaces the ${subject}${why === undefined ? "" : ` (${why})`}`;
}

const REASONS = new Map<string | undefined, string>([
  ["replace_because_tainted", "it is tainted"],
  ["replace_by_request", "-replace asks for it"],
  ["replace_by_triggers", "replace_triggered_by asks for it"],
]);
