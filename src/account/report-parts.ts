/** The columns and phrases that several commands' reports share. */
import type { PriceTable } from "../aws/prices";
import { snapshotCostText, sumOfCosts, usdRange } from "../aws/snapshot-cost";
import { type ColumnOf, type Section, tableSection } from "../report/document";
import { jsonText } from "../report/json";
import { groupedBy } from "../text/order";
import { gib, toCents, usd } from "../text/units";
import { counted } from "../text/wording";
import type { Coverage } from "./inventory/coverage";
import { type AuditedSnapshot, type Billed, sumOf } from "./inventory/totals";

/** A column that shows one field as it is. */
export function column<Key extends string>(
  key: Key,
  title: string = key,
): ColumnOf<Record<Key, string | number | boolean | null>> {
  return { title, cell: (row) => row[key]?.toString() ?? null };
}

export const VOLUME = column("id", "volume");
export const VOLUME_ID = column("volumeId", "volume");
export const INSTANCE = column("instanceId", "instance");
export const GROUP = column("group");
export const SLOT = { ...column("slot"), optional: true };
export const DEVICE = column("device");
export const SIZE: ColumnOf<{ sizeGiB: number }> = { title: "size", align: "right", cell: (row) => gib(row.sizeGiB) };
export const COST: ColumnOf<Billed> = {
  title: "a month",
  align: "right",
  essential: true,
  cell: (row) => usd(row.monthlyUsd),
};

/** A table for each outcome that some row has, in the order of the titles. */
export function outcomeTables<Row extends { readonly outcome: string }>(
  titles: Readonly<Partial<Record<NoInfer<Row>["outcome"], string>>>,
  rows: readonly Row[],
  columns: readonly ColumnOf<NoInfer<Row>>[],
): Section[] {
  const byOutcome = groupedBy(rows, ({ outcome }): string => outcome);
  return Object.entries<string | undefined>(titles).flatMap(([outcome, title]) =>
    tableSection(title, byOutcome.get(outcome) ?? [], columns),
  );
}

/** The region, where a report has several. */
export function regionColumns({ regions }: Coverage): ColumnOf<{ region: string }>[] {
  return regions.length > 1 ? [column("region")] : [];
}

export function ageColumn<Key extends string>(since: Key, now: Date): ColumnOf<Record<Key, Date>> {
  return { title: "age", align: "right", cell: (row) => age(row[since], now) };
}

export function snapshotColumns(now: Date): ColumnOf<AuditedSnapshot>[] {
  return [column("id", "snapshot"), VOLUME_ID, SIZE, ageColumn("startedAt", now), { ...COST, cell: usdRange }];
}

/** `5h`, `12d`: as `--older-than` takes it. */
export function age(since: Date, now: Date): string {
  const hours = Math.max(0, Math.floor((now.getTime() - since.getTime()) / 3_600_000));
  return hours < 48 ? `${hours}h` : `${Math.floor(hours / 24)}d`;
}

/** `3 volumes (1,500 GiB, $120.00 a month)`. */
export function volumesAndCost(volumes: readonly Billed[]): string {
  const { sizeGiB, pricedUsd, unpriced } = sumOf(volumes);
  const cost =
    unpriced === volumes.length
      ? "cost unknown"
      : `${usd(pricedUsd)} a month${unpriced > 0 ? ` plus ${unpriced} of unknown cost` : ""}`;
  return `${counted(volumes.length, "volume")} (${gib(sizeGiB)}, ${cost})`;
}

/** `3 snapshots ($25.00 to $75.00 a month)`. */
export function snapshotsAndCost(snapshots: readonly AuditedSnapshot[]): string {
  return `${counted(snapshots.length, "snapshot")} (${snapshotCostText(sumOfCosts(snapshots))})`;
}

/** Says what the two ends of a range of costs are. */
export const SNAPSHOT_COST_NOTE =
  "The snapshots of one volume share their unchanged blocks. They cost at least as much as the data in the largest " +
  "of them, and at most as much as if they shared nothing.";

export function priceSection({ region, date }: Pick<PriceTable, "region" | "date">): Section {
  return { text: `Costs are estimates from the list prices for ${region}, ${date}.` };
}

/** The headline of every report that is partial. */
export function partialSections({ partial }: Coverage): Section[] {
  return partial
    ? [{ text: "This result is partial: ivol could not finish. The errors say why.", tone: "alarming" }]
    : [];
}

export function noteSections({ notes }: Coverage): Section[] {
  return notes.map((text) => ({ text }));
}

/** Money is summed unrounded, and rounded only here. */
export function reportAsJson(report: object): string {
  const round = (key: string, value: unknown): unknown =>
    typeof value === "number" && key.endsWith("Usd") ? toCents(value) : value;
  return jsonText(JSON.parse(JSON.stringify(report, round)) as object);
}
