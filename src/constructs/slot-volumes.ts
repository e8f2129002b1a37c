import { EbsVolume } from "@cdktf/provider-aws/lib/ebs-volume";
import {
  conditional,
  dependable,
  Fn,
  type IResolvable,
  type ITerraformDependable,
  type Precondition,
  type TerraformResourceLifecycle,
  Token,
} from "cdktf";
import { attachmentPoint } from "../aws/devices";
import { TAG } from "../aws/tags";
import { dataVolumes, DISK_DEFAULTS, type ResolvedVolume } from "../spec/disks/defaults";
import type { Group } from "../spec/group";
import type { Slot } from "../spec/instances/types";
import { byText } from "../text/order";
import type { Declarer } from "./declarer";
import { isKeyAlias, keyArn, lookUpSubnet } from "./lookups";
import * as checks from "./slot-checks";
import { siteTags } from "./site-tags";
import { type Tags, withCloudLabels } from "./tags";

/** One persistent volume of one slot. */
export interface PersistentDisk {
  readonly device: string;
  readonly resource: EbsVolume;
  /** The key that attaching it needs a grant on, and what it has in common with volumes that need the same. */
  readonly key?: { readonly identity: string; readonly arn: string };
}

export interface SlotVolumes {
  readonly slot: Slot;
  readonly subnetId: string;
  readonly disks: readonly PersistentDisk[];
  /** For the slot's Auto Scaling group. */
  readonly lifecycle: TerraformResourceLifecycle | undefined;
}

/** The volumes of each slot, in the order of the slots' names. */
export function declareSlotVolumes(
  groupDeclarer: Declarer,
  group: Required<Group>,
  dependsOn: ITerraformDependable[],
): SlotVolumes[] {
  const volumes = dataVolumes(group.spec).filter((volume) => volume.persistent);
  const devices = volumes.map(({ device }) => device);
  const slots = group.spec.slots?.toSorted((a, b) => byText(a.name, b.name)) ?? [];
  return slots.map((slot, index) => {
    const declarer = groupDeclarer.within(slot.name);
    const subnet = lookUpSubnet(declarer, slot.subnet);
    const place = { group, slot, zone: subnet.availabilityZone, dependsOn };
    const disks = volumes.map((volume) => declareDisk(declarer.within(attachmentPoint(volume.device)), volume, place));
    const restored = new Map(disks.flatMap(({ device, restored }) => (restored ? [[device, restored] as const] : [])));
    const precondition = [
      ...disks.flatMap((disk) => disk.preconditions),
      ...(restored.size > 0 ? [checks.restoresAllOrNone(declarer, group, slot.name, restored)] : []),
      // These serve the whole group.
      ...(index === 0 ? checks.removesNoVolumeInUse(groupDeclarer, group, devices) : []),
    ];
    // The provider takes a final snapshot at once, attached or not. Replacing the group ends its instance before that.
    const replaceTriggeredBy = disks.map(({ resource }) => `${dependable(resource)}.id`);
    const lifecycle = { precondition, ...(disks.length > 0 && { replaceTriggeredBy }) };
    return { slot, subnetId: subnet.id, disks, lifecycle: precondition.length > 0 ? lifecycle : undefined };
  });
}

interface Place {
  readonly group: Required<Group>;
  readonly slot: Slot;
  readonly zone: string;
  readonly dependsOn: ITerraformDependable[];
}

interface CheckedDisk extends PersistentDisk {
  readonly preconditions: Precondition[];
  /** For a volume that the slot's restore names: the ids of those already made from its snapshot. */
  readonly restored: string[] | undefined;
}

/** Where a volume comes from. */
interface VolumeSource {
  /** A volume to take over. */
  readonly volumeId: string | undefined;
  readonly snapshotId: string | undefined;
  readonly isRestored: boolean;
}

function sourceOf(volume: ResolvedVolume, { volumes, restorePoint }: Slot): VolumeSource {
  const own = volumes?.find(({ device }) => attachmentPoint(device) === attachmentPoint(volume.device));
  return {
    volumeId: own?.volumeId,
    snapshotId: own === undefined ? volume.snapshotId : own.snapshotId,
    isRestored: restorePoint !== undefined && own?.snapshotId !== undefined,
  };
}

function declareDisk(declarer: Declarer, volume: ResolvedVolume, place: Place): CheckedDisk {
  const { group, slot, zone } = place;
  const what = `${volume.device} of slot ${slot.name}`;
  const source = sourceOf(volume, slot);
  const { volumeId, snapshotId } = source;
  const origin = { zone, encrypted: encryption(volume), kmsKeyId: keyArn(declarer, volume.key), snapshotId };
  const finalSnapshot = volume.finalSnapshot ?? DISK_DEFAULTS.finalSnapshot;
  // Pointing an alias at a new key is how keys are rotated by hand.
  const hasAlias = isKeyAlias(volume.key);
  const resource = declarer.declare(EbsVolume, {
    availabilityZone: zone,
    size: volume.size,
    type: volume.type,
    iops: volume.iops,
    throughput: volume.throughput,
    encrypted: origin.encrypted,
    kmsKeyId: origin.kmsKeyId,
    snapshotId,
    finalSnapshot,
    tags: withCloudLabels(declarer, volumeTags(volume, place), group.spec.cloudLabels),
    // Deleting waits for the final snapshot, and the first one of a full disk takes hours.
    timeouts: { create: "30m", update: "1h", delete: "6h" },
    dependsOn: place.dependsOn.length > 0 ? place.dependsOn : undefined,
    lifecycle: againstReplacement(what, slot, source, origin, hasAlias),
  });
  if (volumeId !== undefined) resource.importFrom(volumeId, resource.provider);

  const subject = { declarer, resource, what };
  const made = snapshotId === undefined ? undefined : checks.madeFrom(subject, group.name, slot.name, snapshotId);
  const restored = source.isRestored ? made : undefined;
  const preconditions = [
    ...(volume.size === undefined ? [] : [checks.doesNotShrink(subject, volume.size)]),
    ...(volumeId === undefined ? [] : checks.canBeTakenOver(subject, volumeId, zone)),
    ...(snapshotId && made ? [checks.hasSnapshot(subject, snapshotId, made)] : []),
    ...(restored && finalSnapshot !== true ? [checks.leavesFinalSnapshot(subject, finalSnapshot, restored)] : []),
  ];
  const disk = { device: volume.device, resource, preconditions, restored };
  const inheritsKey = volumeId !== undefined || hasAlias || (snapshotId !== undefined && origin.kmsKeyId === undefined);
  if (!inheritsKey && volume.encrypted === false) return disk;
  // Only the volume knows the account's default key, or its source's. A policy needs some ARN even if it has none.
  const actualKey = Token.asString(Fn.coalesce([resource.kmsKeyId, "arn:*:kms:*:*:key/none"]));
  const identity = inheritsKey ? what : (volume.key ?? `default for ${volume.device}`);
  return { ...disk, key: { identity, arn: inheritsKey ? actualKey : (origin.kmsKeyId ?? actualKey) } };
}

/** Ignores the attributes in which a difference would replace a volume although nobody asked for that. */
function againstReplacement(
  what: string,
  slot: Slot,
  { volumeId, isRestored }: VolumeSource,
  origin: checks.Origin,
  hasAlias: boolean,
): TerraformResourceLifecycle | undefined {
  const ignoreChanges = ["availability_zone", "encrypted", "kms_key_id", ...(isRestored ? [] : ["snapshot_id"])];
  // A volume that is taken over would be replaced in that very apply, and so with no snapshot.
  if (volumeId !== undefined) return { ignoreChanges };
  // A pause asks for it, but not of a restored volume, which would silently go back to that time once more.
  if (slot.paused && !isRestored) return hasAlias ? { ignoreChanges: ["kms_key_id"] } : undefined;
  const declared = hasAlias ? { ...origin, kmsKeyId: undefined } : origin;
  return { ignoreChanges, postcondition: [checks.keepsOrigin(what, declared, isRestored)] };
}

function volumeTags({ device, finalSnapshot }: ResolvedVolume, { group, slot }: Place): Tags {
  return {
    ...siteTags(group, slot.name),
    [TAG.slot]: slot.name,
    [TAG.device]: device,
    [TAG.retain]: "true",
    // A deletion goes by what was last applied, which `ivol restore` can't read from the manifest.
    ...(finalSnapshot === false && { [TAG.finalSnapshot]: "false" }),
    ...(slot.restorePoint !== undefined && { [TAG.restorePoint]: slot.restorePoint }),
  };
}

/** `false` is left out: an account or a snapshot can force encryption, and every apply would then replace the volume. */
function encryption({ encrypted }: ResolvedVolume): boolean | IResolvable | undefined {
  if (typeof encrypted === "boolean") return encrypted || undefined;
  return Token.asAny(conditional(encrypted, true, Token.nullValue()));
}
