import { memoize } from "../../text/memoize";
import { usd } from "../../text/units";
import type { Document, Entry, Section, Table } from "../document";
import { printable, styled, tableWidth, type Terminal, wrapped } from "../terminal";
import { textTable } from "../text-table";

const INDENT = "  ";
const STYLES = { alarming: "red", notable: "yellow", quiet: "dim" } as const;
const BAR_WIDTH = { least: 10, most: 30 };

export function textDocument(document: Document, terminal: Terminal): string {
  const { sections, entries = [], notes = [], priceNote, gate } = document;
  // The groups of a large plan mostly share their explanations, so each is wrapped once.
  const prose = memoize((text) => text && `\n${wrapped(text, terminal.columns, INDENT)}`);
  return [
    ...sections.map((section, index) => sectionText(section, index === 0, terminal)),
    ...entries.map((entry) => entryText(entry, terminal, prose)),
    ...notes.map((note) => wrapped(`Note: ${note}`, terminal.columns)),
    paragraphs([priceNote, entries.length > 0 ? gate?.outcome : undefined], terminal),
  ]
    .filter((part) => part !== "")
    .join("\n\n");
}

function paragraphs(texts: readonly (string | undefined)[], { columns }: Terminal): string {
  return texts.flatMap((text) => (text === undefined ? [] : wrapped(text, columns))).join("\n");
}

function sectionText(section: Section, isVerdict: boolean, terminal: Terminal): string {
  const { text, table, remarks = [], code, tone } = section;
  const style = tone ? STYLES[tone] : isVerdict && "bold";
  const [lead, ...rest] = [paragraphs([text], terminal), paragraphs(remarks, terminal)].filter((part) => part !== "");
  return [
    ...(lead === undefined ? [] : [style ? styled(terminal, style, lead) : lead, ...rest]),
    ...(table ? [tableText(table, terminal, text === undefined ? "" : INDENT)] : []),
    ...(code?.split("\n").map((line) => INDENT + printable(line)) ?? []),
  ].join("\n");
}

/** Bars say nothing that the figures don't, so they are the first to go on a narrow terminal. */
function tableText(table: Table, terminal: Terminal, indent: string): string {
  const { bars, columns, rows } = table;
  const plain = textTable(table, tableWidth(terminal), indent);
  if (bars === undefined) return plain;
  const room = terminal.columns - textTable(table, Infinity, indent).indexOf("\n") - "  []".length;
  if (room < BAR_WIDTH.least && !terminal.piped) return plain;
  const width = room < BAR_WIDTH.least ? BAR_WIDTH.most : Math.min(room, BAR_WIDTH.most);
  const drawn = rows.map((row, index) => [...row, `[${bars.draw(index, width)}]`]);
  const legend = styled(terminal, "dim", wrapped(bars.legend, terminal.columns));
  return `${textTable({ columns: [...columns, { title: "" }], rows: drawn }, Infinity, indent)}\n${legend}`;
}

function entryText(entry: Entry, terminal: Terminal, prose: (text: string) => string): string {
  const { file, device, amount, monthlyUsd, remedy } = entry;
  const line = (text: string): string => `\n${INDENT}${printable(text)}`;
  return (
    `${styled(terminal, STYLES[entry.tone], entry.label)}  ${printable(entry.resource)}` +
    (file === undefined ? "" : line(`in ${file}`)) +
    line(`${device && `${device}  `}${amount}${monthlyUsd ? `, ${usd(monthlyUsd)} a month` : ""}`) +
    entry.facts.map(line).join("") +
    prose(entry.ids) +
    prose(entry.explanation) +
    // The command stays on one line, however long, so that it can be copied.
    (remedy ? prose(`${remedy.advice}:`) + line(`\`${remedy.command}\``) : "")
  );
}
