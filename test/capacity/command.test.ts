import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { ivol } from "../testbed/cli";
import { ROOT, scratchFile } from "../testbed/files";
import { bound, capacity, claim, df, GiB, inGiB, inPool, layout, list, report, storageClass, volume } from "./fixtures";

const ceph = df({ rbd: [9, 21] });
const volumes = [storageClass("fast", { pool: "rbd" }), ...bound("a", "10Gi", inPool("rbd"))];
const pretty = (value) => JSON.stringify(value, null, 4);

test.each([
  ["30Gi", [], 0],
  ["32212254721", [], 1],
  ["10Gi", ["--min-available", "20Gi"], 0],
  ["10Gi", ["--min-available", "20.1 GiB"], 1],
  ["15Gi", ["--min-available", "50%"], 0],
  ["15Gi", ["--min-available", "50.01%"], 1],
])("claiming %s of 30 GiB with %j exits %i", async (size, args, code) => {
  expect((await capacity({ df: ceph, volumes: bound("a", size, inPool("rbd")) }, ...args)).code).toBe(code);
});

test.each([
  [
    "warnings above, and CRLF",
    (text) => `Defaulted container "tools"\n[WRN] {old}\n${text}\n`.replaceAll("\n", "\r\n"),
  ],
  ["a remark below", (text) => `${text}\nConnection to 127.0.0.1 closed.\n`],
  ["a byte order mark", (text) => `\uFEFF${text}`],
  ["UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
])("files with %s give the same result", async (_, saved) => {
  const pools = [layout("rbd", 3)];
  expect(
    await report({ df: saved(pretty(ceph)), pools: saved(pretty(pools)), volumes: saved(pretty(list(volumes))) }),
  ).toEqual(await report({ df: ceph, pools, volumes }));
});

test.each(["inf", "-inf", "nan", "-nan"])("a ratio that Ceph prints as a bare %s is passed over", async (ratio) => {
  const pools = [layout("rbd", 3, 0, { read_balance: { score_acting: "RATIO", score_stable: "RATIO" } })];
  const usage = df({ rbd: [9, 21, { percent_used: "RATIO" }] });
  const bare = (text: string) => text.replaceAll('"RATIO"', ratio);
  expect(await report({ df: bare(pretty(usage)), pools: bare(JSON.stringify(pools)), volumes })).toEqual(
    await report({ df: usage, pools, volumes }),
  );
});

test("volumes may come as YAML, from several files and from standard input", async () => {
  const pending = scratchFile("more.yaml", stringify(claim("b", 2 * GiB, { storageClassName: "fast" })));
  const args = ["--ceph-df", scratchFile("df.json", pretty(ceph)), "--volumes", pending, "--volumes", "-"];
  const { json } = await ivol(["capacity", ...args, "--format=json"], { stdin: stringify(list(volumes)) });
  expect(inGiB(json, "reserved")).toEqual({ rbd: 12 });
});

const sized = (storage) => ({ df: ceph, volumes: [volume("v", storage)] });
const rbd = (stats) => ({ df: { pools: [{ name: "rbd", stats }] } });

test.each([
  ["a quantity that can't be read", sized("10GB"), [], 'spec.capacity.storage of PersistentVolume v is "10GB"'],
  ["a negative quantity", sized("-1Gi"), [], '"-1Gi"; expected a quantity such as 10Gi'],
  ["a missing quantity", sized(undefined), [], "is missing"],
  ["a number too large to be exact", sized(2 ** 60), [], "expected a quantity"],
  ["the files swapped", { df: list(volumes), volumes: ceph }, [], "the files may be swapped"],
  ["the files swapped, as YAML and text", { df: stringify(list(volumes)), volumes: "POOLS:" }, [], "swapped"],
  ["Ceph's report as the volumes", { df: ceph, volumes: ceph }, [], "is a report from Ceph"],
  ["the list of pools as ceph df", { df: [layout("rbd", 3)] }, [], "goes to --ceph-pools"],
  ["ceph df as the list of pools", { df: ceph, pools: ceph }, [], "goes to --ceph-df"],
  ["another cluster's list of pools", { df: ceph, pools: [layout("other", 3)] }, [], "same cluster"],
  ["a pool of size 0", { df: ceph, pools: [layout("rbd", 0)] }, [], "has no size"],
  ["a cut-off report", { df: pretty(ceph).slice(0, -30) }, [], "cut off"],
  ["a table cut off below its header", { df: "POOL ID STORED OBJECTS MAX AVAIL\n", volumes }, [], "has no pools"],
  ["a minimum with no pool to check", { df: df({}) }, ["--min-available=1Gi"], "has no pools"],
  ["a size that is not a number", { df: pretty(ceph).replace(String(21 * GiB), "inf") }, [], "max_avail of the pool"],
  ["an empty report", { df: "" }, [], "is empty"],
  ["Ceph's failure", { df: "[errno 13] RADOS permission denied" }, [], "failed: [errno 13] RADOS"],
  ["a figure that is no number", rbd({ stored: "1 GiB" }), [], 'stored of the pool rbd is "1 GiB"'],
  ["a report without max_avail", rbd({ bytes_used: 0 }), [], "--method raw-free"],
  ["raw-free without raw free", rbd({ stored: 0 }), ["--method=raw-free", "--replicas=2"], "cluster's free space"],
  ["raw-free without replicas", { df: ceph }, ["--method=raw-free"], "Give --replicas N"],
  ["a list of pods", { volumes: [{ kind: "Pod" }] }, [], "has a Pod, but no volume"],
  ["a misspelt kind", { volumes: [...volumes, { kind: "persistentvolume." }] }, [], "where `PersistentVolume` belongs"],
  ["two versions of a volume", { volumes: [volume("v", "1Gi"), volume("v", "2Gi")] }, [], "two different versions"],
  ["a pool that is not there", { df: ceph, volumes }, ["--pool=fast=rdb"], "no pool rdb. Did you mean rbd?"],
  ["a class that is not there", { df: ceph, volumes }, ["--pool=slow=rbd"], "no storage class slow. Use fast."],
  ["two pools for a class", { df: ceph }, ["--pool=a=b", "--pool=a=c"], "already given the pool b"],
  ["--pool without a class", { df: ceph }, ["--pool=rbd"], "CLASS=POOL"],
  ["no replicas", { df: ceph }, ["--replicas=0"], "from 1 to 10"],
  ["a minimum in millibytes", { df: ceph }, ["--min-available=500m"], "such as 500Gi"],
  ["a minimum without Ceph", {}, ["--min-available=1Gi"], "needs --ceph-df"],
  ["a context without --live", {}, ["--context=prod"], "--context needs --live"],
  ["standard input twice", {}, ["--volumes=-", "--ceph-df=-"], "Only one file"],
])("%s exits 2 with the cause", async (_, inputs, args, cause) => {
  expect(await capacity(inputs, ...args)).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(cause),
  });
});

test("with no input it says what to give", async () => {
  expect(await ivol(["capacity"])).toMatchObject({ code: 2, stderr: expect.stringContaining("--volumes FILE") });
});

test("a node that has left the cluster is marked, and none of its space is promised", async () => {
  const objects = JSON.parse(readFileSync(join(ROOT, "test/cases/local-volumes-node-left.json"), "utf8"));
  const unclaimed = structuredClone(objects.items.at(-1));
  Object.assign(unclaimed, { metadata: { name: "free" }, status: { phase: "Available" } });
  delete unclaimed.spec.claimRef;
  const stdin = JSON.stringify({ ...objects, items: [...objects.items, unclaimed] });
  expect((await ivol(["capacity", "--volumes", "-", "--format", "json"], { stdin })).json.local).toMatchObject([
    { node: "node-here", nodeGone: false },
    { node: "node-left", nodeGone: true, volumes: 3, freeBytes: 0, largestFreeBytes: 0 },
  ]);
  expect((await ivol(["capacity", "--volumes", "-"], { stdin })).stdout).toMatch(
    /free, of 100 GiB\.[^]*node-left \(gone\)/,
  );
});
