import { groupOf } from "../../aws/ownership";
import { type SnapshotCost, snapshotShares } from "../../aws/snapshot-cost";
import { TAG } from "../../aws/tags";
import type { Snapshot } from "../../cloud/records";
import type { AuditedVolume } from "./fates";
import type { PriceBook } from "./price-book";
import { managingTool } from "./snapshot-owners";

/** One snapshot of an audit, as it stands in the JSON. */
export interface AuditedSnapshot extends SnapshotCost {
  readonly id: string;
  readonly region: string;
  readonly volumeId: string;
  readonly group: string | null;
  readonly device: string | null;
  readonly sizeGiB: number;
  readonly fullSizeGiB: number | null;
  readonly startedAt: Date;
  /** The other tool that keeps track of it, such as Velero. */
  readonly managedBy: string | null;
  /** Its cost if it held its whole volume and shared no block. Reports lead with `minMonthlyUsd` instead. */
  readonly monthlyUsd: number;
}

export interface Totals {
  readonly retainedGiB: number;
  /** Of the retained volumes; `null` if one of them has no known price. */
  readonly monthlyUsd: number | null;
  readonly snapshotsMonthlyUsd: number;
}

/** Describes these snapshots of a region, in their order. Each has its share of what they cost together. */
export function auditSnapshots(snapshots: readonly Snapshot[], region: string, prices: PriceBook): AuditedSnapshot[] {
  const { snapshotPerGiB } = prices.in(region);
  // A copy names no real volume, so its tags tell which other copies it shares blocks with.
  const sourceOf = ({ isCopy, volumeId, tags }: Snapshot): string =>
    isCopy ? JSON.stringify([TAG.backupOf, TAG.slot, TAG.generation, TAG.device].map((key) => tags[key])) : volumeId;
  const sized = snapshots.map((snapshot) => ({ ...snapshot, volumeId: sourceOf(snapshot) }));
  const shares = snapshotShares(sized, snapshotPerGiB);
  return snapshots.map((snapshot, index) => {
    const { id, volumeId, sizeGiB, fullSizeGiB, startedAt, tags } = snapshot;
    return {
      ...{ id, region, volumeId, group: groupOf(tags) ?? null, device: tags[TAG.device] ?? null },
      ...{ sizeGiB, fullSizeGiB, startedAt, managedBy: managingTool(snapshot), monthlyUsd: sizeGiB * snapshotPerGiB },
      ...shares.get(sized[index]!)!,
    };
  });
}

export interface Billed {
  readonly sizeGiB: number;
  readonly monthlyUsd: number | null;
}

/** `pricedUsd` leaves out the `unpriced` items. */
export function sumOf(items: readonly Billed[]): { sizeGiB: number; pricedUsd: number; unpriced: number } {
  return {
    sizeGiB: items.reduce((sum, { sizeGiB }) => sum + sizeGiB, 0),
    pricedUsd: items.reduce((sum, { monthlyUsd }) => sum + (monthlyUsd ?? 0), 0),
    unpriced: items.filter(({ monthlyUsd }) => monthlyUsd === null).length,
  };
}

/** `null` if one of the items has no known price. */
export function totalOf(items: readonly Billed[]): number | null {
  const { pricedUsd, unpriced } = sumOf(items);
  return unpriced > 0 ? null : pricedUsd;
}

export function totalsOf(volumes: readonly AuditedVolume[], snapshots: readonly AuditedSnapshot[]): Totals {
  const retained = volumes.filter(({ fate }) => fate === "retained");
  return {
    retainedGiB: sumOf(retained).sizeGiB,
    monthlyUsd: totalOf(retained),
    snapshotsMonthlyUsd: sumOf(snapshots).pricedUsd,
  };
}
