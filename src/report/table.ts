import { printable } from "./terminal";

export interface Column {
  readonly title: string;
  readonly align?: "right";
}

export interface Table {
  readonly columns: readonly Column[];
  readonly rows: readonly (readonly string[])[];
}

const GAP = "  ";

/**
 * Aligned columns within `width`. Nothing is cut, since cells hold ids that people copy: columns that don't fit go
 * on, indented, on a further line of each row.
 */
export function textTable(table: Table, width: number, indent = ""): string {
  const rows = [table.columns.map((column) => column.title), ...table.rows].map((row) => row.map(printable));
  const widths = table.columns.map((_, index) =>
    rows.reduce((most, row) => Math.max(most, row[index]?.length ?? 0), 0),
  );
  const lines = splitColumns(widths, width - indent.length);
  const cell = (row: readonly string[], index: number): string => {
    const [text, size] = [row[index] ?? "", widths[index] ?? 0];
    return table.columns[index]?.align === "right" ? text.padStart(size) : text.padEnd(size);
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
