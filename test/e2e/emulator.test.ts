import * as scaling from "@aws-sdk/client-auto-scaling";
import * as ec2 from "@aws-sdk/client-ec2";
import { type Emulator, IMAGE, startEmulator } from "../testbed/emulator";

let aws: Emulator;
beforeAll(async () => void (aws = await startEmulator()));
afterAll(() => aws?.stop());

const mappings = (DeleteOnTermination: boolean) => [
  { DeviceName: "/dev/sda1", Ebs: { VolumeSize: 20, VolumeType: "gp3" as const, DeleteOnTermination } },
  { DeviceName: "/dev/xvdd", Ebs: { VolumeSize: 50, VolumeType: "gp3" as const, Iops: 4000, Throughput: 250 } },
];

/** A template whose first version deletes the root, and whose second retains it. */
async function template(LaunchTemplateName: string) {
  const data = (deleted: boolean) => ({
    ImageId: IMAGE,
    InstanceType: "m5.large" as const,
    UserData: btoa(`deleted: ${deleted}`),
    BlockDeviceMappings: mappings(deleted),
    TagSpecifications: [{ ResourceType: "volume" as const, Tags: [{ Key: "from", Value: LaunchTemplateName }] }],
  });
  await aws.ec2.send(new ec2.CreateLaunchTemplateCommand({ LaunchTemplateName, LaunchTemplateData: data(true) }));
  await aws.ec2.send(
    new ec2.CreateLaunchTemplateVersionCommand({ LaunchTemplateName, LaunchTemplateData: data(false) }),
  );
  return LaunchTemplateName;
}

async function describeGroup(name: string) {
  const command = new scaling.DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name] });
  return (await aws.autoScaling.send(command)).AutoScalingGroups![0]!;
}

/** The one instance of a new group. */
async function launch(AutoScalingGroupName: string, source: Partial<scaling.CreateAutoScalingGroupType>) {
  const size = { MinSize: 1, MaxSize: 1, VPCZoneIdentifier: aws.subnets[0] };
  await aws.autoScaling.send(new scaling.CreateAutoScalingGroupCommand({ AutoScalingGroupName, ...size, ...source }));
  return (await describeGroup(AutoScalingGroupName)).Instances![0]!;
}

async function volumesOf({ InstanceId }: { InstanceId?: string }) {
  const Filters = [{ Name: "attachment.instance-id", Values: [InstanceId!] }];
  return (await aws.ec2.send(new ec2.DescribeVolumesCommand({ Filters }))).Volumes!;
}

const flags = (volumes: ec2.Volume[]) => volumes.map((volume) => volume.Attachments![0]!.DeleteOnTermination);

test("a template's mappings replace the image's root, and keep their tags, IOPS and throughput", async () => {
  const instance = await launch("plain", { LaunchTemplate: { LaunchTemplateName: await template("plain") } });
  expect(await volumesOf(instance)).toMatchObject([
    { Size: 20, Iops: 3000, Throughput: 125, Tags: [{ Key: "from", Value: "plain" }] },
    { Size: 50, Iops: 4000, Throughput: 250, Attachments: [{ Device: "/dev/xvdd", DeleteOnTermination: true }] },
  ]);
});

test.each([
  ["$Default", "1", true],
  ["$Latest", "2", false],
  ["2", "2", false],
])("a group that names version %s launches version %s", async (Version, number, deleted) => {
  const name = await template(`version-${Version.replace("$", "")}`);
  const instance = await launch(name, { LaunchTemplate: { LaunchTemplateName: name, Version } });
  expect(instance.LaunchTemplate!.Version).toBe(number);
  expect(flags(await volumesOf(instance))).toEqual([deleted, true]);
});

test("a template's own tags stay out of its data, and a group reports its capacity reservation", async () => {
  const LaunchTemplateName = "tagged";
  await aws.ec2.send(
    new ec2.CreateLaunchTemplateCommand({
      LaunchTemplateName,
      LaunchTemplateData: { ImageId: IMAGE },
      TagSpecifications: [{ ResourceType: "launch-template", Tags: [{ Key: "own", Value: "tag" }] }],
    }),
  );
  const found = await aws.ec2.send(new ec2.DescribeLaunchTemplateVersionsCommand({ LaunchTemplateName }));
  expect(found.LaunchTemplateVersions![0]!.LaunchTemplateData!.TagSpecifications).toEqual([]);
  await launch("tagged", { LaunchTemplate: { LaunchTemplateName } });
  const { CapacityReservationSpecification } = await describeGroup("tagged");
  expect(CapacityReservationSpecification).toEqual({ CapacityReservationPreference: "default" });
});

test("a mixed instances policy chooses the type and version, and outlasts an update", async () => {
  const LaunchTemplateSpecification = { LaunchTemplateName: await template("mixed"), Version: "$Latest" };
  const LaunchTemplate = { LaunchTemplateSpecification, Overrides: [{ InstanceType: "c5.large" }] };
  const instance = await launch("mixed", { MixedInstancesPolicy: { LaunchTemplate } });
  expect(instance).toMatchObject({ InstanceType: "c5.large", LaunchTemplate: { Version: "2" } });
  await aws.autoScaling.send(new scaling.UpdateAutoScalingGroupCommand({ AutoScalingGroupName: "mixed", MaxSize: 2 }));
  const group = await describeGroup("mixed");
  expect(group.MixedInstancesPolicy).toMatchObject({ LaunchTemplate });
  expect(group.LaunchTemplate).toBeUndefined();
});

test("a launch configuration reads back as written, and a refresh leaves only its retained root", async () => {
  const LaunchConfigurationName = "legacy";
  const BlockDeviceMappings = mappings(false);
  await aws.autoScaling.send(
    new scaling.CreateLaunchConfigurationCommand({
      LaunchConfigurationName,
      ImageId: IMAGE,
      InstanceType: "m5.large",
      BlockDeviceMappings,
    }),
  );
  const { LaunchConfigurations } = await aws.autoScaling.send(new scaling.DescribeLaunchConfigurationsCommand({}));
  expect(LaunchConfigurations![0]!.BlockDeviceMappings).toEqual(BlockDeviceMappings);

  const volumes = await volumesOf(await launch("legacy", { LaunchConfigurationName }));
  expect(flags(volumes)).toEqual([false, true]);
  await aws.autoScaling.send(new scaling.StartInstanceRefreshCommand({ AutoScalingGroupName: "legacy" }));
  const Filters = [{ Name: "volume-id", Values: volumes.map((volume) => volume.VolumeId!) }];
  const { Volumes } = await aws.ec2.send(new ec2.DescribeVolumesCommand({ Filters }));
  expect(Volumes).toMatchObject([{ Size: 20, State: "available" }]);
  expect((await describeGroup("legacy")).Instances).toHaveLength(1);
});

test("modifying a mapping without its flag sets the flag to true", async () => {
  const LaunchTemplate = { LaunchTemplateName: await template("modified"), Version: "2" };
  const instance = await launch("modified", { LaunchTemplate });
  const [root] = await volumesOf(instance);
  const BlockDeviceMappings = [
    { DeviceName: "/dev/sda1", Ebs: { VolumeId: root!.VolumeId } },
    { DeviceName: "/dev/xvdd", Ebs: { DeleteOnTermination: false } },
  ];
  await aws.ec2.send(new ec2.ModifyInstanceAttributeCommand({ InstanceId: instance.InstanceId, BlockDeviceMappings }));
  expect(flags(await volumesOf(instance))).toEqual([true, false]);
});

test("a volume attaches once, in its own zone and at a free device", async () => {
  const { InstanceId } = await launch("holder", { LaunchTemplate: { LaunchTemplateName: await template("holder") } });
  const create = async (AvailabilityZone: string) =>
    (await aws.ec2.send(new ec2.CreateVolumeCommand({ AvailabilityZone, Size: 10 }))).VolumeId;
  const attach = (VolumeId, Device) => aws.ec2.send(new ec2.AttachVolumeCommand({ VolumeId, InstanceId, Device }));
  const [near, far] = [await create("us-east-1a"), await create("us-east-1b")];
  await expect(attach(far, "/dev/xvdf")).rejects.toMatchObject({ name: "InvalidVolume.ZoneMismatch" });
  await expect(attach(near, "/dev/xvdd")).rejects.toMatchObject({ name: "InvalidParameterValue" });
  await attach(near, "/dev/xvdf");
  await expect(attach(near, "/dev/xvdg")).rejects.toMatchObject({ name: "VolumeInUse" });
});

test("a volume grows but never shrinks, and its snapshot keeps the old size", async () => {
  const { VolumeId } = await aws.ec2.send(new ec2.CreateVolumeCommand({ AvailabilityZone: "us-east-1a", Size: 10 }));
  await aws.ec2.send(new ec2.CreateSnapshotCommand({ VolumeId }));
  await aws.ec2.send(new ec2.ModifyVolumeCommand({ VolumeId, Size: 12 }));
  await expect(aws.ec2.send(new ec2.ModifyVolumeCommand({ VolumeId, Size: 11 }))).rejects.toThrow("smaller");
  const { Snapshots } = await aws.ec2.send(new ec2.DescribeSnapshotsCommand({ OwnerIds: ["self"] }));
  expect(Snapshots).toMatchObject([{ VolumeId, VolumeSize: 10 }]);
});

test("a volume with one of a rule's tags goes to the Recycle Bin with its instance, and comes back with its tags", async () => {
  const rule = (RetentionPeriodValue: number) => ({
    ResourceType: "EBS_VOLUME",
    RetentionPeriod: { RetentionPeriodValue, RetentionPeriodUnit: "DAYS" },
    ResourceTags: ["binned", "other"].map((ResourceTagValue) => ({ ResourceTagKey: "from", ResourceTagValue })),
  });
  await expect(aws.rest("rbin", "POST", "/rules", rule(8))).rejects.toThrow("at most 7 days");
  await expect(aws.rest("rbin", "POST", "/rules", { ...rule(1), ResourceType: "DISK" })).rejects.toThrow("DISK");
  await aws.rest("rbin", "POST", "/rules", rule(3));
  for (const name of ["binned", "lost"]) {
    await launch(name, { LaunchTemplate: { LaunchTemplateName: await template(name), Version: "2" } });
    await aws.autoScaling.send(
      new scaling.DeleteAutoScalingGroupCommand({ AutoScalingGroupName: name, ForceDelete: true }),
    );
  }
  const bin = async () => (await aws.ec2.send(new ec2.ListVolumesInRecycleBinCommand({}))).Volumes ?? [];
  expect(await bin()).toMatchObject([{ Size: 50, AvailabilityZone: "us-east-1a" }]);
  const { VolumeId, RecycleBinEnterTime, RecycleBinExitTime } = (await bin())[0]!;
  expect(+RecycleBinExitTime! - +RecycleBinEnterTime!).toBe(3 * 86_400_000);

  await aws.ec2.send(new ec2.RestoreVolumeFromRecycleBinCommand({ VolumeId }));
  const { Volumes } = await aws.ec2.send(new ec2.DescribeVolumesCommand({ VolumeIds: [VolumeId!] }));
  expect(Volumes).toMatchObject([{ State: "available", Tags: [{ Key: "from", Value: "binned" }] }]);
  expect(await bin()).toEqual([]);
});

test("a group remembers when it launched an instance", async () => {
  const before = new Date();
  await launch("history", { LaunchTemplate: { LaunchTemplateName: await template("history") } });
  const command = new scaling.DescribeScalingActivitiesCommand({ AutoScalingGroupName: "history" });
  const { Activities = [] } = await aws.autoScaling.send(command);
  expect(Activities.map(({ StartTime }) => +StartTime! >= +before - 1000)).toEqual([true]);
});
