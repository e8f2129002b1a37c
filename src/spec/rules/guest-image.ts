/** What the guest program needs of the image. Nothing is looked up, so only an image's name can say what it is. */
import { AMI_TYPES } from "../../aws/eks";
import type { LocalVolume } from "../disks/types";
import type { InstanceGroupSpec } from "../group";
import { ifKnown, isSet, knownEntries } from "../unknown-value";
import { literal, matches, some } from "./cel";
import type { Wording } from "./enforcement";
import { eachItem, having, PRESENT, without } from "./json-schema";
import { each, type RuleSet, rulesFor, theGroup } from "./rule";

/** The names and SSM parameters of Amazon Linux 2, also in its editions for EKS and ECS. */
const AMAZON_LINUX_2 = "amzn2-|amazon-linux-2[-/]|amazon-eks-(gpu-|arm64-)?node-1";
const AMAZON_LINUX_2_TYPES = AMI_TYPES.filter((type) => type.startsWith("AL2_"));

/** The packages that a local volume can need, and the stock images that lack them. The image for EKS has mdadm. */
const PACKAGES = [
  { name: "mdadm", isNeeded: (volume: LocalVolume) => volume.instanceStore?.raid0, lackedBy: /al2023-ami/ },
  { name: "lvm2", isNeeded: (volume: LocalVolume) => volume.lvmLogicalVolume, lackedBy: /al2023|amazon-linux-2023/ },
];

export function runsAmazonLinux2(spec: InstanceGroupSpec): boolean {
  const isType = AMAZON_LINUX_2_TYPES.some((type) => type === ifKnown(() => spec.eks?.amiType));
  return isType || new RegExp(AMAZON_LINUX_2).test(ifKnown(() => spec.image) ?? "");
}

export function preparesDisks(spec: InstanceGroupSpec): boolean {
  return (
    [each("volumeMounts"), each("localVolumes")].some((scope) => scope(spec).length > 0) ||
    each("volumes")(spec).some(({ subject }) => isSet(subject, "persistentVolume") || ifKnown(() => subject.persistent))
  );
}

const TOO_OLD: Wording = {
  message: "This group needs the guest program, and the bash and util-linux of Amazon Linux 2 are too old to run it.",
  fix: "Use Amazon Linux 2023, Debian or Ubuntu.",
};

export const GUEST_IMAGE_RULES: readonly RuleSet[] = [
  rulesFor(theGroup, [
    {
      name: "image-too-old",
      summary: "A group with disks to prepare, or with a readyCheck, does not run Amazon Linux 2.",
      check(spec) {
        if (!runsAmazonLinux2(spec) || !(preparesDisks(spec) || isSet(spec, "readyCheck"))) return undefined;
        return { at: isSet(spec, "image") ? "image" : ["eks", "amiType"], ...TOO_OLD };
      },
      cel() {
        const isOld = [
          `has(self.image) && ${matches("self.image", AMAZON_LINUX_2)}`,
          `has(self.eks) && has(self.eks.amiType) && self.eks.amiType in ${literal(AMAZON_LINUX_2_TYPES)}`,
        ];
        const needsGuest = [
          "has(self.readyCheck)",
          ...["volumeMounts", "localVolumes"].map((list) => `has(self.${list}) && self.${list}.size() > 0`),
          some("self.volumes", "v", "has(v.persistentVolume) || has(v.persistent) && v.persistent"),
        ];
        return { when: `(${isOld.join(" || ")}) && (${needsGuest.join(" || ")})`, message: TOO_OLD };
      },
      json: () => ({
        schema: {
          if: {
            anyOf: [
              having({ image: { type: "string", pattern: AMAZON_LINUX_2 } }),
              having({ eks: { type: "object", ...having({ amiType: { enum: AMAZON_LINUX_2_TYPES } }) } }),
            ],
          },
          then: {
            allOf: [
              without("readyCheck"),
              ...["volumeMounts", "localVolumes"].map((list) => eachItem(list, { not: {} })),
              eachItem("volumes", {
                type: "object",
                not: { anyOf: [having({ persistentVolume: PRESENT }), having({ persistent: { const: true } })] },
              }),
            ],
          },
        },
      }),
    },
  ]),
  rulesFor(each("localVolumes"), [
    {
      name: "package-missing",
      severity: "warning",
      summary: "On stock Amazon Linux 2023, the user data installs the mdadm or lvm2 that a local volume needs.",
      check: (volume, { spec }) =>
        PACKAGES.filter(({ isNeeded, lackedBy }) => isNeeded(volume) && lackedBy.test(spec.image ?? ""))
          .filter(
            ({ name }) => !knownEntries(() => spec.additionalUserData).some(([, part]) => part.content.includes(name)),
          )
          .map(({ name }) => ({
            message: `This volume needs ${name}, which Amazon Linux 2023 does not come with.`,
            fix: `Add this to additionalUserData: { name: packages, type: text/cloud-config, content: "packages: [${name}]" }`,
          })),
    },
  ]),
];
