import { quantityBytes } from "../kubernetes/quantity";
import { dataVolumes, DISK_DEFAULTS, mountsInstanceStore, storageClassOf } from "../spec/disks/defaults";
import type { LocalVolume, PersistentVolumeOptions } from "../spec/disks/types";
import type { InstanceGroupSpec } from "../spec/group";

/** What a claim can get of a PersistentVolume that each instance registers. */
export interface ClaimLimit {
  /** An EBS volume's device, or a local volume's name. */
  readonly volume: string;
  readonly mode: string;
  readonly storageClassName: string;
  /** The largest request that binds, as a quantity. `null` where the manifest does not decide the size. */
  readonly largestClaim: string | null;
}

/** In Block mode the guest's partition leaves a MiB at each end of the disk, for the two tables. */
const PARTITION_TABLES_MIB = 2;
const MIB = 2n ** 20n;

export function claimLimits(spec: InstanceGroupSpec): ClaimLimit[] {
  const limit = (volume: string, diskMiB: number | undefined, options: PersistentVolumeOptions = {}): ClaimLimit => {
    const mode = options.mode ?? DISK_DEFAULTS.mode;
    const largestClaim =
      diskMiB === undefined ? null : quantity(diskMiB - (mode === "Block" ? PARTITION_TABLES_MIB : 0));
    return { volume, mode, storageClassName: storageClassOf(spec, options).name, largestClaim };
  };
  // What is adopted keeps the partition or the filesystem that it has.
  return [
    ...dataVolumes(spec).flatMap(({ device, size, adopt, persistentVolume }) =>
      persistentVolume ? limit(device, adopt || size === undefined ? undefined : size * 1024, persistentVolume) : [],
    ),
    ...(spec.localVolumes ?? [])
      .filter((local) => !spec.volumeMounts?.some((mount) => mountsInstanceStore(mount, local)))
      .map((local) => limit(local.name, local.adopt ? undefined : sparseFileMiB(local), local.persistentVolume)),
  ];
}

/** Of the local backings, only a file has a size that the host has no say in: LVM rounds up to its extents. */
function sparseFileMiB({ sparseLoopDevice }: LocalVolume): number | undefined {
  const bytes = sparseLoopDevice && quantityBytes(sparseLoopDevice.size);
  return bytes === undefined ? undefined : Number((bytes + MIB - 1n) / MIB);
}

function quantity(mib: number): string {
  return mib % 1024 === 0 ? `${mib / 1024}Gi` : `${mib}Mi`;
}
