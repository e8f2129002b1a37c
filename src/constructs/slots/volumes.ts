/** A slot's persistent volumes: those of its current generation, and those that it had before each restore. */
import { EbsVolume } from "@cdktf/provider-aws/lib/ebs-volume";
import { conditional, Fn, type IResolvable, type ITerraformDependable, type Precondition, Token } from "cdktf";
import { attachmentPoint } from "../../aws/devices";
import { TAG, type Tags } from "../../aws/tags";
import { generationTags, persistentDevicesTag, volumeUse } from "../../spec/device-tags";
import { DISK_DEFAULTS, persistentVolumes, type ResolvedVolume } from "../../spec/disks/defaults";
import type { Group } from "../../spec/group";
import { generationOf } from "../../spec/instances/slots";
import type { PreviousGeneration, Slot, SlotVolume } from "../../spec/instances/types";
import type { Declarer } from "../declarer";
import { isKeyAlias, keyArn } from "../lookups";
import { literalTags, ownTags, withCloudLabels, withMoreTags } from "../tags";
import * as checks from "./volume-checks";

/** One current persistent volume of one slot. */
export interface PersistentDisk {
  readonly device: string;
  readonly resource: EbsVolume;
  /** The key that attaching it needs a grant on, and what it has in common with volumes that need the same. */
  readonly key?: { readonly identity: string; readonly arn: string };
  /** For the slot's Auto Scaling group to check, since they refer to the volume itself. */
  readonly preconditions: Precondition[];
}

export interface VolumeOwner {
  readonly group: Required<Group>;
  readonly slot: Slot;
  readonly zone: string;
  readonly dependsOn: ITerraformDependable[];
}

/** Deleting waits for the final snapshot, and the first snapshot of a full disk takes hours. */
const TIMEOUTS = { create: "30m", update: "1h", delete: "6h" };

/** For a change to one of these, the provider would replace the volume, or send a request that AWS refuses. */
const SET_AT_CREATION = ["availability_zone", "encrypted", "kms_key_id", "snapshot_id", "volume_initialization_rate"];

/** Declares all the slot's volumes, and returns the current ones. */
export function declareVolumes(declarer: Declarer, owner: VolumeOwner): PersistentDisk[] {
  const { group, slot } = owner;
  for (const entry of slot.previous?.toSorted((a, b) => a.generation - b.generation) ?? []) {
    keepPrevious(declarer, entry, owner);
  }
  return persistentVolumes(group.spec).map((volume) =>
    declareDisk(volumeAddress(declarer, generationOf(slot), volume.device), volume, owner),
  );
}

/** `ivol_db__a__d`, and from the first restore on `ivol_db__a__gen2__d`. */
function volumeAddress(slot: Declarer, generation: number, device: string): Declarer {
  return (generation === 1 ? slot : slot.within(`gen${generation}`)).within(attachmentPoint(device));
}

/** Keeps a generation's volumes in the state exactly as they are. Terraform can neither change nor create them. */
function keepPrevious(declarer: Declarer, { generation, volumes }: PreviousGeneration, owner: VolumeOwner): void {
  for (const { device, volumeId } of volumes) {
    const what = `${device} of slot ${owner.slot.name} in generation ${generation}`;
    const postcondition = checks.isExistingVolume(
      what,
      volumeId,
      `${volumeId} is listed under previous as ${what}, but it was deleted or is not in this state. ` +
        "If it still exists, check the backend and the workspace. If it was deleted, remove its line from previous, " +
        "or bring it back with `ivol undelete` and import it.",
      "Correct the entry under previous.",
    );
    volumeAddress(declarer, generation, device).declare(EbsVolume, {
      availabilityZone: checks.NO_ZONE,
      size: 1,
      timeouts: TIMEOUTS,
      dependsOn: owner.dependsOn,
      lifecycle: { ignoreChanges: "all", postcondition },
    });
  }
}

function declareDisk(declarer: Declarer, volume: ResolvedVolume, owner: VolumeOwner): PersistentDisk {
  const { group, slot, zone } = owner;
  const what = `${volume.device} of slot ${slot.name}`;
  const own = slot.volumes?.find(({ device }) => attachmentPoint(device) === attachmentPoint(volume.device));
  const [volumeId, snapshotId] = [own?.volumeId, (own ?? volume).snapshotId];
  const origin = { zone, encrypted: encryption(volume), kmsKeyId: keyArn(declarer, volume.key), snapshotId };
  const hasAlias = isKeyAlias(volume.key);
  // Pointing an alias at a new key is how keys are rotated by hand, so that is no edit of the volume.
  const postcondition =
    volumeId === undefined
      ? [checks.keepsOrigin(what, hasAlias ? { ...origin, kmsKeyId: undefined } : origin)]
      : checks.isTakenOver(what, volumeId);
  const resource = declarer.declare(EbsVolume, {
    availabilityZone: volumeId === undefined ? zone : checks.NO_ZONE,
    size: volume.size,
    type: volume.type,
    iops: volume.iops,
    throughput: volume.throughput,
    encrypted: origin.encrypted,
    kmsKeyId: origin.kmsKeyId,
    snapshotId,
    volumeInitializationRate: snapshotId === undefined ? undefined : volume.initializationRate,
    finalSnapshot: volume.finalSnapshot ?? DISK_DEFAULTS.finalSnapshot,
    tags: volumeTags(declarer, volume, own, owner),
    timeouts: TIMEOUTS,
    dependsOn: owner.dependsOn,
    lifecycle: { ignoreChanges: SET_AT_CREATION, postcondition },
  });
  if (volumeId !== undefined) resource.importFrom(volumeId, resource.provider);

  const checked = { declarer, resource, what };
  const preconditions = [
    ...(volume.size === undefined ? [] : [checks.doesNotShrink(checked, volume.size)]),
    ...(volumeId === undefined ? [] : [checks.isInZone(checked, zone)]),
    ...(snapshotId ? [checks.hasSnapshot(checked, snapshotId, { group: group.name, slot: slot.name })] : []),
  ];
  const disk = { device: volume.device, resource, preconditions };
  const inheritsKey = volumeId !== undefined || hasAlias || (snapshotId !== undefined && origin.kmsKeyId === undefined);
  if (!inheritsKey && volume.encrypted === false) return disk;
  // Only the volume knows the account's default key, or its source's. A policy needs some ARN even if it has none.
  const actualKey = Token.asString(Fn.coalesce([resource.kmsKeyId, "arn:*:kms:*:*:key/none"]));
  const identity = inheritsKey ? what : (volume.key ?? `default for ${volume.device}`);
  return { ...disk, key: { identity, arn: inheritsKey ? actualKey : (origin.kmsKeyId ?? actualKey) } };
}

function volumeTags(
  declarer: Declarer,
  volume: ResolvedVolume,
  own: SlotVolume | undefined,
  { group, slot }: VolumeOwner,
): Tags {
  const dnsName = group.spec.stableAddress?.dns?.name;
  const ours = {
    ...ownTags(group, slot.name),
    [TAG.slot]: slot.name,
    [TAG.device]: volume.device,
    [TAG.retain]: "true",
    [TAG.mounts]: volumeUse(group.spec, volume),
    ...persistentDevicesTag(group.spec),
    ...generationTags(generationOf(slot)),
    ...(dnsName !== undefined && { [TAG.dnsName]: dnsName }),
    // A deletion goes by what was last applied, which the commands can't read from the manifest.
    ...(volume.finalSnapshot === false && { [TAG.finalSnapshot]: "false" }),
    ...(slot.restorePoint !== undefined && { [TAG.restorePoint]: slot.restorePoint }),
  };
  const tags = withCloudLabels(declarer, ours, group.spec.cloudLabels);
  return own?.tags === undefined ? tags : withMoreTags(declarer.within("own_tags"), tags, literalTags(own.tags));
}

/** `false` is left out: an account or a snapshot can force encryption, and every apply would then replace the volume. */
function encryption({ encrypted }: ResolvedVolume): boolean | IResolvable | undefined {
  if (typeof encrypted === "boolean") return encrypted || undefined;
  return Token.asAny(conditional(encrypted, true, Token.nullValue()));
}
