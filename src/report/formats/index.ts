import type { Document, Gauge, Table } from "../document";
import type { Page } from "../page";
import type { Terminal } from "../terminal";
import { csvTable } from "./csv";
import { htmlPage } from "./html";
import { markdownDocument } from "./markdown";
import { prometheusMetrics } from "./prometheus";
import { textDocument } from "./text";

/** The shapes that a command can give its result. Each format is written from one of them. */
export interface Views<Result> {
  document(result: Result): Document;
  json(result: Result): string;
  /** One flat table, for a spreadsheet. */
  records?(result: Result): Table;
  metrics?(result: Result): readonly Gauge[];
  page?(result: Result): Page;
}

/** A format names the view that it is written from. */
function from<View extends keyof Views<never>>(
  view: View,
  write: (content: ReturnType<Required<Views<never>>[View]>, terminal: Terminal) => string,
): { view: View; write: typeof write } {
  return { view, write };
}

const FORMATS = {
  text: from("document", textDocument),
  json: from("json", String),
  markdown: from("document", markdownDocument),
  csv: from("records", csvTable),
  prometheus: from("metrics", prometheusMetrics),
  html: from("page", htmlPage),
};

export type FormatName = keyof typeof FORMATS;

/** A command offers every format whose view it has. */
export function formatsOf(views: Views<never>): string[] {
  return Object.entries(FORMATS).flatMap(([name, { view }]) => (view in views ? [name] : []));
}

export function render<Result>(result: Result, views: Views<Result>, format: FormatName, terminal: Terminal): string {
  return FORMATS[format].write(views[FORMATS[format].view]?.(result), terminal);
}
