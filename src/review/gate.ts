import { compareDevices, namesDevice } from "../aws/devices";
import { ROOT } from "../aws/tags";
import { byText } from "../text/order";
import { nearest } from "../text/suggest";
import { UserError } from "../text/user-error";
import { listed } from "../text/wording";
import { type Finding, type Kind, KINDS } from "./finding";
import type { Review } from "./review";

export interface Judged extends Finding {
  readonly fails: boolean;
  /** Why it does not fail the review, whatever its kind. */
  readonly accepted: "disposable" | "allowed" | null;
}

export interface Judgement extends Review {
  /** Those that fail first, and then by gravity. */
  readonly findings: readonly Judged[];
  readonly passed: boolean;
}

export type FailOn = (finding: Finding) => boolean;

const GRAVE: readonly Kind[] = ["data-loss", "retention-removed", "disruption"];

const RULES = new Map<string, FailOn>([
  ...KINDS.map((kind): [string, FailOn] => [kind, (finding) => finding.kind === kind]),
  ["default", ({ kind, endangers }) => (kind === "unknown" ? endangers !== undefined : GRAVE.includes(kind))],
  ["none", () => false],
]);

/** The kinds that are about losing data. That a volume is disposable says nothing of its cost or size. */
const LOSSES: readonly Kind[] = ["data-loss", "retention-removed", "unknown"];

/** Reads the values of `--fail-on`. */
export function parseFailOn(values: readonly string[] = ["default"]): FailOn {
  const rules = values
    .flatMap((value) => value.split(","))
    .map((word) => {
      const rule = RULES.get(word.trim().toLowerCase());
      if (rule !== undefined) return rule;
      const meant = nearest(word, RULES.keys());
      throw new UserError(
        `--fail-on takes ${listed([...RULES.keys()], "or")}; got "${word}".${meant ? ` Did you mean ${meant}?` : ""}`,
      );
    });
  return (finding) => rules.some((rule) => rule(finding));
}

/** Decides which findings fail the review. Each of `allowances` is `[PLAN:]ADDRESS[:DEVICE]`. */
export function judge(review: Review, failOn: FailOn, allowances: readonly string[]): Judgement {
  const allowed = new Set<Finding>();
  const notes = [...review.notes];
  for (const allowance of allowances) {
    const covered = review.findings.filter((finding) => covers(allowance, finding));
    refuseAmbiguous(allowance, covered);
    for (const finding of covered) allowed.add(finding);
    if (covered.length === 0) notes.push(unusedNote(allowance, review.findings));
  }
  const findings = review.findings.map((finding): Judged => {
    const isExpected = finding.disposable === true && LOSSES.includes(finding.kind);
    const accepted = isExpected ? "disposable" : allowed.has(finding) ? "allowed" : null;
    return { ...finding, accepted, fails: accepted === null && failOn(finding) };
  });
  return { ...review, notes, findings: findings.sort(byGravity), passed: !findings.some(({ fails }) => fails) };
}

/** The narrowest allowance that covers a finding. */
export function allowanceOf({ plan, address, device, root }: Finding, namesPlan: boolean): string {
  return [namesPlan ? plan : null, address, root ? ROOT : device].filter((part) => part !== null).join(":");
}

/** An address may hold colons of its own, in a key, so the allowance is matched and never split. */
function covers(allowance: string, { plan, address, device, root }: Finding): boolean {
  return [address, `${plan}:${address}`].some(
    (name) =>
      allowance === name ||
      (allowance.startsWith(`${name}:`) && namesDevice(allowance.slice(name.length + 1), { device, root })),
  );
}

/** Stacks for staging and production have the same addresses. */
function refuseAmbiguous(allowance: string, covered: readonly Finding[]): void {
  const plans = [...new Set(covered.map(({ plan }) => plan))];
  if (plans.length < 2) return;
  throw new UserError(
    `--allow ${allowance} matches findings in ${listed(plans, "and")}. Name the plan: --allow ${plans[0]}:${allowance}`,
  );
}

function unusedNote(allowance: string, findings: readonly Finding[]): string {
  const forms = findings.flatMap(({ address, device }) => [address, `${address}:${device ?? "root"}`]);
  const meant = nearest(allowance, new Set(forms));
  return `--allow ${allowance} matches no finding. ${meant ? `Did you mean ${meant}?` : "Remove it, or it will excuse a later loss."}`;
}

function byGravity(a: Judged, b: Judged): number {
  return (
    Number(b.fails) - Number(a.fails) ||
    Number(a.accepted === "disposable") - Number(b.accepted === "disposable") ||
    KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) ||
    byText(a.plan, b.plan) ||
    byText(a.address, b.address) ||
    Number(b.root) - Number(a.root) ||
    compareDevices(a.device ?? "", b.device ?? "")
  );
}
