import { CreateClusterCommand, EKSClient } from "@aws-sdk/client-eks";
import type { Emulator } from "./emulator";

/** Makes a cluster in the emulator for node groups to belong to, and returns its security group. */
export async function createEksCluster({ endpoint, subnets }: Emulator, name: string) {
  const credentials = { accessKeyId: "testing", secretAccessKey: "testing" };
  const eks = new EKSClient({ endpoint, region: "us-east-1", credentials });
  const settings = { name, roleArn: "arn:aws:iam::123456789012:role/eks", resourcesVpcConfig: { subnetIds: subnets } };
  const { cluster } = await eks.send(new CreateClusterCommand(settings)).finally(() => eks.destroy());
  return cluster!.resourcesVpcConfig!.clusterSecurityGroupId!;
}
