import { CONTAINER_DEVICE } from "../aws/eks";
import { formatDevices, ROOT, TAG, type Tags } from "../aws/tags";
import { dataVolumes, mayBeRetained, rootVolume } from "./disks/defaults";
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
  const devices = (mark: "disposable" | "persistent"): string[] =>
    volumes.filter((volume) => volume[mark]).map((volume) => volume.device);
  return {
    [TAG.disposable]: formatDevices([...root, ...(isUndeclared ? [CONTAINER_DEVICE] : []), ...devices("disposable")]),
    ...(spec.slots && { [TAG.persistent]: formatDevices(devices("persistent")) }),
  };
}
