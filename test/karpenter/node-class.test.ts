import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ivol } from "../testbed/cli";
import { scratch } from "../testbed/files";
import { groupText, RETAINED, synthNodeClass } from "./synth";

const PINNED = { image: "amazon/amazon-eks-node-al2023-x86_64-standard-1.34-v20251120" };
const part = (content: string) => ({ additionalUserData: [{ name: "mine.sh", type: "text/x-shellscript", content }] });

test("a class states both flags of each volume, and has the tags that Karpenter allows", async () => {
  const volumes = [RETAINED, { device: "/dev/xvde", size: 5, encrypted: false, disposable: true }];
  const { nodeClass, problems } = await synthNodeClass({ ...PINNED, volumes, cloudLabels: { team: "data" } });
  expect(problems).toEqual([]);
  expect(nodeClass.spec.blockDeviceMappings).toMatchObject([
    { deviceName: "/dev/xvda", ebs: { volumeSize: "128Gi", encrypted: true, deleteOnTermination: true } },
    { deviceName: "/dev/xvdd", ebs: { volumeSize: "100Gi", encrypted: true, deleteOnTermination: false } },
    { deviceName: "/dev/xvde", ebs: { volumeSize: "5Gi", encrypted: false, deleteOnTermination: true } },
  ]);
  expect(nodeClass.spec.tags).toEqual({
    "ivol:cluster": "prod",
    "ivol:group": "db",
    "ivol:disposable": "root xvde",
    team: "data",
  });
});

test("`ivol show` gives a class the volumes of its manifest", async () => {
  const spec = {
    ...PINNED,
    volumes: [RETAINED, { device: "/dev/xvde", snapshotId: "snap-1", type: "st1", disposable: true }],
  };
  const shown = async (stdin?: string) =>
    (await ivol(["show", "-", "--format", "json"], { stdin })).json.groups[0].volumes;
  const [root, ...others] = await shown(groupText(spec));
  expect(await shown((await synthNodeClass(spec)).text)).toEqual([
    { ...root, device: "/dev/xvda", disposable: true },
    ...others,
  ]);
});

test.each([
  [{}, [], { role: "KarpenterNodeRole-prod" }],
  [{}, ["--node-role", "nodes"], { role: "nodes" }],
  [{ iam: { profile: "arn:aws:iam::111122223333:instance-profile/own" } }, [], { instanceProfile: "own" }],
])("with %j and %j the policy is for %j", async (spec, flags, identity) => {
  const { nodeClass, policies } = await synthNodeClass({ ...PINNED, ...spec, volumes: [RETAINED] }, { flags });
  expect(nodeClass.spec).toMatchObject(identity);
  expect(policies).toMatchObject([{ group: "db", ...identity }]);
});

test("the policy is printed as IAM takes it", async () => {
  const { stdout } = await ivol(["synth", "-", "--as", "karpenter", "--out", scratch()], {
    stdin: groupText({ ...PINNED, volumes: [RETAINED] }),
  });
  expect(stdout).toContain("For db, add this policy to the role KarpenterNodeRole-prod:");
  expect(JSON.parse(stdout.slice(stdout.indexOf("{"))).Statement).toContainEqual(
    expect.objectContaining({ Sid: "TagVolumes" }),
  );
  expect(stdout).not.toContain("$${");
});

test.each([
  [{ volumes: [{ device: "/dev/xvdd", size: 1, persistentVolume: {} }] }, "volume-fate-unstated spec.volumes[0]"],
  [{ volumes: [{ device: "/dev/xvdd", size: 1 }] }, "volume-fate-unstated spec.volumes[0]"],
  [{ localVolumes: [{ name: "a", sparseLoopDevice: { size: "1Gi" } }] }, "karpenter-deletes-data spec.localVolumes[0]"],
  [{ slots: [{ name: "a", subnet: "subnet-1" }] }, "not-carried spec.slots"],
  [{ volumes: [RETAINED], backup: { every: "6h", keep: "7d" } }, "not-carried spec.backup"],
  [{ undelete: "7d" }, "not-carried spec.undelete"],
  [{ guest: { bucket: "mine" } }, "not-carried spec.guest"],
  [{ launch: "EksNodeGroup", eks: { amiType: "BOTTLEROCKET_x86_64_FIPS" } }, "karpenter-limit spec.eks.amiType"],
  [{ sshKeyName: "mine" }, "not-carried spec.sshKeyName"],
  [{ volumes: [{ ...RETAINED, size: 59_001 }] }, "karpenter-limit spec.volumes[0].size"],
  [{ rootVolumeType: "gp3a" }, "karpenter-limit spec.rootVolumeType"],
  [
    { cloudLabels: { "kubernetes.io/cluster/other": "shared" } },
    'karpenter-limit spec.cloudLabels["kubernetes.io/cluster/other"]',
  ],
  [part("#!/bin/sh\necho café"), "user-data spec.additionalUserData[0].content"],
])("%j is an error, and nothing is written", async (spec, problem) => {
  const { code, text, problems } = await synthNodeClass("launch" in spec ? spec : { ...PINNED, ...spec });
  expect([code, text, problems.filter((line) => line.startsWith("error"))]).toEqual([
    1,
    undefined,
    [`error ${problem}`],
  ]);
});

const PARAMETER = "ssm:/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard";

test.each([
  [undefined, RETAINED, 1],
  [undefined, { ...RETAINED, deleteOnTermination: true }, 1],
  [undefined, { device: "/dev/xvdd", size: 1, disposable: true }, 0],
  ["amazon/amazon-eks-node-al2023-*", RETAINED, 1],
  [`${PARAMETER}/recommended/image_id`, RETAINED, 1],
  [`${PARAMETER}/amazon-eks-node-al2023-x86_64-standard-1.34-v20251120/image_id`, RETAINED, 0],
])("the image %s with the volume %j exits %d", async (image, volume, expected) => {
  const { code, problems } = await synthNodeClass({ image, volumes: [volume] });
  expect([code, problems.includes("error karpenter-image-unpinned spec.image")]).toEqual([expected, expected === 1]);
});

test("an EKS image is looked for among all of Amazon's accounts, and an alias is not taken for a name", async () => {
  const { nodeClass } = await synthNodeClass(PINNED);
  expect(nodeClass.spec.amiSelectorTerms).toEqual([{ owner: "amazon", name: PINNED.image.split("/")[1] }]);
  expect((await synthNodeClass({ image: "al2023@v20251120" })).problems).toEqual(["error karpenter-image spec.image"]);
});

test("a Bottlerocket image never gets a class for Amazon Linux", async () => {
  const spec = { image: "ssm:/aws/service/bottlerocket/aws-k8s-1.34/x86_64/1.50.0/image_id" };
  expect(await synthNodeClass(spec)).toMatchObject({ code: 1, problems: ["error karpenter-image spec.image"] });
  const additionalUserData = [{ name: "settings", type: "application/toml", content: "[settings]" }];
  expect(await synthNodeClass({ ...spec, additionalUserData })).toMatchObject({
    problems: [],
    nodeClass: { spec: { amiFamily: "Bottlerocket", userData: "[settings]" } },
  });
});

test("a volume with no fate is not told to become persistent, which a class can't be", async () => {
  const { stderr } = await ivol(["synth", "-", "--as", "karpenter", "--out", scratch()], {
    stdin: groupText({ ...PINNED, volumes: [{ device: "/dev/xvdd", size: 1 }] }),
  });
  expect(stderr).toContain("volume-fate-unstated");
  expect(stderr).not.toContain("persistent");
});

test("user data must leave room for Karpenter's own", async () => {
  expect((await synthNodeClass(part("x".repeat(15_000)))).problems).toEqual([
    "error user-data spec.additionalUserData",
  ]);
});

test("instance store, which nobody can retain, is prepared without a warning", async () => {
  const { problems, nodeClass } = await synthNodeClass({
    ...PINNED,
    localVolumes: [{ name: "fast", instanceStore: {} }],
  });
  expect([problems, nodeClass.spec.userData]).toEqual([[], expect.stringContaining("# ivol bootstrap")]);
});

test("a name that Kubernetes refuses is an error", async () => {
  expect((await synthNodeClass({}, { name: "My_Group" })).problems).toEqual(["error karpenter-limit metadata.name"]);
});

test.each([
  [
    { ...PINNED, volumes: [{ device: "/dev/xvdd", size: 1, deleteOnTermination: true }] },
    "karpenter-deletes-data spec.volumes[0]",
  ],
  [{ image: "ami-1e749f67" }, "karpenter-image spec.image"],
  [{ machineType: "m6i.large", maxSize: 3 }, "not-carried spec.machineType"],
])("%j is written with a warning", async (spec, problem) => {
  expect(await synthNodeClass(spec)).toMatchObject({ code: 0, problems: [`warning ${problem}`] });
});

describe("a folder that has classes", () => {
  const write = (folder: string, spec: object, name?: string, ...flags: string[]) =>
    ivol(["synth", "-", "--as", "karpenter", "--out", folder, "--format", "json", ...flags], {
      stdin: groupText({ ...PINNED, ...spec }, name),
    });

  test("keeps a file of one's own", async () => {
    const mine = "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: { name: mine }\n";
    const folder = scratch({ "ec2nodeclasses.yaml": mine });
    expect(await write(folder, {})).toMatchObject({ code: 2, stderr: expect.stringContaining("was not written by") });
    expect(readFileSync(join(folder, "ec2nodeclasses.yaml"), "utf8")).toBe(mine);
  });

  test("keeps a file that it can't read, whose classes are unknown", async () => {
    const folder = scratch();
    await write(folder, { volumes: [RETAINED] });
    appendFileSync(join(folder, "ec2nodeclasses.yaml"), "<<<<<<< HEAD\n");
    expect(await write(folder, {}, "other")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("can't be read"),
    });
  });

  test.each([
    ["group:db", "other", RETAINED],
    ["retention:db", "db", { ...RETAINED, deleteOnTermination: true }],
  ])("gives up %s only when --drop names it", async (drop, name, volume) => {
    const folder = scratch();
    const text = () => readFileSync(join(folder, "ec2nodeclasses.yaml"), "utf8");
    await write(folder, { volumes: [RETAINED] });
    const before = text();
    const refused = await write(folder, { volumes: [volume] }, name);
    expect([refused.code, refused.stderr, text()]).toEqual([2, expect.stringContaining(`--drop ${drop}`), before]);
    expect((await write(folder, { volumes: [volume] }, name, "--drop", drop)).code).toBe(0);
    expect(text()).not.toBe(before);
  });

  test("gets a warning for a class that changes, and none for one that is new or the same", async () => {
    const folder = scratch();
    const spec = { volumes: [RETAINED], cloudLabels: { on: "no", code: "010", time: "1:20", day: "2026-01-01" } };
    const problems = async (more = {}) => (await write(folder, { ...spec, ...more })).json.problems;
    expect([await problems(), await problems()]).toEqual([[], []]);
    expect(await problems({ rootVolumeSize: 200 })).toMatchObject([
      {
        severity: "warning",
        rule: "karpenter-replaces-nodes",
        message: expect.stringContaining("changes the class's blockDeviceMappings."),
      },
    ]);
  });

  test("is told to protect the running nodes under their cluster's old name", async () => {
    const folder = scratch();
    await write(folder, {});
    const { json } = await ivol(["synth", "-", "--as", "karpenter", "--out", folder, "--format", "json"], {
      stdin: groupText(PINNED, "db", "renamed"),
    });
    expect(json.problems).toMatchObject([
      { message: expect.stringContaining("ivol protect --cluster prod --group db") },
    ]);
  });
});
