/** Changing the figures of a volume in use, and following that change. */
import {
  ModifyVolumeCommand,
  paginateDescribeVolumesModifications,
  type VolumeModification,
  type VolumeType,
} from "@aws-sdk/client-ec2";
import { attempt, chunks, type Clients, errorCode, MAX_FILTER_VALUES } from "./clients";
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
          const pages = paginateDescribeVolumesModifications(
            { client, pageSize: 500 },
            { Filters: [{ Name: "volume-id", Values }] },
          );
          for await (const { VolumesModifications = [] } of pages) found.push(...VolumesModifications);
        }
        return found.map(toModification);
      }),
    modifyVolume: (VolumeId, { sizeGiB: Size, type, iops: Iops, throughput: Throughput }) =>
      attempt(clients, "ec2:ModifyVolume", () =>
        client.send(new ModifyVolumeCommand({ VolumeId, Size, VolumeType: type as VolumeType, Iops, Throughput })).then(
          ({ VolumeModification = {} }) => toModification(VolumeModification),
          (error: unknown) => {
            if (errorCode(error).endsWith(".NotFound")) return null;
            throw error;
          },
        ),
      ),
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
