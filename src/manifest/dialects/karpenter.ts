import { attachmentPoint, isRootDevice, namesDevice } from "../../aws/devices";
import { CONTAINER_DEVICE } from "../../aws/eks";
import {
  defaultMappings,
  KARPENTER_API_GROUP,
  KARPENTER_MAX_GIB,
  KARPENTER_VOLUME_TYPES,
  NODE_CLASS_KIND,
  RESTRICTED_TAG,
  wholeGiB,
} from "../../aws/karpenter";
import { parseDevices, TAG } from "../../aws/tags";
import { quantityBytes } from "../../kubernetes/quantity";
import { choice, flag, integer, list, object, text } from "../../spec/field-kinds";
import { deletedWithNode, karpenterLimit, replacedAtEachRelease, restrictedTag } from "../../spec/karpenter-wording";
import { error, hasErrors, type Problem, unknownField, warning } from "../../spec/problem";
import { checkShape } from "../../spec/shape";
import { isRecord, type UnknownRecord, valueAt } from "../../text/parsed";
import { nearest } from "../../text/suggest";
import { quoted } from "../../text/wording";
import type { Dialect, Fleets } from "../dialect";
import { isAboutVolumes, nonEmptyTextAt, withoutNulls, wrongKind } from "../envelope";
import { asLaunched, type PlacedVolume, volumeProblems } from "../stated-volumes";

interface ClassMapping {
  readonly deviceName: string;
  readonly rootVolume?: boolean;
  readonly ebs?: Ebs;
}

interface Ebs {
  readonly deleteOnTermination?: boolean;
  readonly encrypted?: boolean;
  readonly iops?: number;
  readonly kmsKeyID?: string;
  readonly snapshotID?: string;
  readonly throughput?: number;
  readonly volumeInitializationRate?: number;
  readonly volumeSize?: string;
  readonly volumeType?: string;
}

const SIZE = {
  rule: "quantity",
  pattern: "^[1-9][0-9]*[GT]i?$",
  expected: "a whole number of Gi, G, Ti or T",
  example: "100Gi",
};

const MAX_SIZE_BY_UNIT: Readonly<Record<string, number>> = { Gi: KARPENTER_MAX_GIB, G: 64_000, Ti: 58, T: 64 };

const EBS = object<Ebs>("An EBS volume.", {
  deleteOnTermination: flag("Whether it is deleted with its node."),
  encrypted: flag("Whether it is encrypted."),
  iops: integer("Provisioned IOPS.", 0, 2 ** 31 - 1),
  kmsKeyID: text("Its KMS key.", 2048),
  snapshotID: text("The snapshot that it starts from.", 2048),
  throughput: integer("Provisioned MiB/s.", 0, 2 ** 31 - 1),
  volumeInitializationRate: integer("MiB/s at which the snapshot is fetched.", 100, 300),
  volumeSize: text("Its size.", 16, { form: SIZE }),
  volumeType: choice("Its type.", KARPENTER_VOLUME_TYPES),
});

const MAPPINGS = list(
  "The nodes' volumes.",
  50,
  object<ClassMapping>(
    "A block device mapping.",
    { deviceName: text("Where it is attached.", 255), rootVolume: flag("It holds the kubelet's folder."), ebs: EBS },
    ["deviceName"],
  ),
);

const NAMES = { size: "volumeSize", type: "volumeType", key: "kmsKeyID", snapshotId: "snapshotID" };
const VERSIONS = ["v1", "v1beta1"].map((version) => `${KARPENTER_API_GROUP}/${version}`);
const AT = ["spec", "blockDeviceMappings"];

/** Karpenter's EC2NodeClasses. A NodePool has no volumes of its own. */
export const KARPENTER: Dialect = {
  apiGroups: [KARPENTER_API_GROUP],
  owns: ({ apiVersion, kind }) =>
    VERSIONS.includes(apiVersion as string) && nearest(String(kind), [NODE_CLASS_KIND]) !== undefined,
  fleets: readNodeClass,
};

function readNodeClass(document: UnknownRecord): Fleets {
  const written = withoutNulls(MAPPINGS, valueAt(document, ...AT) ?? []);
  const problems = [...documentProblems(document), ...checkShape(MAPPINGS, written, AT).problems];
  if (hasErrors(problems)) return { groups: [], problems };

  const imageTerm = valueAt(document, "spec", "amiSelectorTerms", 0);
  const alias = nonEmptyTextAt(imageTerm, "alias");
  const family = nonEmptyTextAt(document, "spec", "amiFamily") ?? alias?.split("@")[0];
  const mappings: readonly ClassMapping[] =
    (written as ClassMapping[]).length > 0 ? (written as ClassMapping[]) : defaultMappings(family);
  // An image that is chosen by id, name or tags names its own root, whatever its family.
  const isStock = alias !== undefined || imageTerm === undefined;
  const imageRoot = isStock ? defaultMappings(family)[0]?.deviceName : undefined;
  const isBottlerocket = /^bottlerocket$/i.test(family ?? "");
  const tag = (key: string): string | undefined => nonEmptyTextAt(document, "spec", "tags", key);
  const disposable = parseDevices(tag(TAG.disposable) ?? "");
  const placed = mappings.flatMap(({ deviceName: device, ebs }, index): PlacedVolume[] => {
    if (ebs === undefined) return [];
    // `rootVolume` marks the kubelet's disk, which on Bottlerocket is not the one that boots.
    const root = imageRoot === undefined ? isRootDevice(device) : device === imageRoot;
    const { volumeSize, volumeType: type, kmsKeyID: key, snapshotID: snapshotId, ...rest } = ebs;
    const size = volumeSize === undefined ? undefined : wholeGiB(quantityBytes(volumeSize) ?? 0n);
    const isDisposable = disposable.some((each) => namesDevice(each, { device, root }));
    const volume = { ...rest, device, root, size, type, key, snapshotId, disposable: isDisposable };
    return [{ volume, path: [...AT, index, "ebs"], devicePath: [...AT, index, "deviceName"] }];
  });
  const group = {
    name: nonEmptyTextAt(document, "metadata", "name") as string,
    cluster: tag(TAG.cluster),
    launch: "Karpenter" as const,
    volumes: asLaunched(placed.map(({ volume }) => volume)),
  };
  const kubelets = [mappings.find(({ rootVolume }) => rootVolume)?.deviceName, isBottlerocket && CONTAINER_DEVICE];
  const data = placed.filter(({ volume }) => !volume.root && !volume.disposable && !kubelets.includes(volume.device));
  return {
    groups: [group],
    problems: [
      ...problems,
      ...volumeProblems(placed, NAMES),
      ...mappingProblems(mappings, imageRoot),
      ...(isBottlerocket ? bottlerocketProblems(mappings) : []),
      ...dataProblems(data, alias),
    ],
  };
}

/** Bottlerocket boots from a small disk, and keeps containers and the kubelet's folder on a second one. */
function bottlerocketProblems(mappings: readonly ClassMapping[]): Problem[] {
  return mappings.flatMap(({ deviceName, rootVolume }, index) => {
    if (!rootVolume || !isRootDevice(deviceName)) return [];
    const message = `Bottlerocket keeps pods' storage on ${CONTAINER_DEVICE}, but with rootVolume here, Karpenter schedules pods by the size of ${deviceName}.`;
    return warning(
      "karpenter-root-volume",
      [...AT, index, "rootVolume"],
      message,
      `Move \`rootVolume: true\` to ${CONTAINER_DEVICE}.`,
    );
  });
}

/** `data` are the volumes that are neither the node's own nor listed as disposable. */
function dataProblems(data: readonly PlacedVolume[], alias: string | undefined): Problem[] {
  const problems = data
    .filter(({ volume }) => volume.deleteOnTermination !== false)
    .map(({ volume, path }) =>
      warning(
        "karpenter-deletes-data",
        path,
        deletedWithNode(`${volume.device}`),
        `Set deleteOnTermination: false to keep it, or if losing it is expected, add \`${TAG.disposable}: ${volume.device}\` to spec.tags. That tag may list several devices.`,
      ),
    );
  if (data.length === 0 || !alias?.endsWith("@latest")) return problems;
  const message = replacedAtEachRelease(`This class has a data volume and its image is ${alias}`);
  const fix = "Replace latest with a release, such as al2023@v20251120 or bottlerocket@v1.50.0.";
  return [...problems, warning("karpenter-image-unpinned", ["spec", "amiSelectorTerms", 0, "alias"], message, fix)];
}

/** The API server may drop a field that it does not know, and the nodes then get the default volumes. */
function documentProblems(document: UnknownRecord): Problem[] {
  const { kind, spec } = document;
  const problems = kind === NODE_CLASS_KIND ? [] : [wrongKind(NODE_CLASS_KIND, kind)];
  if (nonEmptyTextAt(document, "metadata", "name") === undefined) {
    problems.push(error("required", ["metadata", "name"], "The class has no name.", "Set metadata.name."));
  }
  if (!isRecord(spec)) {
    return [
      ...problems,
      error("required", ["spec"], `Expected a spec; got ${quoted(spec)}.`, "Indent the class's fields under `spec:`."),
    ];
  }
  const fix = "Volumes go under spec.blockDeviceMappings. Check the spelling and the indentation.";
  const isMisplaced = (name: string): boolean =>
    isAboutVolumes(name) || nearest(name, ["blockDeviceMappings"]) !== undefined;
  const restricted = Object.keys(isRecord(spec.tags) ? spec.tags : {}).filter((key) => RESTRICTED_TAG.test(key));
  return [
    ...problems,
    ...Object.keys(document).flatMap((name) => (isMisplaced(name) ? unknownField([name], fix) : [])),
    ...Object.keys(spec).flatMap((name) =>
      name !== AT[1] && isMisplaced(name) ? unknownField(["spec", name], fix) : [],
    ),
    ...restricted.map((key) => restrictedTag(["spec", "tags"], key)),
  ];
}

/** Reports what Karpenter's CRD refuses beyond EBS's rules, and a root whose device name is not the image's. */
function mappingProblems(mappings: readonly ClassMapping[], imageRoot: string | undefined): Problem[] {
  return mappings.flatMap(({ deviceName, rootVolume, ebs }, index) => {
    const problems: Problem[] = [];
    const refuse = (path: readonly string[], message: string, fix: string): void =>
      void problems.push(karpenterLimit([...AT, index, ...path], message, fix));
    if (rootVolume && mappings.findIndex((other) => other.rootVolume) < index) {
      refuse(
        ["rootVolume"],
        "An earlier mapping also has `rootVolume: true`, and Karpenter allows only one.",
        "Keep it only on the volume that holds the kubelet's folder.",
      );
    }
    if (ebs !== undefined && ebs.snapshotID === undefined) {
      if (ebs.volumeSize === undefined)
        refuse(["ebs"], "The volume has no size.", "Set volumeSize, such as 100Gi, or snapshotID.");
      if (ebs.volumeInitializationRate !== undefined) {
        refuse(
          ["ebs", "volumeInitializationRate"],
          "This rate applies only to a volume that is created from a snapshot.",
          "Remove it, or set snapshotID.",
        );
      }
    }
    const [, amount, unit = ""] = /^(\d+)(.*)/.exec(ebs?.volumeSize ?? "") ?? [];
    const most = MAX_SIZE_BY_UNIT[unit] ?? Infinity;
    if (Number(amount) > most) {
      refuse(
        ["ebs", "volumeSize"],
        `Karpenter allows a volume at most ${most}${unit}; got ${ebs?.volumeSize}.`,
        "Lower volumeSize.",
      );
    }
    if (
      imageRoot !== undefined &&
      deviceName !== imageRoot &&
      attachmentPoint(deviceName) === attachmentPoint(imageRoot)
    ) {
      const message = `The root of this family's images is ${imageRoot}, so ${deviceName} is a second volume.`;
      problems.push(
        warning("device-is-root", [...AT, index, "deviceName"], message, `For the root, write ${imageRoot}.`),
      );
    }
    return problems;
  });
}
