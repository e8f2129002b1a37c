/** Changing the figures of a volume in use, and following that change. */
import {
  ModifyVolumeCommand,
  paginateDescribeVolumesModifications,
  type VolumeModification,
  type VolumeType,
} from "@aws-sdk/client-ec2";
import { attempt, attemptIfThere, chunks, type Clients, fromPages, MAX_FILTER_VALUES } from "./clients";
import type { Modification, Region } from "./records";
import { dateOrNow } from "./translate";

export function modificationsIn(clients: Clients): Pick<Region, "modifications" | "modifyVolume"> {
  const { ec2: client } = clients;
  return {
    modifications: (volumeIds) =>
      attempt(clients, "ec2:DescribeVolumesModifications", async () => {
        const found: VolumeModification[] = [];
        // By filter, since a list of ids fails the whole call for one volume that was never modified.
        for (const Values of chunks(volumeIds, MAX_FILTER_VALUES)) {
          const Filters = [{ Name: "volume-id", Values }];
          const pages = paginateDescribeVolumesModifications({ client, pageSize: 500 }, { Filters });
          found.push(...(await fromPages(pages, (page) => page.VolumesModifications)));
        }
        return found.map(toModification);
      }),
    async modifyVolume(VolumeId, { sizeGiB: Size, type, iops: Iops, throughput: Throughput }) {
      const command = new ModifyVolumeCommand({ VolumeId, Size, VolumeType: type as VolumeType, Iops, Throughput });
      const reply = await attemptIfThere(clients, "ec2:ModifyVolume", () => client.send(command));
      return reply && toModification(reply.VolumeModification ?? {});
    },
  };
}

function toModification(modification: VolumeModification): Modification {
  return {
    volumeId: modification.VolumeId ?? "",
    state: modification.ModificationState ?? "unknown",
    percentDone: modification.Progress ?? 0,
    message: modification.StatusMessage ?? "",
    startedAt: dateOrNow(modification.StartTime),
  };
}
