/** A claim's volume can't be changed. So the new volume is reserved for its name, and the claim is made again. */
import { type ClusterAccess, kubectl, kubectlDelete, kubectlGet } from "../../kubernetes/kubectl";
import { isRecord, textAt, type UnknownRecord, valueAt } from "../../text/parsed";
import { UserError } from "../../text/user-error";
import { waitFor } from "../poll";
import { claimName, findMoves, type Move, readClaim, volumeNameOf } from "./plan";
import type { Succession } from "./successions";

/** What Kubernetes notes on a claim about the volume that it had. */
const OF_BINDING = /^(pv|volume)\.(beta\.)?kubernetes\.io\//;
/** Holds the claim on its new PersistentVolume, so that a run that is interrupted after the deletion does not lose it. */
const SAVED_CLAIM = "ivol.dev/claim";

/** Takes each move one step on, again and again, until none is open. `seen` hears of the unfinished at each turn. */
export async function applyMoves(
  successions: readonly Succession[],
  access: ClusterAccess,
  deadline: number,
  seen: (unfinished: readonly Move[]) => void,
): Promise<void> {
  const astray: Move[] = [];
  let moves: readonly Move[] = [];
  const advanceAll = async (): Promise<true | string> => {
    const before = moves;
    moves = await findMoves(successions, access);
    const closed = before.filter(({ claim }) => !moves.some((move) => claimName(move.claim) === claimName(claim)));
    for (const move of closed) if (!(await hasArrived(move, access))) astray.push(move);
    seen([...moves, ...astray]);
    return moves.length === 0 || ((await advance(moves, access)) ?? advanceAll());
  };
  await waitFor({ deadline, progress: access.progress }, advanceAll, "Run this again to go on.");
  refuseAstray(astray);
}

/** A move also closes when its claim is removed, or takes some other volume. */
async function hasArrived({ claim, to }: Move, access: ClusterAccess): Promise<boolean> {
  return to !== undefined && volumeNameOf(await readClaim(access, claim)) === to.name;
}

function refuseAstray(astray: readonly Move[]): void {
  if (astray.length === 0) return;
  const misses = astray.map(({ claim, volumeId }) => `${claimName(claim)} did not get ${volumeId}.`);
  throw new UserError(
    `${misses.join(" ")} Stop the pod, which may have a disk without its data, and make the claim again with the ` +
      "right PersistentVolume as its volumeName.",
  );
}

/** Returns what it waits for, if anything. */
async function advance(moves: readonly Move[], access: ClusterAccess): Promise<string | undefined> {
  // No claim is let go before all have their volume: a StatefulSet's new claim would take any free one.
  const unreserved = moves.filter(({ to }) => to?.claimRef === undefined);
  for (const { to, claim } of unreserved) if (to) await reserve(access, to.name, claim);
  const late = unreserved.find(({ to }) => to === undefined);
  if (late) return `the slot's node to register ${late.volumeId}, its ${late.device}`;
  if (unreserved.length > 0) return undefined;

  const waits: (string | undefined)[] = [];
  for (const move of moves) waits.push(await rebind(move, access));
  return waits.find(Boolean);
}

/** The test makes the patch fail if a claim has taken the volume meanwhile. */
async function reserve(access: ClusterAccess, volume: string, { namespace, name }: Move["claim"]): Promise<void> {
  const patch = [
    { op: "test", path: "/spec/claimRef", value: null },
    { op: "add", path: "/spec/claimRef", value: { namespace, name } },
  ];
  await kubectl(access, ["patch", "persistentvolume", volume, "--type=json", `--patch=${JSON.stringify(patch)}`]);
}

async function rebind({ claim, from, to, object }: Move, access: ClusterAccess): Promise<string | undefined> {
  const name = claimName(claim);
  if (object !== undefined && volumeNameOf(object) === from.name) {
    const patch = { metadata: { annotations: { [SAVED_CLAIM]: JSON.stringify(copyOf(object, to!.name)) } } };
    await kubectl(access, ["patch", "persistentvolume", to!.name, "--type=merge", `--patch=${JSON.stringify(patch)}`]);
    const path = `/api/v1/namespaces/${claim.namespace}/persistentvolumeclaims/${claim.name}`;
    await kubectlDelete(access, path, textAt(object, "metadata", "uid") ?? "");
    return `the old claim ${name} to go. A pod holds it until the old instance's Node is deleted`;
  }
  if (object === undefined) {
    const [volume] = await kubectlGet(access, "persistentvolumes", `--field-selector=metadata.name=${to!.name}`);
    const saved = textAt(volume, "metadata", "annotations", SAVED_CLAIM);
    if (saved === undefined) return `the claim ${name}, which you or its StatefulSet must create again`;
    await kubectl(access, ["create", "--filename=-"], saved).catch((error: Error) => {
      if (!error.message.includes("(AlreadyExists)")) throw error;
    });
    return undefined;
  }
  if (textAt(object, "status", "phase") !== "Bound") return `${name} to bind to ${to!.name}`;
  await kubectlDelete(access, `/api/v1/persistentvolumes/${from.name}`, from.uid);
  return `${from.name} to go`;
}

function copyOf({ apiVersion, kind, metadata, spec }: UnknownRecord, volumeName: string): UnknownRecord {
  const kept = ["name", "namespace", "labels", "ownerReferences"].map((key) => [key, valueAt(metadata, key)] as const);
  const notes = valueAt(metadata, "annotations");
  const annotations = Object.entries(isRecord(notes) ? notes : {}).filter(([key]) => !OF_BINDING.test(key));
  return {
    apiVersion,
    kind,
    metadata: { ...Object.fromEntries(kept), annotations: Object.fromEntries(annotations) },
    spec: { ...(spec as UnknownRecord), volumeName },
  };
}
