import { attachmentPoint, isRootDevice } from "../../aws/devices";
import { quantityBytes } from "../../kubernetes/quantity";
import { listed, quoted } from "../../text/wording";
import { DISK_DEFAULTS, INSTANCE_STORE_PREFIX, mountsInstanceStore, storageClassOf } from "../disks/defaults";
import type { Volume } from "../disks/types";
import { FORMS } from "../forms";
import type { InstanceGroupSpec } from "../group";
import { formatPath } from "../problem";
import { ifKnown, isSet } from "../unknown-value";
import { literal, matches, samePoint, shown, some } from "./cel";
import { ROOT_DEVICES } from "./ebs";
import { BY_LIST_KEY, COMPARES_VALUES, type Refusal, type Wording } from "./enforcement";
import { mountsInstanceStoreInCel } from "./instance-store";
import { eachItem, exactlyOneOf } from "./json-schema";
import { each, earlierTwin, type RuleDefinition, type RuleSet, rulesFor } from "./rule";
import { aliasIn, unique } from "./unique";

export const BACKINGS = ["sparseLoopDevice", "rawBlockDevice", "lvmLogicalVolume", "instanceStore"] as const;

/** Mounting over one of these would hide the running system. */
const SYSTEM_PATHS = "^/((bin|etc|lib|lib64|run|sbin|usr)/?|(boot|dev|proc|sys)(/.*)?)$";

/** Room for a partition table and a filesystem. */
const MIN_LOCAL_MIB = 8;

/** Recent versions of mkfs.xfs refuse a smaller device. */
const MIN_XFS_MIB = 300;

const SIZED_BACKINGS = ["sparseLoopDevice", "lvmLogicalVolume"] as const;

/** The mkfs arguments that set a UUID, in ext4's and in xfs's spelling. */
const SETS_UUID = "^-U|(^|,|^-m)uuid=";

/** These start too early in the boot to wait for a volume that is attached over the network. */
const OTHER_UNIT = "[.](socket|timer|path|target|mount|automount|swap|device|slice|scope)$";

const NOT_A_SERVICE: Wording = {
  message: "Only a service can wait for a mount, and this is another type of systemd unit.",
  fix: "Name the service that this unit starts.",
};

const RESERVED_NAME: Wording = {
  message: "The guest program sets the variables whose names start with IVOL_.",
  fix: "Give this variable another name.",
};

export function volumeAt(spec: InstanceGroupSpec, device: string): Volume | undefined {
  return spec.volumes?.find((volume) => attachmentPoint(volume.device) === attachmentPoint(device));
}

function setsNoUuid<Field extends string>(
  name: string,
  summary: string,
  field: Field,
): RuleDefinition<{ readonly [Name in Field]?: string[] }> {
  const wording = (option: string): Wording => ({
    message: `${option} sets the filesystem's UUID, which the guest program needs to recognise its own disks.`,
    fix: "Remove the option.",
  });
  return {
    name,
    summary,
    check(subject) {
      const options = subject[field] ?? [];
      const index = options.findIndex((option) => new RegExp(SETS_UUID).test(option));
      return index < 0 ? undefined : { at: [field, index], ...wording(quoted(options[index])) };
    },
    cel({ path }) {
      const setsUuid = matches("option", SETS_UUID);
      const message = wording(shown(`self.filter(option, ${setsUuid})[0]`));
      return { on: `${path}.${field}`, when: `self.exists(option, ${setsUuid})`, message };
    },
    json: () => ({ schema: eachItem(field, { type: "string", not: { pattern: SETS_UUID } }) }),
  };
}

const noVolumeAt = (device: string, fix = "Add one to volumes."): Wording => ({
  message: `No volume is attached at ${device}.`,
  fix,
});

/** How to go on with a mount that names no volume. A name such as /dev/nvme1n1 is the guest's, and no volume can have it. */
function mountFix(device: string, spec: InstanceGroupSpec): string {
  const isFree = (volume: Volume): boolean =>
    !isSet(volume, "persistentVolume") && !spec.volumeMounts?.some((mount) => volumeAt(spec, mount.device) === volume);
  const free = listed(ifKnown(() => spec.volumes?.filter(isFree).map((volume) => volume.device)) ?? [], "or");
  const store = ifKnown(() => spec.localVolumes?.find((local) => local.instanceStore)?.name);
  if (store !== undefined)
    return `For the instance store, mount ${INSTANCE_STORE_PREFIX}${store}${free && `; or mount ${free}`}.`;
  if (new RegExp(FORMS.device.pattern).test(device) && !isRootDevice(device))
    return `Add one to volumes${free && `, or mount ${free}`}.`;
  return `${free ? `Mount ${free}` : "Add a volume at a device such as /dev/xvdd, and mount that"}: the guest finds it whatever the instance calls it.`;
}

const twoWriters = (device: string): Wording => ({
  message: `${device} is also a PersistentVolume, so a pod and the node would both write to it.`,
  fix: "Remove the mount, or the volume's persistentVolume.",
});

const hidesSystem = (path: string): Wording => ({
  message: `A new filesystem on ${path} would hide the running system.`,
  fix: "Mount it elsewhere, such as under /var/lib or /mnt.",
});

const notOneBacking = (got: string): Wording => ({
  message: `A local volume has one backing; got ${got}.`,
  fix: `Set one of ${listed(BACKINGS, "and")}.`,
});

const tooSmall = (size: string): Wording => ({
  message: `A local volume needs ${MIN_LOCAL_MIB}Mi or more; got ${size}.`,
  fix: "Raise it. Without a unit such as Gi, it counts bytes.",
});

const tooSmallForXfs = (size: string): Wording => ({
  message: `An xfs filesystem needs ${MIN_XFS_MIB}Mi or more; got ${size}.`,
  fix: "Raise the size, or use a class with ext4.",
});

const inUse = (device: string, by: string): Wording => ({
  message: `${device} is already used by ${by}.`,
  fix: "Use each device once.",
});

const isPersistentVolumeAt = (device: string): string =>
  some("spec.volumes", "v", `has(v.persistentVolume) && ${samePoint("v.device", device)}`);

const samePathInCel = (): Refusal => ({
  when: "!spec.volumeMounts.exists_one(other, other.path == self.path || other.path == self.path + '/')",
  message: {
    message: `${shown("self.path")} is also another mount's path.`,
    fix: "Give each its own path, or remove one.",
  },
});

function inUseInCel(): Refusal[] {
  const [own, others] = ["self.rawBlockDevice.devicePath", "other.rawBlockDevice.devicePath"];
  const roots = literal(ROOT_DEVICES);
  const isSame = `(${own} in ${roots} ? ${others} in ${roots} : ${samePoint(own, others)})`;
  const users = {
    "another local volume": `spec.localVolumes.exists(other, other.name < self.name && has(other.rawBlockDevice) && ${isSame})`,
    "a mount": some("spec.volumeMounts", "mount", samePoint("mount.device", own)),
    "a PersistentVolume": isPersistentVolumeAt(own),
  };
  return Object.entries(users).map(([user, uses]) => ({
    when: `has(self.rawBlockDevice) && ${uses}`,
    message: inUse(shown(own), user),
  }));
}

/** What the guest can prepare. */
export const GUEST_RULES: readonly RuleSet[] = [
  rulesFor(each("volumeMounts"), [
    {
      name: "mount-without-volume",
      summary:
        "A mount names one of the group's volumes. In a kops document this only warns: it may be instance store.",
      check(mount, { spec }) {
        const { device } = mount;
        if (volumeAt(spec, device) || spec.localVolumes?.some((local) => mountsInstanceStore(mount, local)))
          return undefined;
        return { at: "device", ...noVolumeAt(device, mountFix(device, spec)) };
      },
      cel: () => ({
        when:
          `!${some("spec.volumes", "v", samePoint("v.device", "self.device"))} && ` +
          `!${some("spec.localVolumes", "v", mountsInstanceStoreInCel("self", "v"))}`,
        message: noVolumeAt(shown("self.device")),
      }),
      json: COMPARES_VALUES,
    },
    {
      name: "mount-of-persistent-volume",
      summary: "A volume is mounted for the node or offered as a PersistentVolume, not both.",
      check({ device }, { spec }) {
        const volume = volumeAt(spec, device);
        if (volume === undefined || !isSet(volume, "persistentVolume")) return undefined;
        return { at: "device", ...twoWriters(device) };
      },
      cel: () => ({ when: isPersistentVolumeAt("self.device"), message: twoWriters(shown("self.device")) }),
      json: COMPARES_VALUES,
    },
    unique(
      "mount-device-duplicate",
      each("volumeMounts"),
      "mounts",
      "device",
      () => aliasIn("volumeMounts"),
      attachmentPoint,
    ),
    unique("mount-path-duplicate", each("volumeMounts"), "mounts", "path", samePathInCel, (path) =>
      path.replace(/\/$/, ""),
    ),
    {
      name: "mount-over-system",
      summary: "No mount hides a folder of the running system, such as /etc or /usr.",
      check: ({ path }) => (new RegExp(SYSTEM_PATHS).test(path) ? { at: "path", ...hidesSystem(path) } : undefined),
      cel: () => ({ when: matches("self.path", SYSTEM_PATHS), at: "path", message: hidesSystem(shown("self.path")) }),
      json: () => ({ schema: { properties: { path: { type: "string", not: { pattern: SYSTEM_PATHS } } } } }),
    },
    {
      name: "service-unit-type",
      summary: "A mount's services are systemd services, and no other type of unit.",
      check: ({ services = [] }) =>
        services.flatMap((unit, index) =>
          new RegExp(OTHER_UNIT).test(unit) ? { at: ["services", index], ...NOT_A_SERVICE } : [],
        ),
      cel: ({ path }) => ({ on: `${path}.services[]`, when: matches("self", OTHER_UNIT), message: NOT_A_SERVICE }),
      json: () => ({ schema: eachItem("services", { type: "string", not: { pattern: OTHER_UNIT } }) }),
    },
    setsNoUuid("format-option-uuid", "A mount's formatOptions set no UUID.", "formatOptions"),
  ]),
  rulesFor(each("localVolumes"), [
    unique("local-volume-duplicate", each("localVolumes"), "local volumes", "name", BY_LIST_KEY),
    {
      name: "local-volume-backing",
      summary: "A local volume has exactly one backing.",
      check(volume) {
        const given = BACKINGS.filter((backing) => isSet(volume, backing));
        return given.length === 1 ? undefined : notOneBacking(listed(given, "and") || "none");
      },
      cel() {
        const count = BACKINGS.map((backing) => `(has(self.${backing}) ? 1 : 0)`).join(" + ");
        return { when: `${count} != 1`, message: notOneBacking(shown(count)) };
      },
      json: () => ({ schema: exactlyOneOf(BACKINGS) }),
    },
    {
      name: "local-volume-size",
      summary: `A sparse file or logical volume has at least ${MIN_LOCAL_MIB} MiB.`,
      check(volume) {
        const backing = isSet(volume, "sparseLoopDevice") ? "sparseLoopDevice" : "lvmLogicalVolume";
        const size = volume[backing]?.size;
        if (size === undefined || (quantityBytes(size) ?? 0n) >= BigInt(MIN_LOCAL_MIB) << 20n) return undefined;
        return { at: [backing, "size"], ...tooSmall(quoted(size)) };
      },
      // A part of a byte is rounded up.
      cel: ({ path }) =>
        SIZED_BACKINGS.map((backing) => ({
          on: `${path}.${backing}`,
          when: `isQuantity(self.size) && !quantity(self.size).isGreaterThan(quantity('${MIN_LOCAL_MIB * 2 ** 20 - 1}'))`,
          at: "size",
          message: tooSmall(shown("self.size")),
        })),
      json: "it does arithmetic on a quantity",
    },
    {
      name: "xfs-size",
      summary: `A sparse file or logical volume with xfs has at least ${MIN_XFS_MIB} MiB.`,
      check(volume, { spec }) {
        const options = volume.persistentVolume;
        if (options?.mode === "Block" || storageClassOf(spec, options).fsType !== "xfs") return undefined;
        return SIZED_BACKINGS.flatMap((backing) => {
          const size = volume[backing]?.size;
          if (size === undefined || (quantityBytes(size) ?? 0n) >= BigInt(MIN_XFS_MIB) << 20n) return [];
          return { at: [backing, "size"], ...tooSmallForXfs(quoted(size)) };
        });
      },
      cel() {
        const isBlock = "has(self.persistentVolume) && self.persistentVolume.mode == 'Block'";
        const className = `(has(self.persistentVolume) ? self.persistentVolume.storageClassName : ${literal(DISK_DEFAULTS.storageClassName)})`;
        const isXfs = some("spec.storageClasses", "c", `c.fsType == 'xfs' && c.name == ${className}`);
        return SIZED_BACKINGS.map((backing) => {
          const size = `self.${backing}.size`;
          const isSmall = `isQuantity(${size}) && !quantity(${size}).isGreaterThan(quantity('${MIN_XFS_MIB * 2 ** 20 - 1}'))`;
          return {
            when: `has(self.${backing}) && !(${isBlock}) && ${isXfs} && ${isSmall}`,
            message: tooSmallForXfs(shown(size)),
          };
        });
      },
      json: "it does arithmetic on a quantity",
    },
    {
      name: "local-device-in-use",
      summary: "A local volume's device is not also another local volume, a mount or a PersistentVolume.",
      check({ rawBlockDevice }, site) {
        if (rawBlockDevice === undefined) return undefined;
        const { devicePath } = rawBlockDevice;
        const point = attachmentPoint(devicePath);
        const user =
          earlierTwin(
            each("localVolumes"),
            site,
            (other) => other.rawBlockDevice && attachmentPoint(other.rawBlockDevice.devicePath),
          ) ??
          each("volumeMounts")(site.spec).find(({ subject }) => attachmentPoint(subject.device) === point) ??
          each("volumes")(site.spec).find(
            ({ subject }) => isSet(subject, "persistentVolume") && attachmentPoint(subject.device) === point,
          );
        return user && { at: ["rawBlockDevice", "devicePath"], ...inUse(devicePath, formatPath(user.path)) };
      },
      cel: inUseInCel,
      json: COMPARES_VALUES,
    },
  ]),
  rulesFor(each("slots"), [
    {
      name: "env-reserved",
      summary: "No name in a slot's env starts with IVOL_.",
      check: ({ env = {} }) =>
        Object.keys(env).flatMap((name) => (name.startsWith("IVOL_") ? { at: ["env", name], ...RESERVED_NAME } : [])),
      cel: ({ path }) => ({
        on: `${path}.env`,
        when: "self.exists(name, name.startsWith('IVOL_'))",
        message: RESERVED_NAME,
      }),
      json: () => ({
        schema: { properties: { env: { type: ["object", "null"], propertyNames: { not: { pattern: "^IVOL_" } } } } },
      }),
    },
  ]),
  rulesFor(each("storageClasses"), [
    unique("storage-class-duplicate", each("storageClasses"), "storage classes", "name", BY_LIST_KEY),
    setsNoUuid("mkfs-option-uuid", "A class's mkfsOptions set no UUID.", "mkfsOptions"),
  ]),
];
