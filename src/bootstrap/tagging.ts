import { ownershipTags } from "../aws/tags";
import type { Group, InstanceGroupSpec } from "../spec/group";
import { runsBottlerocket } from "../spec/instances/eks";
import { launchKindOf } from "../spec/instances/launch-kinds";
import { runsAmazonLinux2 } from "../spec/rules/guest-image";
import type { GuestContext } from "./script";
import { isBottlerocket } from "./user-data";

/** `own`: volumes that already carry the group's tags. `unowned`: also those with no owner, to claim them. */
export type TaggingRight = "own" | "unowned";

/** Which volumes a group's guest may tag. A launch configuration's start untagged, so there it takes an opt-in. */
export function taggingRight(spec: InstanceGroupSpec): TaggingRight | undefined {
  if (isBottlerocket(spec.additionalUserData) || runsBottlerocket(spec) || runsAmazonLinux2(spec)) return undefined;
  if (launchKindOf(spec).tagsVolumes) return "own";
  return spec.iam?.tagUntaggedVolumes ? "unowned" : undefined;
}

/** What the guest of a group on EC2 tags, and who it is. */
export function taggingContext({
  name,
  cluster,
  spec,
}: Group): Pick<GuestContext, "tagVolumes" | "ownership" | "reportState" | "identity"> {
  const right = taggingRight(spec);
  const ownership = right === "unowned" && cluster !== undefined ? ownershipTags(cluster, name) : undefined;
  return { tagVolumes: right !== undefined, ownership, reportState: true, identity: { cluster, group: name } };
}
