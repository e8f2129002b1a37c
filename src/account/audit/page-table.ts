/** The table of the audit's page: a row for each volume and snapshot, and one for each series of backups. */
import type { Cell, Page, PageColumn } from "../../report/page";
import { gib, usd } from "../../text/units";
import { counted } from "../../text/wording";
import { age } from "../report-parts";
import { accountName, type Audit } from "./audit";
import { type AuditRow, type BinRow, createdAtOf, isVolume, leastCost } from "./rows";
import { type BackupSeries, inSeries, toDay } from "./series";

export const NO_OWNER = "no owner";

interface TableEntry extends Pick<AuditRow, "account" | "region" | "cluster" | "sizeGiB"> {
  readonly name: string;
  /** A cell with no value is left out of the sum. */
  readonly cost: Cell;
  readonly why: string;
  readonly since: Date;
  readonly type: string;
  readonly group: string | null;
  readonly tags: AuditRow["tags"];
}

const summed = (amount: number | null): Cell => ({ text: usd(amount), value: amount });

function ofRow(row: AuditRow): TableEntry {
  const entry = { ...row, name: row.id, cost: summed(leastCost(row).monthlyUsd), since: createdAtOf(row) };
  const why = row.idle?.replace("-", " ") ?? "in use";
  if (!isVolume(row))
    return { ...entry, type: "snapshot", why: row.managedBy ? `${why}; managed by ${row.managedBy}` : why };
  const edit = `from before a restore; remove generation ${row.generation} under previous, in slot ${row.slot}`;
  return { ...entry, type: row.type, why: row.idle === "previous" ? edit : why };
}

function ofSeries(series: BackupSeries): TableEntry {
  const { count, days, why, slot, snapshots, oldest } = series;
  const volumeSizes = new Map(snapshots.map(({ device, sizeGiB }) => [device, sizeGiB]));
  return {
    ...series,
    name: counted(count, "backup") + (slot === null ? "" : ` of slot ${slot}`),
    cost: summed(series.minMonthlyUsd),
    why: why === null ? days : `${days}; kept until deleted: ${why}`,
    sizeGiB: [...volumeSizes.values()].reduce((sum, size) => sum + size, 0),
    since: oldest,
    type: counted(snapshots.length, "snapshot"),
    tags: snapshots.at(-1)!.tags,
  };
}

function ofBinned(row: BinRow): TableEntry {
  const why = `in the Recycle Bin until ${toDay(row.expiresAt)}`;
  const cost = { text: `(${usd(row.monthlyUsd)})`, value: null };
  const cluster = row.cluster ?? "unknown";
  return { ...row, cluster, name: row.id, cost, why, since: row.deletedAt, group: null, tags: {} };
}

export function pageTable(audit: Audit): Page["table"] {
  const { series, singles } = inSeries(audit.snapshots);
  const entries = [
    ...[...audit.volumes, ...singles].map(ofRow),
    ...series.map(ofSeries),
    ...audit.recycleBin.map(ofBinned),
  ];
  entries.sort((a, b) => (b.cost.value ?? 0) - (a.cost.value ?? 0));
  const columns = columnsOf(audit);
  return { columns, rows: entries.map((entry) => columns.map(({ cell }) => cell(entry))) };
}

type EntryColumn = PageColumn & { cell: (entry: TableEntry) => Cell };

function columnsOf({ accounts, tagKeys, at }: Audit): EntryColumn[] {
  const names = new Map(accounts.map((account) => [account.id, accountName(account)]));
  const text = (title: string, of: (entry: TableEntry) => string | null | undefined): EntryColumn => ({
    title,
    cell: (entry) => ({ text: of(entry) ?? "" }),
  });
  return [
    text("Id", ({ name }) => name),
    { title: "A month", numeric: true, summed: true, cell: ({ cost }) => cost },
    text("Owner", ({ cluster }) => cluster ?? NO_OWNER),
    text("Why", ({ why }) => why),
    ...tagKeys.map((key) => text(key, ({ tags }) => (Object.hasOwn(tags, key) ? tags[key] : null))),
    { title: "Size", numeric: true, cell: ({ sizeGiB }) => ({ text: gib(sizeGiB), value: sizeGiB }) },
    { title: "Age", numeric: true, cell: ({ since }) => ({ text: age(since, at), value: +at - +since }) },
    text("Type", ({ type }) => type),
    text("Group", ({ group }) => group),
    text("Account", ({ account }) => names.get(account)),
    text("Region", ({ region }) => region),
  ];
}
