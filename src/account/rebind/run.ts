import type { NamedContext } from "../../kubernetes/context";
import { textAt } from "../../text/parsed";
import { UserError } from "../../text/user-error";
import { completeness, recordingFailure } from "../failures";
import { readVolumes } from "../prune/objects";
import { applyMoves } from "./apply";
import { claimName, findMoves, type Move, readClaim, volumeNameOf } from "./plan";
import type { Rebinding, ReboundClaim } from "./report";
import type { Succession } from "./successions";

function rowOf(
  { claim, device, volumeId, to }: Omit<Move, "from" | "object">,
  outcome: ReboundClaim["outcome"],
): ReboundClaim {
  return { claim: claimName(claim), device, volumeId, persistentVolume: to?.name ?? null, outcome };
}

/** The claims that must move, and those that are on the slots' current volumes already. */
export async function planRebinding(successions: readonly Succession[], access: NamedContext): Promise<Rebinding> {
  const persistentVolumes = await readVolumes(access);
  const ids = new Set(successions.flatMap(({ volume, former }) => [volume.id, ...former]));
  if (!persistentVolumes.some(({ volumeId = "" }) => ids.has(volumeId))) {
    throw new UserError(
      `The context ${access.context} has no PersistentVolume of these slots, so it may be another cluster's. Check --context.`,
    );
  }
  const claims = (await findMoves(successions, access)).map((move) => rowOf(move, "planned"));
  for (const { volume } of successions) {
    const to = persistentVolumes.find(({ volumeId }) => volumeId === volume.id);
    if (to?.claimRef === undefined || claims.some(({ volumeId }) => volumeId === volume.id)) continue;
    const object = await readClaim(access, to.claimRef);
    const isBound = volumeNameOf(object) === to.name && textAt(object, "status", "phase") === "Bound";
    claims.push(
      rowOf({ claim: to.claimRef, device: volume.device, volumeId: volume.id, to }, isBound ? "bound" : "unfinished"),
    );
  }
  const regions = [...new Set(successions.map(({ region }) => region))];
  return { regions, ...completeness([]), notes: [], applied: false, context: access.context, claims };
}

export async function applyRebinding(
  plan: Rebinding,
  successions: readonly Succession[],
  access: NamedContext,
  deadline: number,
): Promise<Rebinding> {
  const failures: string[] = [];
  const claims = new Map(plan.claims.map((row) => [row.claim, row]));
  const moving = new Set<string>();
  const record = (open: readonly Move[]): void => {
    for (const name of moving) claims.set(name, { ...claims.get(name)!, outcome: "bound" });
    for (const move of open) {
      moving.add(claimName(move.claim));
      claims.set(claimName(move.claim), rowOf(move, "unfinished"));
    }
  };
  await recordingFailure(failures, applyMoves(successions, access, deadline, record));
  return { ...plan, ...completeness(failures), applied: true, claims: [...claims.values()] };
}
