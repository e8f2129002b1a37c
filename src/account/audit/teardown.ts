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
}

export const outlivesTeardown = ({ fate }: VolumeRow): boolean => fate === "retained" || fate === "will-be-retained";

export function teardownOf(
  volumes: readonly VolumeRow[],
  snapshots: readonly SnapshotRow[],
  prices: PriceBook,
): Teardown {
  const left = volumes.filter(outlivesTeardown);
  const { pricedUsd } = sumOf(left);
  const ofSlots = volumes.filter(({ fate, slot }) => fate === "deleted-with-cluster" && slot !== null);
  const finalSnapshots = ofSlots.map(({ sizeGiB, region }) => ({
    minMonthlyUsd: 0,
    maxMonthlyUsd: sizeGiB * prices.in(region).snapshotPerGiB,
  }));
  return {
    deletedVolumes: volumes.length - left.length,
    retainedVolumes: left.length,
    backups: countBackups(snapshots),
    unmeasuredVolumes: ofSlots.filter(({ latestSnapshot }) => latestSnapshot === null).length,
    ...sumOfCosts([{ minMonthlyUsd: pricedUsd, maxMonthlyUsd: pricedUsd }, ...snapshots, ...finalSnapshots]),
  };
}

export function countBackups(snapshots: readonly SnapshotRow[]): number {
  return new Set(snapshots.flatMap(({ backup }) => backup?.id ?? [])).size;
}

export function teardownCaveats({ backups, unmeasuredVolumes }: Teardown): string[] {
  return [
    backups > 0 && `Its ${counted(backups, "backup")} would never expire.`,
    unmeasuredVolumes > 0 &&
      `It would also pay for the final snapshots of ${counted(unmeasuredVolumes, "volume")} with no backup to measure them by.`,
  ].filter((text) => text !== false);
}
