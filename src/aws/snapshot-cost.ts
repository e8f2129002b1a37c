/** What snapshots cost. EC2 does not say which blocks a volume's snapshots share, so the answer is a range. */
import { groupedBy } from "../text/order";
import { toCents, usd } from "../text/units";

export interface SizedSnapshot {
  /** Snapshots with the same `volumeId` share their unchanged blocks. */
  readonly volumeId: string;
  /** The size of its volume. */
  readonly sizeGiB: number;
  /** All the written blocks that it holds, shared or not. `null` where EC2 does not say, as while it is pending. */
  readonly fullSizeGiB: number | null;
}

export interface SnapshotCost {
  /** The cost if each volume's snapshots hold no block beyond those of the largest. */
  readonly minMonthlyUsd: number;
  /** The cost if no two snapshots share a block. */
  readonly maxMonthlyUsd: number;
}

/** Each snapshot's share of the range. The largest snapshot of a volume carries that volume's whole minimum. */
export function snapshotShares<Sized extends SizedSnapshot>(
  snapshots: readonly Sized[],
  perGiB: number,
): Map<Sized, SnapshotCost> {
  const shares = new Map<Sized, SnapshotCost>();
  for (const ofVolume of groupedBy(snapshots, ({ volumeId }) => volumeId).values()) {
    const largest = ofVolume.reduce((a, b) => ((b.fullSizeGiB ?? 0) >= (a.fullSizeGiB ?? 0) ? b : a));
    for (const snapshot of ofVolume) {
      shares.set(snapshot, {
        minMonthlyUsd: snapshot === largest ? (snapshot.fullSizeGiB ?? 0) * perGiB : 0,
        maxMonthlyUsd: (snapshot.fullSizeGiB ?? snapshot.sizeGiB) * perGiB,
      });
    }
  }
  return shares;
}

export function sumOfCosts(costs: readonly SnapshotCost[]): SnapshotCost {
  return {
    minMonthlyUsd: costs.reduce((sum, { minMonthlyUsd }) => sum + minMonthlyUsd, 0),
    maxMonthlyUsd: costs.reduce((sum, { maxMonthlyUsd }) => sum + maxMonthlyUsd, 0),
  };
}

export function snapshotCost(snapshots: readonly SizedSnapshot[], perGiB: number): SnapshotCost {
  return sumOfCosts([...snapshotShares(snapshots, perGiB).values()]);
}

/** `$12.00 to $340.00`, or one figure where the two are the same. */
export function usdRange({ minMonthlyUsd: min, maxMonthlyUsd: max }: SnapshotCost): string {
  return toCents(min) === toCents(max) ? usd(min) : `${usd(min)} to ${usd(max)}`;
}

export function snapshotCostText(cost: SnapshotCost): string {
  return `${usdRange(cost)} a month`;
}
