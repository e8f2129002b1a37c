import { attachmentPoint } from "../aws/devices";
import { quantityBytes } from "../kubernetes/quantity";
import { dataVolumes, DISK_DEFAULTS, type ResolvedVolume, storageClassOf } from "../spec/disks/defaults";
import type { LocalVolume, PersistentVolumeOptions, VolumeMount } from "../spec/disks/types";
import type { InstanceGroupSpec } from "../spec/group";
import type { Slot } from "../spec/instances/types";
import { byText } from "../text/order";
import { UserError } from "../text/user-error";
import type { Words } from "./words";

/** A volume as the guest's scripts see it. */
export interface GuestVolume {
  /** Assignments to the scripts' variables. */
  readonly settings: readonly string[];
  /** The functions that find and prepare it, in order. */
  readonly steps: readonly string[];
  readonly mount?: VolumeMount;
  readonly registered?: boolean;
}

/** The slot whose instance runs the script, if any. */
export interface SlotContext {
  readonly slot?: Slot;
  /** Its EBS volume ids, by declared device. */
  readonly slotVolumeIds?: Readonly<Record<string, string>>;
}

const MIB = 2n ** 20n;

/**
 * Of 2 MiB of random bytes, 2,088,960 are not zero, give or take a hundred. A slot's next instance can't know whether a
 * volume has been used, so it takes only zeros or this many for new: a filesystem with a lost superblock is neither.
 */
const NEARLY_ALL_BYTES = 2_080_000;

/**
 * The volumes that the guest works on. EBS volumes come first: they are found by identity, and so have claimed their
 * disks before a name like `/dev/nvme1n1` can lead to one of them by chance.
 */
export function guestVolumes(spec: InstanceGroupSpec, context: SlotContext, words: Words): GuestVolume[] {
  const mounts = (spec.volumeMounts ?? []).toSorted((a, b) => byText(a.device, b.device));
  const volumes = dataVolumes(spec);
  const isMountOf = (mount: VolumeMount, { device }: ResolvedVolume): boolean =>
    attachmentPoint(mount.device) === attachmentPoint(device);

  const ebs = volumes.flatMap((volume) => {
    const mount = mounts.find((candidate) => isMountOf(candidate, volume));
    if (!mount && !volume.persistentVolume && !volume.persistent) return [];
    const found = ebsVolume(volume, context, words);
    if (mount) return mounted(found, mount, words);
    if (volume.persistentVolume) return registered(found, spec, volume.persistentVolume, words);
    return { ...found, steps: [...found.steps, "report_attached"] };
  });
  const local = (spec.localVolumes ?? [])
    .toSorted((a, b) => byText(a.name, b.name))
    .map((volume) => registered(localVolume(volume, words), spec, volume.persistentVolume ?? {}, words));
  const undeclared = mounts
    .filter((mount) => !volumes.some((volume) => isMountOf(mount, volume)))
    .map((mount) => mounted(undeclaredDevice(mount.device, words), mount, words));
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
    ...(isNew ? [`random_above=${volume.persistent ? NEARLY_ALL_BYTES : 0}`] : []),
    ...(volume.adopt ? ["adopt=1"] : []),
  ];
  return slotVolumeId === undefined
    ? { settings, steps: ["locate_ebs"] }
    : { settings: [...settings, `slot_volume=${words.text(slotVolumeId)}`], steps: ["locate_slot"] };
}

function localVolume(volume: LocalVolume, words: Words): GuestVolume {
  const { name, sparseLoopDevice, lvmLogicalVolume, rawBlockDevice } = volume;
  const backed = (step: string, ...settings: string[]): GuestVolume => ({
    settings: [`name=${words.text(name)}`, ...settings, ...(volume.adopt ? ["adopt=1"] : [])],
    steps: [step],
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

function undeclaredDevice(device: string, words: Words): GuestVolume {
  return {
    settings: [`name=${words.text(device)}`, `device_path=${words.text(device)}`],
    steps: ["locate_device", "classify_undeclared"],
  };
}

function mounted(volume: GuestVolume, mount: VolumeMount, words: Words): GuestVolume {
  return {
    settings: [
      ...volume.settings,
      `mount_point=${words.text(mount.path)}`,
      ...filesystem(mount.filesystem ?? DISK_DEFAULTS.filesystem, mount.formatOptions, mount.mountOptions, words),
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

function filesystem(type: string, mkfs: string[] | undefined, mount: string[] | undefined, words: Words): string[] {
  return [
    ...(type === DISK_DEFAULTS.filesystem ? [] : [`fs=${words.text(type)}`]),
    ...array("mkfs_options", words.list(mkfs ?? [])),
    ...array("mount_options", words.list(mount ?? [])),
  ];
}

const array = (name: string, items: string): string[] => (items === "" ? [] : [`${name}=(${items})`]);
