import { size } from "../../src/capacity/size";
import { bound, capacity, claim, claimedBy, df, host, inPool, layout, localOn, storageClass, volume } from "./fixtures";

const inputs = {
  df: df({ fast: [480, 393], bulk: [588, 9523] }),
  pools: [layout("fast", 2, 1), layout("bulk", 2, 2)],
  volumes: [
    storageClass("ssd", { pool: "fast" }),
    ...bound("db", "900Gi", inPool("fast")),
    claim("cache", "50Gi", { storageClassName: "ssd" }),
    ...bound("logs", "2300Gi", inPool("bulk")),
    volume("old", "120Gi", { ...inPool("bulk"), ...claimedBy("gone") }, "Released"),
    ...bound("web", "8Gi", { storageClassName: "gp3" }),
    volume("spare", "500Gi", localOn(host("db-1"))),
  ],
};

test("the text leads with the verdict, and fits 80 columns", async () => {
  expect((await capacity(inputs)).stdout).toMatchInlineSnapshot(`
   "1 pool is over-committed: fast by 77 GiB. Local volumes have 500 GiB free, of
   500 GiB. Not counted: 1 volume or claim (8 GiB).

   pool       total   stored   reserved  available
   bulk  10,111 GiB  588 GiB  2,420 GiB  7,691 GiB  [##+++++......................]
   fast     873 GiB  480 GiB    950 GiB    -77 GiB  [###############++++++++++++!!]
   # written, + promised, . free, ! over-committed

   Reserved in bulk includes 120 GiB in released volumes.
   Reserved in fast includes 50 GiB for pending claims.

   local class  node    total  bound     free  largest free
   local        db-1  500 GiB    0 B  500 GiB       500 GiB

   8 GiB of class gp3 names no Ceph pool (if it has one, give \`--pool gp3=POOL\`):
   pv-web.
   "
  `);
});

test("Markdown has the same figures", async () => {
  expect((await capacity(inputs, "--format=markdown")).stdout).toMatchInlineSnapshot(`
   "**1 pool is over-committed: fast by 77 GiB. Local volumes have 500 GiB free, of 500 GiB. Not counted: 1 volume or claim (8 GiB).**

   | pool | total | stored | reserved | available |
   | --- | ---: | ---: | ---: | ---: |
   | bulk | 10,111 GiB | 588 GiB | 2,420 GiB | 7,691 GiB |
   | fast | 873 GiB | 480 GiB | 950 GiB | -77 GiB |

   | local class | node | total | bound | free | largest free |
   | --- | --- | ---: | ---: | ---: | ---: |
   | local | db-1 | 500 GiB | 0 B | 500 GiB | 500 GiB |

   - Reserved in bulk includes 120 GiB in released volumes.
   - Reserved in fast includes 50 GiB for pending claims.
   - 8 GiB of class gp3 names no Ceph pool (if it has one, give \\\`--pool gp3=POOL\\\`): pv-web.
   "
  `);
});

test("Prometheus text has one declared gauge for each figure", async () => {
  const { stdout, code } = await capacity(inputs, "--format=prometheus");
  const lines = stdout.trimEnd().split("\n");
  expect(lines).toEqual(
    expect.arrayContaining([
      `ivol_capacity_pool_available_bytes{pool="fast"} ${-77 * 2 ** 30}`,
      `ivol_capacity_local_largest_free_bytes{storage_class="local",node="db-1"} ${500 * 2 ** 30}`,
      `ivol_capacity_unmapped_bytes{storage_class="gp3",reason="no-pool"} ${8 * 2 ** 30}`,
    ]),
  );
  const names = (pattern: RegExp) => lines.flatMap((line) => pattern.exec(line)?.[1] ?? []);
  expect([...new Set(names(/^(\w+)\{.*\} -?\d+$/))]).toEqual(names(/^# TYPE (\w+) gauge$/));
  expect(code).toBe(1);
});

test("JSON keeps every digit of a figure beyond 2^53", async () => {
  const { stdout } = await capacity(
    { df: df({ rbd: [0, 0] }), volumes: [volume("v", "9007199254740993", inPool("rbd"))] },
    "--format=json",
  );
  expect(stdout).toContain('"availableBytes": -9007199254740993,');
});

test("a pool's name stays text in every format", async () => {
  const name = 'a|"b"\\\n\u001b[2J<i>';
  const printed = async (format: string) =>
    (await capacity({ df: df({ [name]: [0, 1] }) }, `--format=${format}`)).stdout;
  expect(await printed("text")).toContain('a|"b"\\\\u000a\\u001b[2J<i>');
  expect(await printed("markdown")).not.toMatch(/<i>|a\|/);
  expect(await printed("prometheus")).toContain(String.raw`{pool="a|\"b\"\\\\u000a\\u001b[2J<i>"} 0`);
  expect(JSON.parse(await printed("json")).pools[0].name).toBe(name);
});

test("long names and five figures still fit 80 columns", async () => {
  const [a, b] = ["ocs-storagecluster-cephfilesystem-data0", "ocs-storagecluster-cephblockpool"];
  const { stdout } = await capacity({
    df: df({ [a]: [1, 9000], [b]: [1, 9000] }),
    volumes: bound("x", "2Ti", inPool(b)),
    columns: 80,
  });
  expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
  expect(stdout).toMatch(/^ocs-storagecluster-cephfile\S*… +9,001 GiB +1 GiB +0 B +2,047 GiB +6,953 GiB$/m);
});

test.each([
  [0n, "0 B"],
  [-1n, "-1 B"],
  [2n ** 20n - 1n, "1 MiB"],
  [3n << 29n, "1.5 GiB"],
  [7691n << 30n, "7,691 GiB"],
  [200n << 40n, "200 TiB"],
  [1n << 63n, "8 EiB"],
])("%s bytes are %s", (bytes, text) => expect(size(bytes)).toBe(text));
