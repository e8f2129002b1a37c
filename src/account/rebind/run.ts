import type { ClusterAccess } from "../../kubernetes/kubectl";
import type { SlotHistory } from "../backups/slot";
import { completeness, recordingFailure } from "../failures";
import { applyMoves } from "./apply";
import { claimName, findMoves, type Move } from "./plan";
import type { Rebinding, ReboundClaim } from "./report";

/** With a `deadline` it carries out the plan. */
export async function runRebinding(history: SlotHistory, access: ClusterAccess, deadline?: number): Promise<Rebinding> {
  const failures: string[] = [];
  const claims = new Map<string, ReboundClaim>();
  const record = (open: readonly Move[]): void => {
    for (const [name, claim] of claims) claims.set(name, { ...claim, outcome: "bound" });
    for (const { claim, device, volumeId, to } of open) {
      const outcome = deadline === undefined ? "planned" : "unfinished";
      claims.set(claimName(claim), {
        claim: claimName(claim),
        device,
        volumeId,
        persistentVolume: to?.name ?? null,
        outcome,
      });
    }
  };
  if (deadline === undefined) record(await findMoves(history, access));
  else await recordingFailure(failures, applyMoves(history, access, deadline, record));
  const read = { regions: [history.region.name], ...completeness(failures), notes: [] };
  return { ...read, applied: deadline !== undefined, claims: [...claims.values()] };
}
