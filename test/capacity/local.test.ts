import { bound, carrier, claimedBy, GiB, host, localOn, node, report, volume } from "./fixtures";

test("local volumes are summed by class and node, with no Ceph", async () => {
  const here = localOn(host("n1"));
  const volumes = [
    ...bound("a", "100Gi", here),
    volume("small", "10Gi", here),
    volume("large", "40Gi", here),
    volume("left", "500Gi", { ...here, ...claimedBy("gone") }, "Released"),
    volume("spoken-for", "200Gi", { ...here, ...claimedBy("soon") }),
    volume("other-node", "1Gi", localOn(host("n2"))),
    volume("other-class", "2Gi", localOn(host("n1"), "scratch")),
  ];
  expect(await report({ volumes })).toMatchObject({
    pools: [],
    unmapped: [],
    local: [
      {
        storageClass: "local",
        node: "n1",
        volumes: 5,
        totalBytes: 850 * GiB,
        boundBytes: 300 * GiB,
        releasedBytes: 500 * GiB,
        freeBytes: 50 * GiB,
        largestFreeBytes: 40 * GiB,
      },
      { storageClass: "local", node: "n2", freeBytes: GiB },
      { storageClass: "scratch", node: "n1", freeBytes: 2 * GiB },
    ],
  });
});

const carrying = (name: string) => node(name, { "volume.ivol.dev/x": "" });

test.each([
  ["the node that carries its label", carrier("x"), [node("n1"), carrying("n2")], "n2", undefined],
  [
    "the node that has its host name",
    host("short"),
    [node("long", { "kubernetes.io/hostname": "short" })],
    "long",
    undefined,
  ],
  ["no known node, if the list has no nodes", carrier("x"), [], null, "the list has no nodes"],
  ["no known node, if none carries its label", carrier("x"), [node("n1")], null, "no single node"],
  ["no known node, if three carry its label", carrier("x"), ["a", "b", "c"].map(carrying), null, "no single node"],
  ["no known node, if it allows two", host("n1", "n2"), [node("n1")], null, "no single node"],
])("a volume is on %s", async (_, requirement, nodes, expected, note) => {
  const { local, notes } = await report({ volumes: [volume("v", "1Gi", localOn(requirement)), ...nodes] });
  expect(local.map((row) => row.node)).toEqual([expected]);
  expect(notes).toEqual(note ? [expect.stringContaining(note)] : []);
});

test("instance store that no node has is not free space, unless the list has no nodes to tell by", async () => {
  const volumes = ["x", "wiped"].map((name) => ({
    ...volume(name, "1Gi", localOn(carrier(name))),
    metadata: { name, labels: { "ivol.dev/instance-store": "i-1.a" } },
  }));
  expect(await report({ volumes: [...volumes, carrying("n1")] })).toMatchObject({
    local: [{ node: "n1", freeBytes: GiB }],
    notes: [expect.stringContaining("1 volume on instance store")],
  });
  expect((await report({ volumes })).local).toMatchObject([{ node: null, freeBytes: 2 * GiB }]);
});
