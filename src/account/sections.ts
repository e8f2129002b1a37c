/** The parts that the reports of an account are made of, and how each format shows them. */
import type { Column, Table } from "../report/document";
import { markdownTable, markdownText } from "../report/formats/markdown";
import { jsonText } from "../report/json";
import { styled, type Terminal, wrapped } from "../report/terminal";
import { textTable } from "../report/text-table";
import { gib, toCents, usd } from "../text/units";
import { counted } from "../text/wording";
import type { Coverage } from "./inventory/coverage";
import { sumOf } from "./inventory/totals";

/** A sentence, or a table under one. The first section of a report is its verdict. */
export interface Section {
  readonly text: string;
  readonly alarming?: boolean;
  readonly table?: Table;
}

export interface Field<Row> extends Column {
  /** `null` shows as a dash. */
  cell(row: Row): string | null;
  /** Left out where no row has a value. */
  readonly optional?: boolean;
}

/** No section at all, if there are no rows. */
export function tableSection<Row>(
  text: string,
  rows: readonly Row[],
  fields: readonly Field<NoInfer<Row>>[],
): Section[] {
  if (rows.length === 0) return [];
  const columns = fields.filter((field) => !field.optional || rows.some((row) => field.cell(row) !== null));
  return [{ text, table: { columns, rows: rows.map((row) => columns.map((field) => field.cell(row) ?? "-")) } }];
}

export function noteSections({ notes }: Coverage): Section[] {
  return notes.map((text) => ({ text }));
}

export function sectionsAsText(sections: readonly Section[], terminal: Terminal): string {
  const paragraphs = sections.map(({ text, alarming, table }, index) => {
    const sentence = wrapped(text, terminal.columns);
    const lead = alarming
      ? styled(terminal, "red", sentence)
      : index === 0
        ? styled(terminal, "bold", sentence)
        : sentence;
    return table ? `${lead}\n${textTable(table, terminal.columns, "  ")}` : lead;
  });
  return paragraphs.join("\n\n");
}

export function sectionsAsMarkdown(sections: readonly Section[]): string {
  const paragraphs = sections.map(({ text, alarming, table }, index) => {
    const lead = alarming || index === 0 ? `**${markdownText(text)}**` : markdownText(text);
    return table ? `${lead}\n\n${markdownTable(table)}` : lead;
  });
  return paragraphs.join("\n\n");
}

/** Money is summed unrounded, and rounded only here. */
export function reportAsJson(report: object): string {
  const round = (key: string, value: unknown): unknown =>
    typeof value === "number" && key.endsWith("Usd") ? toCents(value) : value;
  return jsonText(JSON.parse(JSON.stringify(report, round)) as object);
}

/** `3 volumes (1,500 GiB, $120.00 a month)`. */
export function volumesAndCost(volumes: Parameters<typeof sumOf>[0]): string {
  const { sizeGiB, pricedUsd, unpriced } = sumOf(volumes);
  const cost =
    unpriced === volumes.length
      ? "cost unknown"
      : `${usd(pricedUsd)} a month${unpriced > 0 ? ` plus ${unpriced} of unknown cost` : ""}`;
  return `${counted(volumes.length, "volume")} (${gib(sizeGiB)}, ${cost})`;
}

/** `5h`, `12d`: as `--older-than` takes it. */
export function age(since: Date, now: Date): string {
  const hours = Math.max(0, Math.floor((now.getTime() - since.getTime()) / 3_600_000));
  return hours < 48 ? `${hours}h` : `${Math.floor(hours / 24)}d`;
}
