import { compareDevices, isRootDevice, namesDevice } from "../../aws/devices";
import { parseDevices, TAG } from "../../aws/tags";
import type { Mapping } from "../../cloud/records";
import { counted } from "../../text/wording";
import type { LiveGroup } from "./find";

/** The type that EC2 gives a mapping that names none. A manifest's default is gp3. */
const EC2_DEFAULT_TYPE = "gp2";

/** A manifest's fields for the group's volumes. Each value is written out, since a manifest's defaults are not EC2's. */
export function volumeFields(group: LiveGroup, note: (text: string) => void): object {
  const { mappings, rootDevice } = group.launch;
  const root = mappings.find(({ device }) => (rootDevice === null ? isRootDevice(device) : device === rootDevice));
  if (rootDevice === null) note("The image can't be seen, so what it adds to the volumes is missing. Name another.");
  if (root?.snapshotId) note(`The root starts from ${root.snapshotId}. In a manifest it starts from the image.`);
  const disposable = parseDevices((group.nodeGroup ?? group.scalingGroup).tags[TAG.disposable] ?? "");
  const volumes = mappings
    .filter((mapping) => mapping !== root)
    .sort((a, b) => compareDevices(a.device, b.device))
    .map((mapping) => ({
      device: mapping.device.replace(/^(\/dev\/)?/, "/dev/"),
      size: mapping.sizeGiB,
      type: mapping.type ?? EC2_DEFAULT_TYPE,
      iops: mapping.iops,
      throughput: mapping.throughput,
      snapshotId: mapping.snapshotId,
      encrypted: encryptionOf(mapping, note),
      key: mapping.key,
      deleteOnTermination: flagOf(mapping, group, note),
      disposable: disposable.some((device) => namesDevice(device, { ...mapping, root: false })) || undefined,
    }));
  return {
    ...(root && {
      rootVolumeSize: root.sizeGiB,
      rootVolumeType: root.type,
      rootVolumeIops: root.iops,
      rootVolumeThroughput: root.throughput,
      rootVolumeEncryption: encryptionOf(root, note),
      rootVolumeEncryptionKey: root.key,
      rootVolumeDeleteOnTermination: flagOf(root, group, note),
    }),
    volumes,
  };
}

function encryptionOf({ device, encrypted, key, snapshotId }: Mapping, note: (text: string) => void): boolean {
  if (encrypted !== undefined) return encrypted;
  // With `false`, a volume from an encrypted snapshot could not be created at all.
  if (snapshotId !== undefined)
    note(`${device} is encrypted only if its snapshot is. The manifest always encrypts it.`);
  return snapshotId !== undefined || key !== undefined;
}

/** Where nothing states the flag, the running instances show it. Nothing is switched to "delete" on a guess. */
function flagOf({ device, deleteOnTermination }: Mapping, group: LiveGroup, note: (text: string) => void): boolean {
  const seen = group.instances
    .flatMap(({ attachments }) => attachments)
    .filter((attachment) => namesDevice(device, { ...attachment, root: false }));
  const retained = seen.filter((attachment) => !attachment.deleteOnTermination);
  if (deleteOnTermination && retained.length > 0) {
    note(
      `${device} is retained on ${counted(retained.length, "running instance")}, but the group and the manifest delete ` +
        "it on termination. To keep it on new ones too, set its flag to false.",
    );
  }
  if (deleteOnTermination !== null) return deleteOnTermination;
  const flag = seen.length > 0 && retained.length === 0;
  const reason = seen.length > 0 ? `as on ${flag ? "every" : "a"} running instance` : "since no instance shows it";
  note(`The group does not state deleteOnTermination for ${device}. It is written as ${flag}, ${reason}.`);
  return flag;
}
