import stringWidth from "string-width";
import type { Table } from "./document";
import { printable } from "./terminal";

const GAP = "  ";

/**
 * Aligned columns within `width`. Nothing is cut, since cells hold ids that people copy: columns that don't fit go
 * on, indented, on a further line of each row.
 */
export function textTable(table: Table, width: number, indent = ""): string {
  const rows = [table.columns.map((column) => column.title), ...table.rows].map((row) => row.map(printable));
  const widths = table.columns.map((_, index) =>
    rows.reduce((most, row) => Math.max(most, stringWidth(row[index] ?? "")), 0),
  );
  const lines = splitColumns(widths, width - indent.length);
  const cell = (row: readonly string[], index: number): string => {
    const text = row[index] ?? "";
    const padding = " ".repeat((widths[index] ?? 0) - stringWidth(text));
    return table.columns[index]?.align === "right" ? padding + text : text + padding;
  };
  return rows
    .flatMap((row) =>
      lines.map((indexes, line) => indent + (line > 0 ? GAP : "") + indexes.map((at) => cell(row, at)).join(GAP)),
    )
    .map((line) => line.trimEnd())
    .filter((line) => line !== "")
    .join("\n");
}

/** The column indexes of each line of a row. */
function splitColumns(widths: readonly number[], room: number): number[][] {
  const lines: number[][] = [];
  let used = Infinity;
  widths.forEach((width, index) => {
    if (used + GAP.length + width > room) {
      used = lines.length === 0 ? -GAP.length : 0;
      lines.push([]);
    }
    lines.at(-1)?.push(index);
    used += GAP.length + width;
  });
  return lines;
}
