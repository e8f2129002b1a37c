import { LIST_PRICES } from "../aws/prices";
import { gib, usd } from "../text/units";
import { counted, thousands } from "../text/wording";
import type { Difference, Finding, Kind } from "./finding";
import type { Judged, Judgement } from "./gate";

export const PRICE_NOTE = `Costs are estimates, at list prices in ${LIST_PRICES.region} as of ${LIST_PRICES.date}.`;

/** The review in a few sentences, the gravest first. */
export function verdict({ findings, plans }: Judgement): string[] {
  const [subject, verbEnding] = plans.length > 1 ? ["These plans", ""] : ["This plan", "s"];
  if (findings.length === 0) return [`${subject} touch${verbEnding && "es"} no existing volume.`];
  const of = (kind: Kind, isDisposable = false): Judged[] =>
    findings.filter((each) => each.kind === kind && (each.accepted === "disposable") === isDisposable);
  const doubts = of("unknown");
  const atRisk = doubts.filter(({ terminates }) => terminates === "these");
  const clauses: readonly (readonly [readonly Judged[], (some: readonly Judged[]) => string])[] = [
    [of("data-loss"), (some) => `destroy${verbEnding} ${volumes(some)}`],
    [atRisk, (some) => `may destroy ${volumes(some)}`],
    [of("retention-removed"), (some) => `stop${verbEnding} retaining ${counted(some.length, "device")}`],
    [of("orphan"), (some) => `leave${verbEnding} ${volumes(some)} behind${cost(some)}`],
    [
      doubts.filter(({ terminates }) => terminates !== "these"),
      (some) => `leave${verbEnding} ${counted(some.length, "change")} unknown`,
    ],
    [of("change"), (some) => `change${verbEnding} ${counted(some.length, "device")}`],
    [of("data-loss", true), (some) => `destroy${verbEnding} ${volumes(some, "disposable volume")}`],
  ];
  const said = clauses.filter(([some]) => some.length > 0).map(([some, clause]) => clause(some));
  if (said.length === 0) return [`${subject} touch${verbEnding && "es"} only disposable volumes.`];
  return said.map((clause, index) => `${index === 0 ? subject : verbEnding ? "It" : "They"} ${clause}.`);
}

/** `3 volumes (1,500 GiB)`, and no more exact than the findings are. */
function volumes(findings: readonly Finding[], noun = "volume"): string {
  const count = findings.reduce((sum, each) => sum + (each.count ?? 0), 0);
  const size = findings.reduce((sum, each) => sum + (each.count ?? 0) * (each.sizeGiB ?? 0), 0);
  const isOpen = findings.some((each) => each.count === null);
  const isBound = findings.some(({ atMost }) => atMost);
  if (isOpen && (isBound || count === 0)) return `an unknown number of ${noun}s`;
  const number = `${isOpen ? "at least " : isBound ? "up to " : ""}${counted(count, noun)}`;
  if (findings.some(({ sizeGiB }) => sizeGiB === null))
    return size === 0 || isBound ? number : `${number} (over ${gib(size)})`;
  return `${number} (${gib(size)})`;
}

function cost(findings: readonly Finding[]): string {
  if (findings.some(({ monthlyUsd }) => monthlyUsd === null)) return "";
  return `, at ${usd(findings.reduce((sum, { monthlyUsd }) => sum + (monthlyUsd ?? 0), 0))} a month`;
}

/** Whether the review passes, and if not, how to go on. */
export function outcome({ findings }: Judgement): string {
  const failing = findings.filter(({ fails }) => fails).length;
  if (failing === 0) return "The review passes.";
  return `The review fails on ${counted(failing, "finding")}. To accept one, pass \`--allow ADDRESS[:DEVICE]\`.`;
}

export function kindText({ kind, accepted }: Judged): string {
  return accepted === null ? kind : `${kind} (${accepted})`;
}

export function deviceText({ device, root }: Finding): string {
  if (root) return device === null ? "root" : `${device} (root)`;
  return device ?? "";
}

/** `3 × 500 GiB gp3`. */
export function amountText({ count, atMost, sizeGiB, type }: Finding): string {
  const each = type === null ? gib(sizeGiB) : `${gib(sizeGiB)} ${type}`;
  if (count === null) return sizeGiB === null ? "unknown volumes" : `${each} each`;
  return `${atMost ? "up to " : ""}${thousands(count)} × ${each}`;
}

export function differenceText({ field, before, after }: Difference): string {
  return `${field} ${before} -> ${after}`;
}

export function volumeIdsText({ volumeIds, count }: Finding): string {
  const MOST = 12;
  const more = volumeIds.length > MOST ? ` and ${thousands(volumeIds.length - MOST)} more` : "";
  return `${volumeIds.length > (count ?? Infinity) ? "Among " : ""}${volumeIds.slice(0, MOST).join(", ")}${more}`;
}
