import fc from "fast-check";
import * as published from "../../src/capacity";
import { poolCapacities, quantityBytes, rawFreeCapacity } from "../../src/capacity";

const settings = { seed: 7, numRuns: 200 };
const upTo = (max: bigint) => fc.bigInt({ min: 0n, max });

/** Pools on one set of disks. Amounts are multiples of 12, so that every redundancy here divides them. */
const clusters = fc.record({
  raw: upTo(2n ** 66n).map((amount) => (amount + 2n ** 66n) * 12n),
  pools: fc.array(
    fc.record({
      redundancy: fc.constantFrom(...[1, 2, 3, 4].map((raw) => ({ raw, data: 1 })), { raw: 6, data: 4 }),
      claimed: upTo(2n ** 58n),
      percentWritten: fc.tuple(upTo(100n), upTo(100n)),
      quotaBytes: fc.option(upTo(2n ** 70n), { nil: undefined }),
    }),
    { minLength: 1, maxLength: 5 },
  ),
});

/** What Ceph reports of a cluster at one of two moments, between which only the written share differs. */
function reported({ raw, pools }, moment = 0) {
  const stored = pools.map((pool) => ((BigInt(pool.claimed) * pool.percentWritten[moment]) / 100n) * 12n);
  const used = pools.map(({ redundancy }, at) => (stored[at] * BigInt(redundancy.raw)) / BigInt(redundancy.data));
  const free = raw - used.reduce((sum, bytes) => sum + bytes);
  return pools.map(({ redundancy, claimed, quotaBytes }, at) => ({
    name: `pool-${at}`,
    storedBytes: stored[at],
    maxAvailBytes: (BigInt(free) * BigInt(redundancy.data)) / BigInt(redundancy.raw),
    reservedBytes: claimed * 12n,
    quotaBytes,
    redundancy,
  }));
}

const available = (pools) => poolCapacities(pools).map((pool) => pool.availableBytes);
const withoutRedundancy = (pools) => pools.map((pool) => ({ ...pool, redundancy: undefined }));

function expectWithin(bytes: bigint, actual: bigint[], expected: bigint[]) {
  const misses = actual.map((each, at) => each - expected[at]!).filter((gap) => gap > bytes || gap < -bytes);
  expect(misses).toEqual([]);
}

test("writes within claims leave every pool's available unchanged, but for rounding to bytes", () => {
  fc.assert(
    fc.property(clusters, (cluster) => {
      const [before, after] = [reported(cluster, 0), reported(cluster, 1)];
      expectWithin(5n, available(after), available(before));
      expectWithin(5n, available(withoutRedundancy(after)), available(before));
    }),
    settings,
  );
});

test("with replicas alike, writes within claims change not one byte", () => {
  fc.assert(
    fc.property(clusters, ({ raw, pools }) => {
      const cluster = { raw, pools: pools.map((pool) => ({ ...pool, redundancy: { raw: 3, data: 1 } })) };
      expect(available(reported(cluster, 1))).toEqual(available(reported(cluster, 0)));
    }),
    settings,
  );
});

test("a new claim lowers its pool's available by its size, and raises no other's", () => {
  fc.assert(
    fc.property(clusters, upTo(2n ** 63n), (cluster, size) => {
      const [first, ...others] = reported(cluster);
      const before = available([first, ...others]);
      const after = available([{ ...first, reservedBytes: first.reservedBytes + size }, ...others]);
      expect(after[0]).toBe(before[0]! - size);
      expect(after.filter((bytes, at) => bytes > before[at]!)).toEqual([]);
    }),
    settings,
  );
});

test("the order of the pools does not matter, and the figures add up", () => {
  fc.assert(
    fc.property(clusters, (cluster) => {
      const pools = reported(cluster);
      expect(poolCapacities(pools.toReversed()).toReversed()).toEqual(poolCapacities(pools));
      for (const pool of poolCapacities(pools)) {
        expect(pool.availableBytes).toBe(pool.totalBytes - pool.reservedBytes - pool.sharedBytes);
      }
    }),
    settings,
  );
});

const pool = (name: string, storedBytes: bigint, maxAvailBytes: bigint, reservedBytes: bigint, more = {}) => ({
  name,
  storedBytes,
  maxAvailBytes,
  reservedBytes,
  ...more,
});

test("data beyond the claims, as of snapshots, is not available", () => {
  expect(available([pool("a", 25n, 5n, 10n)])).toEqual([5n]);
});

test("a neighbour's promises reach a pool only once they cut below its quota", () => {
  const beside = (promised: bigint) =>
    poolCapacities([pool("a", 0n, 100n, 0n, { quotaBytes: 10n }), pool("b", 0n, 100n, promised)])[0];
  expect(beside(90n)).toMatchObject({ totalBytes: 10n, sharedBytes: 0n, availableBytes: 10n });
  expect(beside(94n)).toMatchObject({ totalBytes: 10n, sharedBytes: 4n, availableBytes: 6n });
});

test("full disks leave every pool short by what is still promised", () => {
  expect(available([pool("a", 5n, 0n, 8n), pool("b", 0n, 0n, 0n)])).toEqual([-3n, -3n]);
});

test("both methods are exact beyond 2^53 bytes", () => {
  const huge = pool("a", 0n, quantityBytes("7Ei")!, quantityBytes("7Ei")! - 1n);
  expect(available([huge])).toEqual([1n]);
  expect(rawFreeCapacity(huge, 21n << 60n, { raw: 3, data: 1 }).availableBytes).toBe(1n);
});

test("the module exports three functions", () => {
  expect(Object.keys(published).sort()).toEqual(["poolCapacities", "quantityBytes", "rawFreeCapacity"]);
});
