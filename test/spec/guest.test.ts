// What a group may not declare, because it would lose data or could not work in the guest.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { taggingRight } from "../../src/bootstrap/tagging";
import { checkSpec } from "../../src/spec/check";
import { ivol } from "../testbed/cli";
import { ROOT } from "../testbed/files";

const caseOf = (name: string) => parse(readFileSync(join(ROOT, "test/cases", name), "utf8"));
const rules = (spec) => checkSpec(spec).map(({ rule }) => rule);
const errors = (spec) => checkSpec(spec).flatMap(({ rule, severity }) => (severity === "error" ? rule : []));
const withVolume = (volume = {}, rest = {}) => ({ volumes: [{ device: "/dev/xvdd", size: 1, ...volume }], ...rest });

async function validate(document: object) {
  const { code, json } = await ivol(["validate", "-", "--format", "json"], { stdin: JSON.stringify(document) });
  return { code, problems: json.problems };
}

describe("a volume's fate", () => {
  const unstated = caseOf("volume-fate-unstated.yaml");

  test("must be stated behind a PersistentVolume, and each of the error's four lines mends the manifest", async () => {
    const { code, problems } = await validate(unstated);
    expect([code, problems]).toMatchObject([1, [{ rule: "volume-fate-unstated", severity: "error" }]]);
    const lines = [...checkSpec(unstated.spec)[0]!.fix.matchAll(/`(.*?)`/g)].map(([, line]) => parse(line));
    expect(lines).toHaveLength(4);
    for (const line of lines) {
      const placement = line.persistent ? { slots: [{ name: "a", subnet: "a" }] } : {};
      expect(rules(withVolume({ persistentVolume: {}, ...line }, placement))).toEqual([]);
    }
  });

  test.each([{ instanceRefresh: {} }, { launch: "EksNodeGroup" }])("must be stated for any volume with %j", (group) => {
    expect(rules(withVolume({}, group))).toEqual(["volume-fate-unstated"]);
    expect(rules(withVolume({ disposable: false }, group))).toEqual(["volume-fate-unstated"]);
    expect(errors(withVolume({ deleteOnTermination: true }, group))).toEqual([]);
  });

  test("need not be stated in a plain group, nor in a kops manifest", async () => {
    expect(rules(withVolume())).toEqual([]);
    const metadata = { name: "db", labels: { "kops.k8s.io/cluster": "prod" } };
    expect(await validate({ ...unstated, apiVersion: "kops.k8s.io/v1alpha2", metadata })).toMatchObject({ code: 0 });
  });
});

test.each([
  ...["sdz", "xvdz", "sda2", "xvdaa", "xvdcz", "xvddx"].map((name) => [name, []] as const),
  ...["sdaa", "sdba", "xvddy", "xvdea", "sdb1"].map((name) => [name, ["device-name"]] as const),
])("the device /dev/%s gives %j", (name, expected) => {
  expect(rules(withVolume({ device: `/dev/${name}` }))).toEqual(expected);
});

describe("Amazon Linux 2", () => {
  const mounted = withVolume({}, { volumeMounts: [{ device: "/dev/xvdd", path: "/data" }] });

  test.each([
    ["amazon/amzn2-ami-kernel-5.10-hvm-*", true],
    ["ssm:/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2", true],
    ["ssm:/aws/service/eks/optimized-ami/1.31/amazon-linux-2/recommended/image_id", true],
    ["602401143452/amazon-eks-node-1.31-*", true],
    ["602401143452/amazon-eks-node-al2023-x86_64-standard-1.31-*", false],
    ["ssm:/aws/service/eks/optimized-ami/1.31/amazon-linux-2023/x86_64/standard/recommended/image_id", false],
  ])("for %s, a mount is refused: %s", (image, isRefused) => {
    expect(rules({ image, ...mounted })).toEqual(isRefused ? ["image-too-old"] : []);
  });

  test("may keep a retained volume, and gets no program to tag it", () => {
    const spec = withVolume({ deleteOnTermination: false }, { image: "amazon/amzn2-ami-hvm-*" });
    expect([rules(spec), taggingRight(spec)]).toEqual([[], undefined]);
  });
});

test.each([
  ["299Mi", {}, ["xfs-size"]],
  ["300Mi", {}, []],
  ["299Mi", { mode: "Block" }, []],
])("a local volume of %s with %j in an xfs class gives %j", (size, persistentVolume, expected) => {
  const localVolumes = [{ name: "a", sparseLoopDevice: { size }, persistentVolume }];
  expect(rules({ localVolumes, storageClasses: [{ name: "ivol", fsType: "xfs" }] })).toEqual(expected);
});

test.each([
  ["mdadm", { instanceStore: { raid0: true } }],
  ["lvm2", { lvmLogicalVolume: { vgName: "vg", size: "1Gi" } }],
])("stock Amazon Linux 2023 is asked for %s, and the part that the warning offers satisfies it", (name, backing) => {
  const spec = { image: "amazon/al2023-ami-2023*", localVolumes: [{ name: "a", ...backing }] };
  const [warning, ...others] = checkSpec(spec);
  expect([warning, others]).toMatchObject([{ rule: "package-missing", message: expect.stringContaining(name) }, []]);
  expect(rules({ ...spec, additionalUserData: [parse(/\{.*\}/.exec(warning!.fix)![0])] })).toEqual([]);
});

describe("a StorageClass of the EBS CSI driver", () => {
  const ioWithoutIops = caseOf("class-io1-no-iops.yaml");

  test.each([
    [ioWithoutIops.parameters, "without IOPS"],
    [{ Type: "io2" }, "without IOPS"],
    [{ type: "gp4" }, "no volume type"],
    [{ type: "io1", iops: "100", iopsPerGB: "5" }, "not both"],
    [{ iops: 4000 }, "only text"],
    [{ iops: "4k" }, "whole number"],
    [{ througput: "200" }, "no parameter"],
    [{ throughput: "751" }, "125 to 750"],
    [{ throughput: "124" }, "125 to 750"],
  ])("with %j is an error", async (parameters, message) => {
    expect(await validate({ ...ioWithoutIops, parameters })).toMatchObject({
      code: 1,
      problems: [{ rule: "class-cannot-provision", message: expect.stringContaining(message) }],
    });
  });

  test.each([
    { type: "io1", iopspergb: "50" },
    { throughput: "750" },
    { throughput: "1000", iops: "4000", fsType: "xfs", tagSpecification_1: "a=b" },
    { type: "gp2", throughput: "9" },
  ])("with %j is valid", async (parameters) => {
    expect(await validate({ ...ioWithoutIops, parameters })).toEqual({ code: 0, problems: [] });
  });
});
