import type { InstanceGroupSpec } from "./group";
import type { Path } from "./problem";
import { each } from "./rules/rule";
import { ifKnown, isSet } from "./unknown-value";

/** Data that is deleted with its node, and is not marked as disposable. */
interface DeletedData {
  readonly at: Path;
  /** What holds the data, worded to start a sentence. */
  readonly subject: string;
  /** Whether the group itself says that this volume is deleted. */
  readonly isStated: boolean;
  readonly fix: string;
}

/** What a group loses each time that EKS or Karpenter replaces a node. Instance store is never kept, and is left out. */
export function deletedData(spec: InstanceGroupSpec): DeletedData[] {
  const volumes = each("volumes")(spec)
    .filter(({ subject }) => ifKnown(() => subject.deleteOnTermination === true))
    .filter(({ subject }) => !ifKnown(() => subject.disposable))
    .map(({ subject, path }) => ({
      at: path,
      subject: ifKnown(() => subject.device) ?? "This volume",
      isStated: true,
      fix: "Set deleteOnTermination: false to keep it, or disposable: true if losing it is expected.",
    }));
  // A volume group may lie on the root disk too.
  const onRoot = each("localVolumes")(spec)
    .filter(({ subject }) => isSet(subject, "sparseLoopDevice") || isSet(subject, "lvmLogicalVolume"))
    .filter(() => ifKnown(() => (spec.rootVolumeDeleteOnTermination ?? true) === true))
    .map(({ path }) => ({
      at: path,
      subject: "The root volume, which may hold this local volume,",
      isStated: false,
      fix: "Set rootVolumeDeleteOnTermination: false, or give the data an EBS volume that is retained or disposable.",
    }));
  return [...volumes, ...onRoot];
}
