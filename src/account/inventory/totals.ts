import { groupOf } from "../../aws/ownership";
import { TAG } from "../../aws/tags";
import type { Snapshot } from "../../cloud/records";
import type { AuditedVolume } from "./fates";
import type { PriceBook } from "./price-book";

/** One snapshot of an audit, as it stands in the JSON. */
export interface AuditedSnapshot {
  readonly id: string;
  readonly region: string;
  readonly volumeId: string;
  readonly group: string | null;
  readonly device: string | null;
  readonly sizeGiB: number;
  readonly startedAt: Date;
  /** An upper bound: a snapshot stores only written blocks, and shares them with its neighbours. */
  readonly monthlyUsd: number;
}

export interface Totals {
  readonly retainedGiB: number;
  /** Of the retained volumes; `null` if one of them has no known price. */
  readonly monthlyUsd: number | null;
  readonly snapshotsMonthlyUsd: number;
}

export function auditSnapshot(snapshot: Snapshot, region: string, prices: PriceBook): AuditedSnapshot {
  const { id, volumeId, sizeGiB, startedAt, tags } = snapshot;
  const [group, device] = [groupOf(tags) ?? null, tags[TAG.device] ?? null];
  return {
    id,
    region,
    volumeId,
    group,
    device,
    sizeGiB,
    startedAt,
    monthlyUsd: sizeGiB * prices.in(region).snapshotPerGiB,
  };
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
