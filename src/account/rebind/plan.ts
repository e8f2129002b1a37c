/** Pairs each claim on a slot's former disk with the volume that now stands at that disk's device. */
import { type ClusterAccess, kubectlGet } from "../../kubernetes/kubectl";
import { textAt, type UnknownRecord } from "../../text/parsed";
import { UserError } from "../../text/user-error";
import { listed } from "../../text/wording";
import { type Namespaced, type PersistentVolume, readVolumes } from "../prune/objects";
import type { Succession } from "./successions";

export interface Move {
  readonly device: string;
  /** The slot's volume at that device. */
  readonly volumeId: string;
  readonly claim: Namespaced;
  readonly from: PersistentVolume;
  /** Absent until the slot's node has registered it. */
  readonly to: PersistentVolume | undefined;
  /** The claim of that name as the cluster has it now. */
  readonly object: UnknownRecord | undefined;
}

export const claimName = ({ namespace, name }: Namespaced): string => `${namespace}/${name}`;
export const volumeNameOf = (claim: UnknownRecord | undefined): string | undefined =>
  textAt(claim, "spec", "volumeName");

export async function readClaim(access: ClusterAccess, claim: Namespaced): Promise<UnknownRecord | undefined> {
  const where = [`--namespace=${claim.namespace}`, `--field-selector=metadata.name=${claim.name}`];
  return (await kubectlGet(access, "persistentvolumeclaims", ...where))[0];
}

/** A move is open for as long as the former disk's PersistentVolume is there, so one that was cut short is found again. */
export async function findMoves(successions: readonly Succession[], access: ClusterAccess): Promise<Move[]> {
  const persistentVolumes = await readVolumes(access);
  const moves: Move[] = [];
  for (const { volume, former } of successions) {
    const to = persistentVolumes.find(({ volumeId }) => volumeId === volume.id);
    const open: Move[] = [];
    for (const from of persistentVolumes.filter(({ volumeId = "" }) => former.has(volumeId))) {
      const claim = from.claimRef;
      if (claim === undefined) continue;
      const object = await readClaim(access, claim);
      const boundTo = volumeNameOf(object);
      // A claim that has a third volume has been given another use. One that is gone was let go, unless by this command.
      const isReserved = to?.claimRef !== undefined && claimName(to.claimRef) === claimName(claim);
      if (boundTo === from.name || (isReserved && (boundTo === undefined || boundTo === to.name))) {
        open.push({ device: volume.device, volumeId: volume.id, claim, from, to, object });
      }
    }
    refuseRivals(open);
    moves.push(...open);
  }
  return moves;
}

function refuseRivals(moves: readonly Move[]): void {
  const [first] = moves;
  if (first === undefined) return;
  const { device, to } = first;
  const claims = [...new Set(moves.map(({ claim }) => claimName(claim)))];
  if (claims.length > 1) {
    throw new UserError(`${listed(claims, "and")} each had a disk at ${device}. Delete the claim that is not wanted.`);
  }
  if (to?.claimRef !== undefined && claimName(to.claimRef) !== claims[0]) {
    throw new UserError(
      `${to.name}, at ${device}, is meant for ${claims[0]}, but ${claimName(to.claimRef)} has taken it. ` +
        "Delete that claim, check the data, and clear the volume's claimRef.",
    );
  }
}
