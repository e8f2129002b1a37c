import type { Table } from "../document";
import { printable } from "../terminal";

/** RFC 4180 quoting. A cell that a spreadsheet would run as a formula gets a leading apostrophe. */
export function csvTable(table: Table): string {
  return [table.columns.map((column) => column.title), ...table.rows].map((row) => row.map(cell).join(",")).join("\n");
}

function cell(value: string): string {
  const isFormula = /^\s*[=+\-@]/.test(value) && !/^-\d+(\.\d+)?$/.test(value);
  const text = printable(isFormula ? `'${value}` : value);
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
