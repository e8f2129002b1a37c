import { compareDevices } from "../../aws/devices";
import { volumeType } from "../../aws/volume-types";
import type { Resolvable } from "../field-kinds";
import { INSTANCE_DEFAULTS } from "../instances/defaults";
import type {
  DiskSpec,
  LocalVolume,
  PersistentVolumeOptions,
  StorageClass,
  Volume,
  VolumeMount,
  VolumeSetSpec,
} from "./types";

/** What an omitted field of a disk means. The volumes' defaults are kops's. */
export const DISK_DEFAULTS = {
  type: "gp3",
  encrypted: true,
  deleteOnTermination: true,
  finalSnapshot: true,
  mode: "Filesystem",
  storageClassName: "ivol",
  filesystem: "ext4",
} as const;

export const ROOT_SIZE_BY_ROLE: Readonly<Record<string, number>> = {
  Node: 128,
  APIServer: 128,
  Master: 64,
  ControlPlane: 64,
  Bastion: 32,
};

export function defaultRootSize(role: string = INSTANCE_DEFAULTS.role): number | undefined {
  return Object.hasOwn(ROOT_SIZE_BY_ROLE, role) ? ROOT_SIZE_BY_ROLE[role] : undefined;
}

/** A volume with its defaults filled in. A figure that its type does not have stays undefined. */
export interface ResolvedVolume extends Volume {
  readonly type: string;
  readonly encrypted: boolean | Resolvable;
  readonly deleteOnTermination: boolean | Resolvable;
}

/** The root, whose device only the image knows. */
export type ResolvedRoot = Omit<ResolvedVolume, "device">;

export function rootVolume(spec: VolumeSetSpec & { readonly role?: string }): ResolvedRoot {
  return withDefaults({
    size: spec.rootVolumeSize ?? defaultRootSize(spec.role),
    type: spec.rootVolumeType,
    iops: spec.rootVolumeIops,
    throughput: spec.rootVolumeThroughput,
    encrypted: spec.rootVolumeEncryption,
    key: spec.rootVolumeEncryptionKey,
    deleteOnTermination: spec.rootVolumeDeleteOnTermination,
  });
}

/** The volumes beside the root, in the order of their devices, so that the order they were written in is lost. */
export function dataVolumes(spec: VolumeSetSpec): ResolvedVolume[] {
  return (spec.volumes ?? [])
    .map((volume) => ({ ...withDefaults(volume), device: volume.device }))
    .sort((a, b) => compareDevices(a.device, b.device));
}

export function persistentVolumes(spec: VolumeSetSpec): ResolvedVolume[] {
  return dataVolumes(spec).filter((volume) => volume.persistent);
}

function withDefaults(volume: Omit<Volume, "device">): ResolvedRoot {
  const type = volume.type ?? DISK_DEFAULTS.type;
  return {
    ...volume,
    type,
    iops: volume.iops ?? volumeType(type)?.iops?.baseline,
    throughput: volume.throughput ?? volumeType(type)?.throughput?.baseline,
    encrypted: volume.encrypted ?? DISK_DEFAULTS.encrypted,
    deleteOnTermination: volume.deleteOnTermination ?? (volume.persistent ? false : DISK_DEFAULTS.deleteOnTermination),
  };
}

/** Whether a volume can outlive its instance. A flag that is not known yet counts: it may turn out `false`. */
export function mayBeRetained(volume: ResolvedRoot): boolean {
  return volume.deleteOnTermination !== true;
}

/** The class of a PersistentVolume, whether `storageClasses` lists it or not. */
export function storageClassOf(spec: DiskSpec, options: PersistentVolumeOptions = {}): Required<StorageClass> {
  const name = options.storageClassName ?? DISK_DEFAULTS.storageClassName;
  const listed = spec.storageClasses?.find((storageClass) => storageClass.name === name);
  return {
    name,
    fsType: listed?.fsType ?? DISK_DEFAULTS.filesystem,
    mkfsOptions: listed?.mkfsOptions ?? [],
    mountOptions: listed?.mountOptions ?? [],
  };
}

/** Followed by a local volume's name, it is how a mount names instance store, which has no device name that lasts. */
export const INSTANCE_STORE_PREFIX = "/dev/ivol/";

export function mountsInstanceStore({ device }: VolumeMount, volume: LocalVolume): boolean {
  return device === INSTANCE_STORE_PREFIX + volume.name && volume.instanceStore !== undefined;
}
