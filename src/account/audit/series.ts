/** A long list of backups as one row for each slot. */
import { type SnapshotCost, sumOfCosts } from "../../aws/snapshot-cost";
import { groupedBy } from "../../text/order";
import type { SnapshotRow } from "./rows";
import { countBackups } from "./teardown";

/** Up to this many backups of a slot are listed snapshot by snapshot. */
const MOST_LISTED = 3;

/** The backups of one slot in one region, or of a group that has no slots. */
export interface BackupSeries
  extends SnapshotCost, Pick<SnapshotRow, "account" | "region" | "cluster" | "group" | "slot"> {
  readonly snapshots: readonly SnapshotRow[];
  readonly count: number;
  /** How many of them no policy will expire. */
  readonly lasting: number;
  readonly oldest: Date;
  readonly newest: Date;
}

export function inSeries(rows: readonly SnapshotRow[]): { series: BackupSeries[]; singles: SnapshotRow[] } {
  const backedUp = rows.filter(({ backup }) => backup !== null);
  const series = [
    ...groupedBy(backedUp, (row) =>
      JSON.stringify([row.account, row.region, row.cluster, row.group, row.slot]),
    ).values(),
  ]
    .map(seriesOf)
    .filter(({ count }) => count > MOST_LISTED);
  const summarised = new Set(series.flatMap(({ snapshots }) => snapshots));
  return { series, singles: rows.filter((row) => !summarised.has(row)) };
}

function seriesOf(snapshots: readonly SnapshotRow[]): BackupSeries {
  const { account, region, cluster, group, slot } = snapshots[0]!;
  const times = snapshots.map(({ backup }) => backup!.takenAt).sort((a, b) => +a - +b);
  return {
    ...{ account, region, cluster, group, slot, snapshots },
    count: countBackups(snapshots),
    lasting: countBackups(snapshots.filter(({ backup }) => backup!.lasting !== null)),
    oldest: times[0]!,
    newest: times.at(-1)!,
    ...sumOfCosts(snapshots),
  };
}

export const toDay = (date: Date): string => date.toISOString().slice(0, 10);

export function dateRange({ oldest, newest }: BackupSeries): string {
  return `${toDay(oldest)} to ${toDay(newest)}`;
}
