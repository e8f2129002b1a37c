import { counterpartOf, isRootDevice, type Place } from "../../aws/devices";
import { monthlyUsd } from "../../aws/prices";
import type { InstanceVolume } from "../../cloud/records";
import type { Resource } from "../plan/plan";
import { Value } from "../plan/value";

/** The settings of a volume that a launch template computes when they are left out. */
export const COMPUTED = ["size", "type", "iops", "throughput"] as const;
export const SETTINGS = ["deleteOnTermination", ...COMPUTED, "encrypted", "kmsKeyId", "snapshotId"] as const;
export type DiskSetting = (typeof SETTINGS)[number];

/** An EBS volume, or the mapping that makes one, in the same terms for every resource type. */
export interface Disk extends Readonly<Record<DiskSetting, Value>> {
  readonly device: Value;
  readonly root: boolean;
  /** Of a volume that exists. */
  readonly id: Value;
}

function disk(block: Value, device: Value, root: boolean): Disk {
  return {
    device,
    root,
    id: block.at("volume_id"),
    deleteOnTermination: block.at("delete_on_termination"),
    size: block.at("volume_size"),
    type: block.at("volume_type"),
    iops: block.at("iops"),
    throughput: block.at("throughput"),
    encrypted: block.at("encrypted"),
    kmsKeyId: block.at("kms_key_id"),
    snapshotId: block.at("snapshot_id"),
  };
}

/** The root of an instance for which nothing maps one. */
export const IMAGE_ROOT = disk(Value.NONE, Value.NONE, true);

/** Stands for volumes of which the plan tells nothing, not even the devices. */
export const UNSEEN = disk(Value.NONE, Value.NONE, false);

/** The disks of a template, launch configuration or instance, the root first. `undefined` until the devices are known. */
export function disksOf({ type }: Resource, values: Value): readonly Disk[] | undefined {
  const disks = type === "aws_launch_template" ? templateDisks(values) : blockDisks(values);
  if (disks === undefined || disks.some(({ device, root }) => device.unknown && !root)) return undefined;
  return disks.some(({ root }) => root) ? disks : [IMAGE_ROOT, ...disks];
}

function templateDisks(values: Value): Disk[] | undefined {
  const mappings = values.at("block_device_mappings");
  if (mappings.unknown) return undefined;
  const mapsEbs = (mapping: Value): boolean =>
    mapping.at("ebs").hasItems || !(mapping.at("virtual_name").text ?? mapping.at("no_device").text);
  const onEbs = mappings.items.filter(mapsEbs);
  // An image has one root. Where two names could be it, neither may pass for a disposable one.
  const roots = onEbs.filter((mapping) => isRootDevice(mapping.at("device_name").text ?? ""));
  return onEbs.map((mapping) =>
    disk(mapping.block("ebs"), mapping.at("device_name"), roots.length === 1 && roots[0] === mapping),
  );
}

/** The provider computes these blocks when they are left out, so an unknown list is one that was not written. */
function blockDisks(values: Value): Disk[] {
  const others = values.at("ebs_block_device").items.filter((block) => block.at("no_device").flag !== true);
  return [
    ...values.at("root_block_device").items.map((block) => disk(block, block.at("device_name"), true)),
    ...others.map((block) => disk(block, block.at("device_name"), false)),
  ];
}

/** An `aws_ebs_volume`. */
export function volumeDisk(values: Value, device: Value): Disk {
  return { ...disk(values, device, false), id: values.at("id"), size: values.at("size"), type: values.at("type") };
}

/** A volume that AWS reported. What the plan marks as sensitive on the `declared` disk stays so. */
export function liveDisk(volume: InstanceVolume, declared: readonly Disk[]): Disk {
  const like = counterpartOf(volume, declared, placeOf) ?? UNSEEN;
  return {
    ...UNSEEN,
    root: volume.root,
    id: new Value(volume.id),
    device: like.device.holding(volume.device),
    deleteOnTermination: like.deleteOnTermination.holding(volume.deleteOnTermination),
    size: like.size.holding(volume.sizeGiB),
    type: like.type.holding(volume.type),
    iops: like.iops.holding(volume.iops),
    throughput: like.throughput.holding(volume.throughput),
  };
}

export function placeOf({ root, device }: Disk): Place {
  return { root, device: device.text };
}

/** The disk among `others` that is at the same place. */
export function counterpart(disk: Disk, others: readonly Disk[]): Disk | undefined {
  return counterpartOf(placeOf(disk), others, placeOf);
}

/** At list prices. `null` if the price is unknown, or would reveal something sensitive. */
export function monthlyUsdOf({ size, type, iops, throughput }: Disk): number | null {
  if (iops.sensitive || throughput.sensitive) return null;
  const sizeGiB = size.shown.number || null;
  return monthlyUsd({ type: type.shown.text, sizeGiB, iops: iops.number || null, throughput: throughput.number });
}
