// The pairs of backing and mode. Each is named BACKING-block or BACKING-files.
import { succeed } from "../testbed/cli";
import { ec2Id, newDisk, pathInGuest } from "../testbed/guest";
import { tool } from "../testbed/tools";

/** The UUID of the partition that is offered in Block mode. */
export const PARTITION_UUID = "0a1b2c3d-0000-4000-8000-000000000001";

/** A volume's `persistentVolume`, in the mode that its name says, and with that name as a label. */
export const offeredAs = (name: string, storageClassName = "ivol") => ({
  mode: name.endsWith("block") ? ("Block" as const) : ("Filesystem" as const),
  storageClassName,
  labels: { name },
});

/** The six pairs that are not a whole disk, with what a host needs for them. */
export function localBackings(prefix = "") {
  const [partitioned, physical] = [ec2Id("vol"), ec2Id("vol")].map((volumeId) => ({ volumeId, file: "" }));
  const makeVolumeGroup = `vgs data || vgcreate data ${pathInGuest(physical)}`;
  return {
    volumes: ["block", "files"].flatMap((mode, index) =>
      Object.entries({
        partition: { rawBlockDevice: { devicePath: `${pathInGuest(partitioned)}-part${index + 1}` } },
        logical: { lvmLogicalVolume: { vgName: "data", size: "16Mi" } },
        sparse: { sparseLoopDevice: { size: "16Mi" } },
      }).map(([backing, fields]) => ({
        name: `${prefix}${backing}-${mode}`,
        ...fields,
        persistentVolume: offeredAs(`${backing}-${mode}`),
      })),
    ),
    /** Shell for the host, and the same as a part of its user data. */
    makeVolumeGroup,
    userData: { name: "group", type: "text/cloud-config", content: `bootcmd: [${makeVolumeGroup}]` },
    /** A disk with two partitions, and a blank one for the volume group. */
    async newDisks() {
      const disks = [newDisk(40, partitioned), newDisk(64, physical)];
      await succeed(tool("sfdisk"), ["-X", "gpt", disks[0].file], {
        stdin: `size=16MiB,uuid=${PARTITION_UUID}\nsize=16MiB\n`,
      });
      return disks;
    },
  };
}
