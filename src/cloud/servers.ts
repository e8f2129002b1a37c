import { DescribeInstancesCommand } from "@aws-sdk/client-ec2";
import { UserError } from "../text/user-error";
import { attempt, type Clients } from "./clients";
import { listingsIn } from "./listings";
import type { Server } from "./records";
import { toInstances } from "./translate";

/** How a single instance and its volumes are set up, for `import --instance`. */
export async function readServer(clients: Clients, id: string): Promise<Server | undefined> {
  const { Reservations = [] } = await attempt(clients, "ec2:DescribeInstances", () =>
    clients.ec2.send(new DescribeInstancesCommand({ Filters: [{ Name: "instance-id", Values: [id] }] })),
  );
  const [[instance], [described]] = [toInstances(Reservations), Reservations.flatMap((each) => each.Instances)];
  if (!instance || !described || ["shutting-down", "terminated"].includes(instance.state)) return undefined;
  const found = await listingsIn(clients).volumes(instance.attachments.map(({ volumeId }) => volumeId));
  const volumes = instance.attachments.map((attachment) => {
    const volume = found.find((each) => each.id === attachment.volumeId);
    if (volume) return { ...volume, ...attachment };
    throw new UserError(
      `${id} has the volume ${attachment.volumeId}, which EC2 does not describe yet. Run this again.`,
    );
  });
  return {
    ...instance,
    region: clients.region,
    vpc: described.VpcId,
    subnet: described.SubnetId,
    privateIp: described.PrivateIpAddress,
    hasPublicIp: described.PublicIpAddress !== undefined,
    interfaces: described.NetworkInterfaces?.length ?? 1,
    securityGroups: described.SecurityGroups?.flatMap(({ GroupId }) => GroupId ?? []) ?? [],
    sshKeyName: described.KeyName,
    profile: described.IamInstanceProfile?.Arn,
    detailedMonitoring: described.Monitoring?.State === "enabled",
    volumes,
  };
}
