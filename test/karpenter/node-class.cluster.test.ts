import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ivol } from "../testbed/cli";
import { type Kubernetes, startKubernetes } from "../testbed/kubernetes";
import { RETAINED, synthNodeClass } from "./synth";

let kubernetes: Kubernetes;
beforeAll(async () => {
  kubernetes = await startKubernetes();
  await kubernetes.apply(readFileSync(join(__dirname, "fixtures/crd.yaml"), "utf8"));
  await kubernetes.collectionOf((await synthNodeClass({})).nodeClass);
});
afterAll(() => kubernetes?.stop());

test.each([
  ["nothing but defaults", {}],
  [
    "every field that a class carries",
    {
      image: "amazon/amazon-eks-node-al2023-x86_64-standard-1.34-v20251120",
      subnets: ["subnet-0a1b2c3d", "private-a"],
      additionalSecurityGroups: ["sg-1", "by-name"],
      associatePublicIp: false,
      instanceMetadata: { httpPutResponseHopLimit: 2 },
      iam: { profile: "arn:aws:iam::111122223333:instance-profile/nodes" },
      cloudLabels: { "kubernetes.io/cluster/prod": "owned", on: "no", empty: "", mode: "0755" },
      volumes: [
        { ...RETAINED, size: 59_000, type: "io2", iops: 5000, key: "alias/disks" },
        { device: "/dev/xvde", snapshotId: "snap-1", disposable: true, persistentVolume: { mode: "Block" } },
      ],
    },
  ],
  ["Bottlerocket", { additionalUserData: [{ name: "a", type: "application/toml", content: "[settings]\n" }] }],
])("kubectl applies a class with %s, and the server stores what was written", async (_, spec) => {
  const { file, nodeClass } = await synthNodeClass(spec);
  expect(await kubernetes.kubectl(["apply", "--validate=strict", "-f", file])).toMatchObject({ code: 0, stderr: "" });
  const stored = await kubernetes.kubectl(["get", "ec2nodeclasses", "-o", "json"]);
  expect(stored.json.items[0].spec).toEqual(nodeClass.spec);
  const volumes = async (path: string, stdin = "") =>
    (await ivol(["show", path, "--format", "json"], { stdin })).json.groups[0].volumes;
  expect(await volumes("-", stored.stdout)).toEqual(await volumes(file));
});

test.each([
  ["our cluster tag", (spec) => (spec.tags["kubernetes.io/cluster/prod"] = "owned"), "a restricted tag"],
  ["a size that EBS takes", (spec) => (spec.blockDeviceMappings[1].ebs.volumeSize = "59001Gi"), "too large"],
  ["a type that EBS has", (spec) => (spec.blockDeviceMappings[1].ebs.volumeType = "gp3a"), "Unsupported value"],
])("the server refuses a class with %s, and so does `ivol validate`", async (_, spoil, reason) => {
  const { nodeClass } = await synthNodeClass({ image: "ami-1e749f67", volumes: [RETAINED] });
  spoil(nodeClass.spec);
  await expect(kubernetes.apply(nodeClass, { dryRun: true })).rejects.toThrow(reason);
  expect((await ivol(["validate", "-"], { stdin: JSON.stringify(nodeClass) })).code).toBe(1);
});
