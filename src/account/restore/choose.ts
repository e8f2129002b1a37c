/** Chooses the backup that each slot goes back to. */
import { toSecond } from "../../text/units";
import { UserError } from "../../text/user-error";
import { counted, listed } from "../../text/wording";
import { newestUsable, type SlotBackup } from "../slots/backups";

/** A policy starts the snapshots of one run within an hour. */
const RUN_MS = 3_600_000;

export interface Choice {
  readonly backup: SlotBackup;
  /** All of the slot's backups, the newest first. */
  readonly among: readonly SlotBackup[];
  /** Why no newer backup was chosen. */
  readonly notes: readonly string[];
}

export interface Wish {
  readonly at: Date | undefined;
  /** Snapshot ids. Each names the backup that it is in. */
  readonly named: readonly string[];
}

export const isNamed = ({ snapshots }: SlotBackup, ids: readonly string[]): boolean =>
  snapshots.some(({ id }) => ids.includes(id));

/** `subject` is the slot in words. */
export function chooseBackup(among: readonly SlotBackup[], { at, named }: Wish, subject: string): Choice {
  const [wanted, twin] = among.filter((backup) => isNamed(backup, named));
  if (twin) throw new UserError(`--backup names two backups of ${subject}. Name one.`);
  if (wanted?.fault)
    throw new UserError(`The backup of ${toSecond(wanted.takenAt)} of ${subject} can't be restored: ${wanted.fault}.`);
  if (wanted) return { backup: wanted, among, notes: [] };

  const open = among.filter(({ discarded }) => !discarded);
  const region = open.find(({ copiedFrom }) => copiedFrom)?.copiedFrom;
  // A standby that has run on blank volumes has newer backups than the copies, and none of the data.
  if (region && open.some(({ copiedFrom, restorePoint }) => !copiedFrom && !restorePoint)) {
    throw new UserError(
      `There are backups of ${subject}, and also copies from ${region}, which hold other data. ` +
        "Choose from `ivol backup --list`, and name the backup with --backup.",
    );
  }
  const inTime = among.filter(({ takenAt }) => at === undefined || takenAt <= at);
  const backup = newestUsable(inTime);
  const notes = passedOver(backup ? inTime.slice(0, inTime.indexOf(backup)) : inTime);
  if (backup) return { backup, among, notes };
  const oldest = newestUsable(among.toReversed());
  const next = oldest ? `The oldest is of ${toSecond(oldest.takenAt)}.` : "`ivol backup --list` shows all backups.";
  throw new UserError(
    [`Found no usable backup of ${subject}${at ? ` from ${toSecond(at)} or before` : ""}.`, ...notes, next].join(" "),
  );
}

function passedOver(newer: readonly SlotBackup[]): string[] {
  const [faulty, discarded] = [newer.filter((each) => !each.discarded), newer.filter((each) => each.discarded)];
  return [
    ...faulty
      .slice(0, 3)
      .map(({ slot, takenAt, fault }) => `Slot ${slot}'s backup of ${toSecond(takenAt)} can't be used: ${fault}.`),
    ...(faulty.length > 3 ? [`Nor can ${counted(faulty.length - 3, "other backup")} of slot ${faulty[0]!.slot}.`] : []),
    ...discarded
      .slice(0, 1)
      .map(
        ({ slot }) =>
          `Left out ${counted(discarded.length, "backup")} of slot ${slot} with data that a restore discarded. To use one, name it with --backup.`,
      ),
  ];
}

/** One slot's backup is from an earlier run than another's if it is nearer to one of that slot's earlier backups. */
export function refuseMixedRuns(choices: readonly Choice[]): void {
  const [oldest, ...later] = choices.toSorted((a, b) => +a.backup.takenAt - +b.backup.takenAt);
  const distance = ({ takenAt }: SlotBackup): number => Math.abs(+takenAt - +oldest!.backup.takenAt);
  const nearest = ({ among, backup }: Choice): SlotBackup =>
    among.reduce((best, each) => (!each.discarded && distance(each) < distance(best) ? each : best), backup);
  const ahead = later.filter((choice) => distance(choice.backup) > RUN_MS || nearest(choice) !== choice.backup);
  if (ahead.length === 0) return;
  const times = [oldest!, ...ahead].map(({ backup }) => `${backup.slot}'s of ${toSecond(backup.takenAt)}`);
  const run = [oldest!.backup, ...later.map(nearest)];
  const isWhole = run.every((each) => each.fault === null && distance(each) <= RUN_MS);
  const at = toSecond(new Date(Math.max(...run.map(({ takenAt }) => +takenAt))));
  throw new UserError(
    `The backup of slot ${oldest!.backup.slot} is from an earlier run than the others: ${listed(times, "and")}. ` +
      `To take every slot from one run, ${isWhole ? `pass --at ${at}` : "choose an --at from `ivol backup --list`"}. ` +
      "To accept the difference, pass --accept-mixed-times.",
  );
}
