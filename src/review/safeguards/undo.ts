import type { Finding } from "../finding";
import type { Resource } from "../plan/plan";
import { type SafeguardIndex, isOwnOf } from "./safeguard-index";
import { type Safeguard, span } from "./safeguard";

/** Adds to each loss how it can be undone. Only what was in place before the plan counts, and the loss still fails. */
export function withUndo(findings: Finding[], holder: Resource, safeguardIndex: SafeguardIndex): Finding[] {
  const safeguards = findings.some(isLoss) ? safeguardIndex.selecting(holder, "before") : [];
  if (safeguards.length === 0) return findings;
  const lasting = safeguards.filter(
    (safeguard) => safeguard.kind === "backup" || outlasts(safeguard, holder, safeguardIndex),
  );
  return findings.map((finding) => {
    const covering = isLoss(finding) ? lasting.filter(({ coversRoot }) => coversRoot || !finding.root) : [];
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
  return rule.resource.action === "update" && next?.keepsHours === rule.keepsHours;
}

const ADVICE: Readonly<Record<Safeguard["kind"], (safeguard: Safeguard) => string>> = {
  undelete: ({ keepsHours }) =>
    `\`ivol undelete\` can take a deleted volume back from the Recycle Bin${keepsHours ? ` for ${span(keepsHours)}` : ""}.`,
  backup: ({ everyHours, resource }) =>
    `${resource.address} is set to take snapshots${everyHours ? ` every ${span(everyHours)}` : ""}, ` +
    "and a new volume can start from one. The writes since the last are lost, so check its age first.",
};
