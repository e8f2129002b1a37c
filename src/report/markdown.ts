import type { Table } from "./table";
import { printable } from "./terminal";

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

/** Cells are users' text, and are escaped here. */
export function markdownTable(table: Table): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [
    line(table.columns.map((column) => markdownText(column.title))),
    line(table.columns.map((column) => (column.align === "right" ? "---:" : "---"))),
    ...table.rows.map((row) => line(row.map(markdownText))),
  ].join("\n");
}
