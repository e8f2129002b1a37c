import { GP3_BASELINE } from "./volume-types";

/** A price for each unit above `above`, up to where the next tier starts. */
export interface PriceTier {
  readonly above: number;
  readonly usd: number;
}

export interface VolumePrice {
  readonly perGiB: number;
  /** In rising order. */
  readonly perIops?: readonly PriceTier[];
  /** For each MiB/s, in rising order. */
  readonly perThroughput?: readonly PriceTier[];
}

/** Monthly prices in USD. */
export interface PriceTable {
  readonly region: string;
  readonly date: string;
  readonly snapshotPerGiB: number;
  readonly volumes: Readonly<Record<string, VolumePrice>>;
}

export const LIST_PRICES: PriceTable = {
  region: "us-east-1",
  date: "2026-12",
  snapshotPerGiB: 0.05,
  volumes: {
    gp3: {
      perGiB: 0.08,
      perIops: [{ above: GP3_BASELINE.iops, usd: 0.005 }],
      perThroughput: [{ above: GP3_BASELINE.throughput, usd: 0.04 }],
    },
    gp2: { perGiB: 0.1 },
    io1: { perGiB: 0.125, perIops: [{ above: 0, usd: 0.065 }] },
    io2: {
      perGiB: 0.125,
      perIops: [
        { above: 0, usd: 0.065 },
        { above: 32_000, usd: 0.0455 },
        { above: 64_000, usd: 0.03185 },
      ],
    },
    st1: { perGiB: 0.045 },
    sc1: { perGiB: 0.015 },
    standard: { perGiB: 0.05 },
  },
};

export interface Priced {
  readonly type?: string | null;
  readonly sizeGiB?: number | null;
  readonly iops?: number | null;
  readonly throughput?: number | null;
}

/** What one volume costs a month, unrounded. `null` means unknown: a type with no price, or a missing figure. */
export function monthlyUsd(volume: Priced, prices: PriceTable = LIST_PRICES): number | null {
  const { type, sizeGiB, iops, throughput } = volume;
  const price = type != null && Object.hasOwn(prices.volumes, type) ? prices.volumes[type] : undefined;
  if (price === undefined || sizeGiB == null) return null;
  if (iops == null && price.perIops?.[0]?.above === 0) return null;
  return sizeGiB * price.perGiB + tiered(iops ?? 0, price.perIops) + tiered(throughput ?? 0, price.perThroughput);
}

function tiered(amount: number, tiers: readonly PriceTier[] = []): number {
  return tiers.reduce((sum, tier, index) => {
    const ceiling = Math.min(amount, tiers[index + 1]?.above ?? Infinity);
    return sum + Math.max(0, ceiling - tier.above) * tier.usd;
  }, 0);
}

/** The IOPS and MiB/s with which gp3 matches gp2 of this size, at gp2's best: 3 IOPS a GiB, or its burst. */
export function asGp3(sizeGiB: number): { iops: number; throughput: number } {
  return { iops: Math.min(Math.max(3 * sizeGiB, GP3_BASELINE.iops), 16_000), throughput: sizeGiB <= 170 ? 128 : 250 };
}
