import * as ec2 from "@aws-sdk/client-ec2";
import type { Emulator } from "./emulator";

export const tagsOf = ({ Tags = [] }: { Tags?: ec2.Tag[] }): Record<string, string> =>
  Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value]));

export async function runningInstances(aws: Emulator) {
  const Filters = [{ Name: "instance-state-name", Values: ["running"] }];
  const { Reservations = [] } = await aws.ec2.send(new ec2.DescribeInstancesCommand({ Filters }));
  return Reservations.flatMap(({ Instances = [] }) => Instances);
}

export const allVolumes = async (aws: Emulator) => (await aws.ec2.send(new ec2.DescribeVolumesCommand({}))).Volumes!;

/** Does what each slot's guest does at boot, for suites that start no virtual machine: attach, then report `ready`. */
export async function playSlotGuests(aws: Emulator) {
  const placeOf = (tags) =>
    ["cluster", "group", "slot"].map((key) => tags[`ivol:${key}`]).join() + (tags["ivol:generation"] ?? "1");
  const volumes = await allVolumes(aws);
  for (const { InstanceId, ...instance } of await runningInstances(aws)) {
    if (!("ivol:slot" in tagsOf(instance))) continue;
    for (const { VolumeId, State, ...volume } of volumes) {
      if (State !== "available" || placeOf(tagsOf(volume)) !== placeOf(tagsOf(instance))) continue;
      await aws.ec2.send(new ec2.AttachVolumeCommand({ VolumeId, InstanceId, Device: tagsOf(volume)["ivol:device"] }));
    }
    const Tags = [{ Key: "ivol:status", Value: "ready" }];
    await aws.ec2.send(new ec2.CreateTagsCommand({ Resources: [InstanceId!], Tags }));
  }
}
