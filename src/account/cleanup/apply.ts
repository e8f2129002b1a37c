/** Carries out a cleanup. It keeps no state of its own: the tags on its snapshots are all that a next run needs. */
import { isKept } from "../../aws/ownership";
import { TAG } from "../../aws/tags";
import type { Inventory, Region, Snapshot, EbsVolume } from "../../cloud/records";
import { UserError } from "../../text/user-error";
import { counted } from "../../text/wording";
import { finalSnapshotTags, isReusable } from "../inventory/final-snapshots";
import { type Fleet, fleetOf } from "../inventory/fleet";
import { auditSnapshot, totalsOf } from "../inventory/totals";
import { backOff, recordingFailure } from "../retries";
import { holdOn } from "./holds";
import type { Cleanup, CleanupRequest, SnapshotStep, VolumeStep } from "./plan";

/** Snapshots taken side by side: well within an account's quota of pending ones. */
const BATCH = 20;
/** A new snapshot may not show at once. One that is absent from this many polls, over a minute, has been deleted. */
const POLLS_FOR_ABSENT = 10;

interface Run {
  readonly region: Region;
  readonly request: CleanupRequest;
  readonly earlierSnapshots: readonly Snapshot[];
  readonly progress: (text: string) => void;
  /** What has become of each volume so far, by id. */
  readonly results: Map<string, Partial<VolumeStep>>;
  readonly taken: Snapshot[];
  readonly failures: string[];
}

export async function applyCleanup(
  plan: Cleanup,
  places: readonly { readonly region: Region; readonly inventory: Inventory }[],
  progress: (text: string) => void,
): Promise<Cleanup> {
  const { request } = plan;
  const failures: string[] = [];
  const results = new Map<string, Partial<VolumeStep>>();
  const snapshotsByRegion = places.map(async ({ region, inventory }): Promise<SnapshotStep[]> => {
    const here = (step: { region: string }): boolean => step.region === region.name;
    const run: Run = { region, request, earlierSnapshots: inventory.snapshots, progress, results, taken: [], failures };
    const planned = plan.volumes.filter((step) => here(step) && step.outcome === "planned");
    for (let from = 0; from < planned.length; from += BATCH) {
      await recordingFailure(failures, deleteVolumes(run, planned.slice(from, from + BATCH)));
    }
    const { prices } = request.evidence;
    return [
      ...run.taken.map((snapshot) => ({ ...auditSnapshot(snapshot, region.name, prices), outcome: "taken" as const })),
      ...(await deleteSnapshots(run, plan.snapshots.filter(here))),
    ];
  });
  const snapshots = (await Promise.all(snapshotsByRegion)).flat();
  const volumes = plan.volumes.map((step): VolumeStep =>
    step.outcome === "planned" ? { ...step, outcome: "failed", ...results.get(step.id) } : step,
  );
  return {
    ...plan,
    applied: true,
    partial: failures.length > 0,
    failures: [...new Set(failures)],
    volumes,
    snapshots,
    totals: totalsOf(volumes, snapshots),
  };
}

async function deleteVolumes(run: Run, steps: readonly VolumeStep[]): Promise<void> {
  const { region, request, results, failures } = run;
  const snapshots = request.takeSnapshots ? await snapshotAll(run, steps) : undefined;
  const ready = steps.filter(({ id }) => snapshots?.has(id) ?? true);
  if (ready.length === 0) return;
  // Snapshots can take hours, and the cluster may have come back.
  const fleet = await currentFleet(region);
  for (const { id } of ready) {
    run.progress(`${region.name}: deleting ${id}`);
    await recordingFailure(failures, deleteVolume(run, id, fleet));
    const snapshotId = snapshots?.get(id);
    if (snapshotId === undefined) continue;
    const result = results.get(id);
    results.set(id, { ...result, snapshotId });
    // The volume is in use again, so a later run must not delete it on the strength of this snapshot.
    if (result?.outcome === "skipped")
      await recordingFailure(failures, region.tag([snapshotId], { [TAG.superseded]: "true" }));
  }
}

async function deleteVolume(run: Run, id: string, fleet: Fleet): Promise<void> {
  if ((await stillFree(run, id, fleet)) === undefined) return;
  const deletion = await run.region.deleteVolume(id);
  run.results.set(id, deletion === "in-use" ? { outcome: "skipped", hold: "attached" } : { outcome: deletion });
}

/** Looks at the volume again. If it is no longer one to delete, records why. */
async function stillFree({ region, request, results }: Run, id: string, fleet: Fleet): Promise<EbsVolume | undefined> {
  const [volume] = await region.volumes([id]);
  const hold = volume && holdOn(volume, fleet, request.evidence, request.volumeIds.length > 0);
  if (hold === null) return volume;
  results.set(id, hold === undefined ? { outcome: "gone" } : { outcome: "skipped", hold });
  return undefined;
}

async function currentFleet(region: Region): Promise<Fleet> {
  const inventory = await region.inventory(["instances", "groups"]);
  if (inventory.failures.length > 0) throw new UserError(inventory.failures.join(" "));
  return fleetOf(inventory);
}

/** The completed snapshot of each volume that has one, by volume id. */
async function snapshotAll(run: Run, steps: readonly VolumeStep[]): Promise<Map<string, string>> {
  const fleet = await currentFleet(run.region);
  const started: string[] = [];
  for (const step of steps) {
    const id = await recordingFailure(run.failures, startSnapshot(run, step, fleet));
    if (id !== undefined) started.push(id);
  }
  const completed = await completion(run, started);
  run.taken.push(...completed);
  return new Map(completed.map(({ volumeId, id }) => [volumeId, id]));
}

async function startSnapshot(run: Run, step: VolumeStep, fleet: Fleet): Promise<string | undefined> {
  const volume = await stillFree(run, step.id, fleet);
  if (volume === undefined) return undefined;
  const id =
    run.earlierSnapshots.find((snapshot) => isReusable(snapshot, volume, new Date()))?.id ??
    (await run.region.startSnapshot(volume.id, `ivol cleanup of ${volume.id}`, finalSnapshotTags(volume, step)));
  if (id === null) run.results.set(step.id, { outcome: "gone" });
  return id ?? undefined;
}

/** The SDK's waiter would take a refusal for "not yet", and give up on all snapshots when one fails. */
async function completion({ region, progress, failures }: Run, ids: readonly string[]): Promise<Snapshot[]> {
  for (let polls = 1; ; polls++) {
    const found = new Map((await region.snapshots(ids)).map((snapshot) => [snapshot.id, snapshot]));
    const stateOf = (id: string): string => found.get(id)?.state ?? (polls < POLLS_FOR_ABSENT ? "pending" : "gone");
    const pending = ids.filter((id) => stateOf(id) === "pending");
    if (pending.length === 0) {
      for (const id of ids.filter((each) => stateOf(each) !== "completed")) {
        failures.push(`${region.name}: the snapshot ${id} did not complete (${stateOf(id)}), so its volume is kept.`);
      }
      return [...found.values()].filter(({ state }) => state === "completed");
    }
    progress(`${region.name}: waiting for ${counted(pending.length, "snapshot")}; it is safe to interrupt`);
    await backOff(polls);
  }
}

async function deleteSnapshots(run: Run, steps: readonly SnapshotStep[]): Promise<SnapshotStep[]> {
  const done: SnapshotStep[] = [];
  for (const step of steps) {
    const outcome =
      step.outcome === "planned" ? await recordingFailure(run.failures, deleteSnapshot(run, step.id)) : step.outcome;
    done.push({ ...step, outcome: outcome ?? "failed" });
  }
  return done;
}

async function deleteSnapshot({ region, progress }: Run, id: string): Promise<SnapshotStep["outcome"]> {
  progress(`${region.name}: deleting ${id}`);
  const [snapshot] = await region.snapshots([id]);
  if (snapshot === undefined) return "gone";
  const deletion = isKept(snapshot.tags) ? "in-use" : await region.deleteSnapshot(id);
  return deletion === "in-use" ? "skipped" : deletion;
}
