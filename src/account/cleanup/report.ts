import { type Section, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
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
  snapshotColumns,
  snapshotsAndCost,
  VOLUME,
  volumesAndCost,
} from "../report-parts";
import { HOLDS } from "./holds";
import type { Cleanup, CleanupOutcome, SnapshotStep, VolumeStep } from "./plan";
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
    const tables = cleanup.request.target === "volumes" ? volumeSections(cleanup) : snapshotSections(cleanup);
    const prices = tables.length > 0 ? [priceSection(cleanup.prices)] : [];
    return { sections: [verdict(cleanup), ...noteSections(cleanup), ...tables, ...prices] };
  },
  json: (cleanup) => reportAsJson({ ...cleanup, request: undefined }),
};

function verdict({ request, applied, partial, volumes, snapshots }: Cleanup): Section {
  const tone = partial ? "alarming" : undefined;
  if (partial && !applied) return { text: "Nothing was deleted.", tone };
  const ofVolumes = request.target === "volumes";
  const steps = having<VolumeStep | SnapshotStep>(ofVolumes ? volumes : snapshots, applied ? "deleted" : "planned");
  if (steps.length === 0) {
    return { text: partial ? "Nothing was deleted." : "Nothing to delete.", tone };
  }
  const what = ofVolumes
    ? `${volumesAndCost(steps)}, ${request.takeSnapshots ? "after a snapshot of each" : "with no snapshot"}`
    : snapshotsAndCost(steps);
  if (applied) return { text: `Deleted ${what}.`, tone };
  const warning = ofVolumes && request.takeSnapshots ? "" : " That data can't be got back.";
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
    ...tableSection("Other snapshots that this run made, and that are billed:", others, [
      ...snapshotColumns(at),
      column("outcome", "state"),
    ]),
  ];
}

function snapshotSections({ snapshots, at }: Cleanup): Section[] {
  const columns = snapshotColumns(at);
  const user = { ...column("usedBy", "used by"), optional: true, essential: true };
  return [
    ...TITLES.flatMap(([outcome, title]) => tableSection(title, having(snapshots, outcome), columns)),
    ...Object.entries(SNAPSHOT_HOLDS).flatMap(([name, { because }]) =>
      tableSection(
        `Skipped: ${because}.`,
        snapshots.filter(({ hold }) => hold === name),
        [...columns, user],
      ),
    ),
  ];
}
