import {
  ListVolumesInRecycleBinCommand,
  RestoreVolumeFromRecycleBinCommand,
  type VolumeRecycleBinInfo,
} from "@aws-sdk/client-ec2";
import { attempt, type Clients } from "./clients";
import type { BinnedVolume, Region } from "./records";
import { dateOrNow } from "./translate";

export function recycleBinIn(clients: Clients): Pick<Region, "recycleBin" | "undeleteVolume"> {
  const { ec2 } = clients;
  return {
    recycleBin: () =>
      attempt(clients, "ec2:ListVolumesInRecycleBin", async () => {
        const found: VolumeRecycleBinInfo[] = [];
        // The SDK has no paginator for this listing.
        let NextToken: string | undefined;
        do {
          const page = await ec2.send(new ListVolumesInRecycleBinCommand({ MaxResults: 500, NextToken }));
          found.push(...(page.Volumes ?? []));
          NextToken = page.NextToken;
        } while (NextToken);
        return found.map(toBinnedVolume);
      }),
    async undeleteVolume(VolumeId) {
      await attempt(clients, "ec2:RestoreVolumeFromRecycleBin", () =>
        ec2.send(new RestoreVolumeFromRecycleBinCommand({ VolumeId })),
      );
    },
  };
}

function toBinnedVolume(volume: VolumeRecycleBinInfo): BinnedVolume {
  return {
    id: volume.VolumeId ?? "",
    zone: volume.AvailabilityZone ?? "",
    sizeGiB: volume.Size ?? 0,
    type: volume.VolumeType ?? "unknown",
    iops: volume.Iops ?? null,
    throughput: volume.Throughput ?? null,
    deletedAt: dateOrNow(volume.RecycleBinEnterTime),
    expiresAt: dateOrNow(volume.RecycleBinExitTime),
  };
}
