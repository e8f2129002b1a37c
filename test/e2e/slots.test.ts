import { KmsKey } from "@cdktf/provider-aws/lib/kms-key";
import { Subnet } from "@cdktf/provider-aws/lib/subnet";
import { Vpc } from "@cdktf/provider-aws/lib/vpc";
import {
  CreateVolumeCommand,
  DescribeLaunchTemplateVersionsCommand,
  DescribeSnapshotsCommand,
  DescribeVolumesCommand,
} from "@aws-sdk/client-ec2";
import { DescribeAutoScalingGroupsCommand } from "@aws-sdk/client-auto-scaling";
import { Fn, TerraformVariable, Token } from "cdktf";
import { ivol } from "../testbed/cli";
import { type Emulator, IMAGE, startEmulator } from "../testbed/emulator";
import { addGroup, newStack, terraformOf } from "../testbed/synth";
import { plannedActions, workspace } from "../testbed/terraform";

jest.setTimeout(600_000);

// One story, told in order: each test starts from the state that the one before it left.
let emulator: Emulator;
let terraform: ReturnType<typeof workspace>;
let [zoneA, zoneB] = ["", ""];
beforeAll(async () => {
  emulator = await startEmulator();
  terraform = workspace(emulator.env);
  [zoneA, zoneB] = emulator.subnets as [string, string];
});
afterAll(() => emulator?.stop());

const TEXT = "${x} %{ if } $${y}";

/** A group of which every value that can be is a token. */
function addTokenGroup(stack) {
  const variable = (name: string, value: unknown) => new TerraformVariable(stack, name, { default: value });
  addGroup(stack, "tokens", {
    cluster: variable("cluster", "from-variable").stringValue,
    image: variable("image", IMAGE).stringValue,
    subnets: variable("subnets", [zoneA]).listValue,
    minSize: variable("count_", 1).numberValue,
    cloudLabels: Token.asStringMap(variable("labels", { team: "data" }).value),
    suspendProcesses: variable("processes", ["Terminate"]).listValue,
    mixedInstancesPolicy: { instances: variable("types", ["m5.large", "m5a.large"]).listValue },
    iam: { managedPolicyArns: Token.asList(Fn.compact(variable("policies", [""]).listValue)) },
    volumes: [
      {
        device: variable("device", "/dev/xvdf").stringValue,
        size: variable("size", 7).numberValue,
        type: variable("type", "gp2").stringValue,
        deleteOnTermination: variable("flag", false).booleanValue,
      },
    ],
    additionalUserData: [
      { name: "a.sh", type: "text/x-shellscript", content: `${TEXT} ${variable("word", "hello").stringValue}` },
    ],
  });
}

function declare(slots, { size = 10, subnetTag = "first", type = "gp3", newKey = false } = {}) {
  const stack = newStack();
  const key = newKey ? new KmsKey(stack, "key", {}).arn : undefined;
  addGroup(stack, "db", {
    slots,
    volumes: [{ device: "/dev/xvdd", size, key, persistent: true, persistentVolume: { mode: "Block" } }],
  });
  const vpcId = new Vpc(stack, "vpc", { cidrBlock: "10.9.0.0/16" }).id;
  const subnet = new Subnet(stack, "own", {
    vpcId,
    cidrBlock: "10.9.0.0/24",
    availabilityZone: "us-east-1a",
    tags: { Note: subnetTag },
  });
  addGroup(stack, "old", {
    launch: "LaunchConfiguration",
    slots: [{ name: "a", subnet: subnet.id, paused: true }],
    volumes: [
      {
        device: "/dev/sdf",
        size: 5,
        persistent: true,
        encrypted: new TerraformVariable(stack, "encrypted", { default: false }).booleanValue,
      },
    ],
    cloudLabels: { [TEXT]: TEXT },
  });
  addGroup(stack, "cold", {
    subnets: [zoneA],
    maxSize: 0,
    volumes: [
      { device: "/dev/xvdd", size: 125, type },
      { device: "/dev/xvde", size: 125, type: "st1" },
    ],
  });
  addTokenGroup(stack);
  const configuration = terraformOf(stack);
  for (const group of Object.values(configuration.resource.aws_autoscaling_group)) {
    Object.assign(group as object, { wait_for_capacity_timeout: "0", force_delete: true });
  }
  terraform.write("main.tf.json", JSON.stringify(configuration));
}

async function volumeOf(group: string, slot: string) {
  const Filters = Object.entries({ group, slot }).map(([key, value]) => ({ Name: `tag:ivol:${key}`, Values: [value] }));
  return (await emulator.ec2.send(new DescribeVolumesCommand({ Filters }))).Volumes![0];
}

const tagsOf = (holder) => Object.fromEntries(holder.Tags.map(({ Key, Value }) => [Key, Value]));

async function launchOf(name: string) {
  const request = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name] });
  const group = (await emulator.autoScaling.send(request)).AutoScalingGroups![0]!;
  const { LaunchTemplateId } =
    group.LaunchTemplate ?? group.MixedInstancesPolicy!.LaunchTemplate!.LaunchTemplateSpecification!;
  const versions = await emulator.ec2.send(new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId }));
  const template = versions.LaunchTemplateVersions!.at(-1)!.LaunchTemplateData!;
  return { group, template, userData: Buffer.from(template.UserData!, "base64").toString() };
}

const a = () => ({ name: "a", subnet: zoneA });
const b = () => ({ name: "b", subnet: zoneB });

test("each slot gets one instance and its own volume in its own zone, named in its user data", async () => {
  declare([a(), b()]);
  await terraform.apply();

  for (const [slot, zone] of [
    ["a", "us-east-1a"],
    ["b", "us-east-1b"],
  ] as const) {
    const volume = await volumeOf("db", slot);
    expect(volume).toMatchObject({ Size: 10, AvailabilityZone: zone, Encrypted: true });
    expect(tagsOf(volume)).toMatchObject({ "ivol:cluster": "prod", "ivol:device": "/dev/xvdd", "ivol:retain": "true" });
    const { group, template, userData } = await launchOf(`db_${slot}.prod`);
    expect(group.Instances).toHaveLength(1);
    expect(template.BlockDeviceMappings!.map((mapping) => mapping.DeviceName)).toEqual(["/dev/sda1"]);
    expect(userData.match(/vol-\w+/g)).toEqual([volume!.VolumeId]);
  }
});

test("tokens reach AWS as their values, and text as text", async () => {
  const { group, template, userData } = await launchOf("tokens.from-variable");
  expect(tagsOf(group)).toMatchObject({ team: "data", "kubernetes.io/cluster/from-variable": "owned" });
  expect(group.MixedInstancesPolicy!.LaunchTemplate!.Overrides).toMatchObject([
    { InstanceType: "m5.large" },
    { InstanceType: "m5a.large" },
  ]);
  expect(template.BlockDeviceMappings![1]).toMatchObject({
    DeviceName: "/dev/xvdf",
    Ebs: { VolumeSize: 7, VolumeType: "gp2", DeleteOnTermination: false },
  });
  expect(userData).toContain(`${TEXT} hello`);
  expect(tagsOf(await volumeOf("old", "a"))[TEXT]).toBe(TEXT);
});

test("adding a slot, reordering the others and tagging a subnet touch no other slot", async () => {
  declare([{ name: "0", subnet: zoneA }, b(), a()], { subnetTag: "second" });
  expect(plannedActions(await terraform.plan())).toEqual({
    "aws_ebs_volume.ivol_db__0__d": "create",
    "aws_launch_template.ivol_db__0": "create",
    "aws_autoscaling_group.ivol_db__0": "create",
    "aws_iam_role_policy.ivol_db": "update",
    "aws_subnet.own": "update",
  });
});

test("a larger size updates the volumes in place, even beside a key that only the apply will know", async () => {
  declare([a(), b()], { size: 20, newKey: true });
  expect(plannedActions(await terraform.plan())).toEqual({
    "aws_kms_key.key": "create",
    "aws_iam_role_policy.ivol_db": "update",
    "aws_ebs_volume.ivol_db__a__d": "update",
    "aws_ebs_volume.ivol_db__b__d": "update",
  });
});

async function planError() {
  const { code, stderr } = await terraform.attempt("plan", "-no-color", "-input=false");
  expect(code).toBe(1);
  return stderr.replace(/\s+/g, " ");
}

test("a plan stops at a smaller size, and at figures that a mapping would inherit", async () => {
  declare([a(), b()], { size: 9, type: "st1" });
  const error = await planError();
  expect(error).toContain("/dev/xvdd of slot a has 10 GiB, and an EBS volume can't shrink");
  expect(error).toContain("/dev/xvdd would keep the iops or throughput of the mapping");
});

test("a plan stops at a second volume for a slot", async () => {
  const taken = await volumeOf("old", "a");
  declare([a(), { ...b(), volumes: [{ device: "/dev/xvdd", volumeId: taken!.VolumeId }] }]);
  expect(await planError()).toMatch(/slot b is vol-\w+, and not vol-\w+\. A slot that has a volume can't take over/);
});

let snapshotId: string;

test("removing a slot is reviewed as data loss, and leaves a snapshot", async () => {
  const { VolumeId } = (await volumeOf("db", "b"))!;
  declare([a()]);
  const review = await ivol(["review", "-", "--format", "json"], { stdin: JSON.stringify(await terraform.plan()) });
  expect(review.code).toBe(1);
  expect(review.json.findings).toContainEqual(
    expect.objectContaining({ kind: "data-loss", address: "aws_ebs_volume.ivol_db__b__d" }),
  );
  await terraform.apply("tfplan");

  expect(await volumeOf("db", "b")).toBeUndefined();
  const { Snapshots } = await emulator.ec2.send(
    new DescribeSnapshotsCommand({ Filters: [{ Name: "volume-id", Values: [VolumeId!] }] }),
  );
  expect(Snapshots).toHaveLength(1);
  snapshotId = Snapshots![0]!.SnapshotId!;
});

test("a new slot starts from that snapshot, and another takes over a retained volume as it is", async () => {
  const retained = await emulator.ec2.send(
    new CreateVolumeCommand({ AvailabilityZone: "us-east-1b", Size: 10, VolumeType: "gp3" }),
  );
  declare([
    a(),
    { name: "c", subnet: zoneA, volumes: [{ device: "/dev/xvdd", snapshotId }] },
    { name: "d", subnet: zoneB, volumes: [{ device: "/dev/xvdd", volumeId: retained.VolumeId }] },
  ]);
  await terraform.apply();

  expect(await volumeOf("db", "c")).toMatchObject({ SnapshotId: snapshotId, AvailabilityZone: "us-east-1a" });
  expect(await volumeOf("db", "d")).toMatchObject({ VolumeId: retained.VolumeId, Encrypted: false });
  expect((await launchOf("db_d.prod")).userData).toContain(retained.VolumeId);
});
