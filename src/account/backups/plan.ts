/** What `ivol backup` would snapshot: one backup for each slot, and for each instance that is in none. */
import type { Region } from "../../cloud/records";
import { UserError } from "../../text/user-error";
import { counted } from "../../text/wording";
import type { Coverage } from "../inventory/coverage";
import { type Holder, holdersOf } from "../slots/holders";
import { readGroups, slotsNamed } from "../slots/read";

export interface BackupRequest {
  readonly cluster: string;
  readonly group: string;
  /** With none, all. */
  readonly slots: readonly string[];
}

export interface BackupPlan extends Coverage {
  readonly request: BackupRequest;
  readonly holders: readonly Holder[];
}

export async function planBackup(regions: readonly Region[], request: BackupRequest): Promise<BackupPlan> {
  const { cluster, group, slots: names } = request;
  const reading = await readGroups(regions, { cluster, groups: [group] });
  const { slots: all, others, inTransition, ...read } = reading;
  if (read.partial) return { ...read, request, holders: [] };
  const slots = slotsNamed(all, names, group);
  const holders = holdersOf({ ...reading, slots, others: names.length > 0 ? [] : others }).filter(
    ({ slot, volumes }) => volumes.length > 0 || slot?.devices.length,
  );
  if (holders.length === 0) throw new UserError(`There is nothing to back up: ${group} has no data volume.`);
  const passedOver = all.length > 0 ? 0 : inTransition.length;
  const notes = [
    ...slots.flatMap(({ name, state, condition }) =>
      state === "down" ? `Slot ${name} is down: ${condition.reason}.` : [],
    ),
    ...(passedOver > 0 ? [`Not backed up: ${counted(passedOver, "instance")} starting or terminating.`] : []),
  ];
  return { ...read, notes, request, holders };
}
