/** How the Price List API names EBS's prices. */
import { LIST_PRICES, type PriceTable, type PriceTier, type VolumePrice } from "./prices";

export interface Product {
  /** Such as `EU-EBS:VolumeP-IOPS.io2.tier2`. In us-east-1 it has no prefix. */
  readonly usageType: string;
  readonly volumeType: string;
  readonly rates: readonly { readonly unit: string; readonly usd: number }[];
}

const USAGE_TYPE = /^(?:\w+-)?EBS:([\w-]+)(?:\.\w+(?:\.tier(\d))?)?$/;

/** For each kind of usage, the units that it is sold in, and how many of ours make one. */
const UNITS: Readonly<Record<string, Readonly<Record<string, number>>>> = {
  VolumeUsage: { "gb-mo": 1, "gb-month": 1 },
  "VolumeP-IOPS": { "iops-mo": 1 },
  "VolumeP-Throughput": { "gibps-mo": 1024, "mibps-mo": 1 },
};

/**
 * A region's table, or nothing if the list has no price for its snapshots. The list does not say where a tier starts,
 * so that comes from the built-in table. A type whose products don't fit its tiers is left out, and costs `unknown`.
 */
export function priceTableOf(products: readonly Product[], region: string, date: string): PriceTable | undefined {
  const snapshots = products.filter(({ usageType }) => /^(\w+-)?EBS:SnapshotUsage$/.test(usageType));
  const snapshotPerGiB = onlyRate(snapshots, "VolumeUsage");
  if (snapshotPerGiB === undefined) return undefined;
  const types = new Set(products.map(({ volumeType }) => volumeType));
  const volumes = [...types].flatMap((type): [string, VolumePrice][] => {
    const own = products.filter(({ volumeType }) => volumeType === type);
    const price = volumePrice(own, LIST_PRICES.volumes[type]);
    return price ? [[type, price]] : [];
  });
  return { region, date, snapshotPerGiB, volumes: Object.fromEntries(volumes) };
}

function volumePrice(products: readonly Product[], builtIn: VolumePrice | undefined): VolumePrice | undefined {
  const sold = (usage: string): Product[] => products.filter((each) => USAGE_TYPE.exec(each.usageType)?.[1] === usage);
  const tiers = (usage: string, known: readonly PriceTier[] = []): PriceTier[] | undefined => {
    const priced = known.flatMap(({ above }, at) => {
      const ofTier = sold(usage).filter(({ usageType }) => Number(USAGE_TYPE.exec(usageType)?.[2] ?? 1) === at + 1);
      const usd = onlyRate(ofTier, usage);
      return usd === undefined ? [] : { above, usd };
    });
    return priced.length === known.length && sold(usage).length === known.length ? priced : undefined;
  };
  const perGiB = onlyRate(sold("VolumeUsage"), "VolumeUsage");
  const perIops = tiers("VolumeP-IOPS", builtIn?.perIops);
  const perThroughput = tiers("VolumeP-Throughput", builtIn?.perThroughput);
  return perGiB !== undefined && perIops && perThroughput ? { perGiB, perIops, perThroughput } : undefined;
}

/** The products' price in our unit, unless they have none, several, or one in a unit that we don't know. */
function onlyRate(products: readonly Product[], usage: string): number | undefined {
  const rates = products.flatMap(({ rates }) => rates);
  const prices = new Set(rates.map(({ unit, usd }) => usd / (UNITS[usage]?.[unit.toLowerCase()] ?? NaN)));
  const [price = NaN] = prices;
  return prices.size === 1 && price >= 0 ? price : undefined;
}
