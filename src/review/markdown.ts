import { markdownTable, markdownText } from "../report/markdown";
import { printable } from "../report/terminal";
import { usd } from "../text/units";
import { counted } from "../text/wording";
import type { Judged, Judgement } from "./gate";
import {
  amountText,
  deviceText,
  differenceText,
  kindText,
  outcome,
  PRICE_NOTE,
  verdict,
  volumeIdsText,
} from "./wording";

/** The first line, by which a workflow finds its own comment. */
const MARKER = "<!-- ivol-review -->";

/** What a GitHub comment holds, less the newline that ends the output. */
const MAX_LENGTH = 65_536 - 1;
/** So that no one name or note crowds out the rest. */
const MAX_TEXT = 1000;
const MAX_NOTES = 5;

const COLUMNS = [
  { title: "Finding" },
  { title: "Resource" },
  { title: "Device" },
  { title: "Volumes" },
  { title: "A month", align: "right" },
] as const;

/** A comment for a pull request. The findings come gravest first, so those that don't fit are the mildest. */
export function reviewMarkdown(judgement: Judgement): string {
  // No finding takes fewer than a hundred characters.
  let [fits, tooMany] = [0, Math.min(judgement.findings.length, Math.ceil(MAX_LENGTH / 100)) + 1];
  for (let count = tooMany - 1; tooMany - fits > 1; count = (fits + tooMany) >> 1) {
    if (comment(judgement, count).length <= MAX_LENGTH) fits = count;
    else tooMany = count;
  }
  return comment(judgement, fits);
}

function comment(judgement: Judgement, count: number): string {
  const { findings, notes, passed, plans } = judgement;
  const [headline, ...others] = verdict(judgement);
  const shown = findings.slice(0, count);
  const resource = ({ plan, address }: Judged): string => clipped(plans.length > 1 ? `${plan}:${address}` : address);
  const row = (finding: Judged): string[] => [
    kindText(finding),
    resource(finding),
    clipped(deviceText(finding)),
    clipped(amountText(finding)),
    usd(finding.monthlyUsd),
  ];
  const failing = shown.filter(({ fails }) => fails);
  const rest = shown.filter(({ fails }) => !fails);
  const table = (some: readonly Judged[]): string[] =>
    some.length > 0 ? [markdownTable({ columns: COLUMNS, rows: some.map(row) })] : [];
  const details = (some: readonly Judged[]): string[] => some.flatMap((each) => detail(each, resource(each)));
  const leftOut = (number: number, noun: string): string[] =>
    number > 0 ? [`${counted(number, `more ${noun}`)} did not fit. \`--format json\` lists all.`] : [];
  return [
    `${MARKER}\n### ${passed ? "✅" : "❌"} ${headline}`,
    ...(findings.length > 0 ? [[...others, outcome(judgement)].join(" ")] : []),
    ...notes.slice(0, MAX_NOTES).map((note) => `> ${escaped(note)}`),
    ...leftOut(notes.length - MAX_NOTES, "note"),
    ...table(failing),
    ...folded("Why, and what to do", details(failing)),
    ...folded(`Not failing the review: ${counted(rest.length, "finding")}`, [...table(rest), ...details(rest)]),
    ...leftOut(findings.length - count, "finding"),
    ...(shown.some(({ monthlyUsd }) => monthlyUsd) ? [`<sub>${PRICE_NOTE}</sub>`] : []),
  ].join("\n\n");
}

function detail(finding: Judged, resource: string): string[] {
  const { differences, explanation, remedy } = finding;
  const facts = [...differences.map(differenceText), volumeIdsText(finding)].filter(Boolean);
  const title = [`**${kindText(finding)}**`, markdownText(resource), escaped(deviceText(finding))].join(" ").trim();
  return [
    [title, ...facts.map((fact) => `- ${escaped(fact)}`)].join("\n"),
    escaped(explanation) + (remedy ? ` ${remedy.advice}:` : ""),
    // A fence is closed only by a line of its own, and a printable command is one line that starts with a word.
    ...(remedy && remedy.command.length <= MAX_TEXT ? [`\`\`\`sh\n${printable(remedy.command)}\n\`\`\``] : []),
  ];
}

function folded(summary: string, paragraphs: readonly string[]): string[] {
  return paragraphs.length > 0 ? [`<details><summary>${summary}</summary>`, ...paragraphs, "</details>"] : [];
}

function escaped(text: string): string {
  return markdownText(clipped(text));
}

function clipped(text: string): string {
  return text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}…` : text;
}
