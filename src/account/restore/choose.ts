/** Chooses the backup that each slot goes back to. */
import { toSecond } from "../../text/units";
import { UserError } from "../../text/user-error";
import { counted, listed } from "../../text/wording";
import { newestUsable, type SlotBackup, UNDATED } from "../slots/backups";

/** A policy starts the snapshots of one run within an hour. */
export const RUN_MS = 3_600_000;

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

const upTo = (at: Date | undefined, backups: readonly SlotBackup[]): SlotBackup[] =>
  backups.filter(({ takenAt }) => at === undefined || takenAt <= at);

export interface SlotHistory {
  /** All of the slot's backups, the newest first. */
  readonly among: readonly SlotBackup[];
  /** When its current volumes were created, if it has any. */
  readonly since: Date | undefined;
}

/**
 * A slot may have run in two regions at once: a standby on blank volumes or in a rehearsal, or the original after a
 * failover. Nothing in AWS says which of the two has the real data.
 */
export function refuseTwoHistories(slots: readonly SlotHistory[], { at, named }: Wish): void {
  const copiesIn = (backups: readonly SlotBackup[]): SlotBackup[] => backups.filter(({ copiedFrom }) => copiedFrom);
  const isForked = ({ among, since = new Date(0) }: SlotHistory): boolean => {
    const open = among.filter(({ discarded }) => !discarded);
    const ranBlank = copiesIn(open).length > 0 && open.some((each) => !each.copiedFrom && !each.restorePoint);
    const [newest, inTime] = [copiesIn(among)[0], copiesIn(upTo(at, among))[0]];
    return ranBlank || (newest?.discarded === true && inTime?.discarded === true && inTime.takenAt > since);
  };
  const forked = slots.filter((slot) => isForked(slot) && !slot.among.some((backup) => isNamed(backup, named)));
  const [first] = copiesIn(forked[0]?.among ?? []);
  if (first === undefined) return;
  const advice = (what: string, isWanted: (backup: SlotBackup) => boolean): string[] => {
    const found = forked.map(({ among }) => upTo(at, among).find((each) => each.fault === null && isWanted(each)));
    const flags = found.map((backup) => `--backup ${backup?.snapshots[0]!.id}`).join(" ");
    return found.includes(undefined) ? [] : [`For ${what}, pass \`${flags}\`.`];
  };
  throw new UserError(
    [
      `Slot ${first.slot} has run in this region, and there are also copies from ${first.copiedFrom}, which hold other data.`,
      ...advice("the newest copies", ({ copiedFrom }) => copiedFrom !== undefined),
      ...advice("this region's newest backups", ({ copiedFrom, discarded }) => !copiedFrom && !discarded),
      "`ivol backup --list` shows all that --backup can name.",
    ].join(" "),
  );
}

/** `subject` is the slot in words. */
export function chooseBackup(among: readonly SlotBackup[], { at, named }: Wish, subject: string): Choice {
  const [wanted, twin] = among.filter((backup) => isNamed(backup, named));
  if (twin) throw new UserError(`--backup names two backups of ${subject}. Name one.`);
  if (wanted?.fault && wanted.fault !== UNDATED)
    throw new UserError(`The backup of ${toSecond(wanted.takenAt)} of ${subject} can't be restored: ${wanted.fault}.`);
  if (wanted) return { backup: wanted, among, notes: [] };

  const inTime = upTo(at, among);
  const backup = newestUsable(inTime);
  const notes = passedOver(backup ? inTime.slice(0, inTime.indexOf(backup)) : inTime);
  if (backup) return { backup, among, notes };
  const oldest = newestUsable(among.toReversed());
  const next = oldest
    ? `The oldest is of ${toSecond(oldest.takenAt)}.`
    : "To see all backups, run `ivol backup --list` with --cluster and --group.";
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
