/** The checks that a valid group must also pass to become an EC2NodeClass. */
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
import { deletedWithNode, karpenterLimit, replacedAtEachRelease, restrictedTag } from "../spec/karpenter-wording";
import { error, type Problem, warning } from "../spec/problem";
import { typeOf } from "../spec/rules/ebs";
import { FATE_RULE, fateUnstated, statesFate } from "../spec/rules/fate";
import { each, eachEbsVolume } from "../spec/rules/rule";
import { deletedData } from "../spec/deleted-data";
import { type FieldSupport, supportProblems } from "../spec/field-support";
import { listed, quoted, thousands } from "../text/wording";

const SUPPORT: FieldSupport = {
  output: "An EC2NodeClass",
  supported: [
    ...Object.keys(VOLUME_SET.fields),
    ...["volumeMounts", "localVolumes", "storageClasses", "cloudLabels", "additionalUserData", "launch", "role"],
    ...["image", "subnets", "additionalSecurityGroups", "associatePublicIp", "instanceMetadata"],
    ...["iam.profile", "eks.amiType", "eks.nodeRole"],
  ],
  leftOut: [
    ...["machineType", "minSize", "maxSize", "mixedInstancesPolicy", "maxPrice", "instanceRefresh"],
    ...["eks.capacityType", "eks.labels", "eks.taints", "iam.managedPolicyArns", "iam.permissionsBoundary"],
  ],
  elsewhere: "your NodePool or node role",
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
    ...supportProblems(group, all, SUPPORT),
    ...limitProblems(group),
    ...dataProblems(spec),
    ...familyProblems(spec),
    ...pinningProblems(spec),
    ...mergeProblems(spec),
  ];
}

/** The values that Karpenter's CRD refuses. */
function limitProblems({ name, cluster, spec }: Group): Problem[] {
  const problems = Object.keys(spec.cloudLabels ?? {})
    .filter((key) => RESTRICTED_TAG.test(key) && key !== KUBERNETES_CLUSTER_TAG_PREFIX + cluster)
    .map((key) => restrictedTag(["cloudLabels"], key));
  if (!new RegExp(FORMS.storageClass.pattern).test(name)) {
    const message = `The group's name becomes the EC2NodeClass's, which may have only ${FORMS.storageClass.expected}; got ${quoted(name)}.`;
    problems.push(karpenterLimit(["name"], message, "Rename the group."));
  }
  if ((spec.subnets?.length ?? 0) > MAX_SUBNETS) {
    const message = `An EC2NodeClass can list at most ${MAX_SUBNETS} subnets; got ${spec.subnets?.length}.`;
    const fix = `Shorten the list. Or remove it, and tag the subnets with karpenter.sh/discovery: ${cluster}.`;
    problems.push(karpenterLimit(["subnets"], message, fix));
  }
  for (const { subject: volume, path, named } of eachEbsVolume(spec)) {
    if (!KARPENTER_VOLUME_TYPES.includes(typeOf(volume))) {
      const fix = `Set ${named("type")} to ${listed(KARPENTER_VOLUME_TYPES, "or")}.`;
      problems.push(karpenterLimit([...path, named("type")], `Karpenter can't create ${typeOf(volume)} volumes.`, fix));
    }
    if ((volume.size ?? 0) > KARPENTER_MAX_GIB) {
      const message = `Karpenter allows a volume at most ${thousands(KARPENTER_MAX_GIB)} GiB; got ${volume.size}.`;
      const fix = `Set ${named("size")} to ${KARPENTER_MAX_GIB} or less.`;
      problems.push(karpenterLimit([...path, named("size")], message, fix));
    }
  }
  if (spec.eks?.amiType?.endsWith("_FIPS")) {
    const fix = "Remove launch and eks.amiType, and set image to the id or full name of the FIPS image.";
    problems.push(karpenterLimit(["eks", "amiType"], "Karpenter can't choose a FIPS image by its amiType.", fix));
  }
  return problems;
}

function dataProblems(spec: InstanceGroupSpec): Problem[] {
  const unstated = each("volumes")(spec).flatMap(({ subject: volume, path }) => {
    const { message, fix } = fateUnstated(volume.device, "is on a node that Karpenter can replace at any time");
    return statesFate(volume) ? [] : error(FATE_RULE, path, message, fix);
  });
  const deleted = deletedData(spec).map(({ at, subject, isStated, fix }) =>
    (isStated ? warning : error)("karpenter-deletes-data", at, deletedWithNode(subject), fix),
  );
  return [...unstated, ...deleted];
}

/** `synth` does not call AWS, so it can recognise an image only by its name. */
function familyProblems(spec: InstanceGroupSpec): Problem[] {
  const { image } = spec;
  if (image === undefined || /eks\/optimized-ami\/.*amazon-linux-2023|amazon-eks-node-al2023/.test(image)) return [];
  if (/^(al2|al2023|bottlerocket)@/.test(image)) {
    const fix = "Set image to the id, the full name or the SSM parameter of that release.";
    return [error("karpenter-image", ["image"], "This is one of Karpenter's aliases, which image does not take.", fix)];
  }
  const family = familyOf(spec);
  if (!image.includes("bottlerocket")) {
    const message =
      `ivol can't tell from its name what this image is, and assumes EKS's ${family} image or one built from it. ` +
      `With another image the nodes don't join the cluster. If its root is not ${EKS_ROOT_DEVICE}, each node gets an extra volume.`;
    const fix = "Check the image with `aws ec2 describe-images`. If it is such an image, you need to change nothing.";
    return [warning("karpenter-image", ["image"], message, fix)];
  }
  if (family === "Bottlerocket") return [];
  const message = `This is a Bottlerocket image, but without TOML user data the class is for ${family}, and no node would join the cluster.`;
  const fix =
    'Set additionalUserData to this one part: { name: settings, type: application/toml, content: "[settings]" }';
  return [error("karpenter-image", ["image"], message, fix)];
}

function pinningProblems(spec: InstanceGroupSpec): Problem[] {
  const { image, volumes = [], localVolumes = [] } = spec;
  const hasData =
    volumes.some(({ disposable }) => !disposable) ||
    localVolumes.length > 0 ||
    spec.rootVolumeDeleteOnTermination === false;
  if (!hasData || isPinned(image)) return [];
  const example =
    familyOf(spec) === "Bottlerocket"
      ? "ssm:/aws/service/bottlerocket/aws-k8s-1.34/x86_64/1.50.0/image_id"
      : "amazon/amazon-eks-node-al2023-x86_64-standard-1.34-v20251120";
  const cause =
    image === undefined ? "This group has data and names no image" : "This image is not pinned to one release";
  const fix =
    `Set image to an id or a full name, such as \`image: ${example}\`. ` +
    "If the nodes are already running, name the image that they run now.";
  return [error("karpenter-image-unpinned", ["image"], replacedAtEachRelease(cause), fix)];
}

/** An SSM parameter always names the same image if its path has a release, or if it is read at a version. */
function isPinned(image: string | undefined): boolean {
  return (
    image !== undefined && (!imageChangesByItself(image) || /^ssm:.*(-v\d{8}\/|\/\d+\.\d+\.\d+[/-]|:\d+$)/.test(image))
  );
}

/** Karpenter drops each part's Content-Transfer-Encoding header, so cloud-init would not decode a part in base64. */
function mergeProblems(spec: InstanceGroupSpec): Problem[] {
  const parts = familyOf(spec) === "Bottlerocket" ? [] : (spec.additionalUserData ?? []);
  return parts.flatMap(({ content }, index) => {
    if (!/[\u0080-\uffff]|^content-transfer-encoding:\s*base64/im.test(content.replace(/^\uFEFF/, ""))) return [];
    const message =
      "This part is in base64 or has a character outside ASCII, and Karpenter would pass it on unreadable.";
    const fix =
      "Write it as plain ASCII text. Look for accented letters, curly quotes and long dashes, also in comments.";
    return error("user-data", ["additionalUserData", index, "content"], message, fix);
  });
}
