import type { Source } from "../input/read";
import { isRecord, type UnknownRecord, valueAt } from "../text/parsed";
import { UserError } from "../text/user-error";
import { kubernetesObjects } from "./list";

const COMMAND = "kubectl get pv -o json";
/** A volume id: alone, or at the end of `aws://ZONE/vol-…`. */
const EBS_VOLUME = /(?:^|\/)(vol-[0-9a-f]+)$/;

/** The name of the PersistentVolume that stands on each EBS volume, by volume id. */
export function parsePersistentVolumes(source: Source): Map<string, string> {
  const objects = kubernetesObjects(source, COMMAND);
  const volumes = objects.filter(({ kind }) => kind === "PersistentVolume");
  // Taken for an empty list, a list of claims would tell `cleanup` that no volume is in use.
  if (volumes.length === 0 && objects.length > 0) {
    const kind = String(objects[0]?.kind);
    throw new UserError(
      `${source.name} holds a ${kind} and no PersistentVolume. Expected the output of \`${COMMAND}\`.`,
    );
  }
  return new Map(
    volumes.flatMap((volume) => {
      const name = valueAt(volume, "metadata", "name");
      if (typeof name === "string" && isRecord(volume.spec)) return volumeIds(volume).map((id) => [id, name] as const);
      throw new UserError(
        `${source.name} holds a PersistentVolume with no name or no spec. Save \`${COMMAND}\` whole.`,
      );
    }),
  );
}

/** The EBS volumes that a PersistentVolume names, as the CSI driver, the driver before it or our guest writes them. */
function volumeIds(volume: UnknownRecord): string[] {
  const ours = ["labels", "annotations"]
    .map((field) => valueAt(volume, "metadata", field))
    .flatMap((entries) => (isRecord(entries) ? Object.entries(entries) : []))
    .flatMap(([key, value]) => (key.startsWith("ivol.dev/") ? [value] : []));
  return [
    valueAt(volume, "spec", "csi", "volumeHandle"),
    valueAt(volume, "spec", "awsElasticBlockStore", "volumeID"),
    ...ours,
  ].flatMap((value) => (typeof value === "string" ? (EBS_VOLUME.exec(value.trim())?.[1] ?? []) : []));
}
