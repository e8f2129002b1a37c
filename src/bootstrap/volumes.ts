import { attachmentPoint } from "../aws/devices";
import { quantityBytes } from "../kubernetes/quantity";
import {
  dataVolumes,
  DISK_DEFAULTS,
  mountsInstanceStore,
  type ResolvedVolume,
  storageClassOf,
} from "../spec/disks/defaults";
import type { InstanceStore, LocalVolume, PersistentVolumeOptions, VolumeMount } from "../spec/disks/types";
import type { InstanceGroupSpec } from "../spec/group";
import type { Slot } from "../spec/instances/types";
import { byText } from "../text/order";
import { UserError } from "../text/user-error";
import type { Feature } from "./program";
import { guardedUnits, isHandedOver } from "./services";
import type { Words } from "./words";

/** A volume as the guest's scripts see it. */
export interface GuestVolume {
  /** Assignments to the scripts' variables. */
  readonly settings: readonly string[];
  /** The functions that find and prepare it, in order. */
  readonly steps: readonly string[];
  readonly mount?: VolumeMount;
  readonly registered?: boolean;
  /** For instance store, whether it is one array or stands for a volume on each disk. */
  readonly store?: "array" | "disks";
  /** The parts of the scripts that it can't do without. */
  readonly features: readonly Feature[];
}

/** The slot whose instance runs the script, if any. */
export interface SlotContext {
  readonly slot?: Slot;
  /** Its EBS volume ids, by declared device. */
  readonly slotVolumeIds?: Readonly<Record<string, string>>;
}

/** The mount points that `carry_over` fills from the image. */
const SERVICE_FOLDER = /^\/var\/lib\/(containerd|docker|kubelet)\/?$/;

const MIB = 2n ** 20n;

/** A new disk may read as random bytes. With this setting, the guest takes those, and zeros, for a blank disk. */
const MAY_BE_RANDOM = "random_above=$NEARLY_ALL";

/**
 * The volumes that the guest works on. EBS volumes and instance store come first: they are found by identity, and so
 * have claimed their disks before a name like `/dev/nvme1n1` can lead to one of them by chance.
 */
export function guestVolumes(spec: InstanceGroupSpec, context: SlotContext, words: Words): GuestVolume[] {
  const mounts = (spec.volumeMounts ?? []).toSorted((a, b) => byText(a.device, b.device));
  const volumes = dataVolumes(spec);
  const isMountOf = (mount: VolumeMount, { device }: ResolvedVolume): boolean =>
    attachmentPoint(mount.device) === attachmentPoint(device);

  const unused: ResolvedVolume[] = [];
  const ebs = volumes.flatMap((volume) => {
    const mount = mounts.find((candidate) => isMountOf(candidate, volume));
    if (!mount && !volume.persistentVolume && !volume.persistent) {
      unused.push(volume);
      return [];
    }
    const found = ebsVolume(volume, context, words);
    if (mount) return mounted(found, mount, words);
    if (volume.persistentVolume) return registered(found, spec, volume.persistentVolume, words);
    return { ...found, steps: [...found.steps, "report_attached"] };
  });
  const locals = spec.localVolumes ?? [];
  const local = locals
    .toSorted((a, b) => Number(!a.instanceStore) - Number(!b.instanceStore) || byText(a.name, b.name))
    .map((volume) => {
      const [found, mount] = [localVolume(volume, words), mounts.find((each) => mountsInstanceStore(each, volume))];
      return mount ? mounted(found, mount, words) : registered(found, spec, volume.persistentVolume ?? {}, words);
    });
  const undeclared = mounts
    .filter((mount) => !volumes.some((volume) => isMountOf(mount, volume)))
    .filter((mount) => !locals.some((volume) => mountsInstanceStore(mount, volume)))
    .map((mount) => mounted(undeclaredDevice(mount.device, unused, words), mount, words));
  return [...ebs, ...local, ...undeclared];
}

function ebsVolume(volume: ResolvedVolume, { slot, slotVolumeIds }: SlotContext, words: Words): GuestVolume {
  const slotVolumeId = slotVolumeIds?.[volume.device];
  const hasSource = slot?.volumes?.some(({ device }) => attachmentPoint(device) === attachmentPoint(volume.device));
  const isNew = volume.snapshotId === undefined && !hasSource;
  const settings = [
    `name=${words.text(volume.device)}`,
    `point=${words.text(attachmentPoint(volume.device))}`,
    // Only a new volume has an excuse for bytes without a signature.
    ...(isNew ? [volume.persistent ? MAY_BE_RANDOM : "random_above=0"] : []),
    ...(volume.adopt ? ["adopt=1"] : []),
  ];
  const features: Feature[] = volume.adopt ? ["ebs", "adopt"] : ["ebs"];
  return slotVolumeId === undefined
    ? { settings, features, steps: ["locate_ebs"] }
    : { settings: [...settings, `slot_volume=${words.text(slotVolumeId)}`], features, steps: ["locate_slot"] };
}

function localVolume(volume: LocalVolume, words: Words): GuestVolume {
  const { name, sparseLoopDevice, lvmLogicalVolume, rawBlockDevice, instanceStore } = volume;
  if (instanceStore) return storeVolume(words.text(name), instanceStore);
  const backed = (step: string, ...settings: string[]): GuestVolume => ({
    settings: [`name=${words.text(name)}`, ...settings, ...(volume.adopt ? ["adopt=1"] : [])],
    steps: [step],
    features: volume.adopt ? ["host-devices", "adopt"] : ["host-devices"],
  });
  if (rawBlockDevice) return backed("locate_device", `device_path=${words.text(rawBlockDevice.devicePath)}`);
  const bytes = quantityBytes((lvmLogicalVolume ?? sparseLoopDevice)?.size ?? "");
  if (bytes === undefined) {
    throw new UserError(
      `The size of local volume ${name} must be a quantity, such as 10Gi, that is known at synthesis.`,
    );
  }
  // Loop devices and LVM take only whole sectors.
  const size = `size=${((bytes + MIB - 1n) / MIB) * MIB}`;
  return lvmLogicalVolume
    ? backed("locate_logical_volume", `volume_group=${words.text(lvmLogicalVolume.vgName)}`, size)
    : backed("locate_sparse_file", size);
}

function storeVolume(name: string, { raid0 }: InstanceStore): GuestVolume {
  const features: Feature[] = ["instance-store"];
  return raid0
    ? { settings: [`name=${name}`, MAY_BE_RANDOM], steps: ["locate_array"], store: "array", features }
    : {
        settings: [`name=${name}\${store_serial:+/$store_serial}`, MAY_BE_RANDOM],
        steps: ["locate_store_disk"],
        store: "disks",
        features,
      };
}

/** `unused` are the declared volumes that nothing else takes. The device may be one of them under the guest's name. */
function undeclaredDevice(device: string, unused: readonly ResolvedVolume[], words: Words): GuestVolume {
  const points = unused
    .filter(({ snapshotId }) => snapshotId === undefined)
    .map((each) => attachmentPoint(each.device));
  return {
    settings: [
      `name=${words.text(device)}`,
      `device_path=${words.text(device)}`,
      ...array("new_points", words.list(points)),
    ],
    steps: ["locate_device", "classify_undeclared", ...(points.length > 0 ? ["recognise_new_volume"] : [])],
    features: ["host-devices"],
  };
}

function mounted(volume: GuestVolume, mount: VolumeMount, words: Words): GuestVolume {
  const isServiceFolder = words.isDeferred(mount.path) || SERVICE_FOLDER.test(mount.path);
  const type = mount.filesystem ?? DISK_DEFAULTS.filesystem;
  return {
    ...volume,
    features: [
      ...volume.features,
      ...filesystemFeatures(type),
      ...(isHandedOver(mount) ? (["hand-over"] as const) : []),
      ...(isServiceFolder ? (["service-folder"] as const) : []),
    ],
    settings: [
      ...volume.settings,
      `mount_point=${words.text(mount.path)}`,
      ...filesystem(type, mount.formatOptions, mount.mountOptions, words),
      ...(mount.owner === undefined ? [] : [`owner=${words.text(mount.owner)}`]),
      ...(mount.mode === undefined ? [] : [`permissions=${words.text(mount.mode)}`]),
      ...array("services", words.list(guardedUnits([mount]))),
    ],
    steps: [...volume.steps, "prepare_device"],
    mount,
  };
}

function registered(
  volume: GuestVolume,
  spec: InstanceGroupSpec,
  options: PersistentVolumeOptions,
  words: Words,
): GuestVolume {
  const { name, fsType, mkfsOptions, mountOptions } = storageClassOf(spec, options);
  const mode = options.mode ?? DISK_DEFAULTS.mode;
  const labels = Object.entries(options.labels ?? {})
    .sort(([a], [b]) => byText(a, b))
    .map(([key, value]) => `${words.text(key)}=${words.text(value)}`);
  return {
    ...volume,
    features: [...volume.features, ...(mode === "Block" ? blockFeatures(volume) : filesystemFeatures(fsType))],
    settings: [
      ...volume.settings,
      ...(mode === DISK_DEFAULTS.mode ? [] : [`mode=${words.text(mode)}`]),
      `class=${words.text(name)}`,
      ...array("labels", labels.join(" ")),
      ...(mode === "Block" ? [] : filesystem(fsType, mkfsOptions, mountOptions, words)),
    ],
    steps: [...volume.steps, "prepare_device", "write_manifest"],
    registered: true,
  };
}

const blockFeatures = ({ features }: GuestVolume): Feature[] =>
  features.includes("host-devices") ? ["block", "host-block"] : ["block"];

const filesystemFeatures = (type: string): Feature[] => (type === "ext4" ? ["filesystem"] : ["filesystem", "xfs"]);

function filesystem(type: string, mkfs: string[] | undefined, mount: string[] | undefined, words: Words): string[] {
  return [
    ...(type === DISK_DEFAULTS.filesystem ? [] : [`fs=${words.text(type)}`]),
    ...array("mkfs_options", words.list(mkfs ?? [])),
    ...array("mount_options", words.list(mount ?? [])),
  ];
}

const array = (name: string, items: string): string[] => (items === "" ? [] : [`${name}=(${items})`]);
