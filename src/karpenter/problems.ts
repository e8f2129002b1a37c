/** What of a valid group Karpenter can't do, or would do harm with. */
import { EKS_ROOT_DEVICE } from "../aws/eks";
import { imageChangesByItself } from "../aws/image";
import { KARPENTER_MAX_GIB, KARPENTER_VOLUME_TYPES, RESTRICTED_TAG } from "../aws/karpenter";
import { KUBERNETES_CLUSTER_TAG_PREFIX } from "../aws/tags";
import { isBottlerocket } from "../bootstrap/user-data";
import { checkDeployable } from "../spec/deployable";
import { VOLUME_SET } from "../spec/disks/fields";
import { FORMS } from "../spec/forms";
import type { Group, InstanceGroupSpec } from "../spec/group";
import { runsBottlerocket } from "../spec/instances/eks";
import { error, type Problem, warning } from "../spec/problem";
import { typeOf } from "../spec/rules/ebs";
import { FATE_RULE, fateUnstated, statesFate } from "../spec/rules/fate";
import { each, eachEbsVolume } from "../spec/rules/rule";
import { unkeptData } from "../spec/unkept-data";
import { type Uptake, uptakeProblems } from "../spec/uptake";
import { listed, quoted, thousands } from "../text/wording";

const UPTAKE: Uptake = {
  output: "An EC2NodeClass",
  carries: [
    ...Object.keys(VOLUME_SET.fields),
    ...["volumeMounts", "localVolumes", "storageClasses", "cloudLabels", "additionalUserData", "launch", "role"],
    ...["image", "subnets", "additionalSecurityGroups", "associatePublicIp", "instanceMetadata"],
    ...["iam.profile", "eks.amiType", "eks.nodeRole"],
  ],
  leaves: [
    ...["machineType", "minSize", "maxSize", "mixedInstancesPolicy", "maxPrice", "instanceRefresh"],
    ...["eks.capacityType", "eks.labels", "eks.taints", "iam.managedPolicyArns", "iam.permissionsBoundary"],
  ],
  leftTo: "your NodePool or node role",
};

const MAX_SUBNETS = 30;

/** The kind of image, which decides how Karpenter merges the user data. */
export function familyOf(spec: InstanceGroupSpec): "AL2023" | "AL2" | "Bottlerocket" {
  if (runsBottlerocket(spec) || isBottlerocket(spec.additionalUserData)) return "Bottlerocket";
  return spec.eks?.amiType?.startsWith("AL2_") ? "AL2" : "AL2023";
}

export function karpenterProblems(group: Group, all: readonly Group[]): Problem[] {
  const { spec } = group;
  return [
    ...checkDeployable(group).filter(({ rule, path }) => rule !== "needed-to-deploy" || path[0] === "cluster"),
    ...uptakeProblems(group, all, UPTAKE),
    ...limitProblems(group),
    ...dataProblems(spec),
    ...imageProblems(spec),
    ...mergeProblems(spec),
  ];
}

/** What Karpenter's CRD refuses. */
function limitProblems({ name, cluster, spec }: Group): Problem[] {
  const problems: Problem[] = [];
  const refuse = (path: Problem["path"], message: string, fix: string): void =>
    void problems.push(error("karpenter-limit", path, message, fix));
  if (!new RegExp(FORMS.storageClass.pattern).test(name)) {
    refuse(["name"], `An EC2NodeClass's name has ${FORMS.storageClass.expected}; got ${quoted(name)}.`, "Rename it.");
  }
  if ((spec.subnets?.length ?? 0) > MAX_SUBNETS) {
    refuse(["subnets"], `Karpenter takes ${MAX_SUBNETS} subnets; got ${spec.subnets?.length}.`, "Shorten the list.");
  }
  for (const key of Object.keys(spec.cloudLabels ?? {})) {
    if (!RESTRICTED_TAG.test(key) || key === KUBERNETES_CLUSTER_TAG_PREFIX + cluster) continue;
    refuse(["cloudLabels", key], `Karpenter keeps the tag ${quoted(key)} to itself.`, "Remove it.");
  }
  for (const { subject: volume, path, named } of eachEbsVolume(spec)) {
    if (!KARPENTER_VOLUME_TYPES.includes(typeOf(volume))) {
      const fix = `Use ${listed(KARPENTER_VOLUME_TYPES, "or")}.`;
      refuse([...path, named("type")], `Karpenter makes no ${typeOf(volume)} volume.`, fix);
    }
    if ((volume.size ?? 0) > KARPENTER_MAX_GIB) {
      const message = `Karpenter takes at most ${thousands(KARPENTER_MAX_GIB)} GiB; got ${volume.size}.`;
      refuse([...path, named("size")], message, `Set ${named("size")} to ${KARPENTER_MAX_GIB} or less.`);
    }
  }
  return problems;
}

function dataProblems(spec: InstanceGroupSpec): Problem[] {
  const unstated = each("volumes")(spec).flatMap(({ subject: volume, path }) => {
    const { message, fix } = fateUnstated(volume.device, "is on a node that Karpenter can replace at any time");
    return statesFate(volume) ? [] : error(FATE_RULE, path, message, fix);
  });
  const deleted = unkeptData(spec).map(({ at, subject, isStated, fix }) => {
    const message = `${subject} is deleted with its node, and Karpenter terminates nodes at any time, with no plan to review.`;
    return (isStated ? warning : error)("karpenter-deletes-data", at, message, fix);
  });
  return [...unstated, ...deleted];
}

/** Nothing is looked up, so only an image's name can say what it is. */
function imageProblems(spec: InstanceGroupSpec): Problem[] {
  const { image } = spec;
  const problems: Problem[] = [];
  if (
    image !== undefined &&
    !/eks\/optimized-ami\/.*amazon-linux-2023|amazon-eks-node-al2023|bottlerocket/.test(image)
  ) {
    const message = `The class takes this for EKS's ${familyOf(spec)} image, or one built from it, with the root ${EKS_ROOT_DEVICE}.`;
    const fix = "Check that it is. With another image no node joins, and with another root AWS adds a second volume.";
    problems.push(warning("karpenter-image", ["image"], message, fix));
  }
  if (spec.eks?.amiType?.endsWith("_FIPS")) {
    const fix = "Remove amiType, and name the image.";
    problems.push(error("karpenter-limit", ["eks", "amiType"], "Karpenter has no alias for FIPS images.", fix));
  }
  const hasData = [spec.volumes?.filter(({ disposable }) => !disposable), spec.localVolumes].some(
    (list) => list?.length,
  );
  if (!isPinned(image) && (hasData || spec.rootVolumeDeleteOnTermination === false)) {
    const message = "Karpenter replaces every node when a new image is released, and each starts with blank volumes.";
    const fix =
      "Pin the image by its id or full name, such as `image: amazon/amazon-eks-node-al2023-x86_64-standard-1.34-v20251120`.";
    problems.push(error("karpenter-image-unpinned", ["image"], message, fix));
  }
  return problems;
}

/** An SSM parameter names one image for good if its path has a release, or if it is read at a version. */
function isPinned(image: string | undefined): boolean {
  return (
    image !== undefined && (!imageChangesByItself(image) || /^ssm:.*(-v\d{8}\/|\/\d+\.\d+\.\d+[/-]|:\d+$)/.test(image))
  );
}

/** Karpenter keeps only each part's type and text, so cloud-init would take an encoded part for what it holds. */
function mergeProblems(spec: InstanceGroupSpec): Problem[] {
  const parts = familyOf(spec) === "Bottlerocket" ? [] : (spec.additionalUserData ?? []);
  return parts.flatMap(({ content }, index) => {
    if (!/[\u0080-\uffff]|^content-transfer-encoding:\s*base64/im.test(content.replace(/^\uFEFF/, ""))) return [];
    const message = "This part needs base64 to reach cloud-init whole, and Karpenter's merge drops a part's encoding.";
    return error("user-data", ["additionalUserData", index, "content"], message, "Write it as plain ASCII text.");
  });
}
