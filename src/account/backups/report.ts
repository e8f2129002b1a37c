import { type ColumnOf, type Section, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { gib } from "../../text/units";
import { counted } from "../../text/wording";
import { column, DEVICE, INSTANCE, noteSections, reportAsJson, SLOT, VOLUME_ID } from "../report-parts";
import type { Backup, BackupSnapshot } from "./take";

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

export const BACKUP_VIEWS: Views<Backup> = {
  document: (backup) => ({
    sections: [
      verdict(backup),
      ...tableSection(undefined, backup.snapshots, COLUMNS),
      { text: "No policy expires these snapshots: they are billed until you delete them. `ivol audit` lists them." },
      ...noteSections(backup),
    ],
  }),
  json: reportAsJson,
};

function verdict({ applied, partial, snapshots }: Backup): Section {
  const sets = new Set(snapshots.map(({ region, slot, instanceId }) => `${region} ${slot ?? instanceId}`)).size;
  const work = `${counted(snapshots.length, "volume")}, in ${counted(sets, "set")}`;
  if (!partial) return { text: applied ? `Backed up ${work}.` : `This would back up ${work}. Add --yes to do it.` };
  const done = snapshots.filter(({ state }) => state === "completed").length;
  const text = applied
    ? `This backup is not complete: ${done} of ${counted(snapshots.length, "snapshot")} are.`
    : "The account was not read whole, so nothing was backed up.";
  return { text, tone: "alarming" };
}
