/** What must hold before a slot changes. Terraform checks it when it plans, and so before anything is deleted. */
import { DataAwsEbsSnapshotIds } from "@cdktf/provider-aws/lib/data-aws-ebs-snapshot-ids";
import { DataAwsEbsVolume } from "@cdktf/provider-aws/lib/data-aws-ebs-volume";
import { DataAwsEbsVolumes } from "@cdktf/provider-aws/lib/data-aws-ebs-volumes";
import type { EbsVolume } from "@cdktf/provider-aws/lib/ebs-volume";
import { Fn, type IResolvable, Op, type Postcondition, type Precondition, TerraformSelf, Token } from "cdktf";
import { attachmentPoint } from "../aws/devices";
import { TAG } from "../aws/tags";
import type { Group } from "../spec/group";
import { groupedBy } from "../text/order";
import type { Declarer } from "./declarer";

/** A slot's persistent volume, with what messages call it. */
export interface Subject {
  readonly declarer: Declarer;
  readonly resource: EbsVolume;
  readonly what: string;
}

const PAUSE_FIRST = "Pause the slot first: apply `paused: true` without this edit, and then the edit.";

const check = (condition: unknown, errorMessage: string): Precondition => ({
  condition: Token.asString(condition),
  errorMessage,
});

/** cdktf writes a 0 on the right of an operator as `undefined`. */
const isEmpty = (ids: string[]): IResolvable => Op.lt(Fn.lengthOf(ids), 1);

/** Terraform plans a smaller size as an ordinary update, and AWS refuses it only halfway through the apply. */
export function doesNotShrink({ declarer, resource, what }: Subject, size: number): Precondition {
  const now = declarer.declare(DataAwsEbsVolume, {
    filter: [{ name: "volume-id", values: [declarer.indirect(resource.id)] }],
  });
  return check(
    Op.lte(now.size, size),
    `${what} has ${Token.asString(now.size)} GiB, and an EBS volume can't shrink. Set size to that or more.`,
  );
}

/** Terraform skips an import without a word when the address is taken. */
export function canBeTakenOver({ resource, what }: Subject, volumeId: string, zone: string): Precondition[] {
  return [
    check(
      Op.eq(resource.id, volumeId),
      `${what} already has ${resource.id}, so it can't take ${volumeId}. Give that volume a new slot.`,
    ),
    check(
      Op.eq(resource.availabilityZone, zone),
      `${volumeId} is in ${resource.availabilityZone}, but ${what} is in ${zone}. ` +
        "Choose a subnet in the volume's zone, or start from a snapshot of it.",
    ),
  ];
}

/** What only a new volume can have. */
export interface Origin {
  readonly zone: string;
  readonly encrypted: boolean | IResolvable | undefined;
  readonly kmsKeyId: string | undefined;
  readonly snapshotId: string | undefined;
}

/**
 * A running or restored slot's volume ignores these attributes, so no edit of them deletes it. This says that one was
 * made. It is the volume's own postcondition, so that where only the apply can tell, nothing that depends on it changes.
 */
export function keepsOrigin(what: string, declared: Origin, isRestored: boolean): Postcondition {
  const { zone, encrypted, kmsKeyId, snapshotId } = declared;
  const has = (attribute: string, value: unknown): IResolvable => Op.eq(TerraformSelf.getAny(attribute), value);
  const conditions = [
    has("availability_zone", zone),
    encrypted && (encrypted === true ? has("encrypted", true) : Op.or(has("encrypted", true), Op.neq(encrypted, true))),
    kmsKeyId && has("kms_key_id", kmsKeyId),
    snapshotId && has("snapshot_id", snapshotId),
  ];
  return check(
    conditions.filter(Boolean).reduce((all, each) => Op.and(all, each)),
    `A new zone, key, encryption or snapshotId would delete ${what}, and its data with it. ${PAUSE_FIRST} ` +
      (isRestored ? "Take the slot's restorePoint and volumes out with it. " : "") +
      "To keep the data, make the edit together with an `ivol restore`.",
  );
}

type Filters = Readonly<Record<string, readonly string[]>>;

function volumeIds(declarer: Declarer, filters: Filters): string[] {
  const filter = Object.entries(filters).map(([name, values]) => ({ name, values: [...values] }));
  return declarer.declare(DataAwsEbsVolumes, { filter }).ids;
}

/** The slot's volumes that were made from a snapshot. The cluster is left out, as a new name for it replaces none. */
export function madeFrom({ declarer }: Subject, group: string, slot: string, snapshotId: string): string[] {
  return volumeIds(declarer, {
    "snapshot-id": [declarer.within("snapshot_id").indirect(snapshotId)],
    [`tag:${TAG.group}`]: [group],
    [`tag:${TAG.slot}`]: [slot],
  });
}

/** Terraform would delete the old volume first. Once the new one is `made`, its snapshot is free to expire. */
export function hasSnapshot({ declarer, what }: Subject, snapshotId: string, made: string[]): Precondition {
  const { ids } = declarer.declare(DataAwsEbsSnapshotIds, {
    filter: [
      { name: "snapshot-id", values: [declarer.within("snapshot_id").indirect(snapshotId)] },
      { name: "status", values: ["completed"] },
    ],
  });
  return check(
    Op.not(isEmpty(Fn.concat([ids, made]) as string[])),
    `${what} is to be made from ${snapshotId}, which is gone or not complete. Run \`ivol restore\` again, or name another.`,
  );
}

export function leavesFinalSnapshot({ what }: Subject, finalSnapshot: unknown, made: string[]): Precondition {
  return check(
    Op.or(finalSnapshot, Op.not(isEmpty(made))),
    `The restore would delete ${what} with no snapshot. Apply \`finalSnapshot: true\` first.`,
  );
}

const ATTACHED: Filters = { status: ["in-use"] };

/** The volumes of these slots that pass `more`: all of them, and those at these devices. */
function volumesOf(
  declarer: Declarer,
  { name, cluster }: Required<Group>,
  { slots, devices }: { readonly slots: readonly string[]; readonly devices: readonly string[] },
  more: Filters,
): { readonly all: string[]; readonly atDevices: string[] } {
  const filters = {
    [`tag:${TAG.cluster}`]: [declarer.within("cluster_name").indirect(cluster)],
    [`tag:${TAG.group}`]: [name],
    [`tag:${TAG.slot}`]: slots.toSorted(),
    ...more,
  };
  const spellings = devices.map(attachmentPoint).flatMap((point) => [`/dev/sd${point}`, `/dev/xvd${point}`]);
  const atDevices = { ...filters, [`tag:${TAG.device}`]: spellings };
  return {
    all: volumeIds(declarer.within("all_volumes"), filters),
    atDevices: devices.length === 0 ? [] : volumeIds(declarer.within("listed_volumes"), atDevices),
  };
}

/**
 * A volume that is taken out of the manifest has no resource left to hold a check, so it is found by its tags. A running
 * slot may attach its volume at any moment. A paused one is safe only once its instance has let go.
 */
export function removesNoVolumeInUse(
  declarer: Declarer,
  group: Required<Group>,
  devices: readonly string[],
): Precondition[] {
  const bySlotState = groupedBy(group.spec.slots ?? [], ({ paused }) => (paused ? "paused" : "running"));
  return [...bySlotState.keys()].sort().map((state) => {
    const slots = bySlotState.get(state)!.map(({ name }) => name);
    const own = declarer.within(`${state}_slots`);
    const { all, atDevices } = volumesOf(own, group, { slots, devices }, state === "paused" ? ATTACHED : {});
    const removed = Fn.setsubtract(all, atDevices);
    return check(
      isEmpty(removed),
      `This edit would delete ${Fn.join(", ", removed)} of ${group.name} while an instance can write to it. Pause ` +
        "every slot first: apply `paused: true` without this edit, and then the edit. If a volume is not Terraform's, " +
        `take its tag ${TAG.slot} off.`,
    );
  });
}

/**
 * `made` has, by device, the volumes that already come from the snapshot which the slot names for it. Only
 * attached ones count, so that an apply which failed halfway can be finished.
 */
export function restoresAllOrNone(
  declarer: Declarer,
  group: Required<Group>,
  slot: string,
  made: ReadonlyMap<string, string[]>,
): Precondition {
  const { all, atDevices } = volumesOf(declarer, group, { slots: [slot], devices: [...made.keys()] }, ATTACHED);
  const replaced = Fn.setsubtract(atDevices, Fn.concat([...made.values()]) as string[]);
  return check(
    Op.or(isEmpty(replaced), Op.eq(Fn.lengthOf(replaced), Fn.lengthOf(all))),
    `This would put only some volumes of slot ${slot} back in time. Restore them all with \`ivol restore\`. ` +
      `Or, to replace only some: ${PAUSE_FIRST}`,
  );
}
