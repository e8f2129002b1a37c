import { attachmentPoint, isRootDevice } from "../../aws/devices";
import { type Range, VOLUME_TYPES, type VolumeTypeLimits } from "../../aws/volume-types";
import { listed, quoted, thousands } from "../../text/wording";
import { defaultRootSize, DISK_DEFAULTS, ROOT_SIZE_BY_ROLE } from "../disks/defaults";
import { INSTANCE_DEFAULTS } from "../instances/defaults";
import { formatPath, type Problem } from "../problem";
import { isSet } from "../unknown-value";
import { literal, shown, shownInQuotes } from "./cel";
import { COMPARES_VALUES, type JsonSchema, type RulePlace, type Wording } from "./enforcement";
import { choosing, having, implies, PRESENT, without } from "./json-schema";
import { each, eachEbsVolume, earlierTwin, type WrittenVolume, type RuleDefinition, rulesFor } from "./rule";
import { aliasIn } from "./unique";

export const typeOf = (volume: WrittenVolume): string => volume.type ?? DISK_DEFAULTS.type;

/** The table of fields has already refused a type that is not listed. */
export const limitsOf = (volume: WrittenVolume): VolumeTypeLimits => VOLUME_TYPES[typeOf(volume)] as VolumeTypeLimits;

export const UNITS = { size: "GiB", iops: "IOPS", throughput: "MiB/s" } as const;
export type Figure = keyof typeof UNITS;

/** A figure in a message: a number, or what stands for one in CEL. */
type Shown = number | string;
type Named = RulePlace["named"];

/** Each type that has a certain limit, with that limit. */
export function typesWith<Limit>(limitOf: (limits: VolumeTypeLimits) => Limit | undefined | false): [string, Limit][] {
  return Object.entries(VOLUME_TYPES).flatMap(([type, limits]): [string, Limit][] => {
    const limit = limitOf(limits);
    return limit === undefined || limit === false ? [] : [[type, limit]];
  });
}

export const typeNames = (holds: (limits: VolumeTypeLimits) => unknown): string[] =>
  typesWith(holds).map(([type]) => type);

/** In CEL: whether the volume's type is one of which this holds. */
export const typeIs = (holds: (limits: VolumeTypeLimits) => unknown): string =>
  `self.type in ${literal(typeNames(holds))}`;

/** In CEL: a limit of the volume's type, which must be a type that has it. */
export function byType(limitOf: (limits: VolumeTypeLimits) => number | undefined): string {
  const limits = typesWith(limitOf);
  const distinct = [...new Set(limits.map(([, limit]) => limit))];
  return distinct.length === 1 ? distinct.join() : `${literal(Object.fromEntries(limits))}[self.type]`;
}

export const ofType = (named: Named, types: readonly string[]): JsonSchema =>
  choosing(named("type"), types, DISK_DEFAULTS.type);

export const bounded = (field: string, bounds: JsonSchema): JsonSchema => ({
  properties: { [field]: { type: ["integer", "null"], ...bounds } },
});

export const TYPE = shown("self.type");

const within = (value: number, range: Range): boolean => value >= range.min && value <= range.max;

function inRange(figure: Figure, summary: string): RuleDefinition<WrittenVolume> {
  const allows = (type: string, min: Shown, max: Shown, value: Shown): string =>
    `${type} allows ${min} to ${max} ${UNITS[figure]}; got ${value}.`;
  const fix = (field: string, bound: string): string => `Set ${field} to ${bound}, or change the type.`;
  return {
    name: `${figure}-range`,
    summary,
    check(volume, { named }) {
      const [value, range] = [volume[figure], limitsOf(volume)[figure]];
      if (value === undefined || range === undefined || within(value, range)) return undefined;
      return {
        at: figure,
        message: allows(typeOf(volume), thousands(range.min), thousands(range.max), value),
        fix: fix(named(figure), value < range.min ? `${range.min} or more` : `${range.max} or less`),
      };
    },
    cel({ named }) {
      const value = `self.${figure}`;
      const [min, max] = [byType((limits) => limits[figure]?.min), byType((limits) => limits[figure]?.max)];
      const isUniversal = Object.values(VOLUME_TYPES).every((limits) => limits[figure]);
      const isSettable = `has(${value})${isUniversal ? "" : ` && ${typeIs((limits) => limits[figure])}`}`;
      const message = allows(TYPE, shown(min), shown(max), shown(value));
      return {
        when: `${isSettable} && (${value} < ${min} || ${value} > ${max})`,
        at: figure,
        message: [
          { when: `${value} < ${min}`, message, fix: fix(named(figure), `${shown(min)} or more`) },
          { when: `${value} > ${max}`, message, fix: fix(named(figure), `${shown(max)} or less`) },
        ],
      };
    },
    json: ({ named }) =>
      typesWith((limits) => limits[figure]).map(([type, { min, max }]) =>
        implies(ofType(named, [type]), bounded(named(figure), { minimum: min, maximum: max })),
      ),
  };
}

function settable(figure: Figure, summary: string): RuleDefinition<WrittenVolume> {
  const typesWithIt = typeNames((limits) => limits[figure]);
  const lacksIt = (limits: VolumeTypeLimits): boolean => limits[figure] === undefined;
  const wording = (type: string, named: Named): Wording => ({
    message: `${type} has no provisioned ${figure === "iops" ? "IOPS" : figure}.`,
    fix: `Remove ${named(figure)}, or use ${listed(typesWithIt, "or")}.`,
  });
  return {
    name: `${figure}-not-settable`,
    summary,
    check: (volume, { named }) =>
      isSet(volume, figure) && lacksIt(limitsOf(volume))
        ? { at: figure, ...wording(typeOf(volume), named) }
        : undefined,
    cel: ({ named }) => ({
      when: `has(self.${figure}) && ${typeIs(lacksIt)}`,
      at: figure,
      message: wording(TYPE, named),
    }),
    json: ({ named }) => implies(ofType(named, typeNames(lacksIt)), without(named(figure))),
  };
}

const NO_SIZE: Wording = { message: "The volume has no size.", fix: "Set size in GiB, or snapshotId." };

const noRootSize = (role: string): Wording => ({
  message: `The role ${role} has no default root size.`,
  fix: `Set rootVolumeSize, or use the role ${listed(Object.keys(ROOT_SIZE_BY_ROLE), "or")}.`,
});

const needsIops = ({ iops }: VolumeTypeLimits): boolean => iops !== undefined && iops.baseline === undefined;

const noIops = (named: Named, type: string, min: Shown, perGiB?: number): Wording => ({
  message: `${type} needs its IOPS to be set.`,
  fix: `Set ${named("iops")} to ${min} or more${perGiB === undefined ? "" : `, at most ${perGiB} for each GiB`}.`,
});

const tooManyIops = (named: Named, { type, perGiB, most, size, iops, least }: Record<string, Shown>): Wording => ({
  message: `${type} allows ${perGiB} IOPS per GiB, so ${most} at ${size} GiB; got ${iops}.`,
  fix: `Set ${named("size")} to ${least} or more, or ${named("iops")} to ${most} or less.`,
});

const tooMuchThroughput = (
  named: Named,
  { type, perIops, most, iops, throughput, least }: Record<string, Shown>,
): Wording => ({
  message: `${type} allows ${perIops} MiB/s per IOPS, so ${most} at ${iops} IOPS; got ${throughput}.`,
  fix: `Set ${named("iops")} to ${least} or more, or ${named("throughput")} to ${most} or less.`,
});

const BOOTABLE = typeNames((limits) => limits.boots);

const cannotBoot = (type: string): Wording => ({
  message: `An instance can't boot from ${type}.`,
  fix: `Use ${listed(BOOTABLE, "or")}.`,
});

/** An MBR counts sectors of 512 bytes in 32 bits. */
const MBR_MAX_GIB = 2048;

const unusedKey = (named: Named): Wording => ({
  message: `A KMS key is set, but ${named("encrypted")} is false.`,
  fix: `Set ${named("encrypted")} to true, or remove ${named("key")}.`,
});

const allShown = (expressions: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(expressions).map(([name, expression]) => [name, shown(expression)]));

const EBS_LIMITS: readonly RuleDefinition<WrittenVolume>[] = [
  {
    name: "size-required",
    summary: "A volume has a size or a snapshot. The root needs a size when its role has no default.",
    check(volume, { spec }) {
      if (isSet(volume, "size") || isSet(volume, "snapshotId")) return undefined;
      if (!volume.root) return { at: "size", ...NO_SIZE };
      return defaultRootSize(spec.role) === undefined ? { at: "size", ...noRootSize(quoted(spec.role)) } : undefined;
    },
    cel({ root }) {
      if (!root) return { when: "!has(self.size) && !has(self.snapshotId)", at: "size", message: NO_SIZE };
      const when = `!has(self.size) && !(spec.role in ${literal(Object.keys(ROOT_SIZE_BY_ROLE))})`;
      return { when, at: "size", message: noRootSize(shownInQuotes("spec.role")) };
    },
    json: ({ root, named }) =>
      implies(
        root
          ? { not: choosing("role", Object.keys(ROOT_SIZE_BY_ROLE), INSTANCE_DEFAULTS.role) }
          : without("snapshotId"),
        having({ [named("size")]: PRESENT }),
      ),
  },
  inRange("size", "The size is within its type's range."),
  settable("iops", "IOPS are set only on a type that provisions them."),
  {
    name: "iops-required",
    summary: "A type with no baseline has its IOPS set.",
    check(volume, { named }) {
      const limits = limitsOf(volume);
      if (limits.iops === undefined || !needsIops(limits) || isSet(volume, "iops")) return undefined;
      return { at: "iops", ...noIops(named, typeOf(volume), limits.iops.min, limits.iops.perGiB) };
    },
    cel: ({ named }) => ({
      when: `!has(self.iops) && ${typeIs(needsIops)}`,
      at: "iops",
      message: noIops(named, TYPE, shown(byType(({ iops }) => iops?.min))),
    }),
    json: ({ named }) => implies(ofType(named, typeNames(needsIops)), having({ [named("iops")]: PRESENT })),
  },
  inRange("iops", "IOPS are within their type's range."),
  {
    name: "iops-per-gib",
    summary: "IOPS above the type's baseline are within its ratio to the size.",
    check(volume, { spec, named }) {
      const [{ iops }, limit] = [volume, limitsOf(volume).iops];
      const size = volume.size ?? (volume.root ? defaultRootSize(spec.role) : undefined);
      if (iops === undefined || limit?.perGiB === undefined || size === undefined || !within(iops, limit))
        return undefined;
      const { perGiB, baseline = 0 } = limit;
      const [most, least] = [Math.max(size * perGiB, baseline), Math.ceil(iops / perGiB)];
      if (iops <= most) return undefined;
      return { at: "iops", ...tooManyIops(named, { type: typeOf(volume), perGiB, most, size, iops, least }) };
    },
    cel({ root, named }) {
      const rootSizes = literal(ROOT_SIZE_BY_ROLE);
      const hasSize = root ? `(has(self.size) || spec.role in ${rootSizes})` : "has(self.size)";
      const size = root ? `(has(self.size) ? self.size : ${rootSizes}[spec.role])` : "self.size";
      const perGiB = byType(({ iops }) => iops?.perGiB);
      const [byRatio, baseline] = [`${size} * ${perGiB}`, byType(({ iops }) => iops && (iops.baseline ?? 0))];
      const most = `[${byRatio}, ${baseline}].max()`;
      const least = `(self.iops - 1) / ${perGiB} + 1`;
      return {
        when: `has(self.iops) && ${hasSize} && ${typeIs(({ iops }) => iops?.perGiB)} && self.iops > ${byRatio} && self.iops > ${baseline}`,
        at: "iops",
        message: tooManyIops(named, allShown({ type: "self.type", perGiB, most, size, iops: "self.iops", least })),
      };
    },
    json: COMPARES_VALUES,
  },
  settable("throughput", "Throughput is set only on a type that provisions it."),
  inRange("throughput", "Throughput is within its type's range."),
  {
    name: "throughput-per-iops",
    summary: "Throughput is within its type's ratio to the IOPS.",
    check(volume, { named }) {
      const [{ throughput }, limits] = [volume, limitsOf(volume)];
      const [iops, limit] = [volume.iops ?? limits.iops?.baseline, limits.throughput];
      if (throughput === undefined || iops === undefined || limit?.iopsPerMiB === undefined) return undefined;
      const [most, least] = [Math.floor(iops / limit.iopsPerMiB), throughput * limit.iopsPerMiB];
      if (throughput <= most || !within(throughput, limit)) return undefined;
      const figures = { type: typeOf(volume), perIops: 1 / limit.iopsPerMiB, most, iops, throughput, least };
      return { at: "throughput", ...tooMuchThroughput(named, figures) };
    },
    cel({ named }) {
      const ratio = byType(({ throughput }) => throughput?.iopsPerMiB);
      const iops = `(has(self.iops) ? self.iops : ${byType((limits) => limits.throughput && limits.iops?.baseline)})`;
      const [throughput, most, least] = ["self.throughput", `${iops} / ${ratio}`, `self.throughput * ${ratio}`];
      const perIops = `string(1.0 / double(${ratio}))`;
      return {
        when: `has(${throughput}) && ${typeIs((limits) => limits.throughput?.iopsPerMiB)} && ${least} > ${iops}`,
        at: "throughput",
        message: tooMuchThroughput(named, allShown({ type: "self.type", perIops, most, iops, throughput, least })),
      };
    },
    json: COMPARES_VALUES,
  },
  {
    name: "root-type",
    summary: "The root has a type that can boot.",
    check: (volume) =>
      !volume.root || limitsOf(volume).boots ? undefined : { at: "type", ...cannotBoot(typeOf(volume)) },
    cel: ({ root }) => (root ? { when: typeIs(({ boots }) => !boots), at: "type", message: cannotBoot(TYPE) } : []),
    json: ({ root, named }) => (root ? { schema: ofType(named, BOOTABLE) } : []),
  },
  {
    name: "root-above-mbr",
    severity: "warning",
    summary: "The root is at most 2 TiB, which is all that an image with an MBR can use.",
    check(volume, { named }) {
      const size = volume.root ? volume.size : undefined;
      if (size === undefined || size <= MBR_MAX_GIB || !within(size, limitsOf(volume).size)) return undefined;
      return {
        at: "size",
        message: `An image with an MBR partition table can use only ${thousands(MBR_MAX_GIB)} GiB of its root; got ${size}.`,
        fix: `Check that the image has a GPT, or set ${named("size")} to ${MBR_MAX_GIB} or less and put the data on another volume.`,
      };
    },
  },
  {
    name: "type-needs-newer-provider",
    severity: "warning",
    summary: "The volume's type is one that the AWS provider of cdktf's bindings knows.",
    check(volume) {
      const version = limitsOf(volume).refusedByProvider;
      if (version === undefined) return undefined;
      const message = `Version ${version} of Terraform's AWS provider, which cdktf's bindings pin, refuses ${typeOf(volume)} when it plans.`;
      return { at: "type", message, fix: "Deploy with a provider that knows the type, or change the type." };
    },
  },
  {
    name: "key-needs-encryption",
    summary: "A volume with a KMS key is encrypted.",
    check: (volume, { named }) =>
      isSet(volume, "key") && volume.encrypted === false ? { at: "key", ...unusedKey(named) } : undefined,
    cel: ({ named }) => ({ when: "has(self.key) && !self.encrypted", at: "key", message: unusedKey(named) }),
    json: ({ named }) => implies(having({ [named("encrypted")]: { const: false } }), without(named("key"))),
  },
];

/** What EBS allows, for the root and every other volume. */
export const EBS_RULES = rulesFor(eachEbsVolume, EBS_LIMITS);

/** The same for one well-formed volume of another tool's, which has its own names for the fields. */
export function ebsProblems(subject: WrittenVolume, named: Named): Problem[] {
  const alone = Object.assign(() => [{ subject, spec: {}, path: [], named }], { places: [] });
  return rulesFor(alone, EBS_LIMITS).apply({});
}

/** Every name for which `isRootDevice` holds. */
export const ROOT_DEVICES = ["/dev/sda", "/dev/sda1", "/dev/xvda", "/dev/xvda1"];

const takenByRoot = (device: string): Wording => ({
  message: `${device} is where the root volume is attached.`,
  fix: "Describe the root with the rootVolume… fields, or choose another device, such as /dev/xvdd.",
});

export const DEVICE_RULES = rulesFor(each("volumes"), [
  {
    name: "device-is-root",
    summary: "No volume has a name that images give their root: /dev/xvda, /dev/sda or /dev/sda1.",
    check: ({ device }) => (isRootDevice(device) ? { at: "device", ...takenByRoot(device) } : undefined),
    cel: () => ({
      when: `self.device in ${literal(ROOT_DEVICES)}`,
      at: "device",
      message: takenByRoot(shown("self.device")),
    }),
    json: () => ({ schema: { properties: { device: { not: { enum: ROOT_DEVICES } } } } }),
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
    cel: () => aliasIn("volumes"),
    json: COMPARES_VALUES,
  },
]);
