import { type ColumnOf, type Section, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { shellCommand } from "../../text/shell";
import { counted } from "../../text/wording";
import { column, DEVICE, noteSections, reportAsJson, SIZE } from "../report-parts";
import type { Restore, RestoredVolume } from "./plan";

/** The slot's fields that make Terraform do the restore. */
export interface RestoreProps {
  readonly subnet?: string;
  readonly restorePoint: string;
  readonly volumes: readonly { readonly device: string; readonly snapshotId: string }[];
}

export interface RestoreReport extends Restore {
  readonly file: string;
  /** `planned` without --yes; `by-hand` for a program, whose props are only printed. */
  readonly outcome: "planned" | "edited" | "by-hand";
  readonly props: RestoreProps;
  /** What to run after the apply. */
  readonly commands: readonly string[];
}

export function restoreProps({ subnet, restorePoint, snapshots }: Restore): RestoreProps {
  const volumes = snapshots.map(({ device, id }) => ({ device, snapshotId: id }));
  return { ...(subnet !== null && { subnet }), restorePoint, volumes };
}

export function rebindCommand({ cluster, group, slot, regions }: Restore, profile: string | undefined): string {
  const options = { cluster, group, slot, region: regions[0], profile };
  const words = Object.entries(options).flatMap(([name, value]) => (value === undefined ? [] : [`--${name}`, value]));
  return shellCommand(["ivol", "rebind", ...words, "--yes"]);
}

const KINDS = { policy: "scheduled backup", "on-demand": "backup", final: "final snapshots" };

const COLUMNS: readonly ColumnOf<RestoredVolume>[] = [DEVICE, column("id", "snapshot"), SIZE, column("replaces")];

export const RESTORE_VIEWS: Views<RestoreReport> = {
  document: (restore) => ({
    sections: [
      verdict(restore),
      ...tableSection(undefined, restore.snapshots, COLUMNS),
      ...noteSections(restore),
      edit(restore),
      { text: whatTheApplyDoes(restore) },
      ...restore.commands.map((code) => ({ text: CLAIMS, code })),
    ],
  }),
  json: reportAsJson,
};

const CLAIMS =
  "Each restored disk gets a new PersistentVolume, and the pod waits. After the apply, give each claim its own device's:";

function verdict({ group, slot, subnet, kind, restorePoint, givenUpSeconds }: Restore): Section {
  const moves = subnet === null ? "goes back to" : `moves to ${subnet} with`;
  const loss = givenUpSeconds === 0 ? "No write is lost." : `That gives up the writes of ${lengthOf(givenUpSeconds)}.`;
  const text = `Slot ${slot} of ${group} ${moves} its ${KINDS[kind]} of ${restorePoint}. ${loss}`;
  return { text, tone: givenUpSeconds > 0 ? "alarming" : undefined };
}

/** `2 days 5 hours`, `5 hours 12 minutes`, `1 minute`: rounded up to a minute. */
function lengthOf(seconds: number): string {
  const minutes = Math.ceil(seconds / 60);
  const parts = { day: Math.floor(minutes / 1440), hour: Math.floor(minutes / 60) % 24, minute: minutes % 60 };
  return Object.entries(parts)
    .flatMap(([unit, count]) => (count > 0 ? counted(count, unit) : []))
    .join(" ");
}

function edit({ outcome, file, slot, props }: RestoreReport): Section {
  if (outcome === "edited")
    return { text: `Edited ${file}. Nothing in AWS has changed yet: review the plan, and apply.` };
  if (outcome === "planned") return { text: `Nothing was changed: add --yes to write this into ${file}.` };
  const lines = [
    ...(props.subnet === undefined ? [] : [`subnet: ${JSON.stringify(props.subnet)},`]),
    `restorePoint: "${props.restorePoint}",`,
    "volumes: [",
    ...props.volumes.map(
      ({ device, snapshotId }) => `  { device: ${JSON.stringify(device)}, snapshotId: "${snapshotId}" },`,
    ),
    "],",
  ];
  return {
    text: `Give slot ${slot} these props in ${file}, in place of any that it has, and apply:`,
    code: lines.join("\n"),
  };
}

function whatTheApplyDoes({ paused, snapshots }: Restore): string {
  if (snapshots.every(({ replaces }) => replaces === null)) return "The apply makes the slot's volumes from the set.";
  const replaces = "takes a final snapshot of each volume, and makes it anew from the set.";
  return paused
    ? `The apply ${replaces} Take \`paused\` out to start the slot, in that apply or a later one.`
    : `The apply ends the slot's instance, ${replaces}`;
}
