// What our policies refuse. That they allow all that we call is shown by the lifecycle and guest suites.
import { DescribeAutoScalingGroupsCommand } from "@aws-sdk/client-auto-scaling";
import * as ec2 from "@aws-sdk/client-ec2";
import { ivol, spawnIvol } from "../testbed/cli";
import { type Emulator, IMAGE, startEmulator } from "../testbed/emulator";
import { asEnvironment, instanceCredentials } from "../testbed/iam";
import { synthesize } from "../testbed/synth";
import { workspace } from "../testbed/terraform";

let aws: Emulator;
const instance: Record<string, string> = {};
const volume: Record<string, string> = {};

const asList = (tags: Record<string, string>) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
const attach = (VolumeId: string, InstanceId: string) =>
  new ec2.AttachVolumeCommand({ VolumeId, InstanceId, Device: "/dev/xvdd" });
const tag = (id: string, tags: Record<string, string>) =>
  new ec2.CreateTagsCommand({ Resources: [id], Tags: asList(tags) });

async function newVolume(tags: Record<string, string> = {}) {
  const { VolumeId } = await aws.ec2.send(new ec2.CreateVolumeCommand({ AvailabilityZone: "us-east-1a", Size: 1 }));
  if (Object.keys(tags).length > 0) await aws.ec2.send(tag(VolumeId!, tags));
  return VolumeId!;
}

/** `allowed`, or what the refusal gives as its reason. */
async function outcome(credentials, command) {
  const client = new ec2.EC2Client({ endpoint: aws.endpoint, region: "us-east-1", credentials });
  try {
    await client.send(command);
    return "allowed";
  } catch (error) {
    const { name, message } = error as Error;
    return name === "UnauthorizedOperation" ? /\((.*)\)$/.exec(message)![1] : name;
  } finally {
    client.destroy();
  }
}

const REFUSED = "ImplicitlyDenied";
const from = (group: string, command) => outcome(instanceCredentials(instance[group]), command);

beforeAll(async () => {
  aws = await startEmulator();
  const subnet = aws.subnets[0]!;
  const slotted = { slots: [{ name: "a", subnet }], volumes: [{ device: "/dev/xvdd", size: 1, persistent: true }] };
  const claiming = {
    launch: "LaunchConfiguration" as const,
    subnets: [subnet],
    minSize: 1,
    maxSize: 1,
    rootVolumeDeleteOnTermination: false,
    iam: { tagUntaggedVolumes: true },
  };
  const terraform = workspace(aws.env);
  terraform.write("main.tf.json", JSON.stringify(synthesize({ db: slotted, other: slotted, claiming })));
  await terraform.apply();

  const groupOf = (tags) => tags.find(({ Key }) => Key === "ivol:group").Value;
  const { AutoScalingGroups } = await aws.autoScaling.send(new DescribeAutoScalingGroupsCommand({}));
  for (const { Tags, Instances } of AutoScalingGroups!) instance[groupOf(Tags)] = Instances![0]!.InstanceId!;
  const Filters = [{ Name: "status", Values: ["available"] }];
  const { Volumes } = await aws.ec2.send(new ec2.DescribeVolumesCommand({ Filters }));
  for (const { Tags, VolumeId } of Volumes!) volume[groupOf(Tags)] = VolumeId!;
  volume.untagged = await newVolume();
  volume.lookalike = await newVolume({ "ivol:cluster": "prod", "ivol:group": "db", "ivol:slot": "a" });
  volume.staging = await newVolume({ "ivol:cluster": "staging", "ivol:group": "db" });
}, 600_000);
afterAll(() => aws?.stop());

describe("the role of a slot's instance", () => {
  test.each([
    ["attach another group's volume", () => attach(volume.other, instance.db)],
    ["attach a volume that only has its group's tags", () => attach(volume.lookalike, instance.db)],
    ["attach its volume to another group's instance", () => attach(volume.db, instance.other)],
    ["give its volume to another group", () => tag(volume.db, { "ivol:group": "other" })],
    ["give its volume to another cluster", () => tag(volume.db, { "ivol:retain": "true", "ivol:cluster": "staging" })],
    ["take another group's volume", () => tag(volume.other, { "ivol:group": "db" })],
    ["tag another group's volume", () => tag(volume.other, { "ivol:retain": "false" })],
    ["tag the volume of its namesake in another cluster", () => tag(volume.staging, { "ivol:retain": "false" })],
    ["tag a volume with no owner", () => tag(volume.untagged, { "ivol:retain": "false" })],
    ["tag its instance", () => tag(instance.db, { "ivol:retain": "false" })],
    ["report another instance's state", () => tag(instance.other, { "ivol:status": "ready" })],
    ["set another tag along with its state", () => tag(instance.db, { "ivol:status": "ready", "ivol:group": "other" })],
    ["remove a tag", () => new ec2.DeleteTagsCommand({ Resources: [volume.db], Tags: [{ Key: "ivol:retain" }] })],
    ["delete its volume", () => new ec2.DeleteVolumeCommand({ VolumeId: volume.db })],
  ])("may not %s", async (_, command) => {
    const volumes = async () => (await aws.ec2.send(new ec2.DescribeVolumesCommand({}))).Volumes;
    const before = await volumes();
    expect(await from("db", command())).toBe(REFUSED);
    expect(await volumes()).toEqual(before);
  });

  test("may report its own state", async () => {
    expect(await from("db", tag(instance.db, { "ivol:status": "ready" }))).toBe("allowed");
  });

  test("may attach and tag its volume, and may then neither detach it nor have it deleted with the instance", async () => {
    expect(await from("db", attach(volume.db, instance.db))).toBe("allowed");
    expect(await from("db", tag(volume.db, { "ivol:device": "/dev/xvdd", "ivol:retain": "true" }))).toBe("allowed");
    expect(await from("db", new ec2.DetachVolumeCommand({ VolumeId: volume.db }))).toBe(REFUSED);
    const BlockDeviceMappings = [{ DeviceName: "/dev/xvdd", Ebs: { DeleteOnTermination: true } }];
    const doom = new ec2.ModifyInstanceAttributeCommand({ InstanceId: instance.db, BlockDeviceMappings });
    expect(await from("db", doom)).toBe(REFUSED);
  });
});

test("a role that may claim untagged volumes claims them only for its group, and takes none that has an owner", async () => {
  const own = { "ivol:cluster": "prod", "ivol:group": "claiming", "kubernetes.io/cluster/prod": "owned" };
  const free = await newVolume();
  expect(await from("claiming", tag(volume.other, own))).toBe(REFUSED);
  expect(await from("claiming", tag(free, { ...own, "ivol:group": "db" }))).toBe(REFUSED);
  expect(await from("claiming", tag(free, { "kubernetes.io/cluster/staging": "owned" }))).toBe(REFUSED);
  expect(await from("claiming", tag(free, own))).toBe("allowed");
  expect(await from("claiming", tag(free, { "ivol:group": "db" }))).toBe(REFUSED);
});

describe("a command's policy", () => {
  let roles = 0;
  const under = async (...args: string[]) =>
    aws.iam.assumeNewRole(`role-${roles++}`, (await ivol(["schema", "iam", ...args])).json);
  const run = (role, ...args: string[]) =>
    spawnIvol([...args, "--yes"], { env: { ...aws.env, ...asEnvironment(role) } });
  const refusal = (action: string) => ({ code: 2, stderr: expect.stringContaining(`${action} failed (Unauthorized`) });

  test("for one cluster lets `cleanup` delete that cluster's volume by either tag, and no other", async () => {
    const role = await under("cleanup", "--cluster", "gone");
    expect(await run(role, "cleanup", "--cluster", "staging")).toMatchObject(refusal("ec2:CreateSnapshot"));
    for (const VolumeId of [volume.staging, volume.untagged]) {
      expect(await outcome(role, new ec2.DeleteVolumeCommand({ VolumeId }))).toBe(REFUSED);
    }
    await newVolume({ "ivol:cluster": "gone" });
    await newVolume({ "kubernetes.io/cluster/gone": "owned" });
    expect(await run(role, "cleanup", "--cluster", "gone")).toMatchObject({ code: 0 });
    expect(await run(role, "cleanup", "--cluster", "gone", "--snapshots", "--older-than", "0h")).toMatchObject({
      code: 0,
    });
  });

  test("for any cluster lets `cleanup` take an untagged volume, but not someone else's snapshot", async () => {
    const [role, VolumeId] = [await under("cleanup"), await newVolume()];
    const { SnapshotId } = await aws.ec2.send(new ec2.CreateSnapshotCommand({ VolumeId }));
    expect(await outcome(role, tag(SnapshotId!, { "ivol:cleanup": VolumeId }))).toBe(REFUSED);
    expect(await outcome(role, new ec2.DeleteSnapshotCommand({ SnapshotId }))).toBe(REFUSED);
    expect(await run(role, "cleanup", VolumeId)).toMatchObject({ code: 0 });
  });

  test("for one cluster lets `protect` change no other cluster's instance, and set no tag but ours", async () => {
    const role = await under("protect", "--cluster", "staging");
    const args = ["protect", "--cluster", "prod", "--group", "other", "--device", "/dev/sda1"];
    expect(await run(role, ...args)).toMatchObject(refusal("ec2:ModifyInstanceAttribute"));
    expect(await outcome(role, tag(volume.staging, { team: "data" }))).toBe(REFUSED);
    expect(await run(await under("protect"), ...args)).toMatchObject({ code: 0 });
  });
});

describe("the test bed lets nothing through that it can't judge", () => {
  const allowing = (name: string, more = {}) =>
    aws.iam.assumeNewRole(name, {
      Version: "2012-10-17",
      Statement: [{ Effect: "Allow", Action: "*", Resource: "*", ...more }],
    });

  test("an action that it can't describe, even for a role that may do anything", async () => {
    const role = await allowing("anything");
    expect(await outcome(role, new ec2.DescribeVolumesCommand({}))).toBe("allowed");
    expect(await outcome(role, new ec2.DescribeKeyPairsCommand({}))).toContain("can't describe ec2:DescribeKeyPairs");
  });

  test("a condition on a key that it does not set", async () => {
    const role = await allowing("conditional", { Condition: { StringNotEquals: { "ec2:VolumeType": "gp2" } } });
    const command = new ec2.DeleteVolumeCommand({ VolumeId: volume.untagged });
    expect(await outcome(role, command)).toContain("can't describe ec2:VolumeType");
  });

  test("an unknown key, or an instance with no role", async () => {
    const { Instances } = await aws.ec2.send(new ec2.RunInstancesCommand({ ImageId: IMAGE, MinCount: 1, MaxCount: 1 }));
    for (const key of ["AKIAUNKNOWN", Instances![0]!.InstanceId!]) {
      expect(await outcome(instanceCredentials(key), new ec2.DescribeVolumesCommand({}))).toBe("AuthFailure");
    }
  });
});
