import { type ColumnOf, type Section, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { gib } from "../../text/units";
import { counted } from "../../text/wording";
import { column, DEVICE, INSTANCE, noteSections, reportAsJson, SLOT, VOLUME_ID } from "../report-parts";
import type { BackupRun, BackupSnapshot } from "./take";

const COLUMNS: readonly ColumnOf<BackupSnapshot>[] = [
  SLOT,
  { ...INSTANCE, optional: true },
  DEVICE,
  VOLUME_ID,
  { title: "size", align: "right", cell: ({ sizeGiB }) => (sizeGiB === null ? null : gib(sizeGiB)) },
  { ...column("id", "snapshot"), optional: true },
  {
    title: "state",
    optional: true,
    cell: ({ state }) => (state === "planned" || state === "completed" ? null : state),
  },
];

const BILLED = "No policy deletes these snapshots, so they are billed until you do. `ivol audit` lists them.";

export const BACKUP_VIEWS: Views<BackupRun> = {
  document: (backup) => ({
    sections: [
      verdict(backup),
      ...tableSection(undefined, backup.snapshots, COLUMNS),
      ...noteSections(backup),
      ...(backup.snapshots.length > 0 ? [{ text: BILLED }] : []),
    ],
  }),
  json: reportAsJson,
};

function verdict({ applied, partial, snapshots }: BackupRun): Section {
  const backups = new Set(snapshots.map(({ region, slot, instanceId }) => `${region} ${slot ?? instanceId}`)).size;
  const work = `${counted(backups, "backup")}, of ${counted(snapshots.length, "volume")}`;
  if (!partial) return { text: applied ? `Took ${work}.` : `This would take ${work}. Add --yes to do it.` };
  const done = snapshots.filter(({ state }) => state === "completed").length;
  return {
    text: applied ? `Completed ${done} of ${counted(snapshots.length, "snapshot")}.` : "Nothing was backed up.",
  };
}
