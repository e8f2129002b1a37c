import { TAG } from "../../aws/tags";
import { gib, usd } from "../../text/units";
import { counted } from "../../text/wording";
import { priceLabel } from "../audit/report";
import { ageField, COST, DEVICE, GROUP, SIZE, SNAPSHOT, VOLUME, VOLUME_ID } from "../columns";
import { sumOf } from "../inventory/totals";
import { type Field, noteSections, type Section, tableSection, volumesAndCost } from "../sections";
import { HOLDS } from "./holds";
import type { Cleanup, CleanupRequest, Outcome, SnapshotStep, VolumeStep } from "./plan";

const TITLES: readonly (readonly [Outcome, string])[] = [
  ["planned", "To delete:"],
  ["deleted", "Deleted:"],
  ["failed", "Not deleted, because of a failure:"],
  ["gone", "Already gone:"],
];

const having = <Step extends { outcome: string }>(steps: readonly Step[], outcome: Outcome): Step[] =>
  steps.filter((step) => step.outcome === outcome);

export function cleanupSections(cleanup: Cleanup, request: CleanupRequest): Section[] {
  const tables = request.target === "volumes" ? volumeSections(cleanup) : snapshotSections(cleanup);
  return [
    verdict(cleanup, request),
    ...noteSections(cleanup),
    ...tables,
    ...(tables.length > 0 ? [{ text: priceLabel(cleanup.prices) }] : []),
  ];
}

function verdict({ applied, partial, volumes, snapshots }: Cleanup, request: CleanupRequest): Section {
  if (partial && !applied) return { text: "This plan is partial, so nothing was deleted.", alarming: true };
  const ofVolumes = request.target === "volumes";
  const steps = having<VolumeStep | SnapshotStep>(ofVolumes ? volumes : snapshots, applied ? "deleted" : "planned");
  const incomplete = partial ? "This cleanup is partial: run it again once the failures are mended. " : "";
  if (steps.length === 0) {
    return { text: incomplete + (partial ? "Nothing was deleted." : "Nothing to delete."), alarming: partial };
  }
  const { sizeGiB, pricedUsd } = sumOf(steps);
  const what = ofVolumes
    ? `${volumesAndCost(steps)}, ${request.takeSnapshots ? "after a snapshot of each" : "with no snapshot"}`
    : `${counted(steps.length, "snapshot")} (of ${gib(sizeGiB)}, at most ${usd(pricedUsd)} a month)`;
  if (applied) return { text: `${incomplete}Deleted ${what}.`, alarming: partial };
  const warning = ofVolumes && request.takeSnapshots ? "" : " That data can't be got back.";
  return { text: `This would delete ${what}.${warning} Nothing was changed: add --yes to do it.` };
}

function volumeSections({ volumes, at }: Cleanup): Section[] {
  const origin = [VOLUME, GROUP, DEVICE, SIZE];
  const found: Field<VolumeStep>[] = [...origin, ageField(({ createdAt }) => createdAt, at), COST];
  const deleted: Field<VolumeStep>[] = [
    ...origin,
    { title: "snapshot", cell: (step) => step.snapshotId, optional: true },
  ];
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
  ];
}

function snapshotSections({ snapshots, at }: Cleanup): Section[] {
  const fields: Field<SnapshotStep>[] = [SNAPSHOT, VOLUME_ID, SIZE, ageField(({ startedAt }) => startedAt, at), COST];
  const skipped = ["skipped", `Skipped: tagged ${TAG.keep}, still pending, or used by an image.`] as const;
  return [...TITLES, skipped].flatMap(([outcome, title]) => tableSection(title, having(snapshots, outcome), fields));
}
