import { bound, capacity, df, GiB, inGiB, inPool, layout, report } from "./fixtures";

describe.each([
  // name, replicas, stored, max avail, claimed, available, raw free, by raw free
  ["one 32 GiB disk, nothing written", 1, 0, "30 GiB", 10, 20, "32 GiB", 22],
  ["the same, 9 GiB written", 1, 9, "21 GiB", 10, 20, "23 GiB", 13],
  ["1.8 TiB raw", 2, 480, "393 GiB", 550, 323, "898 GiB", -101],
  ["21 TiB raw", 2, 588, "9.3 TiB", 2420, 7691.2, "20 TiB", 7820],
])("%s", (_, replicas, stored, maxAvail, claimed, available, rawFree, byRawFree) => {
  const gib = (text: string) => parseFloat(text) * (text.endsWith("TiB") ? 1024 : 1);
  const volumes = bound("data", `${claimed}Gi`, inPool("rbd"));
  const json = df({ rbd: [stored, gib(maxAvail), { bytes_used: stored * replicas * GiB }] }, gib(rawFree));
  const text = `--- RAW STORAGE ---
CLASS  SIZE    AVAIL       USED   RAW USED  %RAW USED
TOTAL  21 TiB  ${rawFree}  1 GiB  1 GiB     1.00

--- POOLS ---
POOL  ID  PGS  STORED         OBJECTS  USED                      %USED  MAX AVAIL
rbd    1   32  ${stored} GiB  1.02k    ${stored * replicas} GiB  1.00   ${maxAvail}
`;

  describe.each([
    ["JSON", json],
    ["text", text],
  ])("from %s", (_, df) => {
    test(`${available} GiB is available`, async () => {
      expect(inGiB(await report({ volumes, df }), "available").rbd).toBeCloseTo(available, 6);
    });

    test(`raw-free makes it ${byRawFree} GiB, with the replicas given or the pool's own`, async () => {
      const given = await capacity({ volumes, df }, "--method=raw-free", `--replicas=${replicas}`, "--format=json");
      const own = await report({ volumes, df, pools: [layout("rbd", replicas)] }, "--method=raw-free");
      expect(inGiB(given.json, "available")).toEqual({ rbd: byRawFree });
      expect(own.pools).toEqual(given.json.pools);
      expect(given.code).toBe(byRawFree < 0 ? 1 : 0);
    });
  });
});

describe("shared disks", () => {
  // 60 GiB of `a` is promised and not written.
  const volumes = bound("data", "70Gi", inPool("a"));
  const shared = async (df, pools?) => inGiB(await report({ volumes, df, pools }), "shared");

  test("without the list of pools all share, scaled by their max avail, and the report says so", async () => {
    const result = await report({ volumes, df: df({ a: [10, 200], b: [0, 300] }) });
    expect(inGiB(result, "available")).toEqual({ a: 140, b: 210 });
    expect(result.notes).toContainEqual(expect.stringContaining("assumed to share"));
  });

  test("a nearly full pool's promises cost another no more than ten replicas would", async () => {
    expect(await shared(df({ a: [10, 1], b: [0, 50_000] }))).toEqual({ a: 0, b: 600 });
  });

  test("pools under one rule share, scaled by their replicas", async () => {
    expect(await shared(df({ a: [10, 200], b: [0, 300] }), [layout("a", 3), layout("b", 2)])).toEqual({ a: 0, b: 90 });
  });

  test("pools under different rules are apart", async () => {
    const pools = [layout("a", 3, 0), layout("b", 3, 1)];
    const result = await report({ volumes, df: df({ a: [10, 200], b: [0, 300] }, 1600), pools });
    expect(inGiB(result, "shared")).toEqual({ a: 0, b: 0 });
    expect(result.notes).toEqual([]);
  });

  test("different rules that see the same raw space, as Rook's do, share", async () => {
    expect((await shared(df({ a: [10, 200], b: [0, 300] }), [layout("a", 3, 1), layout("b", 2, 2)])).b).toBe(90);
  });

  test("different rules that together see more than the cluster has share", async () => {
    expect((await shared(df({ a: [10, 200], b: [0, 300] }, 1000), [layout("a", 3, 1), layout("b", 3, 0)])).b).toBe(60);
  });

  test("a pool that the list lacks shares with all, and the report says so", async () => {
    const result = await report({ volumes, df: df({ a: [10, 200], b: [0, 100] }), pools: [layout("a", 3)] });
    expect(inGiB(result, "shared").b).toBe(30);
    expect(result.notes).toContainEqual(expect.stringContaining("for want of a CRUSH rule: b."));
  });

  test.each([
    ["its stripe", { min_size: 4, stripe_width: 16384 }, {}],
    ["min_size, if the stripe unit is not the default", { min_size: 5, stripe_width: 65536 }, {}],
    ["`ceph df detail`, before any hint", { min_size: 3, stripe_width: 8192 }, { avail_raw: 600 * GiB }],
  ])("a 4+2 erasure code is known by %s", async (_, hints, detail) => {
    const pools = [layout("a", 3, 0), layout("b", 6, 1, { type: 3, ...hints })];
    expect((await shared(df({ a: [10, 200], b: [0, 400, detail] }), pools)).b).toBe(120);
  });
});

test.each([
  ["three replicas with one missing", layout("a", 3), 3, 2],
  ["three replicas with a few missing", layout("a", 3), 3, 2.9871],
  ["2+1 with a chunk missing", layout("a", 3, 0, { type: 3, min_size: 2, stripe_width: 8192 }), 1.5, 1],
  ["4+2 with a chunk missing", layout("a", 6, 0, { type: 3, min_size: 5, stripe_width: 16384 }), 1.5, 1.25],
])("a degraded pool has no more room than a whole one, and the report says so: %s", async (_, pool, whole, left) => {
  const raw = { stored_raw: 60 * GiB, avail_raw: 600 * GiB, quota_bytes: 0 };
  const read = (copies: number) => report({ df: df({ a: [60 / copies, 600 / copies, raw] }), pools: [pool] });
  const [healthy, degraded] = [await read(whole), await read(left)];
  expect(healthy).toMatchObject({ pools: [{ availableBytes: (600 / whole) * GiB }], notes: [] });
  expect(degraded).toMatchObject({ pools: healthy.pools, notes: [expect.stringContaining("missing in a,")] });
});

test.each([
  ["ceph df detail", { df: df({ a: [10, 200, { quota_bytes: 50 * GiB }] }) }, 50],
  ["the list of pools", { df: df({ a: [10, 200] }), pools: [layout("a", 3, 0, { quota_max_bytes: 50 * GiB })] }, 50],
  ["ceph osd dump", { df: df({ a: [10, 200] }), pools: { pools: [layout("a", 3, 0, { quota_max_bytes: GiB })] } }, 1],
  ["above the disks", { df: df({ a: [10, 200, { quota_bytes: 500 * GiB }] }) }, 210],
  ["0", { df: df({ a: [10, 200, { quota_bytes: 0 }] }) }, 210],
])("the total is the lesser of the disks and a quota: %s", async (_, inputs, total) => {
  expect(inGiB(await report(inputs), "total")).toEqual({ a: total });
});
