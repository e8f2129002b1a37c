/** Chooses the set that a slot goes back to. It changes nothing: Terraform does the restore. */
import { attachmentPoint } from "../../aws/devices";
import { TAG } from "../../aws/tags";
import { gib } from "../../text/units";
import { UserError } from "../../text/user-error";
import { counted, listed } from "../../text/wording";
import { type BackupSet, lacking, snapshotAt } from "../backups/sets";
import type { SlotHistory, SlotName } from "../backups/slot";
import type { Coverage } from "../inventory/coverage";
import { persistentDevices } from "../inventory/fleet";

/** AWS forgets a group's launches after six weeks. */
const HISTORY_MS = 40 * 86_400_000;

/** Right after a restore, the newest set is the damage that it threw away. */
const UNDOES =
  "These snapshots hold what an earlier restore or replacement threw away, so going back to them undoes that. " +
  "For a backup from before, pass --at.";

export interface DeclaredVolume {
  readonly device: string;
  readonly size?: number;
  readonly finalSnapshot?: unknown;
}

export interface RestoreRequest extends SlotName {
  /** The slot's persistent volumes. Absent for a program, which is not read. */
  readonly volumes: readonly DeclaredVolume[] | undefined;
  readonly at: Date | undefined;
  /** The subnet to move to. */
  readonly subnet: string | undefined;
}

export interface RestoredVolume {
  readonly id: string;
  readonly slot: string;
  readonly device: string;
  readonly startedAt: Date;
  readonly sizeGiB: number;
  /** The volume that the apply deletes. */
  readonly replaces: string | null;
}

export interface Restore extends Coverage, SlotName {
  /** To the second, as the manifest has it. */
  readonly restorePoint: string;
  readonly kind: BackupSet["kind"];
  /** The time whose writes are given up: at most this long, and 0 if the set has the last write. */
  readonly givenUpSeconds: number;
  readonly subnet: string | null;
  readonly paused: boolean;
  readonly snapshots: readonly RestoredVolume[];
}

export function toSecond(time: Date): string {
  return `${time.toISOString().slice(0, 19)}Z`;
}

export async function planRestore(history: SlotHistory, request: RestoreRequest, now: Date): Promise<Restore> {
  const { cluster, group, slot, at, subnet } = request;
  const volumes = volumesToRestore(history, request);
  const devices = volumes.map(({ device }) => device);
  const inTime = history.sets.filter(({ takenAt }) => at === undefined || takenAt <= at);
  const set = inTime.find((each) => lacking(each, devices).length === 0);
  if (set === undefined) throw new UserError(whyNoSet(history, request, devices));

  const snapshots = volumes.map(({ device, size }): RestoredVolume => {
    const { id, startedAt, sizeGiB } = snapshotAt(set, device)!;
    if (size !== undefined && size < sizeGiB) {
      throw new UserError(`${id} is of ${gib(sizeGiB)}, and ${device} has a size of ${size}. Raise it to ${sizeGiB}.`);
    }
    const current = history.volumes.find((volume) => attachmentPoint(volume.device) === attachmentPoint(device));
    return { id, slot, device, startedAt, sizeGiB, replaces: current?.id ?? null };
  });
  refuseRepeat(history, set, request);
  const mayLose = await whyWritesMayBeLost(history, set, now);
  if (subnet !== undefined && mayLose !== undefined) {
    const backup = `ivol backup --cluster ${cluster} --group ${group} --slot ${slot} --yes`;
    throw new UserError(
      `A move must lose no write, and ${mayLose}. Apply \`paused: true\` for slot ${slot}, run \`${backup}\`, and then this.`,
    );
  }
  const newer = inTime.slice(0, inTime.indexOf(set));
  const notes = newer
    .slice(0, 1)
    .map((each) => `Passed over ${counted(newer.length, "newer set")}: ${gaps(each, devices)}.`);
  if (set.kind === "final" && history.volumes.length > 0) notes.push(UNDOES);
  return {
    regions: [history.region.name],
    partial: false,
    failures: [],
    notes,
    cluster,
    group,
    slot,
    restorePoint: toSecond(set.takenAt),
    kind: set.kind,
    givenUpSeconds: mayLose === undefined ? 0 : Math.max(1, Math.ceil((now.getTime() - set.takenAt.getTime()) / 1000)),
    subnet: subnet ?? null,
    paused: history.autoScalingGroup?.desiredCapacity === 0,
    snapshots,
  };
}

function volumesToRestore(history: SlotHistory, { group, slot, volumes }: RestoreRequest): readonly DeclaredVolume[] {
  const deployed = persistentDevices(history.autoScalingGroup).map((device): DeclaredVolume => ({ device }));
  // Of a slot that is gone, a program's volumes are taken to be those of its last set.
  const last = history.sets[0]?.snapshots.flatMap(({ device }) => (device === null ? [] : { device })) ?? [];
  const chosen: readonly DeclaredVolume[] = volumes ?? (history.autoScalingGroup ? deployed : last);
  if (chosen.length === 0) throw new UserError(`${group} has no persistent volume, and only those can be restored.`);
  refuseUnsaved(chosen, history, slot);
  const points = chosen.map(({ device }) => attachmentPoint(device));
  const extra = history.volumes.find(({ device }) => !points.includes(attachmentPoint(device)));
  if (extra === undefined) return chosen;
  throw new UserError(
    `Slot ${slot} has ${extra.id} at ${extra.device}, which ${group} does not declare as persistent. ` +
      "Apply the edits that are waiting, and then run this again.",
  );
}

/** Terraform deletes a volume as it was last applied, so an edit that is still waiting gives it no final snapshot. */
function refuseUnsaved(declared: readonly DeclaredVolume[], { volumes }: SlotHistory, slot: string): void {
  const asDeclared = declared.filter(({ finalSnapshot }) => finalSnapshot === false);
  const asApplied = volumes.filter(({ tags }) => tags[TAG.finalSnapshot] === "false");
  const devices = (asDeclared.length > 0 ? asDeclared : asApplied).map(({ device }) => device);
  if (devices.length === 0) return;
  const fix = asDeclared.length > 0 ? "Remove that line and apply" : "That is what was last applied. Apply without it";
  throw new UserError(
    `With \`finalSnapshot: false\`, nothing would be left of what ${listed(devices, "and")} of slot ${slot} holds now. ` +
      `${fix}, and then run this again.`,
  );
}

function gaps(set: BackupSet, devices: readonly string[]): string {
  return `that of ${toSecond(set.takenAt)} has no completed snapshot of ${listed(lacking(set, devices), "or")}`;
}

function whyNoSet({ sets }: SlotHistory, { group, slot, at }: RestoreRequest, devices: readonly string[]): string {
  const oldest = sets.findLast((set) => lacking(set, devices).length === 0);
  const what = `Slot ${slot} of ${group} has no`;
  if (oldest && at)
    return `${what} complete set from ${toSecond(at)} or before. The oldest is of ${toSecond(oldest.takenAt)}.`;
  if (sets[0] === undefined)
    return `${what} backup. \`ivol backup\` takes one, and the field \`backup\` schedules them.`;
  return `${what} complete set: ${gaps(sets[0], devices)}. A restore replaces all of a slot's volumes, or none.`;
}

/** Terraform replaces a volume whose snapshot changes, so one that has this snapshot already would keep its writes. */
function refuseRepeat({ volumes }: SlotHistory, set: BackupSet, { slot }: RestoreRequest): void {
  const same = volumes.filter(
    ({ device, snapshotId }) => snapshotId !== null && snapshotAt(set, device)?.id === snapshotId,
  );
  if (same.length === 0) return;
  const { tags } = same[0]!;
  const again =
    same.length === volumes.length && tags[TAG.restorePoint] !== undefined
      ? "To go back to it again, plan with a -replace for each of the slot's aws_ebs_volume resources."
      : "Finish the apply that began this, or choose another set with --at.";
  const devices = same.map(({ device }) => device);
  throw new UserError(
    `Slot ${slot} already has ${listed(devices, "and")} from the set of ${toSecond(set.takenAt)}, ` +
      `so an apply would not put it back. ${again}`,
  );
}

/** `undefined` if the set provably has the slot's last write. */
async function whyWritesMayBeLost(history: SlotHistory, set: BackupSet, now: Date): Promise<string | undefined> {
  const { region, autoScalingGroup, volumes, sets } = history;
  const name = `the set of ${toSecond(set.takenAt)}`;
  if (autoScalingGroup === undefined && volumes.length === 0) {
    return set.kind === "final" && set === sets[0] ? undefined : `${name} is not of the slot's end`;
  }
  if (autoScalingGroup?.desiredCapacity !== 0) return "the slot is not paused";
  if (volumes.some(({ attachments }) => attachments.length > 0)) return "the slot's volumes are still attached";
  if (set.instanceId !== null) return `${name} was taken while the slot ran`;
  if (volumes.some(({ id, device }) => snapshotAt(set, device)?.volumeId !== id))
    return `${name} is of earlier volumes`;
  if (now.getTime() - set.takenAt.getTime() > HISTORY_MS)
    return `AWS no longer tells if the slot has run since ${name}`;
  // A group that was made anew has no memory of the one before.
  const changes = [autoScalingGroup.createdAt, await region.lastScaledAt(autoScalingGroup.name)];
  return changes.some((time) => time !== null && time > set.takenAt)
    ? `the slot may have run since ${name}`
    : undefined;
}
