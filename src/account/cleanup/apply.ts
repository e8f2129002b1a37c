/** Carries out a cleanup. A run takes nothing over from an earlier one, so it can be interrupted at any point. */
import { TAG } from "../../aws/tags";
import type { Region } from "../../cloud/records";
import type { Fleet } from "../inventory/fleet";
import { auditSnapshot, totalsOf } from "../inventory/totals";
import { completeness, recordingFailure } from "../failures";
import type { Cleanup, SnapshotStep, VolumeStep } from "./plan";
import { currentFleet, type Listener, type CleanupRun, stillFree } from "./run";
import { holdOnSnapshot } from "./snapshot-holds";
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
  const failures = [...new Set(shared.failures)];
  return {
    ...plan,
    applied: true,
    ...completeness(failures),
    volumes,
    snapshots,
    totals: totalsOf(volumes, snapshots),
  };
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
  const taken = [...run.snapshots.values()].map((snapshot): SnapshotStep => ({
    ...auditSnapshot(snapshot, region.name, request.evidence.prices),
    outcome: snapshot.state === "completed" ? "taken" : "incomplete",
    hold: null,
    usedBy: null,
  }));
  return [...taken, ...(await deleteSnapshots(run, plan.snapshots.filter(here)))];
}

async function deleteVolumes(run: CleanupRun, steps: readonly VolumeStep[]): Promise<void> {
  const ready = run.request.takeSnapshots
    ? (await takeSnapshots(run, steps)).map(({ volumeId }) => volumeId)
    : steps.map(({ id }) => id);
  if (ready.length === 0) return;
  // Snapshots can take hours, and the cluster may have come back.
  const fleet = await currentFleet(run.region);
  for (const id of ready) await recordingFailure(run.failures, deleteVolume(run, id, fleet));
}

async function deleteVolume(run: CleanupRun, id: string, fleet: Fleet): Promise<void> {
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
  const done: SnapshotStep[] = [];
  for (const step of steps) {
    const result = step.outcome === "planned" ? await recordingFailure(run.failures, deleteSnapshot(run, step.id)) : {};
    done.push({ ...step, ...(result ?? { outcome: "failed" }) });
  }
  return done;
}

async function deleteSnapshot({ region, listener }: CleanupRun, id: string): Promise<Partial<SnapshotStep>> {
  listener.progress(`${region.name}: deleting ${id}`);
  const [snapshot] = await region.snapshots([id]);
  if (snapshot === undefined) return { outcome: "gone" };
  const hold = holdOnSnapshot(snapshot);
  if (hold !== null) return { outcome: "skipped", hold };
  const deletion = await region.deleteSnapshot(id);
  return deletion === "in-use" ? { outcome: "skipped", hold: "image" } : { outcome: deletion };
}
