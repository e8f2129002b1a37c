/** Takes the backups of a plan, and waits until AWS has stored them. */
import { randomUUID } from "node:crypto";
import { groupPath, TAG, type Tags } from "../../aws/tags";
import type { Snapshot } from "../../cloud/records";
import { UserError } from "../../text/user-error";
import { counted, listed } from "../../text/wording";
import { completeness, recordingFailure } from "../failures";
import type { Coverage } from "../inventory/coverage";
import { waitFor, type Waiting } from "../poll";
import { backupsOf } from "../slots/backups";
import { missingDevices } from "../slots/condition";
import type { Holder } from "../slots/holders";
import type { BackupPlan, BackupRequest } from "./plan";

const DESCRIPTION = "Taken by ivol backup";

export interface BackupSnapshot {
  /** `null` until it is started. */
  readonly id: string | null;
  readonly region: string;
  readonly group: string;
  readonly slot: string | null;
  /** `null` for a slot that is paused, or that has no instance. */
  readonly instanceId: string | null;
  readonly volumeId: string;
  readonly device: string;
  readonly sizeGiB: number | null;
  readonly startedAt: Date | null;
  /** `planned`, `not-started`, or as EC2 has it: `pending`, `completed` or `error`. */
  readonly state: string;
}

export interface BackupRun extends Coverage {
  readonly applied: boolean;
  readonly snapshots: readonly BackupSnapshot[];
}

/** The plan as a report. With `taken`, by volume id, what became of it. */
export function backupReport(
  { holders, request, ...read }: BackupPlan,
  taken?: ReadonlyMap<string, Snapshot>,
): BackupRun {
  const snapshots = holders.flatMap(({ region, group, slot, instance, volumes }) => {
    const place = {
      region: region.name,
      group: group ?? request.group,
      slot: slot?.name ?? null,
      instanceId: instance?.id ?? null,
    };
    return volumes.map(({ id: volumeId, device, sizeGiB }) => {
      const { id = null, startedAt = null, state = taken ? "not-started" : "planned" } = taken?.get(volumeId) ?? {};
      return { id, ...place, volumeId, device, sizeGiB, startedAt, state };
    });
  });
  return { ...read, applied: taken !== undefined, snapshots };
}

export async function takeBackup(plan: BackupPlan, waiting: Waiting): Promise<BackupRun> {
  const failures: string[] = [];
  const taken = new Map<string, Snapshot>();
  // Side by side, so that a slot whose volumes are slow to detach holds up no other.
  await Promise.all(
    plan.holders.map((holder) => recordingFailure(failures, start(holder, plan.request, taken, waiting))),
  );
  await recordingFailure(failures, awaitSnapshots(plan, taken, waiting));
  const failed = [...taken.values()].filter(({ state }) => state === "error");
  failures.push(...failed.map(({ id, volumeId }) => `The snapshot ${id} of ${volumeId} failed. Run this again.`));
  if (failures.length === 0) failures.push(...plan.holders.flatMap((holder) => whyNotRestorable(holder, taken)));
  return backupReport({ ...plan, ...completeness(failures) }, taken);
}

/** Asks what `restore` would ask. What is left of a slot that has lost a volume is still worth its snapshots. */
function whyNotRestorable({ slot }: Holder, taken: ReadonlyMap<string, Snapshot>): string[] {
  if (slot === undefined || slot.devices.length === 0) return [];
  if (slot.autoScalingGroup === undefined && slot.previous.length > 0) {
    return [
      `Slot ${slot.name} has no Auto Scaling group to tell which of its generations is in use. Finish the apply, and run this again.`,
    ];
  }
  const missing = missingDevices(slot);
  const snapshots = slot.volumes.flatMap(({ id }) => taken.get(id) ?? []);
  const [backup] = backupsOf(slot, snapshots);
  const fault = missing.length > 0 ? `no volume exists for ${listed(missing, "and")}` : backup?.fault;
  return fault === null ? [] : [`The backup of slot ${slot.name} can't be restored: ${fault ?? "it lacks its tags"}.`];
}

async function start(
  holder: Holder,
  request: BackupRequest,
  taken: Map<string, Snapshot>,
  waiting: Waiting,
): Promise<void> {
  const { region, slot, instance, volumes } = holder;
  const group = holder.group ?? request.group;
  const detached = await detachedOnceSettled(holder, waiting);
  const backupTags = {
    [TAG.backup]: `${new Date().toISOString()} ${randomUUID()}`,
    [TAG.backupOf]: groupPath(request.cluster, group),
    [TAG.backupRegion]: region.name,
    ...(instance && { [TAG.instance]: instance.id }),
  };
  // Nothing writes to these. They go first, so that one which is attached meanwhile is also in the instance's instant.
  for (const volume of detached) {
    const own = Object.entries(volume.tags).filter(([key]) => !key.startsWith("aws:"));
    const started = await region.startSnapshot(volume.id, DESCRIPTION, { ...Object.fromEntries(own), ...backupTags });
    if (started.kind === "started") taken.set(volume.id, started.snapshot);
    else throw new UserError(started.kind === "unanswered" ? started.failure : `${volume.id} is gone. Run this again.`);
  }
  if (instance === undefined || detached.length === volumes.length) return;
  const snapshots = await region.startSnapshots(instance.id, DESCRIPTION, backupTags);
  for (const snapshot of snapshots) taken.set(snapshot.volumeId, snapshot);
  for (const { id, device, tags } of volumes) {
    const snapshot = taken.get(id);
    if (snapshot === undefined) throw new UserError(`${id} has left ${instance.id}. Run this again.`);
    // A volume that came with its instance may have had none of these to pass on.
    const wanted: Tags = {
      [TAG.cluster]: request.cluster,
      [TAG.group]: group,
      [TAG.device]: device,
      ...(slot && { [TAG.slot]: slot.name }),
    };
    const lacking = Object.entries(wanted).filter(([key]) => !(key in tags));
    if (lacking.length > 0) await region.tag([snapshot.id], Object.fromEntries(lacking));
  }
}

/** Waits until a slot's earlier instance has terminated and released every volume. Until then it may still write. */
async function detachedOnceSettled(
  { region, slot, instance, volumes }: Holder,
  waiting: Waiting,
): Promise<Holder["volumes"]> {
  if (slot === undefined) return [];
  let earlier: readonly string[] | undefined;
  const probe = async (): Promise<Holder["volumes"] | string> => {
    const instances = slot.condition.paused ? await region.instancesOfGroups([slot.autoScalingGroup!.name]) : [];
    const now = await region.volumes(volumes.map(({ id }) => id));
    const users = now.flatMap(({ attachments }) => attachments.map((attachment) => attachment.instanceId));
    const others = [...new Set([...instances.map(({ id }) => id), ...users])].filter((id) => id !== instance?.id);
    if (others.length === 0)
      return volumes.filter(({ id }) => now.find((each) => each.id === id)?.attachments.length === 0);
    // The next instance can take the volumes between two polls, and it is not going to terminate.
    const ending = (earlier ??= others);
    const next = others.find((id) => !ending.includes(id));
    if (next !== undefined)
      throw new UserError(`Slot ${slot.name} was not backed up: ${next} has started. Run this again.`);
    return `${listed(others, "and")} to terminate and release the volumes of slot ${slot.name}`;
  };
  return waitFor(waiting, probe, "That slot was not backed up, because the instance may still write to it.");
}

async function awaitSnapshots({ holders }: BackupPlan, taken: Map<string, Snapshot>, waiting: Waiting): Promise<void> {
  // The reply that starts a snapshot may lack the tags that it gets from its volume, so each is read at least once.
  let pending = [...taken.values()];
  const probe = async (): Promise<true | string> => {
    const done = new Set<string>();
    for (const region of new Set(holders.map((holder) => holder.region))) {
      for (const seen of await region.snapshots(pending.map(({ id }) => id))) {
        taken.set(seen.volumeId, seen);
        if (seen.state === "completed" || seen.state === "error") done.add(seen.id);
      }
    }
    pending = pending.flatMap(({ id, volumeId }) => (done.has(id) ? [] : taken.get(volumeId)!));
    const slowest = Math.min(...pending.map(({ percentDone }) => percentDone));
    return pending.length === 0 || `${counted(pending.length, "snapshot")}, the slowest at ${slowest}%`;
  };
  await waitFor(waiting, probe, "AWS goes on with them, and the backup can be restored once they are complete.");
}
