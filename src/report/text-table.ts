import stringWidth from "string-width";
import { listed } from "../text/wording";
import type { Column, Table } from "./document";
import { printable, wrapped } from "./terminal";

const GAP = "  ";
/** No column is shortened below this, so that an id, which people copy, is shown whole or not at all. */
const LEAST_WIDTH = 24;

interface SizedColumn extends Column {
  readonly index: number;
  readonly width: number;
  readonly blank: boolean;
}

/**
 * Aligned columns, with each row on one line. To fit `width`, long cells are shortened and then columns are dropped,
 * first the blank ones and then from the right. A line below the table says what is missing.
 */
export function textTable(table: Table, width: number, indent = ""): string {
  const rows = [table.columns.map((column) => column.title), ...table.rows].map((row) => row.map(printable));
  const offered = table.columns.map((column, index) => ({
    ...column,
    index,
    width: rows.reduce((most, row) => Math.max(most, stringWidth(row[index] ?? "")), 0),
    blank: table.rows.every((row) => row[index] === "-"),
  }));
  const room = width - indent.length;
  const kept = thatFit(offered, room);
  const columns = narrowed(kept, room);
  const lines = rows.map((row) => indent + columns.map((column) => cell(row[column.index] ?? "", column)).join(GAP));
  const dropped = offered.filter((column) => !kept.includes(column)).map(({ title }) => title);
  const cut = kept.filter((column, at) => columns[at]!.width < column.width).map(({ title }) => `the whole ${title}`);
  const hidden = [...dropped, ...cut];
  const remark = `No room for ${listed(hidden, "and")}: pipe this to see all.`;
  return [...lines.map((line) => line.trimEnd()), ...(hidden.length > 0 ? [wrapped(remark, width, indent)] : [])]
    .filter((line) => line !== "")
    .join("\n");
}

/** The room that the columns take if none is wider than `most`. */
function span(columns: readonly SizedColumn[], most: number): number {
  return columns.reduce((sum, { width }) => sum + Math.min(width, most) + GAP.length, -GAP.length);
}

function thatFit(columns: readonly SizedColumn[], room: number): readonly SizedColumn[] {
  if (columns.length <= 1 || span(columns, LEAST_WIDTH) <= room) return columns;
  const others = columns.slice(1);
  const last = others.findLast(({ blank }) => blank) ?? others.findLast(({ essential }) => !essential) ?? others.at(-1);
  return thatFit(
    columns.filter((column) => column !== last),
    room,
  );
}

function narrowed(columns: readonly SizedColumn[], room: number): SizedColumn[] {
  let most = Math.max(...columns.map(({ width }) => width));
  while (most > LEAST_WIDTH && span(columns, most) > room) most--;
  return columns.map((column) => ({ ...column, width: Math.min(column.width, most) }));
}

function cell(whole: string, { width, align }: SizedColumn): string {
  const text = stringWidth(whole) > width ? shortened(whole, width) : whole;
  const padding = " ".repeat(width - stringWidth(text));
  return align === "right" ? padding + text : text + padding;
}

function shortened(text: string, width: number): string {
  const characters = [...text].slice(0, width - 1);
  while (stringWidth(characters.join("")) >= width) characters.pop();
  return `${characters.join("")}…`;
}
