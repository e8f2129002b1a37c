/** Backups as one row for each slot and each reason why they are kept. */
import { type SnapshotCost, sumOfCosts } from "../../aws/snapshot-cost";
import { groupedBy, sortedBy } from "../../text/order";
import { LASTING_REASONS } from "../backups/expiry";
import type { SnapshotRow } from "./rows";
import { countBackups } from "./teardown";

/** The backups of one slot in one region, or of a group that has no slots, that are kept for the same reason. */
export interface BackupSeries
  extends SnapshotCost, Pick<SnapshotRow, "account" | "region" | "cluster" | "group" | "slot"> {
  readonly snapshots: readonly SnapshotRow[];
  readonly count: number;
  /** Why no policy will expire them, if none will. */
  readonly why: string | null;
  readonly oldest: Date;
  /** The day on which they were taken, or the first and the last day. */
  readonly days: string;
}

export function inSeries(rows: readonly SnapshotRow[]): { series: BackupSeries[]; singles: SnapshotRow[] } {
  const groups = groupedBy(
    rows.filter(({ backup }) => backup !== null),
    (row) => JSON.stringify([row.account, row.region, row.cluster, row.group, row.slot, row.backup!.lasting]),
  );
  const series = [...groups.values()].map(seriesOf);
  return {
    series: sortedBy(series, (row) => [
      row.account,
      row.region,
      row.cluster,
      row.group,
      row.slot,
      row.oldest.toISOString(),
    ]),
    singles: rows.filter(({ backup }) => backup === null),
  };
}

function seriesOf(snapshots: readonly SnapshotRow[]): BackupSeries {
  const { account, region, cluster, group, slot, backup } = snapshots[0]!;
  const times = snapshots.map((each) => each.backup!.takenAt).sort((a, b) => +a - +b);
  const [first, last] = [toDay(times[0]!), toDay(times.at(-1)!)];
  return {
    ...{ account, region, cluster, group, slot, snapshots },
    count: countBackups(snapshots),
    why: backup!.lasting && LASTING_REASONS[backup!.lasting],
    oldest: times[0]!,
    days: first === last ? first : `${first} to ${last}`,
    ...sumOfCosts(snapshots),
  };
}

export const toDay = (date: Date): string => date.toISOString().slice(0, 10);
