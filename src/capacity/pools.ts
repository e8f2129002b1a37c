import { byText } from "../text/order";
import { UserError } from "../text/user-error";
import { listed } from "../text/wording";
import { type PoolCapacity, poolCapacities, type PoolUsage, rawFreeCapacity, type Redundancy } from "./arithmetic";
import type { PoolLayout } from "./ceph-pools";
import type { CephDf, DfPool } from "./ceph-reports";

export const METHODS = ["max-avail", "raw-free"] as const;
export type CapacityMethod = (typeof METHODS)[number];

/** Ceph divides in single precision. */
const CEPH_PRECISION = 1e-5;

export interface Ceph {
  readonly df: CephDf;
  readonly layouts?: readonly PoolLayout[];
  readonly method: CapacityMethod;
  /** For `raw-free`, in place of each pool's own redundancy. */
  readonly replicas?: number;
}

interface Pool extends DfPool {
  readonly reservedBytes: bigint;
  readonly crushRule?: number;
  readonly degraded?: boolean;
}

interface Measured {
  readonly pools: PoolCapacity[];
  /** What had to be assumed. */
  readonly notes: string[];
}

/** Joins Ceph's reports with what is reserved in each pool, and applies the method. Pools come in order of name. */
export function measurePools(ceph: Ceph, reserved: (pool: string) => bigint): Measured {
  const layouts = new Map(ceph.layouts?.map((layout) => [layout.name, layout]));
  const pools = ceph.df.pools
    .map((pool) => ({ ...withLayout(pool, layouts.get(pool.name)), reservedBytes: reserved(pool.name) }))
    .sort((a, b) => byText(a.name, b.name));
  if (ceph.layouts && pools.length > 0 && !pools.some((pool) => layouts.has(pool.name))) {
    throw new UserError("--ceph-pools names none of the pools in `ceph df`. Take both from the same cluster.");
  }
  const measured = ceph.method === "raw-free" ? byRawFree(pools, ceph) : byMaxAvail(pools, ceph);
  const degraded = pools.filter((pool) => pool.degraded).map((pool) => pool.name);
  if (degraded.length > 0) {
    measured.notes.push(
      `Copies are missing in ${listed(degraded, "and")}, so \`ceph df\` shows too much. These figures are for all copies.`,
    );
  }
  if (pools.some((pool) => pool.quotaBytes === undefined)) {
    measured.notes.push("Quotas are not known: `ceph df detail` has them.");
  }
  if (ceph.df.rounded) measured.notes.push("Ceph rounds the figures in its table; `-f json` gives exact ones.");
  return measured;
}

function withLayout(pool: DfPool, layout: PoolLayout | undefined): Omit<Pool, "reservedBytes"> {
  if (layout === undefined) return pool;
  const redundancy = redundancyOf(layout, pool.redundancy);
  return {
    ...pool,
    ...withAllCopies(pool, redundancy),
    redundancy,
    crushRule: layout.crushRule,
    // The table's quota is rounded, and the list's is not.
    quotaBytes: layout.quotaBytes || (pool.quotaBytes ?? layout.quotaBytes),
  };
}

/** The list states the number of replicas, but only hints at the k of k+m. `ceph df` tells it, unless it is degraded. */
function redundancyOf({ erasureCoded, redundancy }: PoolLayout, seen: Redundancy | undefined): Redundancy {
  const isWholeCode = seen !== undefined && seen.raw > seen.data && redundancy.raw % seen.raw === 0;
  return erasureCoded && isWholeCode ? seen : redundancy;
}

/** Ceph divides by the copies that exist, so with one of three OSDs down, stored and max avail both grow by half. */
function withAllCopies({ raw, maxAvailBytes = 0n }: DfPool, redundancy: Redundancy): Partial<Pool> {
  if (raw === undefined) return {};
  const forUsers = (bytes: bigint): bigint => (bytes * BigInt(redundancy.data)) / BigInt(redundancy.raw);
  const whole = { storedBytes: forUsers(raw.storedBytes), maxAvailBytes: forUsers(raw.availBytes) };
  return Number(maxAvailBytes - 1n) > Number(whole.maxAvailBytes) * (1 + CEPH_PRECISION)
    ? { ...whole, degraded: true }
    : {};
}

function byMaxAvail(pools: readonly Pool[], { df, layouts, replicas }: Ceph): Measured {
  const usages = pools.map(({ maxAvailBytes, ...pool }) => {
    if (maxAvailBytes !== undefined) return { ...pool, maxAvailBytes };
    throw new UserError(
      `Ceph's report has no max_avail for the pool ${pool.name}, as in releases before 0.84. ` +
        "Use `--method raw-free --replicas N`.",
    );
  });
  const notes: string[] = [];
  const unplaced = pools.filter((pool) => pool.crushRule === undefined).map((pool) => pool.name);
  if (layouts === undefined && pools.length > 1) {
    notes.push("All pools are assumed to share the same disks; --ceph-pools tells them apart.");
  } else if (unplaced.length > 0 && pools.length > 1) {
    notes.push(`Assumed to share disks with every pool, for want of a CRUSH rule: ${listed(unplaced, "and")}.`);
  }
  if (replicas !== undefined) notes.push("--replicas is not used: max avail already allows for replicas.");
  return { pools: poolCapacities(usages, (a, b) => shareDisks(a, b, df)), notes };
}

/**
 * Different rules do not prove different disks: Rook makes a rule for each pool, and so does every erasure code.
 * Such pools give themselves away by seeing the same raw space, or together more of it than the cluster has.
 */
function shareDisks(a: Pool & PoolUsage, b: Pool & PoolUsage, { rawFreeBytes, rounded }: CephDf): boolean {
  if (a.crushRule === undefined || b.crushRule === undefined || a.crushRule === b.crushRule) return true;
  const [rawA, rawB] = [rawAvail(a), rawAvail(b)];
  const tolerance = rounded ? 0.1 : 0.001;
  if (Math.abs(rawA - rawB) <= tolerance * Math.max(rawA, rawB)) return true;
  return rawFreeBytes !== undefined && rawA + rawB > Number(rawFreeBytes) * (1 + tolerance);
}

function rawAvail({ maxAvailBytes, redundancy = { raw: 1, data: 1 } }: PoolUsage): number {
  return (Number(maxAvailBytes) * redundancy.raw) / redundancy.data;
}

function byRawFree(pools: readonly Pool[], { df: { rawFreeBytes }, replicas }: Ceph): Measured {
  if (rawFreeBytes === undefined) {
    throw new UserError("--method raw-free needs the cluster's free space, from the top of `ceph df`. Give all of it.");
  }
  return {
    pools: pools.map((pool) => {
      const redundancy = replicas === undefined ? pool.redundancy : { raw: replicas, data: 1 };
      if (redundancy !== undefined) return rawFreeCapacity(pool, rawFreeBytes, redundancy);
      throw new UserError(
        `--method raw-free needs the replicas of the pool ${pool.name}. Give --replicas N, or --ceph-pools FILE.`,
      );
    }),
    notes: ["The raw-free method counts written data twice, and leaves out the full ratio and other pools' promises."],
  };
}
