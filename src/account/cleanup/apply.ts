/** Carries out a cleanup. A run takes nothing over from an earlier one, so it can be interrupted at any point. */
import { TAG } from "../../aws/tags";
import type { Region } from "../../cloud/records";
import type { Listener } from "../../text/listener";
import { groupedBy } from "../../text/order";
import type { Holdings } from "../inventory/holdings";
import { auditSnapshots, totalsOf } from "../inventory/totals";
import { completeness, recordingFailure } from "../failures";
import type { Cleanup } from "./plan";
import type { SnapshotStep, VolumeStep } from "./request";
import { currentHoldings, type CleanupRun, stillFree } from "./run";
import { holdsOnBatch } from "./snapshot-holds";
import { takeSnapshots } from "./snapshots";

/** Snapshots taken side by side: well within an account's quota of pending ones. */
const BATCH = 20;

export async function applyCleanup(plan: Cleanup, regions: readonly Region[], listener: Listener): Promise<Cleanup> {
  const { request } = plan;
  const shared: Omit<CleanupRun, "region" | "snapshots"> = {
    request,
    listener,
    deadline: Date.now() + request.timeoutMs,
    results: new Map(),
    failures: [],
  };
  const byRegion = regions.map((region) => cleanRegion({ ...shared, region, snapshots: new Map() }, plan));
  const snapshots = (await Promise.all(byRegion)).flat();
  const taken = new Map(
    snapshots.flatMap(({ outcome, volumeId, id }) => (outcome === "taken" ? [[volumeId, id]] : [])),
  );
  const volumes = plan.volumes.map((step): VolumeStep =>
    step.outcome === "planned"
      ? { ...step, outcome: "failed", snapshotId: taken.get(step.id) ?? null, ...shared.results.get(step.id) }
      : step,
  );
  const totals = totalsOf(volumes, snapshots);
  return { ...plan, applied: true, ...completeness(shared.failures), volumes, snapshots, totals };
}

/** Gives the snapshots that it took or deleted. */
async function cleanRegion(run: CleanupRun, plan: Cleanup): Promise<SnapshotStep[]> {
  const { region, request, failures } = run;
  const here = (step: { region: string }): boolean => step.region === region.name;
  const planned = plan.volumes.filter((step) => here(step) && step.outcome === "planned");
  for (let from = 0; from < planned.length; from += BATCH) {
    if (request.takeSnapshots && Date.now() >= run.deadline) {
      failures.push(`${region.name}: --timeout ran out before every snapshot was started. Run this again.`);
      break;
    }
    await recordingFailure(failures, deleteVolumes(run, planned.slice(from, from + BATCH)));
  }
  const started = [...run.snapshots.values()];
  const taken = auditSnapshots(started, region.name, request.evidence.prices).map((snapshot, index): SnapshotStep => ({
    ...snapshot,
    outcome: started[index]!.state === "completed" ? "taken" : "incomplete",
    hold: null,
    usedBy: null,
    backup: null,
  }));
  return [...taken, ...(await deleteSnapshots(run, plan.snapshots.filter(here)))];
}

async function deleteVolumes(run: CleanupRun, steps: readonly VolumeStep[]): Promise<void> {
  const ready = run.request.takeSnapshots
    ? (await takeSnapshots(run, steps)).map(({ volumeId }) => volumeId)
    : steps.map(({ id }) => id);
  if (ready.length === 0) return;
  // Snapshots can take hours, and the cluster may have come back.
  const fleet = await currentHoldings(run.region, steps);
  for (const id of ready) await recordingFailure(run.failures, deleteVolume(run, id, fleet));
}

async function deleteVolume(run: CleanupRun, id: string, fleet: Holdings): Promise<void> {
  const { region, listener, results, snapshots } = run;
  listener.progress(`${region.name}: deleting ${id}`);
  if ((await stillFree(run, [id], fleet)).length === 0) return;
  const deletion = await region.deleteVolume(id);
  results.set(id, deletion === "in-use" ? { outcome: "skipped", hold: "attached" } : { outcome: deletion });
  const snapshot = snapshots.get(id);
  // By this tag, `audit --since` tells a volume that was cleaned up from one that was lost.
  if (snapshot && deletion !== "in-use") await region.tag([snapshot.id], { [TAG.volumeDeleted]: "true" });
}

async function deleteSnapshots(run: CleanupRun, steps: readonly SnapshotStep[]): Promise<SnapshotStep[]> {
  const results = new Map<string, Partial<SnapshotStep>>();
  const planned = steps.filter(({ outcome }) => outcome === "planned");
  for (const batch of groupedBy(planned, ({ id, backup }) => backup?.id ?? id).values()) {
    const ids = batch.map(({ id }) => id);
    await recordingFailure(run.failures, deleteBatch(run, ids, results));
  }
  return steps.map((step) =>
    step.outcome === "planned" ? { ...step, outcome: "failed", ...results.get(step.id) } : step,
  );
}

/** Reads the snapshots' tags again, and deletes all of them or none. After a failure, the next run deletes the rest. */
async function deleteBatch(
  { region, listener }: CleanupRun,
  ids: readonly string[],
  results: Map<string, Partial<SnapshotStep>>,
): Promise<void> {
  listener.progress(`${region.name}: deleting ${ids.join(" ")}`);
  const snapshots = await region.snapshots(ids);
  for (const id of ids) if (!snapshots.some((snapshot) => snapshot.id === id)) results.set(id, { outcome: "gone" });
  const holds = holdsOnBatch(snapshots);
  for (const [index, { id }] of snapshots.entries()) {
    const hold = holds[index] ?? null;
    const deletion = hold === null ? await region.deleteSnapshot(id) : "in-use";
    results.set(id, deletion === "in-use" ? { outcome: "skipped", hold: hold ?? "image" } : { outcome: deletion });
  }
}
