export { InstanceGroup, type InstanceGroupProps, type ManifestOverrides } from "./constructs/instance-group";
export type { PolicyStatement } from "./constructs/instance-profile";
export type { ScalingResources } from "./constructs/launchers/launcher";
export { InvalidGroupError } from "./constructs/problems";
export type { SlotResources } from "./constructs/slots/resources";
export { VolumeSet, type VolumeSetProps } from "./constructs/volume-set";
export type {
  InstanceStore,
  LocalVolume,
  LvmLogicalVolume,
  PersistentVolumeOptions,
  RawBlockDevice,
  SparseLoopDevice,
  StorageClass,
  Volume,
  VolumeMount,
  VolumeSetSpec,
} from "./spec/disks/types";
export type { Resolvable } from "./spec/field-kinds";
export type { InstanceGroupSpec } from "./spec/group";
export type { EksOptions, Taint } from "./spec/instances/eks";
export type { LaunchKind } from "./spec/instances/launch-kinds";
export type {
  ExternalLoadBalancer,
  GuestOptions,
  HealthCheck,
  IamOptions,
  InstanceMetadata,
  InstanceRefresh,
  MixedInstancesPolicy,
  PreviousGeneration,
  PreviousVolume,
  Slot,
  SlotVolume,
  StableAddress,
  StableDns,
  UserDataPart,
} from "./spec/instances/types";
export type { Backup, BackupCopy } from "./spec/safeguards";
