import { toSecond } from "../../text/units";
import { snapshotAt } from "../backups/sets";
import type { SurveyedSlot } from "../slots/read";
import type { Choice } from "./choose";

/** AWS forgets an Auto Scaling group's launches after six weeks. */
const HISTORY_MS = 40 * 86_400_000;

/** Why a backup may lack some of the slot's writes; `undefined` if it provably has the last one. */
export async function whyWritesMayBeLost(
  slot: SurveyedSlot | undefined,
  { backup, among }: Choice,
  now: Date,
): Promise<string | undefined> {
  const name = `the backup of ${toSecond(backup.takenAt)}`;
  if (slot === undefined)
    return backup.kind === "final" && backup === among.find(({ discarded }) => !discarded)
      ? undefined
      : `${name} is not the slot's last`;
  const { api, autoScalingGroup, volumes, state } = slot;
  if (state !== "paused" || autoScalingGroup === undefined) return "the slot is not paused";
  if (volumes.some(({ attachments }) => attachments.length > 0)) return "the slot's volumes are still attached";
  if (backup.instanceId !== null) return `${name} was taken while the slot ran`;
  if (volumes.some(({ id, device }) => snapshotAt(backup, device)?.volumeId !== id))
    return `${name} is of other volumes`;
  if (+now - +backup.takenAt > HISTORY_MS) return `AWS no longer tells whether the slot has run since ${name}`;
  // An Auto Scaling group that was created again has no memory of the one before.
  const changes = [autoScalingGroup.createdAt, await api.lastScaledAt(autoScalingGroup.name)];
  return changes.some((time) => time !== null && time > backup.takenAt)
    ? `the slot may have run since ${name}`
    : undefined;
}
