import { isRootDevice } from "../../aws/devices";
import { CONTAINER_DEVICE } from "../../aws/eks";
import { VOLUME_TYPES, volumeType } from "../../aws/volume-types";
import {
  choice,
  type Fields,
  flag,
  integer,
  type IntegerField,
  list,
  object,
  type ObjectField,
  text,
  type TextField,
} from "../../spec/field-kinds";
import { error, hasErrors, type Path, type Problem, warning } from "../../spec/problem";
import { checkShape } from "../../spec/shape";
import type { StatedGroup, StatedVolume } from "../../spec/stated-group";
import { isRecord, textAt, type UnknownRecord } from "../../text/parsed";
import { nearest } from "../../text/suggest";
import { quoted } from "../../text/wording";
import type { Dialect, Fleets } from "../dialect";
import { withoutNulls, wrongKind } from "../envelope";
import { asLaunched, type PlacedVolume, volumeProblems } from "../stated-volumes";

interface EksctlVolume {
  readonly volumeSize?: number;
  readonly volumeType?: string;
  readonly volumeName?: string;
  readonly volumeEncrypted?: boolean;
  readonly volumeKmsKeyID?: string;
  readonly volumeIOPS?: number;
  readonly volumeThroughput?: number;
}

interface AdditionalVolume extends EksctlVolume {
  readonly snapshotID?: string;
}

/** The fields of a node group that decide its volumes and its size. */
interface NodeGroup extends EksctlVolume {
  readonly name: string;
  readonly amiFamily?: string;
  readonly outpostARN?: string;
  readonly minSize?: number;
  readonly maxSize?: number;
  readonly desiredCapacity?: number;
  readonly additionalVolumes?: AdditionalVolume[];
}

const number = (description: string, unit?: string): IntegerField => integer(description, 0, 2 ** 31 - 1, { unit });
const words = (description: string): TextField => text(description, 2048, { mayBeEmpty: true });

const VOLUME: Fields<EksctlVolume> = {
  volumeSize: number("Its size.", "GiB"),
  volumeType: choice("Its type.", Object.keys(VOLUME_TYPES)),
  volumeName: words("Where it is attached."),
  volumeEncrypted: flag("Whether it is encrypted."),
  volumeKmsKeyID: words("Its KMS key."),
  volumeIOPS: number("Provisioned IOPS."),
  volumeThroughput: number("Provisioned MiB/s."),
};

const ADDITIONAL = object<AdditionalVolume>("A volume.", { ...VOLUME, snapshotID: words("Its snapshot.") });

const NODE_GROUP = object<NodeGroup>(
  "A node group.",
  {
    ...VOLUME,
    name: text("The node group's name.", 255),
    amiFamily: words("The kind of image."),
    outpostARN: words("The Outpost that it runs on."),
    minSize: number("The fewest nodes."),
    maxSize: number("The most nodes."),
    desiredCapacity: number("How many nodes it starts with."),
    additionalVolumes: list("Volumes beside the root.", 128, ADDITIONAL),
  },
  ["name"],
);

const NAMES = {
  size: "volumeSize",
  type: "volumeType",
  iops: "volumeIOPS",
  throughput: "volumeThroughput",
  encrypted: "volumeEncrypted",
  key: "volumeKmsKeyID",
};

const KIND = "ClusterConfig";
const DEFAULTS = { sizeGiB: 80, type: "gp3", typeOnOutposts: "gp2", nodes: 2 };
const LISTS = { nodeGroups: "LaunchTemplate", managedNodeGroups: "EksNodeGroup" } as const;

/** The node groups of eksctl's ClusterConfigs. */
export const EKSCTL: Dialect = {
  apiGroups: ["eksctl.io"],
  owns: ({ apiVersion, kind }) =>
    String(apiVersion).startsWith("eksctl.io/") && nearest(String(kind), [KIND]) !== undefined,
  fleets(document) {
    if (document.kind !== KIND) return { groups: [], problems: [wrongKind(KIND, document.kind)] };
    const cluster = textAt(document, "metadata", "name");
    const read = Object.entries(document).flatMap(([field, groups]): Fleets[] => {
      const meant = nearest(field, Object.keys(LISTS)) as keyof typeof LISTS | undefined;
      if (meant === undefined || groups === null) return [];
      if (meant.toLowerCase() !== field.toLowerCase() || !Array.isArray(groups)) {
        const message = `Expected ${meant} with a list; got ${field} with ${quoted(groups)}.`;
        return [
          { groups: [], problems: [error("wrong-type", [field], message, "Check the spelling and the dashes.")] },
        ];
      }
      return groups.map((group, index) => readNodeGroup(group, [field, index], { cluster, launch: LISTS[meant] }));
    });
    return { groups: read.flatMap(({ groups }) => groups), problems: read.flatMap(({ problems }) => problems) };
  },
};

function readNodeGroup(written: unknown, path: Path, identity: Pick<StatedGroup, "cluster" | "launch">): Fleets {
  const known = withoutNulls(NODE_GROUP, ownFields(written));
  const { problems } = checkShape(NODE_GROUP, known, path);
  if (hasErrors(problems)) return { groups: [], problems };
  const group = known as NodeGroup;
  const stated = { ...identity, name: group.name, size: sizeOf(group) };
  const template = textAt(written, "launchTemplate", "id");
  if (template !== undefined) {
    const caveat = `Its volumes are those of the launch template ${template}, which \`ivol import\` can read.`;
    return { groups: [{ ...stated, volumes: asLaunched([]), caveat }], problems };
  }

  const read = [
    ownVolume(group, path),
    ...(group.additionalVolumes ?? []).map((each, index) =>
      additionalVolume(each, [...path, "additionalVolumes", index]),
    ),
  ];
  const placed = read.flatMap((each) => each.placed ?? []);
  const volumes = placed.map(({ volume }) => volume);
  if (isForContainers(group) && group.volumeEncrypted) {
    volumes.push({ root: true, encrypted: true, key: volumes[0]?.key, type: volumes[0]?.type });
  }
  return {
    groups: [{ ...stated, volumes: asLaunched(volumes) }],
    problems: [...read.flatMap(({ warnings }) => warnings), ...volumeProblems(placed, NAMES)],
  };
}

/** The volume that eksctl creates, and a warning for each setting that it drops or fills in. */
interface CreatedVolume {
  readonly placed?: PlacedVolume;
  readonly warnings: Problem[];
}

/** On Bottlerocket a node group's own fields describe the containers' disk, and the root is left as the image has it. */
const isForContainers = ({ amiFamily = "", volumeName }: NodeGroup): boolean =>
  /^bottlerocket/i.test(amiFamily) && !volumeName;

function ownVolume(group: NodeGroup, path: Path): CreatedVolume {
  const { volumeSize = DEFAULTS.sizeGiB, outpostARN } = group;
  if (volumeSize === 0) return dropped("volumeSize", path);
  const type = group.volumeType ?? (outpostARN ? DEFAULTS.typeOnOutposts : undefined);
  const device = isForContainers(group) ? CONTAINER_DEVICE : group.volumeName || undefined;
  const isRoot = device === undefined || isRootDevice(device);
  const volume = volumeOf({ ...group, volumeSize, volumeType: type }, device, isRoot);
  return { placed: { volume, path, devicePath: [...path, "volumeName"] }, warnings: [] };
}

/** eksctl passes IOPS and throughput to EC2 only if the volume type supports them. */
function additionalVolume(written: AdditionalVolume, path: Path): CreatedVolume {
  if (written.volumeSize === 0) return dropped("volumeSize", path);
  if (!written.volumeName) return dropped("volumeName", path);
  const volume = volumeOf({ volumeSize: DEFAULTS.sizeGiB, ...written }, written.volumeName, false);
  const unused = (["iops", "throughput"] as const).filter(
    (figure) => volume[figure] !== undefined && !volumeType(volume.type ?? "")?.[figure],
  );
  const made = { ...volume, ...Object.fromEntries(unused.map((figure) => [figure, undefined])) };
  const warnings = unused.map((figure) => {
    const message = `${volume.type} takes no ${NAMES[figure]}, so eksctl silently drops it.`;
    return warning("eksctl-dropped", [...path, NAMES[figure]], message, "Remove it, or change volumeType.");
  });
  if (written.volumeSize === undefined) {
    const despite = written.snapshotID ? ", whatever the size of its snapshot" : "";
    const message = `This volume has no volumeSize, so eksctl makes it ${DEFAULTS.sizeGiB} GiB${despite}.`;
    warnings.push(warning("eksctl-default-size", path, message, "Set volumeSize in GiB."));
  }
  return { placed: { volume: made, path, devicePath: [...path, "volumeName"] }, warnings };
}

function dropped(field: "volumeSize" | "volumeName", path: Path): CreatedVolume {
  const fault = field === "volumeName" ? "no volumeName" : "a volumeSize of 0";
  const message = `This volume has ${fault}, so eksctl silently drops it, with all its settings.`;
  const fix = field === "volumeName" ? "Set volumeName to a device, such as /dev/xvdd." : "Set volumeSize in GiB.";
  return { warnings: [warning("eksctl-dropped", path, message, fix)] };
}

/** eksctl reads a field in any letter case. Those that are not about volumes are left to it. */
function ownFields(group: unknown): unknown {
  const respelt = (holder: unknown, { fields }: ObjectField): unknown => {
    if (!isRecord(holder)) return holder;
    const known = (name: string): string =>
      Object.keys(fields).find((each) => each.toLowerCase() === name.toLowerCase()) ?? name;
    return Object.fromEntries(Object.entries(holder).map(([name, value]) => [known(name), value]));
  };
  const whole = respelt(group, NODE_GROUP);
  if (!isRecord(whole)) return whole;
  const isOurs = (name: string): boolean =>
    Object.hasOwn(NODE_GROUP.fields, name) || /volume|ontermin|snapshot/i.test(name);
  const own: UnknownRecord = Object.fromEntries(Object.entries(whole).filter(([name]) => isOurs(name)));
  if (Array.isArray(own.additionalVolumes))
    own.additionalVolumes = own.additionalVolumes.map((each) => respelt(each, ADDITIONAL));
  return own;
}

/** eksctl has no termination flag, so that stays unknown. */
function volumeOf(volume: AdditionalVolume, device: string | undefined, root: boolean): StatedVolume {
  const type = volume.volumeType ?? DEFAULTS.type;
  const iops = volumeType(type)?.iops;
  return {
    device,
    root,
    size: volume.volumeSize,
    type,
    iops: volume.volumeIOPS ?? iops?.baseline ?? iops?.min,
    throughput: volume.volumeThroughput,
    encrypted: volume.volumeEncrypted,
    key: volume.volumeKmsKeyID || undefined,
    snapshotId: volume.snapshotID || undefined,
  };
}

function sizeOf({ minSize, maxSize, desiredCapacity }: NodeGroup): StatedGroup["size"] {
  const least = minSize ?? desiredCapacity ?? Math.min(DEFAULTS.nodes, maxSize ?? Infinity);
  return { minSize: least, maxSize: maxSize ?? desiredCapacity ?? least };
}
