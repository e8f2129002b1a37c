import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { readCephDf } from "../../src/capacity/ceph-df";
import { publicCases } from "../testbed/files";
import { capacity, GiB, report } from "./fixtures";

const read = (text: string) => readCephDf({ name: "df.txt", text });
const gib = (amount: number) => BigInt(amount * GiB);

const TODAY = `--- RAW STORAGE ---
CLASS     SIZE    AVAIL     USED  RAW USED  %RAW USED
hdd    600 GiB  500 GiB  100 GiB   100 GiB      16.67
ssd    424 GiB  400 GiB   24 GiB    24 GiB       5.66
TOTAL    1 TiB  900 GiB  124 GiB   124 GiB      12.11

--- POOLS ---
POOL  ID  PGS  STORED  OBJECTS     USED  %USED  MAX AVAIL
rbd    2   32  40 GiB   10.24k  120 GiB  13.79    250 GiB
`;

const FORMS = {
  today: TODAY,
  "Nautilus, in detail": `RAW STORAGE:
    CLASS     SIZE      AVAIL       USED        RAW USED     %RAW USED
    TOTAL     1 TiB     900 GiB     120 GiB      124 GiB         12.11

POOLS:
    POOL     ID     STORED     OBJECTS     USED        %USED     MAX AVAIL     QUOTA OBJECTS     QUOTA BYTES     DIRTY      USED COMPR     UNDER COMPR
    rbd       2     40 GiB      10.24k     120 GiB     13.79       250 GiB     N/A               N/A             10.24k            0 B             0 B
`,
  "Luminous, in detail": `GLOBAL:
    SIZE     AVAIL      RAW USED     %RAW USED     OBJECTS
    1TiB     900GiB       124GiB         12.11      10.24k
POOLS:
    NAME     ID     QUOTA OBJECTS     QUOTA BYTES     USED      %USED     MAX AVAIL     OBJECTS     DIRTY      READ     WRITE     RAW USED
    rbd      2      N/A               N/A             40GiB     13.79        250GiB       10240     10.24k     362B       93B       120GiB
`,
  "Hammer, in detail": `GLOBAL:
    SIZE      AVAIL     RAW USED     %RAW USED     OBJECTS
    1024G      900G         124G         12.11       10240
POOLS:
    NAME     ID     CATEGORY     USED       %USED     MAX AVAIL     OBJECTS     DIRTY     READ      WRITE
    rbd      2      -            40960M      3.91          250G       10240     10240     4702k     16317
`,
  "with a prompt, a warning and a fence": `\`\`\`\n[root@tools /]# ceph df\n[WRN] clock skew\n${TODAY}[root@tools /]# \n\`\`\`\n`,
  "with its spaces collapsed": TODAY.replace(/ +/g, " "),
  "with no-break spaces": TODAY.replaceAll(" ", "\u00a0"),
  "with tabs": TODAY.replace(/ {2,}/g, "\t"),
  "with CRLF and doubled lines": TODAY.replaceAll("\n", "\r\n\r\n"),
  "with colour codes": TODAY.replace(/POOL |rbd/g, "\u001b[1m$&\u001b[0m"),
  "in lower case": TODAY.toLowerCase(),
};

test.each(Object.entries(FORMS))("the table is read: %s", (_, text) => {
  expect(read(text)).toMatchObject({
    rawFreeBytes: gib(900),
    pools: [{ name: "rbd", storedBytes: gib(40), maxAvailBytes: gib(250) }],
  });
});

test.each(["my pool", "2024", "total", "a 1 b"])("a pool may be called %s", (name) => {
  expect(read(TODAY.replace("rbd", name)).pools).toMatchObject([{ name, storedBytes: gib(40) }]);
});

test("a quota is read from the table", () => {
  const text = FORMS["Luminous, in detail"].replace(/N\/A(?= +40GiB)/, "100GiB");
  expect(read(text).pools[0]!.quotaBytes).toBe(gib(100));
});

test("a table that is cut off anywhere in a row is refused", () => {
  for (let end = TODAY.indexOf("rbd") + 1; end < TODAY.trimEnd().length; end++) {
    expect(() => read(TODAY.slice(0, end))).toThrow(/^df\.txt:9: /);
  }
});

test.each([
  ["wrapped by a terminal", TODAY.replace(/^(.{45})(.+)$/gm, "$1\n$2"), /cut off or wrapped/],
  ["with a decimal comma", TODAY.replace("250 GiB", "2,5 TiB"), /MAX AVAIL is "2,5 TiB"/],
  ["with no pools", TODAY.slice(0, TODAY.indexOf("--- POOLS")), /no table of pools/],
  ["pasted twice", TODAY + TODAY, /df\.txt/],
])("a table %s is refused", (_, text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("before Nautilus, bytes_used is what users stored", () => {
  const stats = { bytes_used: 10, raw_bytes_used: 30, max_avail: 5 };
  expect(read(JSON.stringify({ pools: [{ name: "rbd", stats }] })).pools).toEqual([
    { name: "rbd", storedBytes: 10n, maxAvailBytes: 5n, redundancy: { raw: 3, data: 1 } },
  ]);
});

// For each file: its number of pools, its raw free space, and one pool's name, stored and max avail.
const PUBLIC = {
  "nautilus-beats.json": [8, 9659875328, "cephfs_metadata", 2286, 9123004416],
  "nautilus-vnpt.txt": [2, 58 * GiB, "cephfs_data", 16 * 2 ** 20, 55 * GiB],
  "octopus-detail-ec-checkmk.json": [5, 23517050617856, "ceph-customer-ec32", 6616424448, 12885830926336],
  "octopus-detail-hotsos.json": [4, 318837153792, "nova", 0, 100911382528],
  "octopus-detail-hotsos.txt": [4, 297 * GiB, "nova", 0, 94 * GiB],
  "octopus-hotsos.json": [4, 318837153792, "glance", 0, 100911382528],
  "octopus-or-later-openmetal.txt": [13, 11 * 2 ** 40, "vms", 144 * GiB, Math.ceil(3.4 * 2 ** 40)],
  "octopus-or-later-telegraf.json": [4, 7866135064576, "bar_data", 1291824398336, 1826599337984],
  "pre-0.84-telegraf.json": [4, 377286864 * 1024, "test", 56806602, undefined],
  "pre-luminous-detail-ec-insights.json": [2, 16910123008, "ecpool", 0, 1998504360],
  "pre-nautilus-detail-insights.json": [2, 28987899904, "cephfs_metadata_a", 2286, 9553910784],
  "squid-detail-datadog.json": [2, 527823584, "demo", 568451072, 474135744],
};

for (const path of publicCases(12, "ceph")) {
  test(`the public report ${basename(path)} is read`, async () => {
    const [count, rawFree, name, storedBytes, maxAvail] = PUBLIC[basename(path)];
    const df = readFileSync(path);
    const { pools } = await report({ df }, "--method=raw-free", "--replicas=1");
    expect(pools).toHaveLength(count);
    expect(pools).toContainEqual(expect.objectContaining({ name, storedBytes, totalBytes: rawFree }));
    if (maxAvail === undefined) expect((await capacity({ df })).stderr).toContain("--method raw-free");
    else {
      const expected = { name, totalBytes: storedBytes + maxAvail, availableBytes: maxAvail };
      expect((await report({ df })).pools).toContainEqual(expect.objectContaining(expected));
    }
  });
}

test("redundancy is recovered from figures in single precision, where they make a small fraction", () => {
  const redundancy = (ratio: number) => {
    const stats = { stored: 0, avail_raw: 2e13 + 1, max_avail: Math.fround((2e13 + 1) / Math.fround(ratio)) };
    return read(JSON.stringify({ pools: [{ name: "a", stats }] })).pools[0]!.redundancy;
  };
  expect([3, 11 / 8, 2.9871].map(redundancy)).toEqual([{ raw: 3, data: 1 }, { raw: 11, data: 8 }, undefined]);
});
