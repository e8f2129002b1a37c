/** What must hold for one persistent volume before Terraform changes it. */
import { DataAwsEbsSnapshotIds } from "@cdktf/provider-aws/lib/data-aws-ebs-snapshot-ids";
import { DataAwsEbsVolume } from "@cdktf/provider-aws/lib/data-aws-ebs-volume";
import { DataAwsEbsVolumes } from "@cdktf/provider-aws/lib/data-aws-ebs-volumes";
import type { EbsVolume } from "@cdktf/provider-aws/lib/ebs-volume";
import { type IResolvable, Op, type Postcondition, type Precondition, TerraformSelf, Token } from "cdktf";
import { TAG } from "../../aws/tags";
import type { Declarer } from "../declarer";
import { allOf, check, isEmpty, selfHas, union } from "./conditions";

/** A slot's persistent volume, with what messages call it. */
export interface CheckedVolume {
  readonly declarer: Declarer;
  readonly resource: EbsVolume;
  readonly what: string;
}

/** Terraform plans a smaller size as an ordinary update, and AWS refuses it only halfway through the apply. */
export function doesNotShrink({ declarer, resource, what }: CheckedVolume, size: number): Precondition {
  const now = declarer.declare(DataAwsEbsVolume, {
    filter: [{ name: "volume-id", values: [declarer.indirect(resource.id)] }],
  });
  return check(
    Op.lte(now.size, size),
    `${what} has ${Token.asString(now.size)} GiB, and an EBS volume can't shrink. Set size to that or more.`,
  );
}

/**
 * The zone that is declared for a volume which must already exist. A volume in the state keeps its real zone, because
 * changes to the zone are ignored. So a plan shows this one only if it would create the volume, which AWS would refuse.
 */
export const NO_ZONE = "must-already-exist";

/** For a volume that is declared with {@link NO_ZONE}. `ifMissing` explains a plan that would create it. */
export function isExistingVolume(what: string, volumeId: string, ifMissing: string, ifOther: string): Postcondition[] {
  return [
    check(Op.not(selfHas("availability_zone", NO_ZONE)), ifMissing),
    check(selfHas("id", volumeId), `${what} is ${TerraformSelf.getString("id")}, and not ${volumeId}. ${ifOther}`),
  ];
}

export function isTakenOver(what: string, volumeId: string): Postcondition[] {
  return isExistingVolume(
    what,
    volumeId,
    `${what} is to be ${volumeId}, but that volume was deleted or is not imported, and the plan would create a blank one. ` +
      "If these groups are a child module, put the import blocks that `ivol synth` prints into the root module.",
    // Terraform skips an import without a word when the address is taken.
    "A slot that has a volume can't take over another. Give that volume a new slot.",
  );
}

export function isInZone({ resource, what }: CheckedVolume, zone: string): Precondition {
  return check(
    Op.eq(resource.availabilityZone, zone),
    `${resource.id} is in ${resource.availabilityZone}, but ${what} is in ${zone}. ` +
      "Choose a subnet in the volume's zone, or start from a snapshot of it.",
  );
}

/** The attributes that only a new volume can be given. */
export interface VolumeOrigin {
  readonly zone: string;
  readonly encrypted: boolean | IResolvable | undefined;
  readonly kmsKeyId: string | undefined;
  readonly snapshotId: string | undefined;
}

/**
 * A volume ignores changes to its origin, so that no edit replaces it. This reports such an edit. It is the volume's own
 * postcondition, so that where only the apply can tell, nothing that depends on the volume changes.
 */
export function keepsOrigin(what: string, declared: VolumeOrigin): Postcondition {
  const { zone, encrypted, kmsKeyId, snapshotId } = declared;
  const isEncrypted = selfHas("encrypted", true);
  return check(
    allOf(
      selfHas("availability_zone", zone),
      encrypted && (encrypted === true ? isEncrypted : Op.or(isEncrypted, Op.neq(encrypted, true))),
      kmsKeyId && selfHas("kms_key_id", kmsKeyId),
      snapshotId && selfHas("snapshot_id", snapshotId),
    ),
    `A new zone, key, encryption or snapshotId would delete ${what}, and its data with it. ` +
      "To keep the data, revert the edit. For a new zone, then pause the slot and apply, run `ivol backup`, and run " +
      "`ivol restore --subnet`. For a new key or encryption, pause every slot and apply, run `ivol backup`, make the " +
      "edit, and run `ivol restore`. " +
      "To delete the data, give the slot another name in the same edit.",
  );
}

/**
 * The slot's instance is terminated before the volume is created, so a missing snapshot should stop the plan. Once the
 * volume exists, its snapshot is free to expire.
 */
export function hasSnapshot(
  { declarer, what }: CheckedVolume,
  snapshotId: string,
  owner: { readonly group: string; readonly slot: string },
): Precondition {
  const fromSnapshot = { name: "snapshot-id", values: [declarer.within("snapshot_id").indirect(snapshotId)] };
  const snapshots = declarer.declare(DataAwsEbsSnapshotIds, {
    filter: [fromSnapshot, { name: "status", values: ["completed"] }],
  });
  // The cluster is left out, because renaming it replaces no volume.
  const volumes = declarer.declare(DataAwsEbsVolumes, {
    filter: [
      fromSnapshot,
      { name: `tag:${TAG.group}`, values: [owner.group] },
      { name: `tag:${TAG.slot}`, values: [owner.slot] },
    ],
  });
  return check(
    Op.not(isEmpty(union(snapshots.ids, volumes.ids))),
    `${what} would be created from ${snapshotId}, which is gone or not complete. ` +
      "Run `ivol restore` again, or name another snapshot.",
  );
}
