/** Whether a safeguard covers less, or takes or keeps fewer backups, after a change. */
import { difference } from "../disks/differences";
import type { FieldChange } from "../finding";
import { Value } from "../plan/value";
import { type BackupSchedule, type Safeguard, span } from "./safeguard";
import { isWithin, subsumes } from "./selector";

/** A difference that may mean fewer backups. It is not `certain` if a value is not known until apply, or can't be read. */
export interface Weakening extends FieldChange {
  readonly certain: boolean;
}

/** Compares each schedule on its own, so that a long monthly retention can't hide a shorter hourly one. */
export function weakenedSchedules(before: Safeguard, after: Safeguard): Weakening[] {
  const isOnly = new Set(before.schedules.map(({ name }) => name.text)).size === 1;
  const added = after.schedules.filter((next) => !before.schedules.some((old) => isSameSeries(old, next)));
  return before.schedules.flatMap((old) => {
    const next = after.schedules.find((each) => isSameSeries(old, each));
    if (next !== undefined) return compare(isOnly ? { ...old, name: Value.NONE } : old, next);
    if (added.some((each) => replaces(each, old))) return [];
    const certain = !added.some(({ name, destination }) => name.unknown || destination?.unknown);
    return { field: labelOf(old, "schedule"), before: "(set)", after: "(removed)", certain };
  });
}

/** Whether one safeguard takes and keeps at least the backups of another. */
export function isAsGood(next: Safeguard, old: Safeguard): boolean {
  const isReplaced = old.schedules.every((schedule) => next.schedules.some((each) => replaces(each, schedule)));
  return next.kind === old.kind && old.schedules.length > 0 && isReplaced;
}

/** Whether one schedule takes and keeps at least the backups of another, in the same place. */
function replaces(next: BackupSchedule, old: BackupSchedule): boolean {
  return next.destination?.text === old.destination?.text && compare(old, next).length === 0;
}

export function isSameSeries(a: BackupSchedule, b: BackupSchedule): boolean {
  return a.name.text === b.name.text && a.destination?.text === b.destination?.text;
}

function compare(old: BackupSchedule, next: BackupSchedule): Weakening[] {
  const figure = (field: string, key: "everyHours" | "keepsHours", sign: 1 | -1): Weakening[] => {
    const [was, will] = [old[key].number, next[key].number];
    const certain = was !== undefined && will !== undefined;
    if (certain ? sign * will >= sign * was : old[key].setting === next[key].setting && !next[key].unknown) return [];
    return [{ ...difference(labelOf(old, field), spelt(old[key]), spelt(next[key])), certain }];
  };
  // A copy is taken as often as its original, whose own schedule reports that.
  return [...(old.destination ? [] : figure("every", "everyHours", -1)), ...figure("keep", "keepsHours", 1)];
}

function spelt(hourCount: Value): Value {
  return hourCount.number === undefined ? hourCount : hourCount.holding(span(hourCount.number));
}

/** `keep (daily, to us-west-2)`. */
function labelOf({ name, destination }: BackupSchedule, field: string): string {
  const parts = [name.shown.text, destination && `to ${destination.shown.text ?? "another place"}`].filter(Boolean);
  return parts.length === 0 ? field : `${field} (${parts.join(", ")})`;
}

/** Whether the safeguard no longer selects all the tags and ARNs that it did. */
export function selectsLess(before: Safeguard, after: Safeguard): boolean {
  const isKept = (before.selectors ?? []).every((old) => after.selectors?.some((next) => subsumes(next, old)));
  return !isKept || !isWithin(after.exclusions ?? [], before.exclusions ?? []);
}

/** Whether it covers less in another way: fewer types or locations, or one more exclusion. */
export function coversLess(before: Safeguard, after: Safeguard): boolean {
  const [included, excluded] = [new Set(after.includes?.map(({ text }) => text)), new Set(before.excludes)];
  return (
    (before.includes ?? []).some(({ text }) => text !== undefined && !included.has(text)) ||
    (after.excludes ?? []).some((each) => !excluded.has(each))
  );
}
