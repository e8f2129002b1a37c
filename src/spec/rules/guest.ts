import { attachmentPoint } from "../devices";
import { formatPath, quoted } from "../problem";
import { quantityBytes } from "../quantity";
import type { InstanceGroupSpec, Volume } from "../types";
import { isSet } from "../unknown-value";
import { listed } from "../wording";
import { each, earlierTwin, type Finding, type RuleDefinition, rulesFor, type RuleSet, type Scope } from "./rule";

export const BACKINGS = ["sparseLoopDevice", "rawBlockDevice", "lvmLogicalVolume"] as const;

/** Mounting over one of these would hide the running system. */
export const SYSTEM_PATHS = "^/((bin|etc|lib|lib64|run|sbin|usr)/?|(boot|dev|proc|sys)(/.*)?)$";

/** Room for a partition table and a filesystem. */
export const MIN_LOCAL_MIB = 8;

/** The mkfs arguments that set a UUID, in ext4's and in xfs's spelling. */
export const SETS_UUID = "^-U|(^|,|^-m)uuid=";

export function volumeAt(spec: InstanceGroupSpec, device: string): Volume | undefined {
  return spec.volumes?.find((volume) => attachmentPoint(volume.device) === attachmentPoint(device));
}

/** A rule that no two items of a list have the same `field`, or the same `identity` of it. */
export function unique<Field extends string, Item extends Record<Field, string>>(
  name: string,
  scope: Scope<Item>,
  noun: string,
  field: Field,
  identity: (value: string) => string = (value) => value,
): RuleDefinition<Item> {
  return {
    name,
    summary: `No two ${noun} have the same ${field}.`,
    check(item, site) {
      const list = (path: readonly unknown[]): string => path.slice(0, -1).join();
      const twin = earlierTwin(scope, site, (other, { path }) => list(path) + identity(other[field]));
      if (twin === undefined) return undefined;
      const message = `${quoted(item[field])} is already the ${field} of ${formatPath(twin.path)}.`;
      return { at: field, message, fix: `Give each its own ${field}, or remove one.` };
    },
  };
}

function setsUuid(at: string, options: readonly string[] = []): Finding | undefined {
  const index = options.findIndex((option) => new RegExp(SETS_UUID).test(option));
  if (index < 0) return undefined;
  const message = `${quoted(options[index])} sets the filesystem's UUID, by which the guest knows its own disks.`;
  return { at: [at, index], message, fix: "Remove the option." };
}

/** What the guest can prepare. */
export const GUEST_RULES: readonly RuleSet[] = [
  rulesFor(each("volumeMounts"), [
    {
      name: "mount-without-volume",
      summary:
        "A mount names one of the group's volumes. In a kops document this only warns: it may be instance store.",
      check({ device }, { spec }) {
        if (volumeAt(spec, device) !== undefined) return undefined;
        const devices = spec.volumes?.map((volume) => volume.device) ?? [];
        return {
          at: "device",
          message: `No volume is attached at ${device}.`,
          fix: `Add one to volumes${devices.length > 0 ? `, or mount ${listed(devices, "or")}` : ""}.`,
        };
      },
    },
    {
      name: "mount-of-persistent-volume",
      summary: "A volume is mounted for the node or offered as a PersistentVolume, not both.",
      check({ device }, { spec }) {
        const volume = volumeAt(spec, device);
        if (volume === undefined || !isSet(volume, "persistentVolume")) return undefined;
        const message = `${device} is also a PersistentVolume, so a pod and the node would both write to it.`;
        return { at: "device", message, fix: "Remove the mount, or the volume's persistentVolume." };
      },
    },
    unique("mount-device-duplicate", each("volumeMounts"), "mounts", "device", attachmentPoint),
    unique("mount-path-duplicate", each("volumeMounts"), "mounts", "path", (path) => path.replace(/\/$/, "")),
    {
      name: "mount-over-system",
      summary: "No mount hides a folder of the running system, such as /etc or /usr.",
      check({ path }) {
        if (!new RegExp(SYSTEM_PATHS).test(path)) return undefined;
        const message = `A new filesystem on ${path} would hide the running system.`;
        return { at: "path", message, fix: "Mount it elsewhere, such as under /var/lib or /mnt." };
      },
    },
    {
      name: "format-option-uuid",
      summary: "A mount's formatOptions set no UUID.",
      check: (mount) => setsUuid("formatOptions", mount.formatOptions),
    },
  ]),
  rulesFor(each("localVolumes"), [
    unique("local-volume-duplicate", each("localVolumes"), "local volumes", "name"),
    {
      name: "local-volume-backing",
      summary: "A local volume has exactly one backing.",
      check(volume) {
        const given = BACKINGS.filter((backing) => isSet(volume, backing));
        if (given.length === 1) return undefined;
        return {
          message: `A local volume has one backing; got ${given.length === 0 ? "none" : listed(given, "and")}.`,
          fix: `Set one of ${listed(BACKINGS, "and")}.`,
        };
      },
    },
    {
      name: "local-volume-size",
      summary: `A sparse file or logical volume has at least ${MIN_LOCAL_MIB} MiB.`,
      check(volume) {
        const backing = isSet(volume, "sparseLoopDevice") ? "sparseLoopDevice" : "lvmLogicalVolume";
        const size = volume[backing]?.size;
        if (size === undefined || (quantityBytes(size) ?? 0n) >= BigInt(MIN_LOCAL_MIB) << 20n) return undefined;
        return {
          at: [backing, "size"],
          message: `A local volume needs ${MIN_LOCAL_MIB}Mi or more; got ${quoted(size)}.`,
          fix: "Raise it. Without a unit such as Gi, it counts bytes.",
        };
      },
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
        if (user === undefined) return undefined;
        const message = `${devicePath} is already used by ${formatPath(user.path)}.`;
        return { at: ["rawBlockDevice", "devicePath"], message, fix: "Use each device once." };
      },
    },
  ]),
  rulesFor(each("storageClasses"), [
    unique("storage-class-duplicate", each("storageClasses"), "storage classes", "name"),
    {
      name: "mkfs-option-uuid",
      summary: "A class's mkfsOptions set no UUID.",
      check: (storageClass) => setsUuid("mkfsOptions", storageClass.mkfsOptions),
    },
  ]),
];
