import { groupedBy } from "../../text/order";
import { gib, toCents, usd } from "../../text/units";
import { counted, listed, thousands } from "../../text/wording";
import type { Finding, Kind, FindingSubject, Topic } from "../finding";
import type { Judged, Judgement } from "../gate";
import type { Resource } from "../plan/plan";

const UNREAD_TYPES_SHOWN = 2;

/** A part of the verdict: which findings it is about, and what it says after "This plan". `s` ends its verb. */
type Clause = readonly [about: (finding: Judged) => boolean, say: (findings: readonly Judged[], s: string) => string];

const is =
  (kind: Kind, ...subjects: FindingSubject[]) =>
  (finding: Judged) =>
    finding.kind === kind && (subjects.length === 0 || subjects.includes(finding.subject));

const about =
  (topic: Topic, kind?: Kind) =>
  (finding: Judged): boolean =>
    finding.topic === topic && (kind ?? finding.kind) === finding.kind;

/** The gravest first. A finding counts in the first clause that is about it. */
const CLAUSES: readonly Clause[] = [
  [
    (finding) => is("data-loss", "volume", "claim")(finding) && finding.topic !== "previous",
    (some, s) => `destroy${s} ${volumes(some)}`,
  ],
  [about("previous"), (some, s) => `delete${s} ${volumes(some, "previous volume")}`],
  [about("restore"), (some, s) => `restore${s} ${volumes(some)} to ${restorePoints(some)}`],
  [about("undo"), (some, s) => `undo${s && "es"} the restore of ${volumes(some)}`],
  [is("data-loss", "key"), (some, s) => `make${s} ${volumes(some)} unreadable`],
  [is("data-loss", "snapshot"), (some, s) => `delete${s} ${volumes(some, "snapshot")}`],
  [
    (finding) => is("unknown", "resource", "key")(finding) && finding.endangers === "these",
    (some) => `may destroy the data of ${resources(some, "resource")}`,
  ],
  [({ kind, endangers }) => kind === "unknown" && endangers === "these", (some) => `may destroy ${volumes(some)}`],
  [about("slots-down"), (some, s) => `take${s} ${volumes(some, "slot")} down at once`],
  [about("vanished"), (some, s) => `create${s} ${volumes(some)} in the place of deleted ones, without their data`],
  [
    (finding) => finding.topic === "duplicate" && finding.subject === "volume",
    (some, s) => `create${s} ${volumes(some)} that the account already has`,
  ],
  [about("duplicate"), (some, s) => `create${s} ${counted(some.length, "group")} that the account already has`],
  [about("mount"), (some, s) => `change${s} how ${volumes(some)} ${some.length > 1 ? "are" : "is"} mounted`],
  [about("contested"), (some, s) => `give${s} a second owner to ${resources(some, "volume")}`],
  [about("attachment"), (some, s) => `drop${s} what is attached to the group of ${counted(some.length, "slot")}`],
  [about("address", "disruption"), (some, s) => `take${s} the stable address from ${counted(some.length, "slot")}`],
  [is("disruption"), (some, s) => `put${s} blank disks in the place of ${volumes(some, "retained volume")}`],
  [about("safeguard", "retention-removed"), (some, s) => `remove${s} or weaken${s} ${resources(some, "safeguard")}`],
  [about("safeguard"), (some) => `may weaken ${resources(some, "safeguard")}`],
  [is("retention-removed"), (some, s) => `stop${s} retaining ${counted(some.length, "device")}`],
  [is("orphan", "snapshot"), (some, s) => `leave${s} ${volumes(some, "snapshot")} behind${cost(some)}`],
  [is("orphan"), (some, s) => `leave${s} ${volumes(some)} behind${cost(some)}`],
  [is("unknown"), (some, s) => `leave${s} ${counted(some.length, "change")} unknown`],
  [is("change", "snapshot"), (some, s) => `delete${s} ${volumes(some, "snapshot")}`],
  [is("change", "key"), (some, s) => `delete${s} or disable${s} ${counted(some.length, "key")} that no volume needs`],
  [about("move"), (some, s) => `move${s} ${volumes(some)} to another subnet`],
  [
    about("address"),
    (some, s) => `change${s} or release${s} ${counted(some.length, "stable address", "stable addresses")}`,
  ],
  [about("takeover"), (some, s) => `take${s} over ${volumes(some)}`],
  [about("new-backups"), (some, s) => `add${s} ${counted(some.length, "backup policy", "backup policies")}`],
  [is("change"), (some, s) => `change${s} ${counted(some.length, "device")}${addedCost(some)}`],
];

const EXPECTED_CLAUSES: readonly Clause[] = [
  [is("data-loss", "instance-store"), (some, s) => `wipe${s} the instance store of ${volumes(some, "instance")}`],
  [is("data-loss"), (some, s) => `destroy${s} ${volumes(some, "disposable volume")}`],
  [({ endangers }) => endangers === "these", (some) => `may destroy ${volumes(some, "disposable volume")}`],
  [() => true, (some, s) => `change${s} ${counted(some.length, "disposable device")}`],
];

/** The review in a few sentences, the gravest first. It claims no more than was read. */
export function verdict({ findings, plans, unread }: Judgement): string[] {
  const [subject, pronoun, s] = plans.length > 1 ? ["These plans", "They", ""] : ["This plan", "It", "s"];
  const say = (clauses: readonly Clause[], about: readonly Judged[]): string[] => {
    const byClause = groupedBy(about, (finding) => clauses.find((clause) => clause[0](finding)));
    return clauses.flatMap((clause) => {
      const some = byClause.get(clause);
      return some
        ? clause[1](some, s) + (some.every(({ accepted }) => accepted === "allowed") ? ", which is accepted" : "")
        : [];
    });
  };
  const said = [
    ...say(
      CLAUSES,
      findings.filter(({ accepted }) => accepted !== "disposable"),
    ),
    ...say(
      EXPECTED_CLAUSES,
      findings.filter(({ accepted }) => accepted === "disposable"),
    ),
  ];
  const nothing = `touch${s && "es"} no ${unread.length > 0 ? "volume that the review could read" : "existing volume"}`;
  return [
    ...(said.length > 0 ? said : [nothing]).map((clause, index) => `${index === 0 ? subject : pronoun} ${clause}.`),
    ...(unread.length > 0 ? [unreadSentence(unread)] : []),
  ];
}

/** Types, since addresses can be endless. JSON has those. */
function unreadSentence(unread: readonly Resource[]): string {
  const types = [...groupedBy(unread, ({ type }) => type)].sort(([, a], [, b]) => b.length - a.length);
  const shown = types
    .slice(0, UNREAD_TYPES_SHOWN)
    .map(([type, some]) => `${thousands(some.length)} ${type.replace(/[^\w-]/g, "?").slice(0, 80)}`);
  const others = types.slice(UNREAD_TYPES_SHOWN).reduce((sum, [, some]) => sum + some.length, 0);
  return `Not read: ${listed([...shown, ...(others > 0 ? [counted(others, "other resource")] : [])], "and")}.`;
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

/** One resource can have several findings. */
function resources(findings: readonly Finding[], noun: string): string {
  return counted(new Set(findings.map(({ plan, address }) => `${plan}:${address}`)).size, noun);
}

function restorePoints(findings: readonly Finding[]): string {
  return listed([...new Set(findings.flatMap(({ restorePoint }) => restorePoint ?? []))].sort(), "and") || "a backup";
}

function cost(findings: readonly Finding[]): string {
  if (findings.some(({ monthlyUsd }) => monthlyUsd === null)) return "";
  const bound = findings.some(({ subject, sizeGiB }) => subject === "snapshot" && sizeGiB === null) ? "least " : "";
  return `, at ${bound}${usd(findings.reduce((sum, { monthlyUsd }) => sum + (monthlyUsd ?? 0), 0))} a month`;
}

function addedCost(findings: readonly Finding[]): string {
  if (findings.some(({ addedMonthlyUsd }) => addedMonthlyUsd === null)) return "";
  const change = costChange(findings.reduce((sum, { addedMonthlyUsd }) => sum + (addedMonthlyUsd ?? 0), 0));
  return change && `, which ${change}`;
}

/** `adds $24.00 a month`; empty if the cost stays, or is unknown. */
export function costChange(added: number | null): string {
  const cents = toCents(added);
  return cents ? `${cents > 0 ? "adds" : "saves"} ${usd(Math.abs(cents))} a month` : "";
}
