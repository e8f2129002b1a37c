import { sumOfCosts, usdRange } from "../../aws/snapshot-cost";
import { type ColumnOf, type Section, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { groupedBy, sortedBy } from "../../text/order";
import { counted, thousands } from "../../text/wording";
import {
  ageColumn,
  column,
  COST,
  DEVICE,
  GROUP,
  noteSections,
  priceSection,
  reportAsJson,
  SIZE,
  SLOT,
  SNAPSHOT_COST_NOTE,
  snapshotColumns,
  snapshotsAndCost,
  VOLUME,
  volumesAndCost,
} from "../report-parts";
import { HOLDS } from "./holds";
import type { Cleanup } from "./plan";
import type { CleanupOutcome, SnapshotStep, VolumeStep } from "./request";
import { SNAPSHOT_HOLDS } from "./snapshot-holds";

const TITLES: readonly (readonly [CleanupOutcome, string])[] = [
  ["planned", "To delete:"],
  ["deleted", "Deleted:"],
  ["failed", "Not deleted, because of a failure:"],
  ["gone", "Already gone:"],
];

const having = <Step extends { outcome: string }>(steps: readonly Step[], outcome: CleanupOutcome): Step[] =>
  steps.filter((step) => step.outcome === outcome);

export const CLEANUP_VIEWS: Views<Cleanup> = {
  document(cleanup) {
    const tables = cleanup.request.subject === "volumes" ? volumeSections(cleanup) : snapshotSections(cleanup);
    const ranges = cleanup.request.subject === "volumes" ? [] : [{ text: SNAPSHOT_COST_NOTE }];
    const prices = tables.length > 0 ? [...ranges, priceSection(cleanup.prices)] : [];
    return { sections: [verdict(cleanup), ...noteSections(cleanup), ...tables, ...prices] };
  },
  json: (cleanup) => reportAsJson({ ...cleanup, request: undefined }),
};

function verdict({ request, applied, partial, volumes, snapshots }: Cleanup): Section {
  const tone = partial ? "alarming" : undefined;
  if (partial && !applied) return { text: "Nothing was deleted.", tone };
  const ofVolumes = request.subject === "volumes";
  const steps = having<VolumeStep | SnapshotStep>(ofVolumes ? volumes : snapshots, applied ? "deleted" : "planned");
  if (steps.length === 0) {
    return { text: partial ? "Nothing was deleted." : "Nothing to delete.", tone };
  }
  const what = ofVolumes
    ? `${volumesAndCost(steps)}, ${request.takeSnapshots ? "after a safety snapshot of each" : "with no snapshot"}`
    : backupsIn(having(snapshots, applied ? "deleted" : "planned"));
  if (applied) return { text: `Deleted ${what}.`, tone };
  const warning = ofVolumes && request.takeSnapshots ? "" : " That data can't be recovered.";
  return { text: `This would delete ${what}.${warning} Nothing was changed: add --yes to do it.` };
}

function volumeSections({ volumes, snapshots, at }: Cleanup): Section[] {
  const shown = new Set(having(volumes, "deleted").map(({ snapshotId }) => snapshotId));
  const others = snapshots.filter(({ id }) => !shown.has(id));
  const origin = [VOLUME, GROUP, DEVICE, SIZE];
  const found = [...origin, ageColumn("createdAt", at), COST];
  const deleted = [...origin, { ...column("snapshotId", "snapshot"), optional: true }];
  return [
    ...TITLES.flatMap(([outcome, title]) =>
      tableSection(title, having(volumes, outcome), outcome === "deleted" ? deleted : found),
    ),
    ...HOLDS.flatMap(({ name, because, unlessNamed }) =>
      tableSection(
        `Skipped: ${because}.${unlessNamed ? " To delete one all the same, name its id." : ""}`,
        volumes.filter(({ hold }) => hold === name),
        found,
      ),
    ),
    ...tableSection("Other snapshots that this run created, and that are billed:", others, [
      ...snapshotColumns(at),
      column("outcome", "state"),
    ]),
  ];
}

/** `3 backups in 6 snapshots (…)`, or only the snapshots. */
function backupsIn(steps: readonly SnapshotStep[]): string {
  const count = new Set(steps.flatMap(({ backup }) => backup?.id ?? [])).size;
  return (count > 0 ? `${counted(count, "backup")} in ` : "") + snapshotsAndCost(steps);
}

function snapshotSections({ snapshots, at, request }: Cleanup): Section[] {
  const user = { ...column("usedBy", "used by"), optional: true, essential: true };
  const held = groupedBy(snapshots, ({ hold }): string | null => hold);
  const table = (title: string, steps: SnapshotStep[] = []): Section[] =>
    request.subject === "backups" && !steps.some(({ usedBy }) => usedBy)
      ? tableSection(title, bySlot(steps), SLOT_COLUMNS)
      : tableSection(title, steps, [...snapshotColumns(at), user]);
  return [
    ...TITLES.flatMap(([outcome, title]) => table(title, having(snapshots, outcome))),
    ...Object.entries(SNAPSHOT_HOLDS).flatMap(([name, { because }]) => table(`Skipped: ${because}.`, held.get(name))),
  ];
}

interface SlotBackups extends Pick<SnapshotStep, "region" | "group"> {
  readonly slot: string | null;
  readonly steps: readonly SnapshotStep[];
  /** One for each backup, the oldest first. */
  readonly times: readonly string[];
}

const SLOT_COLUMNS: readonly ColumnOf<SlotBackups>[] = [
  column("region"),
  GROUP,
  SLOT,
  { title: "backups", align: "right", essential: true, cell: ({ times }) => thousands(times.length) },
  { title: "oldest", essential: true, cell: ({ times }) => times[0]! },
  { title: "newest", essential: true, cell: ({ times }) => times.at(-1)! },
  { ...COST, cell: ({ steps }) => usdRange(sumOfCosts(steps)) },
];

function bySlot(all: readonly SnapshotStep[]): SlotBackups[] {
  const groups = groupedBy(all, ({ region, group, backup }) => JSON.stringify([region, group, backup!.slot]));
  const rows = [...groups.values()].map((steps) => {
    const { region, group, backup } = steps[0]!;
    const times = new Map(
      steps.map((step) => [step.backup!.id, `${step.backup!.takenAt.toISOString().slice(0, 16)}Z`]),
    );
    return { region, group, slot: backup!.slot, steps, times: [...times.values()].sort() };
  });
  return sortedBy(rows, ({ region, group, slot }) => [region, group, slot]);
}
