/** Sends the modifications, and follows each until its new figures are in use. */
import type { Modification, Region } from "../../cloud/records";
import { counted } from "../../text/wording";
import { completeness, recordingFailure } from "../failures";
import { poll, within } from "../poll";
import type { ResizeOutcome, Resizing } from "./plan";

/** A modification leaves `modifying` within seconds, as a rule. */
const MODIFYING_MS = 5 * 60_000;

export async function applyResizing(
  plan: Resizing,
  regions: readonly Region[],
  remark: (text: string) => void,
): Promise<Resizing> {
  const failures = [...plan.failures];
  const outcomes = new Map<string | null, ResizeOutcome>();

  async function modifyAll(region: Region): Promise<void> {
    const started: Modification[] = [];
    for (const { volumeId, target } of plan.volumes.filter(
      (each) => each.region === region.name && each.outcome === "planned",
    )) {
      remark(`${region.name}: modifying ${volumeId}`);
      const refusals: string[] = [];
      const modification = await recordingFailure(refusals, region.modifyVolume(volumeId, target));
      failures.push(...refusals.map((refusal) => `${volumeId} in ${refusal}`));
      outcomes.set(volumeId, modification === null ? "gone" : "failed");
      if (modification) started.push(modification);
    }
    await follow(region, started);
  }

  async function follow(region: Region, started: readonly Modification[]): Promise<void> {
    const open = new Map(started.map(({ volumeId, startedAt }) => [volumeId, startedAt]));
    await poll(within(MODIFYING_MS, remark), async () => {
      for (const { volumeId, state, startedAt, message } of await region.modifications([...open.keys()])) {
        // The listing may still show the modification before this one.
        if (state === "modifying" || startedAt < (open.get(volumeId) ?? startedAt)) continue;
        open.delete(volumeId);
        if (state === "optimizing" || state === "completed") outcomes.set(volumeId, "changed");
        else failures.push(`${region.name}: the modification of ${volumeId} is ${state}. ${message}`.trim());
      }
      return open.size === 0 || `${counted(open.size, "volume")} in ${region.name}; it is safe to interrupt`;
    });
    for (const id of open.keys())
      failures.push(`${region.name}: AWS is still modifying ${id}. \`ivol drift\` shows when it is done.`);
  }

  await Promise.all(regions.map((region) => recordingFailure(failures, modifyAll(region))));
  const settled = <Row extends { volumeId: string | null; outcome: ResizeOutcome }>(row: Row): Row =>
    row.outcome === "planned" ? { ...row, outcome: outcomes.get(row.volumeId) ?? "failed" } : row;
  return {
    ...plan,
    applied: true,
    ...completeness(failures),
    differences: plan.differences.map(settled),
    volumes: plan.volumes.map(settled),
  };
}
