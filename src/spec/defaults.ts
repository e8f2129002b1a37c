import { compareDevices } from "../aws/devices";
import { volumeType } from "../aws/volume-types";
import type {
  InstanceGroupSpec,
  PersistentVolumeOptions,
  Resolvable,
  StorageClass,
  Volume,
  VolumeSetSpec,
} from "./types";

/** What an omitted field means. The volume defaults are kops's. */
export const DEFAULTS = {
  launch: "LaunchTemplate",
  role: "Node",
  type: "gp3",
  encrypted: true,
  deleteOnTermination: true,
  finalSnapshot: true,
  mode: "Filesystem",
  storageClassName: "ivol",
  filesystem: "ext4",
  httpTokens: "required",
  httpPutResponseHopLimit: 1,
  minHealthyPercentage: 90,
} as const;

export const ROOT_SIZE_BY_ROLE: Readonly<Record<string, number>> = {
  Node: 128,
  APIServer: 128,
  Master: 64,
  ControlPlane: 64,
  Bastion: 32,
};

export function defaultRootSize(role: string = DEFAULTS.role): number | undefined {
  return Object.hasOwn(ROOT_SIZE_BY_ROLE, role) ? ROOT_SIZE_BY_ROLE[role] : undefined;
}

/** A volume with its defaults filled in. A figure that its type does not have stays undefined. */
export interface ResolvedVolume extends Volume {
  readonly type: string;
  readonly encrypted: boolean | Resolvable;
  readonly deleteOnTermination: boolean | Resolvable;
}

/** Only the image knows the root's device. */
export type ResolvedRoot = Omit<ResolvedVolume, "device">;

export function rootVolume(spec: VolumeSetSpec & Pick<InstanceGroupSpec, "role">): ResolvedRoot {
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

function withDefaults(volume: Omit<Volume, "device">): ResolvedRoot {
  const type = volume.type ?? DEFAULTS.type;
  return {
    ...volume,
    type,
    iops: volume.iops ?? volumeType(type)?.iops?.baseline,
    throughput: volume.throughput ?? volumeType(type)?.throughput?.baseline,
    encrypted: volume.encrypted ?? DEFAULTS.encrypted,
    deleteOnTermination: volume.deleteOnTermination ?? (volume.persistent ? false : DEFAULTS.deleteOnTermination),
  };
}

/** Whether a volume can outlive its instance. A flag that is not known yet counts: it may turn out `false`. */
export function mayBeRetained(volume: ResolvedRoot): boolean {
  return volume.deleteOnTermination !== true;
}

export function groupSize(spec: InstanceGroupSpec): { readonly minSize: number; readonly maxSize: number } {
  if (spec.slots !== undefined) {
    const running = spec.slots.filter((slot) => !slot.paused).length;
    return { minSize: running, maxSize: running };
  }
  const minSize = spec.minSize ?? (spec.maxSize === 0 ? 0 : 1);
  return { minSize, maxSize: spec.maxSize ?? minSize };
}

/** The class of a PersistentVolume, whether `storageClasses` lists it or not. */
export function storageClassOf(spec: InstanceGroupSpec, options: PersistentVolumeOptions = {}): Required<StorageClass> {
  const name = options.storageClassName ?? DEFAULTS.storageClassName;
  const listed = spec.storageClasses?.find((storageClass) => storageClass.name === name);
  return {
    name,
    fsType: listed?.fsType ?? DEFAULTS.filesystem,
    mkfsOptions: listed?.mkfsOptions ?? [],
    mountOptions: listed?.mountOptions ?? [],
  };
}
