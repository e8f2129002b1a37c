/** The part of the audit's text that is about snapshots and the Recycle Bin. */
import { usdRange } from "../../aws/snapshot-cost";
import { type ColumnOf, type Section, tableSection } from "../../report/document";
import { groupedBy } from "../../text/order";
import { thousands } from "../../text/wording";
import {
  column,
  COST,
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
import { type BackupSeries, inSeries, toDay } from "./series";
import { placeColumns } from "./wording";

const SERIES_COLUMNS: readonly ColumnOf<BackupSeries>[] = [
  GROUP,
  SLOT,
  { title: "backups", align: "right", essential: true, cell: ({ count }) => thousands(count) },
  column("days", "taken"),
  { ...COST, cell: usdRange },
  { ...column("why"), optional: true, essential: true },
];

/** Backups go by whether they expire. With no cluster, the other snapshots go by why they are idle. */
export function snapshotSections(audit: Audit): Section[] {
  const { cluster, at, partial } = audit;
  const { series, singles } = inSeries(audit.snapshots);
  const [id, ...rest] = snapshotColumns(at);
  const place = [...placeColumns(audit), ...(cluster === null ? [column("cluster", "owner")] : [])];
  const tool = { ...column("managedBy", "managed by"), optional: true, essential: true };
  const backups = (title: string, areLasting: boolean): Section[] => {
    const rows = series.filter(({ why }) => (why !== null) === areLasting);
    const cost = snapshotsAndCost(rows.flatMap(({ snapshots }) => snapshots));
    return tableSection(`${title}: ${cost}`, rows, [...place, ...SERIES_COLUMNS]);
  };
  const byKind = groupedBy(singles, ({ idle }) => (cluster === null ? idle : null));
  const others = series.length > 0 ? "Other snapshots" : "Snapshots";
  return [
    ...backups("Backups that never expire", true),
    // A partial audit may not have read the policies.
    ...backups(partial ? "Backups that may or may not expire" : "Backups that a policy will expire", false),
    ...[...IDLE_KINDS, null].flatMap((kind) => {
      const rows = byKind.get(kind) ?? [];
      const title = `${kind === null ? others : IDLE_TITLES[kind]}: ${snapshotsAndCost(rows)}`;
      return tableSection(title, rows, [id!, ...place, ...rest, tool]);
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
