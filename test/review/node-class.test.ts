import { stringify } from "yaml";
import { usePagingServer } from "../testbed/paging";
import { ivol } from "../testbed/cli";
import { brief, jsonOf } from "./plans";

const aws = usePagingServer();

const data = (ebs: object = {}) => ({
  deviceName: "/dev/xvdd",
  ebs: { volumeSize: "500Gi", volumeType: "gp3", deleteOnTermination: true, ...ebs },
});
const nodeClass = (spec: object = {}) => ({
  apiVersion: "karpenter.k8s.aws/v1",
  kind: "EC2NodeClass",
  metadata: { name: "db" },
  spec: { amiSelectorTerms: [{ alias: "al2023@v1" }], blockDeviceMappings: [data()], ...spec },
});
const pool = (labels: object = {}, limits: object = {}) => ({
  apiVersion: "karpenter.sh/v1",
  kind: "NodePool",
  metadata: { name: "storage" },
  spec: { limits, template: { metadata: { labels }, spec: { nodeClassRef: { name: "db" } } } },
});

const BODIES = {
  kubectl_manifest: (object: object) => ({ yaml_body_parsed: stringify(object) }),
  // The server's copy has defaults that the manifest lacks.
  kubernetes_manifest: (object) => ({
    manifest: object,
    object: { ...object, spec: { metadataOptions: { httpTokens: "required" }, ...object.spec } },
  }),
};

function plan(changes: [object, object | null][], type = "kubectl_manifest") {
  const resource_changes = changes.map(([before, after], index) => ({
    address: `${type}.r${index}`,
    mode: "managed",
    type,
    name: `r${index}`,
    change: {
      actions: [after === null ? "delete" : after === before ? "no-op" : "update"],
      before: BODIES[type](before),
      after: after && BODIES[type](after),
    },
  }));
  return { format_version: "1.2", planned_values: {}, resource_changes };
}

/** The findings, without those about the root, which pass. */
async function findings(...[changes, type]: Parameters<typeof plan>) {
  const { json } = await jsonOf(plan(changes, type));
  expect(json.unread).toEqual([]);
  return json.findings
    .filter(({ root, fails }) => fails || !root)
    .map((each) => brief(each).replace(/\w+_manifest\./, ""));
}

const LOSS = "FAIL data-loss r0 /dev/xvdd ?×500";

describe.each(Object.keys(BODIES))("a class in a %s", (type) => {
  test.each([
    ["new user data", { userData: "#!/bin/sh" }, [LOSS]],
    ["a new tag", { tags: { team: "data" } }, [LOSS]],
    ["RAID0", { instanceStorePolicy: "RAID0" }, [LOSS]],
    [
      "a larger volume",
      { blockDeviceMappings: [data({ volumeSize: "1Ti" })] },
      [LOSS, "pass change r0 /dev/xvdd ?×1024"],
    ],
    [
      "retention, which comes too late",
      { blockDeviceMappings: [data({ deleteOnTermination: false })] },
      [LOSS, "pass change r0 /dev/xvdd ?×500"],
    ],
    ["another image", { amiSelectorTerms: [{ alias: "al2023@v2" }] }, ["FAIL unknown r0 /dev/xvdd ≤?×500"]],
    ["a setting that drifts no node", { ipPrefixCount: 2 }, []],
  ])("that gets %s", async (_, spec, expected) => {
    expect(await findings([[nodeClass(), nodeClass(spec)]], type)).toEqual(expected);
  });
});

test.each([
  ["disposable", { tags: { "ivol:disposable": "root xvdd" } }, ["pass data-loss r0 /dev/xvdd ?×500"]],
  ["the kubelet's", { blockDeviceMappings: [{ ...data(), rootVolume: true }] }, ["pass data-loss r0 /dev/xvdd ?×500"]],
  [
    "without a flag",
    { blockDeviceMappings: [data({ deleteOnTermination: undefined })] },
    ["FAIL unknown r0 /dev/xvdd ?×500"],
  ],
  [
    "retained",
    { blockDeviceMappings: [data({ deleteOnTermination: false })] },
    ["FAIL disruption r0 /dev/xvdd ?×500", "pass orphan r0 /dev/xvdd ?×500"],
  ],
])("a volume that is %s", async (_, spec, expected) => {
  expect(await findings([[nodeClass(spec), nodeClass({ ...spec, userData: "new" })]])).toEqual(expected);
});

test("mappings in another order replace no node", async () => {
  const mappings = [data(), { ...data(), deviceName: "/dev/xvde" }];
  const [before, after] = [mappings, mappings.toReversed()].map((blockDeviceMappings) =>
    nodeClass({ blockDeviceMappings }),
  );
  expect(await findings([[before, after]])).toEqual([]);
});

test("a change can't excuse its own loss", async () => {
  const excused = nodeClass({ tags: { "ivol:disposable": "root xvdd" } });
  expect(await findings([[nodeClass(), excused]])).toEqual([LOSS, "FAIL retention-removed r0 /dev/xvdd ?×500"]);
});

test("a pool ends its nodes when it goes or its template changes, and not for a new limit", async () => {
  const kept = nodeClass();
  expect(
    await findings([
      [pool(), null],
      [kept, kept],
    ]),
  ).toEqual([LOSS]);
  expect(
    await findings([
      [pool(), pool({ a: "b" })],
      [kept, kept],
    ]),
  ).toEqual([LOSS]);
  expect(
    await findings([
      [pool(), pool({}, { cpu: 9 })],
      [kept, kept],
    ]),
  ).toEqual([]);
  expect(
    await findings([
      [kept, null],
      [pool(), null],
    ]),
  ).toEqual([LOSS]);
});

test.each([
  ["fewer replicas", { replicas: 3 }, { replicas: 1 }, ["FAIL data-loss r0 /dev/xvdd 2×500"]],
  ["more replicas", { replicas: 3 }, { replicas: 5 }, []],
  ["no replicas any more", { replicas: 3 }, {}, ["FAIL unknown r0 /dev/xvdd ≤3×500"]],
  ["another weight", { weight: 1 }, { weight: 2 }, []],
  [
    "consolidation",
    { disruption: { consolidateAfter: "Never" } },
    { disruption: {} },
    ["FAIL unknown r0 /dev/xvdd ≤?×500"],
  ],
  ["a field that nobody knows", {}, { madeUp: true }, ["FAIL unknown r0 /dev/xvdd ≤?×500"]],
])("a pool with %s", async (_, before, after, expected) => {
  const [kept, withSpec] = [nodeClass(), (spec: object) => ({ ...pool(), spec: { ...pool().spec, ...spec } })];
  expect(
    await findings([
      [withSpec(before), withSpec(after)],
      [kept, kept],
    ]),
  ).toEqual(expected);
});

test("the advice keeps the data, and --live then sees that, in the class's own cluster", async () => {
  const tags = { "ivol:cluster": "prod", "ivol:group": "db" };
  const ofClass = { "karpenter.k8s.aws/ec2nodeclass": "db", "karpenter.sh/nodepool": "storage" };
  const disks = { "/dev/xvda": {}, "/dev/xvdd": { size: 500 } };
  aws.region().instance(null, disks, { tags: { ...ofClass, ...tags } });
  aws.region().instance(null, disks, { tags: { ...ofClass, "eks:eks-cluster-name": "other" } });
  const changed = plan([[nodeClass({ tags }), nodeClass({ tags, userData: "new" })]]);
  const live = await jsonOf(changed, "--live");
  expect([live.code, live.json.findings[0]]).toMatchObject([1, { kind: "data-loss", count: 1 }]);
  const advice = /`ivol (protect .*)`/.exec(live.json.findings[0].message)![1];
  expect((await ivol(advice.split(" "))).code).toBe(0);
  expect((await jsonOf(changed, "--live")).json.findings.filter(({ fails }) => fails)).toMatchObject([
    { kind: "disruption" },
  ]);
});
