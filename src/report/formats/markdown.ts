import { usd } from "../../text/units";
import { counted } from "../../text/wording";
import type { Column, Document, Entry, Section, Table } from "../document";
import { printable } from "../terminal";

/** What a GitHub comment holds, less the newline that ends the output. */
const MAX_LENGTH = 65_536 - 1;
/** The most of one name or note that is shown, so that it can't crowd out the rest. */
const MAX_TEXT = 1000;
const MAX_NOTES = 5;

const ENTRY_COLUMNS: readonly Column[] = [
  ...["Finding", "Resource", "Device", "Volumes"].map((title) => ({ title })),
  { title: "A month", align: "right" },
];

/** Shows as many entries as fit a pull request's comment. They come gravest first, so the mildest are left out. */
export function markdownDocument(document: Document): string {
  // No entry takes fewer than a hundred characters.
  let [fits, tooMany] = [0, Math.min(document.entries?.length ?? 0, Math.ceil(MAX_LENGTH / 100)) + 1];
  for (let count = tooMany - 1; tooMany - fits > 1; count = (fits + tooMany) >> 1) {
    if (withEntries(document, count).length <= MAX_LENGTH) fits = count;
    else tooMany = count;
  }
  return withEntries(document, fits);
}

function withEntries({ sections, entries = [], notes = [], priceNote, gate }: Document, count: number): string {
  const shown = entries.slice(0, count);
  const failing = shown.filter(({ tone }) => tone === "alarming");
  const rest = shown.filter(({ tone }) => tone !== "alarming");
  const leftOut = (number: number, noun: string): string[] =>
    number > 0 ? [`${counted(number, `more ${noun}`)} did not fit. \`--format json\` lists all.`] : [];
  const remarks = sections.flatMap((section) => section.remarks ?? []);
  return [
    // A gate's verdict is our own words, with no user's text to escape.
    ...(gate
      ? [
          `<!-- ${gate.name} -->\n### ${gate.passed ? "✅" : "❌"} ${sections[0]?.text}`,
          [...remarks, ...(entries.length > 0 ? [gate.outcome] : [])].join(" "),
        ]
      : [...sections.flatMap(sectionParts), remarks.map((text) => `- ${markdownText(text)}`).join("\n")]),
    ...notes.slice(0, MAX_NOTES).map((note) => `> ${escaped(note)}`),
    ...leftOut(notes.length - MAX_NOTES, "note"),
    ...entryTable(failing),
    ...folded("Why, and what to do", failing.flatMap(details)),
    ...folded(`Not failing the review: ${counted(rest.length, "finding")}`, [
      ...entryTable(rest),
      ...rest.flatMap(details),
    ]),
    ...leftOut(entries.length - count, "finding"),
    priceNote ? `<sub>${markdownText(priceNote)}</sub>` : "",
  ]
    .filter((part) => part !== "")
    .join("\n\n");
}

function sectionParts({ text = "", tone, table, code }: Section, index: number): string[] {
  const isStrong = text !== "" && (tone === "alarming" || index === 0);
  return [
    isStrong ? `**${markdownText(text)}**` : markdownText(text),
    table ? markdownTable(table) : "",
    code === undefined ? "" : codeBlock(code.split("\n")),
  ];
}

/** No text can close a block that is made by indenting. */
function codeBlock(lines: readonly string[]): string {
  return lines.map((line) => `    ${printable(line)}`).join("\n");
}

function resourceOf({ file, resource }: Entry): string {
  return file === undefined ? resource : `${file}:${resource}`;
}

function entryTable(entries: readonly Entry[]): string[] {
  const row = (entry: Entry): string[] =>
    [entry.label, resourceOf(entry), entry.device, entry.amount, usd(entry.monthlyUsd)].map(clipped);
  return entries.length > 0 ? [markdownTable({ columns: ENTRY_COLUMNS, rows: entries.map(row) })] : [];
}

function details(entry: Entry): string[] {
  const { label, device, facts, ids, explanation, remedy } = entry;
  const title = `**${label}** ${escaped(resourceOf(entry))} ${escaped(device)}`.trim();
  return [
    [title, ...[...facts, ids].filter(Boolean).map((fact) => `- ${escaped(fact)}`)].join("\n"),
    escaped(explanation) + (remedy ? ` ${remedy.advice}:` : ""),
    // A fence is closed only by a line of its own, and a printable command is one line that starts with a word.
    ...(remedy && remedy.command.length <= MAX_TEXT ? [`\`\`\`sh\n${printable(remedy.command)}\n\`\`\``] : []),
    ...acceptance(entry),
  ];
}

/**
 * Code is shown without escapes, so these lines can be copied. The workflow reads only lines that start with
 * `ivol-allow:`, so the indented ones in the report's own source allow nothing, wherever it is pasted.
 */
function acceptance({ allowances = [] }: Entry): string[] {
  const lines = [...new Set(allowances)]
    .filter(({ length }) => length <= MAX_TEXT)
    .map((each) => `ivol-allow: ${each}`);
  if (lines.length === 0) return [];
  return ["If you intend this, add to the pull request's description, with no indent:", codeBlock(lines)];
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

/** Users' text as Markdown that shows just that text: no markup, HTML, link, mention or cell border. */
export function markdownText(text: string): string {
  return (
    printable(text)
      .replace(/[\\`*_[\]|~$]/g, "\\$&")
      .replace(/&/g, "&amp;")
      .replace(/</g, "&lt;")
      .replace(/>/g, "&gt;")
      // GitHub finds mentions, references and bare links after it has undone escapes, so those need a break.
      .replace(/[@#](?=\w)|:(?=\/\/)|\bwww(?=\.)/gi, "$&&#8203;")
  );
}

function markdownTable(table: Table): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [
    line(table.columns.map((column) => markdownText(column.title))),
    line(table.columns.map((column) => (column.align === "right" ? "---:" : "---"))),
    ...table.rows.map((row) => line(row.map(markdownText))),
  ].join("\n");
}
