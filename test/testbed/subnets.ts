import * as ec2 from "@aws-sdk/client-ec2";
import type { Emulator } from "./emulator";

/** Makes subnets with these very ids (see chosen_ids.py), in a VPC that is not the default one. */
export async function createSubnets(aws: Emulator, ids: string[]) {
  const { Vpc } = await aws.ec2.send(new ec2.CreateVpcCommand({ CidrBlock: "10.9.0.0/16" }));
  for (const [index, Value] of ids.entries()) {
    const place = {
      VpcId: Vpc!.VpcId,
      CidrBlock: `10.9.${index}.0/24`,
      AvailabilityZone: `us-east-1${"abc"[index % 3]}`,
    };
    const TagSpecifications = [{ ResourceType: "subnet" as const, Tags: [{ Key: "testbed:id", Value }] }];
    await aws.ec2.send(new ec2.CreateSubnetCommand({ ...place, TagSpecifications }));
  }
}
