import { changedFields } from "../../input/changed-fields";
import { type ColumnOf, type Section, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { generationOf } from "../../spec/instances/slots";
import type { Slot } from "../../spec/instances/types";
import { lengthOfTime, toSecond } from "../../text/units";
import { listed } from "../../text/wording";
import type { BackupSet } from "../backups/sets";
import { completeness } from "../failures";
import type { Coverage } from "../inventory/coverage";
import { column, DEVICE, noteSections, reportAsJson, SIZE, SLOT } from "../report-parts";
import type { RestoredVolume, RestorePlan, RestoreRequest, SlotChange } from "./plan";

export interface RestoredSlot {
  readonly slot: string;
  readonly generation: number;
  readonly restorePoint: string | null;
  /** `null` for an undo. */
  readonly kind: BackupSet["kind"] | "copy" | null;
  readonly givenUpSeconds: number;
  readonly paused: boolean;
  /** The fields that change. One that is removed is `null`. */
  readonly props: { readonly [Key in keyof Slot]?: Slot[Key] | null };
}

/** The fields of {@link RestoredSlot} are those of the slot with the oldest backup. */
export interface RestoreReport extends Coverage, RestoredSlot {
  readonly cluster: string;
  readonly group: string;
  /** `CLUSTER/GROUP`, for a clone. */
  readonly from: string | null;
  readonly subnet: string | null;
  readonly slots: readonly RestoredSlot[];
  readonly snapshots: readonly RestoredVolume[];
  /** The time between the oldest and the newest of the slots' backups. */
  readonly spreadSeconds: number;
  /** The edit only pauses the slots. After its apply, the first of `commands` writes the restore. */
  readonly pausesFirst: boolean;
  readonly file: string;
  /** `planned` without --yes; `by-hand` for a program, whose props are only printed. */
  readonly outcome: "planned" | "edited" | "by-hand";
  /** What to run after the apply. */
  readonly commands: readonly string[];
}

export function restoreReport(
  { region, changes, pausesFirst, notes }: RestorePlan,
  { cluster, group, from, subnet }: RestoreRequest,
  rest: Pick<RestoreReport, "file" | "outcome" | "commands">,
): RestoreReport {
  const oldestFirst = changes.toSorted((a, b) => +(a.backup?.takenAt ?? 0) - +(b.backup?.takenAt ?? 0));
  const times = oldestFirst.map(({ backup }) => +(backup?.takenAt ?? 0));
  return {
    ...{ regions: [region], ...completeness([]), notes, cluster, group },
    ...{ from: from ? `${from.cluster}/${from.group}` : null, subnet: subnet ?? null },
    ...rowOf(oldestFirst[0]!),
    slots: changes.map(rowOf),
    snapshots: changes.flatMap(({ snapshots }) => snapshots),
    spreadSeconds: Math.round((times.at(-1)! - times[0]!) / 1000),
    pausesFirst,
    ...rest,
  };
}

function rowOf({ before, after, backup, givenUpSeconds }: SlotChange): RestoredSlot {
  return {
    slot: after.name,
    generation: generationOf(after),
    restorePoint: backup ? toSecond(backup.takenAt) : (after.restorePoint ?? null),
    kind: backup?.isCopy ? "copy" : (backup?.kind ?? null),
    givenUpSeconds,
    paused: after.paused === true,
    props: {
      // A program is not read, so it may have an address in the subnet that it leaves.
      ...(before.subnet !== after.subnet && { privateIp: after.privateIp ?? null }),
      ...Object.fromEntries(changedFields(before, after).map(([key, value]) => [key, value ?? null])),
    },
  };
}

const KINDS = { policy: "scheduled backup", "on-demand": "backup", final: "final snapshots", copy: "copied backup" };

const COLUMNS: readonly ColumnOf<RestoredVolume>[] = [
  SLOT,
  DEVICE,
  column("id", "snapshot"),
  SIZE,
  { ...column("replaces", "kept as previous"), optional: true },
];

export const RESTORE_VIEWS: Views<RestoreReport> = {
  document: (restore) => ({
    sections: [
      ...restore.slots.map((slot) => verdict(restore, slot)),
      ...spread(restore),
      ...tableSection(undefined, restore.snapshots, COLUMNS),
      ...noteSections(restore).map((note): Section => ({ ...note, tone: "alarming" })),
      { text: whatTheApplyDoes(restore) },
      ...edit(restore),
      ...restore.commands.map((code) => ({ text: restore.pausesFirst ? "After the apply, run:" : CLAIMS, code })),
    ],
  }),
  json: reportAsJson,
};

const CLAIMS =
  "If pods use these volumes, they wait until their claims are bound to the new ones. After the apply, run:";

function verdict({ group, subnet, from, pausesFirst }: RestoreReport, row: RestoredSlot): Section {
  const { slot, kind, generation, restorePoint, givenUpSeconds } = row;
  const subject = `Slot ${slot} of ${group}`;
  if (kind === null)
    return {
      text: `${subject} goes back to ${pausesFirst ? "its previous volumes" : `the volumes of generation ${generation}`}.`,
    };
  const backup = `${KINDS[kind]} of ${restorePoint}`;
  if (from !== null) return { text: `${subject} starts from ${from}'s ${backup}.` };
  const loss =
    givenUpSeconds === 0 ? "No write is lost." : `That gives up the writes of ${lengthOfTime(givenUpSeconds)}.`;
  const text = `${subject} ${subnet === null ? "goes back to" : `moves to ${subnet} with`} its ${backup}. ${loss}`;
  return { text, tone: givenUpSeconds > 0 ? "alarming" : undefined };
}

function spread({ slots, kind, spreadSeconds }: RestoreReport): Section[] {
  if (slots.length < 2 || kind === null) return [];
  return [{ text: `The slots' backups were taken within ${lengthOfTime(spreadSeconds)} of each other.` }];
}

function whatTheApplyDoes({ pausesFirst, slots, kind, subnet }: RestoreReport): string {
  if (pausesFirst)
    return "This takes two applies, so that no restored slot starts beside an unrestored one. The first only pauses every slot.";
  const volumes = kind === null ? "puts those volumes back into use" : "creates new volumes from the snapshots";
  const paused = slots.flatMap(({ slot, paused }) => (paused ? slot : []));
  const starts =
    paused.length > 0
      ? `Remove \`paused\` from slot ${listed(paused, "and")} to start it, in that apply or a later one.`
      : subnet === null
        ? "It terminates the slot's instance, if it has one, and starts a new one."
        : 'It starts a new instance without waiting for the old one, so fence that one as "Recover" in the manual says.';
  return `The apply ${volumes}, and deletes no volume. ${starts}`;
}

function edit({ outcome, file, slots }: RestoreReport): Section[] {
  if (outcome === "edited")
    return [{ text: `Edited ${file}. Nothing in AWS has changed yet: review the plan, and apply.` }];
  if (outcome === "planned") return [{ text: `Nothing was changed: add --yes to write this into ${file}.` }];
  return slots.map(({ slot, props }) => ({
    text:
      `Give slot ${slot} these props in ${file}, in place of those with the same names, and apply.` +
      (props.volumes ? " If an entry of the slot's volumes has tags, keep them." : "") +
      (props.previous
        ? " Write each subnet exactly as the program had it for that generation, with its privateIp if it had one."
        : ""),
    code: Object.entries(props)
      .map(([key, value]) => `${key}: ${asTypeScript(value, "")},`)
      .join("\n"),
  }));
}

function asTypeScript(value: unknown, indent: string): string {
  if (typeof value === "string" && value.startsWith("<")) return `/* ${value.slice(1, -1)} */`;
  if (typeof value !== "object") return JSON.stringify(value);
  if (value === null) return "undefined";
  if (Array.isArray(value))
    return `[\n${value.map((item) => `${indent}  ${asTypeScript(item, `${indent}  `)},\n`).join("")}${indent}]`;
  return `{ ${Object.entries(value)
    .map(([key, inner]) => `${key}: ${asTypeScript(inner, indent)}`)
    .join(", ")} }`;
}
