import type { Finding } from "../finding";
import type { Resource } from "../plan/plan";
import { type SafeguardIndex, isOwnOf } from "./safeguard-index";
import { ROOT_VOLUMES, type Safeguard, span } from "./safeguard";
import { weakenedSchedules } from "./weakening";

/** Adds to each loss how it can be undone. Only what was in place before the plan counts, and the loss still fails. */
export function withUndo(findings: Finding[], holder: Resource, safeguardIndex: SafeguardIndex): Finding[] {
  const safeguards = findings.some(isLoss) ? safeguardIndex.selecting(holder, "before") : [];
  if (safeguards.length === 0) return findings;
  const lasting = safeguards.filter(
    (safeguard) => safeguard.kind === "backup" || outlasts(safeguard, holder, safeguardIndex),
  );
  return findings.map((finding) => {
    const covering = isLoss(finding)
      ? lasting.filter(({ excludes }) => !finding.root || !excludes?.includes(ROOT_VOLUMES))
      : [];
    const undo = (["undelete", "backup"] as const).filter((kind) => covering.some((each) => each.kind === kind));
    const sentences = undo.map((kind) => ADVICE[kind](covering.find((each) => each.kind === kind)!));
    return { ...finding, undo, explanation: [finding.explanation, ...sentences].join(" ") };
  });
}

function isLoss({ kind, subject, endangers, disposable }: Finding): boolean {
  return subject === "volume" && !disposable && (kind === "data-loss" || (kind === "unknown" && endangers === "these"));
}

/** A rule counts when the volume is deleted, which an instance refresh may do after the apply has changed the rule. */
function outlasts(rule: Safeguard, holder: Resource, safeguardIndex: SafeguardIndex): boolean {
  if (rule.resource.action === "keep") return true;
  // The constructs order the end of a group or a slot before any change to their rule.
  if (holder.action === "delete") return isOwnOf(rule, holder);
  const next = safeguardIndex.selecting(holder, "after").find(({ resource }) => resource === rule.resource);
  return rule.resource.action === "update" && next !== undefined && weakenedSchedules(rule, next).length === 0;
}

const ADVICE: Readonly<Record<"undelete" | "backup", (safeguard: Safeguard) => string>> = {
  undelete({ schedules }) {
    const keeps = schedules[0]?.keepsHours.shown.number;
    return `\`ivol undelete\` can bring a deleted volume back from the Recycle Bin${keeps ? ` for ${span(keeps)}` : ""}.`;
  },
  backup({ schedules, resource }) {
    const every = Math.min(...schedules.map(({ everyHours }) => everyHours.shown.number ?? Infinity));
    return (
      `${resource.address} is set to take snapshots${every < Infinity ? ` every ${span(every)}` : ""}, and a new ` +
      "volume can start from one. That snapshot lacks the writes since it was taken."
    );
  },
};
