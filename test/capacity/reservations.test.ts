import fc from "fast-check";
import {
  bound,
  capacity,
  carrier,
  claim,
  claimedBy,
  df,
  GiB,
  host,
  inGiB,
  inPool,
  localClass,
  localOn,
  node,
  report,
  storageClass,
  volume,
} from "./fixtures";

const ceph = df({ rbd: [0, 1000], ec: [0, 1000] });
const fast = storageClass("fast", { pool: "rbd" });
const inFast = { storageClassName: "fast" };
const asDefault = (creationTimestamp: string) => ({
  creationTimestamp,
  annotations: { "storageclass.kubernetes.io/is-default-class": "true" },
});

const cases: [string, object[], number][] = [
  ["a bound claim counts once", bound("a", "10Gi", inPool("rbd")), 10],
  ["a volume larger than its claim counts at its own size", bound("a", "10Gi", inPool("rbd"), "4Gi"), 10],
  ["a claim that is being expanded counts at its request", bound("a", "10Gi", inPool("rbd"), "25Gi"), 25],
  [
    "an expansion that was begun counts, though the request was lowered",
    [claim("a", "12Gi", inFast, { phase: "Bound", allocatedResources: { storage: "20Gi" } })],
    20,
  ],
  ["a pending claim counts through its class", [claim("a", "3Gi", inFast)], 3],
  ["a volume without attributes counts through its class", bound("a", "3Gi", inFast), 3],
  ["a released volume counts", [volume("v", "7Gi", { ...inPool("rbd"), ...claimedBy("gone") }, "Released")], 7],
  ["a volume that failed to be deleted counts", [volume("v", "7Gi", inPool("rbd"), "Failed")], 7],
  ["a volume that waits for a claim counts", [volume("v", "7Gi", inPool("rbd"))], 7],
  [
    "a released volume and a new claim of the old name both count",
    [volume("v", "7Gi", { ...inFast, ...claimedBy("a", "old") }, "Released"), claim("a", "3Gi", inFast)],
    10,
  ],
  [
    "a volume not yet seen as released and a new claim of the old name both count",
    [
      volume("v", "7Gi", { ...inFast, ...claimedBy("a", "old") }, "Bound"),
      claim("a", "3Gi", inFast, {}, { uid: "new" }),
    ],
    10,
  ],
  [
    "a volume just made for a pending claim counts once",
    [volume("v", "3Gi", { ...inFast, ...claimedBy("a") }, "Pending"), claim("a", "3Gi", inFast)],
    3,
  ],
  [
    "a pending claim that names its volume counts once",
    [volume("v", "5Gi", inFast), claim("a", "3Gi", { ...inFast, volumeName: "v" })],
    5,
  ],
  [
    "claims of one name in two namespaces both count",
    [claim("a", "3Gi", inFast), claim("a", "4Gi", inFast, {}, { namespace: "other" })],
    7,
  ],
  ["objects listed twice count once", [...bound("a", "2Gi", inFast), ...bound("a", "2Gi", inFast)], 2],
  ["an in-tree volume with no pool is in rbd", [volume("v", "2Gi", { rbd: { image: "i" } })], 2],
  [
    "the class annotation is read",
    [claim("a", "2Gi", {}, {}, { annotations: { "volume.beta.kubernetes.io/storage-class": "fast" } })],
    2,
  ],
  [
    "a claim with no class takes the newest default, and one with an empty class takes none",
    [
      storageClass("old", { pool: "ec" }, asDefault("2024-01-01T00:00:00Z")),
      storageClass("new", { pool: "rbd" }, asDefault("2025-01-01T00:00:00Z")),
      claim("a", "2Gi"),
      claim("b", "5Gi", { storageClassName: "" }),
    ],
    2,
  ],
];

test.each(cases)("%s", async (_, objects, reserved) => {
  expect(inGiB(await report({ df: ceph, volumes: [fast, ...objects] }), "reserved")).toEqual({ rbd: reserved, ec: 0 });
});

test("a data pool comes before the pool, a volume's word before its class's, and --pool before both", async () => {
  const volumes = [fast, ...bound("a", "4Gi", { ...inFast, ...inPool("rbd", { dataPool: "ec" }) })];
  expect(inGiB(await report({ df: ceph, volumes }), "reserved")).toEqual({ rbd: 0, ec: 4 });
  expect(inGiB(await report({ df: ceph, volumes }, "--pool", "fast=rbd"), "reserved")).toEqual({ rbd: 4, ec: 0 });
});

const mixed = [
  fast,
  localClass("local"),
  node("n1", { "volume.ivol.dev/x": "" }),
  ...bound("a", "10Gi", inPool("rbd"), "11Gi"),
  ...bound("ebs", "1Gi", { storageClassName: "gp3" }),
  ...bound("far", "2Gi", inPool("elsewhere")),
  claim("lost", "4Gi", { ...inFast, volumeName: "gone" }, { phase: "Lost" }),
  claim("waiting", "8Gi", { storageClassName: "local" }),
  claim("b", "1Gi", { ...inFast, volumeName: "static" }),
  claim("c", "2Gi", { ...inFast, volumeName: "static" }),
  volume("static", "5Gi", inFast),
  volume("l1", "1Gi", localOn(carrier("x"))),
  volume("l2", "2Gi", localOn(host("n2"))),
];

test("what maps to no pool is listed, with the reason", async () => {
  const { unmapped } = await report({ df: ceph, volumes: mixed });
  expect(unmapped.map((each) => [each.name, each.sizeBytes / GiB, each.reason])).toEqual([
    ["pv-ebs", 1, "no-pool"],
    ["pv-far", 2, "pool-not-reported"],
    ["default/lost", 4, "lost"],
    ["default/waiting", 8, "no-local-volume"],
  ]);
});

test("the order of the objects and the pools does not matter", async () => {
  const expected = await capacity({ df: ceph, volumes: mixed }, "--format=json");
  const shuffled = (items) => fc.shuffledSubarray(items, { minLength: items.length });
  await fc.assert(
    fc.asyncProperty(shuffled(mixed), shuffled(ceph.pools), async (volumes, pools) => {
      expect((await capacity({ df: { ...ceph, pools }, volumes }, "--format=json")).stdout).toBe(expected.stdout);
    }),
    { seed: 7, numRuns: 30 },
  );
});

test.each([
  ["claims", 0, "has no claims"],
  ["volumes", 1, "has no volumes"],
])("a list without %s says what it can't count", async (_, index, note) => {
  const { notes } = await report({ df: ceph, volumes: [bound("a", "1Gi", inFast)[index]] });
  expect(notes).toContainEqual(expect.stringContaining(note));
});
