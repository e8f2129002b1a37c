/** The audit as one table for a spreadsheet, in which `kind` tells volumes from snapshots and from what is gone. */
import type { Table } from "../../report/document";
import type { Audit } from "./audit";
import type { AuditRow, VolumeRow } from "./rows";

/** Spreadsheets count on these positions, so a new column goes at the end of `AFTER_TAGS`. */
const COLUMNS = [
  ...["kind", "id", "region", "fate", "reason", "cluster", "group", "slot", "device", "instanceId", "volumeId", "zone"],
  ...["sizeGiB", "type", "iops", "throughput", "createdAt", "latestSnapshot", "persistentVolume", "monthlyUsd"],
  ...["prices", "partial", "account", "accountName", "idle"],
];
const AFTER_TAGS = ["minMonthlyUsd", "maxMonthlyUsd", "managedBy", "expiresAt"];

type CsvValue = string | number | boolean | Date | null | undefined;
type CsvRecord = Readonly<Record<string, CsvValue>>;

export function auditRecords(audit: Audit): Table {
  const { tagKeys, partial } = audit;
  const names = new Map(audit.accounts.map(({ id, name, profile }) => [id, name ?? profile]));
  const text = (value: CsvValue): string => (value instanceof Date ? value.toISOString() : String(value ?? ""));
  const line = (cells: CsvRecord, tags?: AuditRow["tags"]): string[] => {
    const all: CsvRecord = { ...cells, partial, accountName: names.get(cells.account as string) };
    return [
      ...COLUMNS.map((key) => all[key]),
      ...tagKeys.map((key) => tags?.[key]),
      ...AFTER_TAGS.map((key) => all[key]),
    ].map(text);
  };
  const priced = ({ region, monthlyUsd }: Pick<VolumeRow, "region" | "monthlyUsd">): CsvRecord => ({
    monthlyUsd: monthlyUsd?.toFixed(2) ?? "unknown",
    prices: `list ${audit.pricesByRegion[region]?.region} ${audit.pricesByRegion[region]?.date}`,
  });
  // A tag that is called as one of our columns gets a title of its own.
  const tagTitles = tagKeys.map((key) => ([...COLUMNS, ...AFTER_TAGS].includes(key) ? `tag:${key}` : key));
  return {
    columns: [...COLUMNS, ...tagTitles, ...AFTER_TAGS].map((title) => ({ title })),
    rows: [
      ...audit.volumes.map((row) =>
        line({ kind: "volume", ...row, tags: null, latestSnapshot: row.latestSnapshot?.id, ...priced(row) }, row.tags),
      ),
      ...audit.snapshots.map(({ tags, ...row }) => {
        const range = { minMonthlyUsd: row.minMonthlyUsd.toFixed(2), maxMonthlyUsd: row.maxMonthlyUsd.toFixed(2) };
        return line(
          { kind: "snapshot", ...row, backup: null, createdAt: row.startedAt, ...priced(row), ...range },
          tags,
        );
      }),
      ...audit.recycleBin.map((row) => line({ kind: "recycle-bin", ...row, ...priced(row) })),
      ...audit.missing.map((volume) => line({ kind: "missing", ...volume, fate: null })),
      ...audit.danglingPersistentVolumes.map(({ name, volumeId }) =>
        line({ kind: "dangling", id: volumeId, persistentVolume: name }),
      ),
    ],
  };
}
