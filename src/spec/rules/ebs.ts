import { DEFAULTS, defaultRootSize, ROOT_SIZE_BY_ROLE } from "../defaults";
import { attachmentPoint, isRootDevice } from "../devices";
import { formatPath, quoted } from "../problem";
import { isSet } from "../unknown-value";
import { type Range, VOLUME_TYPES, type VolumeTypeLimits } from "../volume-types";
import { listed, thousands } from "../wording";
import { each, eachEbsVolume, earlierTwin, type EbsVolume, type Finding, rulesFor, type Site } from "./rule";

export const typeOf = (volume: EbsVolume): string => volume.type ?? DEFAULTS.type;

/** The table of fields has already refused a type that is not listed. */
export const limitsOf = (volume: EbsVolume): VolumeTypeLimits => VOLUME_TYPES[typeOf(volume)] as VolumeTypeLimits;

export const UNITS = { size: "GiB", iops: "IOPS", throughput: "MiB/s" } as const;
export type Figure = keyof typeof UNITS;

export function typesWhere(holds: (limits: VolumeTypeLimits) => unknown): string {
  return listed(
    Object.entries(VOLUME_TYPES).flatMap(([type, limits]) => (holds(limits) ? [type] : [])),
    "or",
  );
}

const within = (value: number, range: Range): boolean => value >= range.min && value <= range.max;

function outOfRange(figure: Figure, { subject: volume, named }: Site<EbsVolume>): Finding | undefined {
  const [value, range] = [volume[figure], limitsOf(volume)[figure]];
  if (value === undefined || range === undefined || within(value, range)) return undefined;
  return {
    at: figure,
    message: `${typeOf(volume)} allows ${thousands(range.min)} to ${thousands(range.max)} ${UNITS[figure]}; got ${value}.`,
    fix: `Set ${named(figure)} to ${value < range.min ? `${range.min} or more` : `${range.max} or less`}, or change the type.`,
  };
}

function notSettable(figure: Figure, { subject: volume, named }: Site<EbsVolume>): Finding | undefined {
  if (!isSet(volume, figure) || limitsOf(volume)[figure] !== undefined) return undefined;
  return {
    at: figure,
    message: `${typeOf(volume)} has no provisioned ${figure === "iops" ? "IOPS" : figure}.`,
    fix: `Remove ${named(figure)}, or use ${typesWhere((limits) => limits[figure])}.`,
  };
}

/** What EBS allows, for the root and every other volume. */
export const EBS_RULES = rulesFor(eachEbsVolume, [
  {
    name: "size-required",
    summary: "A volume has a size or a snapshot. The root needs a size when its role has no default.",
    check(volume, { spec }) {
      if (isSet(volume, "size") || isSet(volume, "snapshotId")) return undefined;
      if (!volume.root)
        return { at: "size", message: "The volume has no size.", fix: "Set size in GiB, or snapshotId." };
      if (defaultRootSize(spec.role) !== undefined) return undefined;
      return {
        at: "size",
        message: `The role ${quoted(spec.role)} has no default root size.`,
        fix: `Set rootVolumeSize, or use the role ${listed(Object.keys(ROOT_SIZE_BY_ROLE), "or")}.`,
      };
    },
  },
  {
    name: "size-range",
    summary: "The size is within its type's range.",
    check: (_, site) => outOfRange("size", site),
  },
  {
    name: "iops-not-settable",
    summary: "IOPS are set only on a type that provisions them.",
    check: (_, site) => notSettable("iops", site),
  },
  {
    name: "iops-required",
    summary: "A type with no baseline has its IOPS set.",
    check(volume, { named }) {
      const { iops } = limitsOf(volume);
      if (iops === undefined || iops.baseline !== undefined || isSet(volume, "iops")) return undefined;
      return {
        at: "iops",
        message: `${typeOf(volume)} needs its IOPS to be set.`,
        fix: `Set ${named("iops")} to ${iops.min} or more, at most ${iops.perGiB} for each GiB.`,
      };
    },
  },
  {
    name: "iops-range",
    summary: "IOPS are within their type's range.",
    check: (_, site) => outOfRange("iops", site),
  },
  {
    name: "iops-per-gib",
    summary: "IOPS above the type's baseline are within its ratio to the size.",
    check(volume, { spec, named }) {
      const [{ iops }, limit] = [volume, limitsOf(volume).iops];
      const size = volume.size ?? (volume.root ? defaultRootSize(spec.role) : undefined);
      if (iops === undefined || limit === undefined || size === undefined || !within(iops, limit)) return undefined;
      const most = Math.max(size * limit.perGiB, limit.baseline ?? 0);
      if (iops <= most) return undefined;
      return {
        at: "iops",
        message: `${typeOf(volume)} allows ${limit.perGiB} IOPS per GiB, so ${most} at ${size} GiB; got ${iops}.`,
        fix: `Set ${named("size")} to ${Math.ceil(iops / limit.perGiB)} or more, or ${named("iops")} to ${most} or less.`,
      };
    },
  },
  {
    name: "throughput-not-settable",
    summary: "Throughput is set only on a type that provisions it.",
    check: (_, site) => notSettable("throughput", site),
  },
  {
    name: "throughput-range",
    summary: "Throughput is within its type's range.",
    check: (_, site) => outOfRange("throughput", site),
  },
  {
    name: "throughput-per-iops",
    summary: "Throughput is within its type's ratio to the IOPS.",
    check(volume, { named }) {
      const [{ throughput }, limits] = [volume, limitsOf(volume)];
      const [iops, limit] = [volume.iops ?? limits.iops?.baseline, limits.throughput];
      if (throughput === undefined || iops === undefined || limit === undefined) return undefined;
      const most = Math.floor(iops / limit.iopsPerMiB);
      if (throughput <= most || !within(throughput, limit)) return undefined;
      return {
        at: "throughput",
        message: `${typeOf(volume)} allows ${1 / limit.iopsPerMiB} MiB/s per IOPS, so ${most} at ${iops} IOPS; got ${throughput}.`,
        fix: `Set ${named("iops")} to ${throughput * limit.iopsPerMiB} or more, or ${named("throughput")} to ${most} or less.`,
      };
    },
  },
  {
    name: "root-type",
    summary: "The root has a type that can boot.",
    check(volume) {
      if (!volume.root || limitsOf(volume).boots) return undefined;
      const fix = `Use ${typesWhere((limits) => limits.boots)}.`;
      return { at: "type", message: `An instance can't boot from ${typeOf(volume)}.`, fix };
    },
  },
  {
    name: "key-needs-encryption",
    summary: "A volume with a KMS key is encrypted.",
    check(volume, { named }) {
      if (!isSet(volume, "key") || volume.encrypted !== false) return undefined;
      return {
        at: "key",
        message: `A KMS key is set, but ${named("encrypted")} is false.`,
        fix: `Set ${named("encrypted")} to true, or remove ${named("key")}.`,
      };
    },
  },
]);

export const DEVICE_RULES = rulesFor(each("volumes"), [
  {
    name: "device-is-root",
    summary: "No volume has a name that images give their root: /dev/xvda, /dev/sda or /dev/sda1.",
    check({ device }) {
      if (!isRootDevice(device)) return undefined;
      return {
        at: "device",
        message: `${device} is where the root volume is attached.`,
        fix: "Describe the root with the rootVolume… fields, or choose another device, such as /dev/xvdd.",
      };
    },
  },
  {
    name: "device-duplicate",
    summary: "No two volumes share an attachment point. /dev/sdf and /dev/xvdf are the same one.",
    check({ device }, site) {
      const twin = earlierTwin(each("volumes"), site, (volume) => attachmentPoint(volume.device));
      if (twin === undefined) return undefined;
      return {
        at: "device",
        message: `${device} is the same attachment point as ${twin.subject.device} in ${formatPath(twin.path)}.`,
        fix: "Give each volume its own letter.",
      };
    },
  },
]);
