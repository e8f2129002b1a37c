import { groupSize } from "../defaults";
import { imageChangesByItself } from "../image";
import { quoted } from "../problem";
import { TAG } from "../tags";
import type { InstanceGroupSpec } from "../types";
import { ifKnown, isSet } from "../unknown-value";
import { eachEbsVolume, rulesFor, theGroup } from "./rule";

/** Whether replacing an instance leaves data behind or takes a PersistentVolume away. */
export function holdsData(spec: InstanceGroupSpec): boolean {
  const hasLocalVolumes = (ifKnown(() => spec.localVolumes?.length) ?? 0) > 0;
  return (
    hasLocalVolumes ||
    eachEbsVolume(spec).some(
      ({ subject: volume }) =>
        isSet(volume, "persistentVolume") ||
        // A flag that is not known yet may turn out false.
        ifKnown(() => !volume.persistent && (volume.deleteOnTermination ?? true) === true) !== true,
    )
  );
}

export const GROUP_RULES = rulesFor(theGroup, [
  {
    name: "min-above-max",
    summary: "minSize is at most maxSize.",
    check(spec) {
      const { minSize, maxSize } = groupSize(spec);
      if (minSize <= maxSize) return undefined;
      return {
        at: "minSize",
        message: `minSize is ${minSize}, above the maxSize of ${maxSize}.`,
        fix: `Set maxSize to ${minSize} or more, or minSize to ${maxSize} or less.`,
      };
    },
  },
  {
    name: "reserved-tag",
    summary: `No tag key starts with aws: or ivol:, apart from ${TAG.keep}.`,
    check(spec) {
      const key = Object.keys(spec.cloudLabels ?? {}).find((each) => /^(aws|ivol):/.test(each) && each !== TAG.keep);
      if (key === undefined) return undefined;
      const message = `Tags that start with aws: or ivol: are reserved; got ${quoted(key)}.`;
      return { at: ["cloudLabels", key], message, fix: "Choose another key." };
    },
  },
  {
    name: "own-profile",
    summary: "Policies and a boundary are given only for a role that the group makes.",
    check({ iam = {} }) {
      const field = (["managedPolicyArns", "permissionsBoundary"] as const).find((each) => isSet(iam, each));
      if (field === undefined || !isSet(iam, "profile")) return undefined;
      return {
        at: ["iam", field],
        message: `${field} is for the role that the group makes, and with iam.profile it makes none.`,
        fix: `Remove iam.profile, or move ${field} to your own role.`,
      };
    },
  },
  {
    name: "spot-with-data",
    severity: "warning",
    summary: "Spot instances hold no retained volume and no PersistentVolume.",
    check(spec) {
      const policy = spec.mixedInstancesPolicy;
      const isSpot = policy === undefined ? isSet(spec, "maxPrice") : (policy.onDemandAboveBase ?? 100) < 100;
      if (!isSpot || !holdsData(spec)) return undefined;
      return {
        at: policy === undefined ? "maxPrice" : ["mixedInstancesPolicy", "onDemandAboveBase"],
        message: isSet(spec, "slots")
          ? "AWS takes spot instances back at any time, and can take every slot's at once."
          : "AWS takes spot instances back at any time. Each time, their volumes are deleted or left behind, and the replacement starts blank.",
        fix: "Run this group on demand, unless that is expected.",
      };
    },
  },
  {
    name: "refresh-with-changing-image",
    severity: "warning",
    summary: "A group with retained volumes or PersistentVolumes is not refreshed by an image that changes by itself.",
    check(spec) {
      if (!isSet(spec, "instanceRefresh") || !imageChangesByItself(spec.image) || !holdsData(spec)) return undefined;
      return {
        at: "instanceRefresh",
        message:
          "The image changes by itself, so any apply may replace every instance, and each starts with blank volumes.",
        fix: "Name the image by its id, or remove instanceRefresh.",
      };
    },
  },
]);
