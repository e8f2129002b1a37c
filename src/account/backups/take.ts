/** Takes the sets of a plan, and waits until AWS has stored them. */
import { randomUUID } from "node:crypto";
import { groupPath, TAG, type Tags } from "../../aws/tags";
import type { Snapshot } from "../../cloud/records";
import { UserError } from "../../text/user-error";
import { counted, listed } from "../../text/wording";
import type { Coverage } from "../inventory/coverage";
import { completeness, recordingFailure } from "../failures";
import { type Waiting, waitFor } from "../poll";
import type { BackupPlan, Source, SourceVolume } from "./plan";

const DESCRIPTION = "Taken by ivol backup";

export interface BackupSnapshot extends Pick<Source, "group" | "slot" | "instanceId"> {
  /** `null` until it is started. */
  readonly id: string | null;
  readonly region: string;
  readonly volumeId: string;
  readonly device: string;
  readonly sizeGiB: number | null;
  readonly startedAt: Date | null;
  /** `planned`, `not-started`, or as EC2 has it: `pending`, `completed` or `error`. */
  readonly state: string;
}

export interface Backup extends Coverage {
  readonly applied: boolean;
  readonly snapshots: readonly BackupSnapshot[];
}

/** The plan as a report. With `taken`, by volume id, what became of it. */
export function backupReport({ sources, ...read }: BackupPlan, taken?: ReadonlyMap<string, Snapshot>): Backup {
  const snapshots = sources.flatMap(({ region, group, slot, instanceId, volumes }) =>
    volumes.map(({ id: volumeId, device, sizeGiB }) => {
      const { id = null, startedAt = null, state = taken ? "not-started" : "planned" } = taken?.get(volumeId) ?? {};
      return { id, region: region.name, group, slot, instanceId, volumeId, device, sizeGiB, startedAt, state };
    }),
  );
  return { ...read, applied: taken !== undefined, snapshots };
}

export async function takeBackup(plan: BackupPlan, waiting: Waiting): Promise<Backup> {
  const failures = [...plan.failures];
  const taken = new Map<string, Snapshot>();
  // Side by side, so that a slot whose volumes are slow to detach holds up no other.
  await Promise.all(plan.sources.map((source) => recordingFailure(failures, startSet(source, taken, waiting))));
  await recordingFailure(failures, awaitSnapshots(plan, taken, waiting));
  const failed = [...taken.values()].filter(({ state }) => state === "error");
  failures.push(...failed.map(({ id, volumeId }) => `The snapshot ${id} of ${volumeId} failed. Run this again.`));
  return backupReport({ ...plan, ...completeness(failures) }, taken);
}

async function startSet(source: Source, taken: Map<string, Snapshot>, waiting: Waiting): Promise<void> {
  const { region, instanceId, volumes } = source;
  const setTags = {
    [TAG.backup]: randomUUID(),
    [TAG.backupOf]: groupPath(source.cluster, source.group),
    ...(instanceId !== null && { [TAG.instance]: instanceId }),
  };
  const detached = await detachedOnceSettled(source, waiting);
  // Nothing writes to these. They go first, so that one which is attached meanwhile is also in the instance's instant.
  for (const volume of detached) {
    const own = Object.entries(volume.tags).filter(([key]) => !key.startsWith("aws:"));
    const start = await region.startSnapshot(volume.id, DESCRIPTION, { ...Object.fromEntries(own), ...setTags });
    if (start.kind === "started") taken.set(volume.id, start.snapshot);
    else throw new UserError(start.kind === "unanswered" ? start.failure : `${volume.id} is gone. Run this again.`);
  }
  if (instanceId === null || detached.length === volumes.length) return;
  for (const snapshot of await region.startSnapshots(instanceId, DESCRIPTION, setTags)) {
    taken.set(snapshot.volumeId, snapshot);
  }
  for (const volume of volumes) {
    const [snapshot, tags] = [taken.get(volume.id), missingTags(source, volume)];
    if (snapshot === undefined) throw new UserError(`${volume.id} has left ${instanceId}. Run this again.`);
    if (Object.keys(tags).length > 0) await region.tag([snapshot.id], tags);
  }
}

/** What a volume could not pass on to its snapshot. */
function missingTags({ cluster, group, slot }: Source, { device, tags }: SourceVolume): Tags {
  const wanted = {
    [TAG.cluster]: cluster,
    [TAG.group]: group,
    [TAG.device]: device,
    ...(slot && { [TAG.slot]: slot }),
  };
  return Object.fromEntries(Object.entries(wanted).filter(([key]) => !(key in tags)));
}

/** Waits until a slot's earlier instance has ended and let go of every volume. Until then it may still write. */
async function detachedOnceSettled(source: Source, waiting: Waiting): Promise<SourceVolume[]> {
  const { region, slot, slotGroup, instanceId, volumes } = source;
  if (slotGroup === undefined) return [];
  let earlier: readonly string[] | undefined;
  return waitFor(
    waiting,
    async () => {
      const instances = slotGroup.desiredCapacity === 0 ? await region.instancesOfGroups([slotGroup.name]) : [];
      const now = await region.volumes(volumes.map(({ id }) => id));
      const holders = now.flatMap(({ attachments }) => attachments.map((attachment) => attachment.instanceId));
      const others = [...new Set([...instances.map(({ id }) => id), ...holders])].filter((id) => id !== instanceId);
      if (others.length === 0) {
        return volumes.filter(({ id }) => now.find((volume) => volume.id === id)?.attachments.length === 0);
      }
      // The next instance can take the volumes between two polls, and it is not going to end.
      const ending = (earlier ??= others);
      const next = others.find((id) => !ending.includes(id));
      if (next !== undefined)
        throw new UserError(`Slot ${slot} was not backed up: ${next} has started. Run this again.`);
      return `${listed(others, "and")} to terminate and release the volumes of slot ${slot}`;
    },
    "That slot was not backed up, because the instance may still write to it.",
  );
}

async function awaitSnapshots({ sources }: BackupPlan, taken: Map<string, Snapshot>, waiting: Waiting): Promise<void> {
  const pending = (): Snapshot[] =>
    [...taken.values()].filter(({ state }) => state !== "completed" && state !== "error");
  await waitFor(
    waiting,
    async () => {
      for (const region of new Set(sources.map((source) => source.region))) {
        for (const seen of await region.snapshots(pending().map(({ id }) => id))) taken.set(seen.volumeId, seen);
      }
      const slowest = Math.min(...pending().map(({ percentDone }) => percentDone));
      return pending().length === 0 || `${counted(pending().length, "snapshot")}, the slowest at ${slowest}%`;
    },
    "AWS goes on with them, and the backup can be restored once they are complete.",
  );
}
