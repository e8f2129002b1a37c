import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { formatPath } from "../../src/spec/problem";
import { ivol } from "../testbed/cli";
import { publicCases } from "../testbed/files";
import { KOPS, manifest, read } from "./manifests";

const SHOP = readFileSync(join(__dirname, "fixtures/kops.yaml"), "utf8");
const kops = (spec: string, apiVersion = KOPS) => read(manifest(spec, { apiVersion }));

test("the Cluster document, in any file, supplies the region, subnets, tags and key pair", () => {
  const [cluster, ...groups] = SHOP.split("---\n");
  const [orders, controlPlane] = read(groups.join("---\n"), cluster!).groups;
  expect(orders).toMatchObject({ name: "1.orders", cluster: "shop.example.com", region: "eu-west-1" });
  expect(orders!.spec).toMatchObject({
    subnets: ["subnet-0123456789abcdef0", "private-b.shop.example.com"],
    cloudLabels: { team: "platform", tier: "orders" },
    sshKeyName: "operators",
    minSize: 2,
    maxSize: 2,
  });
  expect(controlPlane!.spec).toMatchObject({ rootVolumeType: "io2", rootVolumeIops: 1000, minSize: 1, maxSize: 1 });
});

test("the Cluster's permissions boundary goes on the roles that we make, unless it is malformed", () => {
  const withBoundary = (arn: string) =>
    read(SHOP.replace("  sshKeyName", `  iam: { permissionsBoundary: "${arn}" }\n$&`));
  const arn = "arn:aws:iam::111122223333:policy/limit";
  expect(withBoundary(arn).groups.map(({ spec }) => spec.iam?.permissionsBoundary)).toEqual([undefined, arn]);
  expect(withBoundary("limit").notes).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining("gets none") }),
  );
});

test("the fields outside our job are listed once for all groups", () => {
  const ignored = read(SHOP).problems.filter(({ rule }) => rule === "kops-ignored");
  expect(ignored).toMatchObject([
    { severity: "warning", message: "These kops fields are ignored: nodeLabels and taints." },
  ]);
});

test.each(["kops/v1alpha2", "v1alpha2", "v1alpha3", "kops.k8s.io/v1alpha3"])("%s is kops's", (apiVersion) => {
  expect(kops("rootVolumeSize: 9", apiVersion).groups).toMatchObject([
    { caveat: expect.stringContaining("kops"), spec: { rootVolumeSize: 9 } },
  ]);
});

test.each([
  ["rootVolumeIops: 100", { rootVolumeIops: 3000 }],
  ["rootVolumeThroughput: 50", { rootVolumeThroughput: 125 }],
  ["rootVolumeType: io1", { rootVolumeType: "io1", rootVolumeIops: 100 }],
  ["rootVolumeType: gp2\nrootVolumeIops: 200", { rootVolumeType: "gp2" }],
  [
    "volumes: [{ device: /dev/xvdd, size: 9, type: io2 }]",
    { volumes: [{ device: "/dev/xvdd", size: 9, type: "io2", iops: 100, deleteOnTermination: true }] },
  ],
  [
    "volumes: [{ device: /dev/xvdd, size: 9, type: gp2, iops: 1 }]",
    { volumes: [{ device: "/dev/xvdd", size: 9, type: "gp2", deleteOnTermination: true }] },
  ],
])("%j is mended as kops mends it, with a warning, and refused in our own documents", (spec, mended) => {
  const { groups, problems } = kops(spec);
  expect(groups[0]!.spec).toEqual({ ...mended, minSize: 2, maxSize: 2 });
  expect(problems).toMatchObject([{ severity: "warning", rule: "kops-mended" }]);
  expect(read(manifest(spec)).problems).toMatchObject([{ severity: "error" }]);
});

test.each([
  ["rootVolume:\n  size: 0", "spec.rootVolume.size", 8],
  ["rootVolume:\n  retainOnTermination: true", "spec.rootVolume.retainOnTermination", 8],
  ["rootVolumeSize: 8\nrootVolume:\n  size: 9", "spec.rootVolume.size", 9],
  ["volumes: [{ device: /dev/xvdd, size: 9, iops: 100 }]", "spec.volumes[0].iops", 7],
])("%j is refused where it was written", (spec, path, line) => {
  expect(kops(spec).problems.map((each) => [each.severity, formatPath(each.path), each.line])).toEqual([
    ["error", path, line],
  ]);
});

test("v1alpha3's capitals are read", () => {
  const { groups } = kops("associatePublicIP: false\nrootVolumeIOPS: 4000", "kops.k8s.io/v1alpha3");
  expect(groups[0]!.spec).toMatchObject({ associatePublicIp: false, rootVolumeIops: 4000 });
  const targetGroupArn = "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/db/1";
  const balanced = kops(`externalLoadBalancers: [{ targetGroupARN: "${targetGroupArn}" }]`, "kops.k8s.io/v1alpha3");
  expect(balanced.groups[0]!.spec.externalLoadBalancers).toEqual([{ targetGroupArn }]);
});

test("a subnet that the Cluster does not have is refused", () => {
  expect(read(SHOP.replace("[private-a]", "[private-c]")).problems).toContainEqual(
    expect.objectContaining({ rule: "kops-subnet" }),
  );
});

test("a group that Karpenter manages is skipped with a warning", () => {
  expect(kops("manager: Karpenter")).toMatchObject({
    groups: [],
    problems: [{ rule: "kops-karpenter", severity: "warning" }],
  });
});

for (const file of publicCases(67, "kops", /\.yaml$/)) {
  test(`${basename(file)} has the volumes that kops gives it`, async () => {
    const expected = JSON.parse(readFileSync(file.replace(/yaml$/, "expected.json"), "utf8"));
    const isLegacy = basename(file).startsWith("legacy-");
    const fields = [
      "root",
      "size",
      "deleteOnTermination",
      ...(isLegacy ? [] : ["type", "iops", "throughput", "encrypted", "kmsKeyId"]),
    ];
    const essence = ({ launch, minSize, maxSize, volumes }) => ({
      ...(!isLegacy && { launch }),
      minSize,
      maxSize,
      volumes: volumes.map((volume) => [volume.root || volume.device, ...fields.map((field) => volume[field] ?? null)]),
    });
    const { groups } = (await ivol(["show", file, "--format", "json"])).json;
    expect(Object.fromEntries(groups.map((group) => [group.name, essence(group)]))).toEqual(
      Object.fromEntries(Object.keys(expected).map((name) => [name, essence(expected[name])])),
    );
  });
}

for (const file of publicCases(12, "kops-wild")) {
  test(`${basename(file)} is read whole`, async () => {
    const { code, json } = await ivol(["show", file, "--format", "json"]);
    expect([code, json.groups.length]).toEqual([0, readFileSync(file, "utf8").match(/^kind: InstanceGroup/gm)!.length]);
  });
}

for (const file of publicCases(3, "kops-wild/templates")) {
  test(`${basename(file)} is refused as a template`, async () => {
    expect((await ivol(["validate", file, "--format", "json"])).json.problems).toMatchObject([
      { rule: "unrendered-template" },
    ]);
  });
}
