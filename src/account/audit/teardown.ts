/** What a cluster costs once it is torn down. It is the same sum before the teardown and after it. */
import { type SnapshotCost, sumOfCosts } from "../../aws/snapshot-cost";
import { counted } from "../../text/wording";
import type { PriceBook } from "../inventory/price-book";
import { sumOf } from "../inventory/totals";
import type { SnapshotRow, VolumeRow } from "./rows";

export interface Teardown extends SnapshotCost {
  readonly deletedVolumes: number;
  readonly retainedVolumes: number;
  /** Deleting a group deletes its backup policies, so none of these will expire. */
  readonly backups: number;
  /** The slots' volumes that have no snapshot yet. The size of their final snapshots counts only in the maximum. */
  readonly unmeasuredVolumes: number;
  /** The slots' volumes that were applied with `finalSnapshot: false`. */
  readonly volumesWithoutFinalSnapshot: number;
}

export const outlivesTeardown = ({ fate }: VolumeRow): boolean => fate === "retained" || fate === "will-be-retained";

export function teardownOf(
  volumes: readonly VolumeRow[],
  snapshots: readonly SnapshotRow[],
  prices: PriceBook,
): Teardown {
  const left = volumes.filter(outlivesTeardown);
  const { pricedUsd } = sumOf(left);
  const deleted = volumes.filter(({ fate }) => fate === "deleted-with-cluster");
  const snapshotted = deleted.filter(({ finalSnapshot }) => finalSnapshot);
  const finalSnapshots = snapshotted.map(({ sizeGiB, region }) => ({
    minMonthlyUsd: 0,
    maxMonthlyUsd: sizeGiB * prices.in(region).snapshotPerGiB,
  }));
  return {
    deletedVolumes: volumes.length - left.length,
    retainedVolumes: left.length,
    backups: countBackups(snapshots),
    unmeasuredVolumes: snapshotted.filter(({ latestSnapshot }) => latestSnapshot === null).length,
    volumesWithoutFinalSnapshot: deleted.filter(({ finalSnapshot }) => finalSnapshot === false).length,
    ...sumOfCosts([{ minMonthlyUsd: pricedUsd, maxMonthlyUsd: pricedUsd }, ...snapshots, ...finalSnapshots]),
  };
}

export function countBackups(snapshots: readonly SnapshotRow[]): number {
  return new Set(snapshots.flatMap(({ backup }) => backup?.id ?? [])).size;
}

export function teardownCaveats({ backups, unmeasuredVolumes, volumesWithoutFinalSnapshot: bare }: Teardown): string[] {
  return [
    backups > 0 && `Its ${counted(backups, "backup")} would never expire.`,
    unmeasuredVolumes > 0 &&
      `It would also pay for the final snapshots of ${counted(unmeasuredVolumes, "volume")} with no backup to measure them by.`,
    bare > 0 && `With \`finalSnapshot: false\`, ${counted(bare, "volume")} would leave no final snapshot.`,
  ].filter((text) => text !== false);
}
