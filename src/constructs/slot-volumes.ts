import { DataAwsEbsVolume } from "@cdktf/provider-aws/lib/data-aws-ebs-volume";
import { EbsVolume } from "@cdktf/provider-aws/lib/ebs-volume";
import { conditional, Fn, type IResolvable, Op, type Precondition, Token } from "cdktf";
import { attachmentPoint } from "../aws/devices";
import { TAG } from "../aws/tags";
import { dataVolumes, DISK_DEFAULTS, type ResolvedVolume } from "../spec/disks/defaults";
import type { InstanceGroupSpec } from "../spec/group";
import type { Slot, SlotVolume } from "../spec/instances/types";
import type { Declarer } from "./declarer";
import { isKeyAlias, keyArn, lookUpSubnet } from "./lookups";
import { type Tags, withCloudLabels } from "./tags";

/** One persistent volume of one slot. */
export interface PersistentDisk {
  readonly device: string;
  readonly resource: EbsVolume;
  /** The key that attaching it needs a grant on, and what it has in common with volumes that need the same. */
  readonly key?: { readonly identity: string; readonly arn: string };
  /** What must hold before the slot changes, checked when Terraform plans. */
  readonly checks: Precondition[];
}

export function declareSlotVolumes(
  declarer: Declarer,
  spec: InstanceGroupSpec,
  slot: Slot,
  tags: Tags,
): { readonly subnetId: string; readonly disks: PersistentDisk[] } {
  const subnet = lookUpSubnet(declarer, slot.subnet);
  const disks = dataVolumes(spec)
    .filter((volume) => volume.persistent)
    .map((volume) => {
      const point = attachmentPoint(volume.device);
      const own = declarer.within(point);
      const ours = { ...tags, [TAG.slot]: slot.name, [TAG.device]: volume.device, [TAG.retain]: "true" };
      return declareDisk(own, volume, {
        slot: slot.name,
        zone: subnet.availabilityZone,
        source: slot.volumes?.find((source) => attachmentPoint(source.device) === point),
        tags: withCloudLabels(own, ours, spec.cloudLabels),
      });
    });
  return { subnetId: subnet.id, disks };
}

interface InSlot {
  readonly slot: string;
  readonly zone: string;
  readonly source?: SlotVolume;
  readonly tags: Tags;
}

function declareDisk(declarer: Declarer, volume: ResolvedVolume, place: InSlot): PersistentDisk {
  const existing = place.source?.volumeId;
  const snapshotId = existing === undefined ? (place.source?.snapshotId ?? volume.snapshotId) : undefined;
  const kmsKeyId = keyArn(declarer, volume.key);
  const ignoreChanges = attributesToIgnore(volume, existing !== undefined);
  const resource = declarer.declare(EbsVolume, {
    availabilityZone: place.zone,
    size: volume.size,
    type: volume.type,
    iops: volume.iops,
    throughput: volume.throughput,
    encrypted: encryption(volume),
    kmsKeyId,
    snapshotId,
    finalSnapshot: volume.finalSnapshot ?? DISK_DEFAULTS.finalSnapshot,
    tags: place.tags,
    // Deleting waits for the final snapshot, and the first one of a full disk takes hours.
    timeouts: { create: "30m", update: "1h", delete: "6h" },
    lifecycle: ignoreChanges.length > 0 ? { ignoreChanges } : undefined,
  });
  if (existing !== undefined) resource.importFrom(existing, resource.provider);

  const what = `${volume.device} of slot ${place.slot}`;
  const checks = [
    ...(volume.size === undefined ? [] : [doesNotShrink(declarer, resource, volume.size, what)]),
    ...(existing === undefined ? [] : canBeTakenOver(resource, existing, place.zone, what)),
  ];
  const inheritsKey = ignoreChanges.length > 0 || (snapshotId !== undefined && kmsKeyId === undefined);
  if (!inheritsKey && volume.encrypted === false) return { device: volume.device, resource, checks };
  // Only the volume knows the account's default key, or its source's. A policy needs some ARN even if it has none.
  const actualKey = Token.asString(Fn.coalesce([resource.kmsKeyId, "arn:*:kms:*:*:key/none"]));
  const identity = inheritsKey ? what : (volume.key ?? `default for ${volume.device}`);
  return {
    device: volume.device,
    resource,
    checks,
    key: { identity, arn: inheritsKey ? actualKey : (kmsKeyId ?? actualKey) },
  };
}

/** `false` is left out: an account or a snapshot can force encryption, and every apply would then replace the volume. */
function encryption({ encrypted }: ResolvedVolume): boolean | IResolvable | undefined {
  if (typeof encrypted === "boolean") return encrypted || undefined;
  return Token.asAny(conditional(encrypted, true, Token.nullValue()));
}

/** The attributes in which a difference would replace a volume although nobody asked for that. */
function attributesToIgnore(volume: ResolvedVolume, isTakenOver: boolean): string[] {
  // A volume that is taken over would be replaced in that very apply, and so with no snapshot.
  if (isTakenOver) return ["availability_zone", "encrypted", "kms_key_id", "snapshot_id"];
  // Pointing an alias at a new key is how keys are rotated by hand.
  return isKeyAlias(volume.key) ? ["kms_key_id"] : [];
}

/** Terraform plans a smaller size as an ordinary update, and AWS refuses it only halfway through the apply. */
function doesNotShrink(declarer: Declarer, resource: EbsVolume, size: number, what: string): Precondition {
  const now = declarer.declare(DataAwsEbsVolume, {
    filter: [{ name: "volume-id", values: [declarer.indirect(resource.id)] }],
  });
  return {
    condition: Token.asString(Op.lte(now.size, size)),
    errorMessage: `${what} has ${Token.asString(now.size)} GiB, and an EBS volume can't shrink. Set size to that or more.`,
  };
}

/** Terraform skips an import without a word when the address is taken. */
function canBeTakenOver(resource: EbsVolume, volumeId: string, zone: string, what: string): Precondition[] {
  return [
    {
      condition: Token.asString(Op.eq(resource.id, volumeId)),
      errorMessage: `${what} already has ${resource.id}, so it can't take ${volumeId}. Give that volume a new slot.`,
    },
    {
      condition: Token.asString(Op.eq(resource.availabilityZone, zone)),
      errorMessage:
        `${volumeId} is in ${resource.availabilityZone}, but ${what} is in ${zone}. ` +
        "Choose a subnet in the volume's zone, or start from a snapshot of it.",
    },
  ];
}
