import { attachmentPoint } from "../aws/devices";
import { CONTAINER_DEVICE } from "../aws/eks";
import { formatDevices, ROOT, TAG, type Tags } from "../aws/tags";
import {
  dataVolumes,
  DISK_DEFAULTS,
  mayBeRetained,
  mountsInstanceStore,
  persistentVolumes,
  rootVolume,
  storageClassOf,
} from "./disks/defaults";
import type { Volume } from "./disks/types";
import type { InstanceGroupSpec } from "./group";
import { runsBottlerocket } from "./instances/eks";

/** What the Auto Scaling group, node group or node class carries, so that a plan and an audit can tell what its devices are for. */
export function deviceTags(spec: InstanceGroupSpec): Tags {
  const volumes = dataVolumes(spec);
  // A volume group may lie on the root disk too.
  const rootHoldsData = spec.localVolumes?.some((volume) => !volume.rawBlockDevice && !volume.instanceStore) ?? false;
  const root = rootHoldsData || mayBeRetained(rootVolume(spec)) ? [] : [ROOT];
  // Where nothing declares it, Bottlerocket's second disk comes from the image and holds only containers.
  const isUndeclared = runsBottlerocket(spec) && !volumes.some(({ device }) => device === CONTAINER_DEVICE);
  const disposable = volumes.filter((volume) => volume.disposable).map((volume) => volume.device);
  return {
    [TAG.disposable]: formatDevices([...root, ...(isUndeclared ? [CONTAINER_DEVICE] : []), ...disposable]),
    ...(spec.slots && persistentDevicesTag(spec)),
  };
}

export function persistentDevicesTag(spec: InstanceGroupSpec): Tags {
  return { [TAG.persistent]: formatDevices(persistentVolumes(spec).map((volume) => volume.device)) };
}

export function generationTags(generation: number): Tags {
  return generation === 1 ? {} : { [TAG.generation]: String(generation) };
}

const MAX_TAG_VALUE = 256;

/** What the guest does with a volume, for `ivol:mounts`. In the user data, a plan would hide a change to it. */
export function volumeUse(spec: InstanceGroupSpec, { device, persistentVolume }: Volume): string {
  const mount = spec.volumeMounts?.find((each) => attachmentPoint(each.device) === attachmentPoint(device));
  if (mount) return `${mount.filesystem ?? DISK_DEFAULTS.filesystem} ${mount.path}`.slice(0, MAX_TAG_VALUE);
  if (persistentVolume === undefined) return "none";
  if (persistentVolume.mode === "Block") return "block";
  return `${storageClassOf(spec, persistentVolume).fsType} PersistentVolume`;
}

/** Whether the group registers PersistentVolumes, or has the user data that joins an EKS cluster. */
export function isKubernetesNode(spec: InstanceGroupSpec): boolean {
  const { volumes = [], volumeMounts = [], localVolumes = [], additionalUserData = [] } = spec;
  return (
    volumes.some((volume) => volume.persistentVolume) ||
    localVolumes.some((volume) => !volumeMounts.some((mount) => mountsInstanceStore(mount, volume))) ||
    additionalUserData.some(({ type }) => type === "application/node.eks.aws")
  );
}
