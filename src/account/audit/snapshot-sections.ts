/** The part of the audit's text that is about snapshots and the Recycle Bin. */
import { usdRange } from "../../aws/snapshot-cost";
import { type ColumnOf, type Section, tableSection } from "../../report/document";
import { groupedBy } from "../../text/order";
import { counted, thousands } from "../../text/wording";
import { LASTING_REASONS } from "../backups/expiry";
import {
  column,
  COST,
  DEVICE,
  GROUP,
  SIZE,
  SLOT,
  snapshotColumns,
  snapshotsAndCost,
  VOLUME,
  volumesAndCost,
} from "../report-parts";
import type { Audit } from "./audit";
import { IDLE_KINDS, IDLE_TITLES } from "./idle";
import type { AuditRow, SnapshotRow } from "./rows";
import { type BackupSeries, dateRange, inSeries, toDay } from "./series";
import { placeColumns } from "./wording";

const WHY_LASTING: readonly ColumnOf<SnapshotRow>[] = [
  { title: "why", essential: true, cell: ({ backup }) => (backup?.lasting ? LASTING_REASONS[backup.lasting] : null) },
  GROUP,
  SLOT,
  DEVICE,
];

const SERIES_COLUMNS: readonly ColumnOf<BackupSeries>[] = [
  GROUP,
  SLOT,
  { title: "backups", align: "right", essential: true, cell: ({ count }) => thousands(count) },
  { title: "never expire", align: "right", cell: ({ lasting }) => thousands(lasting) },
  { title: "taken", essential: true, cell: dateRange },
  { ...COST, cell: usdRange },
];

/** With no cluster, a table for each reason why snapshots are listed. A cluster's shows only its lasting backups apart. */
export function snapshotSections(audit: Audit): Section[] {
  const { cluster, at } = audit;
  const { series, singles } = inSeries(audit.snapshots);
  const [id, ...rest] = snapshotColumns(at);
  const place = [...placeColumns(audit), ...(cluster === null ? [column("cluster", "owner")] : [])];
  const tool = { ...column("managedBy", "managed by"), optional: true, essential: true };
  const byKind = groupedBy(singles, ({ idle }): AuditRow["idle"] =>
    cluster === null || idle === "abandoned-backup" ? idle : null,
  );
  const backups = counted(
    series.reduce((sum, { count }) => sum + count, 0),
    "backup",
  );
  return [
    ...tableSection(
      `Backups: ${backups} in ${snapshotsAndCost(series.flatMap(({ snapshots }) => snapshots))}`,
      series,
      [...place, ...SERIES_COLUMNS],
    ),
    ...[...IDLE_KINDS, null].flatMap((kind) => {
      const rows = byKind.get(kind) ?? [];
      const title = `${kind === null ? "Snapshots" : IDLE_TITLES[kind]}: ${snapshotsAndCost(rows)}`;
      return tableSection(title, rows, [
        id!,
        ...place,
        ...rest,
        tool,
        ...(kind === "abandoned-backup" ? WHY_LASTING : []),
      ]);
    }),
  ];
}

export function recycleBinSections(audit: Audit): Section[] {
  const { recycleBin } = audit;
  return tableSection(`In the Recycle Bin, billed until they expire: ${volumesAndCost(recycleBin)}`, recycleBin, [
    VOLUME,
    ...placeColumns(audit),
    { title: "owner", cell: ({ cluster }) => cluster ?? "unknown" },
    SIZE,
    COST,
    { title: "expires", essential: true, cell: ({ expiresAt }) => toDay(expiresAt) },
  ]);
}
