/** A pool takes `raw` bytes of disk for every `data` bytes stored: 3 for 1 with three replicas, 6 for 4 with 4+2. */
export interface Redundancy {
  readonly raw: number;
  readonly data: number;
}

/** What Ceph and Kubernetes say of a pool. Every figure is in users' bytes. */
export interface PoolUsage {
  readonly name: string;
  readonly storedBytes: bigint;
  readonly maxAvailBytes: bigint;
  /** What Kubernetes has promised from the pool, written or not. */
  readonly reservedBytes: bigint;
  /** @default - none, which is also what 0 means */
  readonly quotaBytes?: bigint;
  /** @default - pools are compared by their `maxAvailBytes` */
  readonly redundancy?: Redundancy;
}

export interface PoolCapacity {
  readonly name: string;
  readonly totalBytes: bigint;
  readonly storedBytes: bigint;
  readonly reservedBytes: bigint;
  /** The part of the total that other pools on the same disks have promised, and not yet written. */
  readonly sharedBytes: bigint;
  /** What can still be promised. Negative if the pool is over-committed. */
  readonly availableBytes: bigint;
}

/** Ceph allows a replicated pool no more. */
const MOST_REPLICAS = 10n;

/**
 * What each pool can still promise: total − max(reserved, stored) − shared, where total = stored + max avail.
 * All pools are on the same disks, unless `shareDisks` says otherwise of a pair.
 */
export function poolCapacities<Pool extends PoolUsage>(
  pools: readonly Pool[],
  shareDisks: (a: Pool, b: Pool) => boolean = () => true,
): PoolCapacity[] {
  const owing = pools.filter((pool) => pool.reservedBytes > pool.storedBytes);
  return pools.map((pool) => {
    const { name, storedBytes, reservedBytes } = pool;
    const onDisks = storedBytes + pool.maxAvailBytes;
    const totalBytes = withinQuota(onDisks, pool.quotaBytes);
    const owed = owing
      .filter((other) => other !== pool && shareDisks(pool, other))
      .reduce((sum, other) => sum + unwrittenAsSeenFrom(pool, other), 0n);
    // The others' promises first use up the space that this pool's quota keeps it from anyway.
    const sharedBytes = larger(0n, owed - (onDisks - totalBytes));
    const availableBytes = totalBytes - larger(reservedBytes, storedBytes) - sharedBytes;
    return { name, totalBytes, storedBytes, reservedBytes, sharedBytes, availableBytes };
  });
}

/** Raw free ÷ redundancy − reserved. It counts written data twice, and leaves out the full ratio and other pools. */
export function rawFreeCapacity(
  pool: Omit<PoolUsage, "maxAvailBytes" | "redundancy">,
  rawFreeBytes: bigint,
  { raw, data }: Redundancy,
): PoolCapacity {
  const { name, storedBytes, reservedBytes } = pool;
  const totalBytes = withinQuota((rawFreeBytes * BigInt(data)) / BigInt(raw), pool.quotaBytes);
  return { name, totalBytes, storedBytes, reservedBytes, sharedBytes: 0n, availableBytes: totalBytes - reservedBytes };
}

/** By how much the max avail of `pool` will fall when `other` has written all that it promised. Rounded up. */
function unwrittenAsSeenFrom(pool: PoolUsage, other: PoolUsage): bigint {
  const [times, over] = exchangeRate(pool, other);
  return ((other.reservedBytes - other.storedBytes) * times + over - 1n) / over;
}

function exchangeRate(pool: PoolUsage, other: PoolUsage): [times: bigint, over: bigint] {
  const [own, theirs] = [pool.redundancy, other.redundancy];
  if (own && theirs) return [BigInt(theirs.raw * own.data), BigInt(theirs.data * own.raw)];
  // On the same disks, max avail is the same raw space divided by each pool's redundancy. Full disks tell nothing.
  if (pool.maxAvailBytes <= 0n || other.maxAvailBytes <= 0n) return [1n, 1n];
  // A wider gap than redundancy can explain comes from other disks, and would blow a small promise up without limit.
  if (pool.maxAvailBytes > MOST_REPLICAS * other.maxAvailBytes) return [MOST_REPLICAS, 1n];
  return [pool.maxAvailBytes, other.maxAvailBytes];
}

function withinQuota(bytes: bigint, quota: bigint | undefined): bigint {
  return quota && quota < bytes ? quota : bytes;
}

export function larger(a: bigint, b: bigint): bigint {
  return a > b ? a : b;
}
