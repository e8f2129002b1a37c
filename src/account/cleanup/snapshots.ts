/**
 * Takes the safety snapshot that each volume needs before it is deleted. EC2 does not say when a volume was last written or attached, so a
 * snapshot counts only if this run took it, and has seen the volume free at every poll since.
 */
import { randomUUID } from "node:crypto";
import type { Snapshot } from "../../cloud/records";
import { counted } from "../../text/wording";
import { safetySnapshotTags } from "../inventory/safety-snapshots";
import type { Holdings } from "../inventory/holdings";
import { recordingFailure } from "../failures";
import { poll } from "../poll";
import type { VolumeStep } from "./request";
import { currentHoldings, type CleanupRun, stillFree } from "./run";

/** A new snapshot may not show at once. One that is absent for this long does not exist. */
const LAG_MS = 60_000;

/** A snapshot that was asked for. Its description is unique, so that it is found even if the reply was lost. */
interface Order {
  readonly volumeId: string;
  readonly description: string;
  /** The call's failure, if it got no answer. */
  readonly unanswered?: string;
}

/** The complete snapshots, of the volumes that stayed free. */
export async function takeSnapshots(run: CleanupRun, steps: readonly VolumeStep[]): Promise<Snapshot[]> {
  const fleet = await currentHoldings(run.region, steps);
  const orders: Order[] = [];
  for (const step of steps) {
    const order = await recordingFailure(run.failures, orderSnapshot(run, step, fleet));
    if (order !== undefined) orders.push(order);
  }
  const completed = await recordingFailure(run.failures, watchUntilComplete(run, orders, fleet));
  for (const { volumeId, description, unanswered } of orders) {
    if (unanswered === undefined || run.snapshots.has(volumeId)) continue;
    run.failures.push(`${unanswered} If it created a snapshot after all, its description is "${description}".`);
  }
  return completed ?? [];
}

async function orderSnapshot(run: CleanupRun, step: VolumeStep, fleet: Holdings): Promise<Order | undefined> {
  const [volume] = await stillFree(run, [step.id], fleet);
  if (volume === undefined) return undefined;
  const order = { volumeId: volume.id, description: `ivol cleanup of ${volume.id} (${randomUUID()})` };
  const start = await run.region.startSnapshot(volume.id, order.description, safetySnapshotTags(volume, step));
  if (start.kind === "unanswered") return { ...order, unanswered: start.failure };
  if (start.kind === "started") record(run, start.snapshot);
  else run.results.set(volume.id, { outcome: "gone" });
  return start.kind === "started" ? order : undefined;
}

function record({ region, listener, snapshots }: CleanupRun, snapshot: Snapshot): void {
  const { id, volumeId } = snapshot;
  if (!snapshots.has(volumeId)) listener.remark(`${region.name}: started ${id} of ${volumeId}`);
  snapshots.set(volumeId, snapshot);
}

/** The SDK's waiter would watch no volume, take a refusal for "not yet", and give up on all when one fails. */
async function watchUntilComplete(run: CleanupRun, orders: readonly Order[], fleet: Holdings): Promise<Snapshot[]> {
  const { region, listener, results, snapshots, failures } = run;
  const volumeIds = orders.map(({ volumeId }) => volumeId);
  const shownBy = Date.now() + LAG_MS;
  let watched: { volumeId: string; state: string }[] = [];
  await poll({ deadline: run.deadline, progress: (text) => listener.remark(text) }, async () => {
    await stillFree(run, volumeIds, fleet);
    const shown = new Map((await region.snapshotsOf(volumeIds)).map((snapshot) => [snapshot.description, snapshot]));
    watched = orders.flatMap(({ volumeId, description }) => {
      const snapshot = shown.get(description);
      if (snapshot !== undefined) record(run, snapshot);
      const state = snapshot?.state ?? (Date.now() < shownBy ? "pending" : "gone");
      // For a volume that is no longer to be deleted, all that is left to learn is its snapshot's id.
      return results.has(volumeId) && snapshots.has(volumeId) ? [] : { volumeId, state };
    });
    const pending = watched.filter(({ state }) => state === "pending");
    if (pending.length === 0) return true;
    const slowest = Math.min(...pending.map(({ volumeId }) => snapshots.get(volumeId)?.percentDone ?? 0));
    return `${counted(pending.length, "snapshot")} in ${region.name}, at ${slowest}% or more; it is safe to interrupt`;
  });
  return watched.flatMap(({ volumeId, state }) => {
    const snapshot = snapshots.get(volumeId);
    if (snapshot === undefined || state === "completed") return snapshot ?? [];
    snapshots.set(volumeId, { ...snapshot, state });
    const why = state === "pending" ? "within --timeout" : `(${state})`;
    failures.push(`${region.name}: the snapshot ${snapshot.id} did not complete ${why}, so ${volumeId} is kept.`);
    return [];
  });
}
