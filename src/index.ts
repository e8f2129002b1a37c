export type { ScalingResources } from "./constructs/group-resources";
export { InstanceGroup, type InstanceGroupProps, type ManifestOverrides } from "./constructs/instance-group";
export { VolumeSet, type VolumeSetProps } from "./constructs/volume-set";
export type {
  IamOptions,
  InstanceGroupSpec,
  InstanceMetadata,
  InstanceRefresh,
  LocalVolume,
  LvmLogicalVolume,
  MixedInstancesPolicy,
  PersistentVolumeOptions,
  RawBlockDevice,
  Resolvable,
  Slot,
  SlotVolume,
  SparseLoopDevice,
  StorageClass,
  UserDataPart,
  Volume,
  VolumeMount,
  VolumeSetSpec,
} from "./spec/types";
