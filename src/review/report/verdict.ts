import { gib, usd } from "../../text/units";
import { counted } from "../../text/wording";
import type { Finding, Kind } from "../finding";
import type { Judged, Judgement } from "../gate";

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
