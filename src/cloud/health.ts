/** What AWS itself says of volumes, and of the keys and subnets that they depend on. */
import { DescribeSubnetsCommand, DescribeVolumeStatusCommand, type VolumeStatusItem } from "@aws-sdk/client-ec2";
import { isSubnetId } from "../aws/subnets";
import { attempt, attemptIfThere, chunks, type Clients, MAX_FILTER_VALUES } from "./clients";
import type { Region, VolumeCheck } from "./records";
import { required } from "./replies";

export function healthIn(clients: Clients): Pick<Region, "volumeChecks" | "keyState" | "subnets"> {
  const volumeChecks = async (ids: readonly string[]): Promise<VolumeCheck[]> => {
    const found: VolumeCheck[] = [];
    for (const VolumeIds of chunks(ids, MAX_FILTER_VALUES)) {
      const reply = await attemptIfThere(clients, "ec2:DescribeVolumeStatus", () =>
        clients.ec2.send(new DescribeVolumeStatusCommand({ VolumeIds })),
      );
      found.push(...(reply?.VolumeStatuses ?? []).map(toCheck));
      // This call has no filter for ids, and one vanished id fails it for all of them.
      if (reply === null && VolumeIds.length > 1) for (const id of VolumeIds) found.push(...(await volumeChecks([id])));
    }
    return found;
  };
  return {
    volumeChecks,
    keyState: (key) => keyState(clients, key),
    async subnets(idOrName) {
      const Filters = [{ Name: isSubnetId(idOrName) ? "subnet-id" : "tag:Name", Values: [idOrName] }];
      const command = new DescribeSubnetsCommand({ Filters });
      const { Subnets = [] } = await attempt(clients, "ec2:DescribeSubnets", () => clients.ec2.send(command));
      return Subnets.map(({ SubnetId: id = "", AvailabilityZone: zone = "" }) => ({ id, zone }));
    },
  };
}

function toCheck({ VolumeId = "", VolumeStatus, InitializationStatusDetails }: VolumeStatusItem): VolumeCheck {
  const health = (["ok", "warning", "impaired"] as const).find((each) => each === VolumeStatus?.Status) ?? "unknown";
  return { volumeId: VolumeId, health, initializedPercent: InitializationStatusDetails?.Progress ?? null };
}

async function keyState(clients: Clients, KeyId: string): Promise<string> {
  const { DescribeKeyCommand, KMSClient } = await import("@aws-sdk/client-kms");
  const kms = new KMSClient(clients.settings);
  const state = await attemptIfThere(clients, "kms:DescribeKey", async () =>
    required(required(await kms.send(new DescribeKeyCommand({ KeyId })), "KeyMetadata"), "KeyState"),
  ).finally(() => kms.destroy());
  return state ?? "Deleted";
}
