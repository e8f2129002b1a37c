import { DescribeInstancesCommand, DescribeVolumesCommand, type Volume } from "@aws-sdk/client-ec2";
import { UserError } from "../text/user-error";
import { attempt, type Clients } from "./clients";
import type { Attachment, Server, ServerVolume } from "./records";
import { toInstances, toVolumes } from "./translate";

/** How a single instance and its volumes are set up, for `import --instance`. */
export async function readServer(clients: Clients, id: string): Promise<Server | undefined> {
  const { Reservations = [] } = await attempt(clients, "ec2:DescribeInstances", () =>
    clients.ec2.send(new DescribeInstancesCommand({ Filters: [{ Name: "instance-id", Values: [id] }] })),
  );
  const [[instance], [described]] = [toInstances(Reservations), Reservations.flatMap((each) => each.Instances)];
  if (!instance || !described || ["shutting-down", "terminated"].includes(instance.state)) return undefined;
  const Filters = [{ Name: "attachment.instance-id", Values: [id] }];
  const { Volumes = [] } = await attempt(clients, "ec2:DescribeVolumes", () =>
    clients.ec2.send(new DescribeVolumesCommand({ Filters })),
  );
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
    volumes: instance.attachments.map((attachment) => attachedVolume(attachment, Volumes)),
  };
}

function attachedVolume(attachment: Attachment, volumes: readonly Volume[]): ServerVolume {
  const { instanceId, volumeId, device, deleteOnTermination } = attachment;
  const described = volumes.find(({ VolumeId }) => VolumeId === volumeId);
  const [volume] = toVolumes(described && [described]);
  if (!described || !volume) {
    throw new UserError(`${instanceId} has the volume ${volumeId}, which EC2 does not describe yet. Run this again.`);
  }
  const { Encrypted: encrypted = false, KmsKeyId: key, MultiAttachEnabled: multiAttach = false } = described;
  return { ...volume, device, deleteOnTermination, encrypted, key: key || undefined, multiAttach };
}
