/** `ivol backup --list`: a group's backups, and why any of them can't be used. */
import { TAG } from "../../aws/tags";
import type { Region } from "../../cloud/records";
import { type ColumnOf, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { toSecond } from "../../text/units";
import { counted } from "../../text/wording";
import { type Coverage, regionNames } from "../inventory/coverage";
import { column, noteSections, regionColumns, reportAsJson, SLOT } from "../report-parts";
import { backupsOf, type BackupSubject, readSnapshots, restoredSnapshots, type SlotBackup } from "../slots/backups";
import { firstKeyFault, restoreKeyFaults } from "../slots/keys";
import { readGroups, type SurveyedSlot } from "../slots/read";
import type { BackupRequest } from "./plan";
import { type BackupSet, backupSets } from "./sets";

export interface ListedBackup {
  readonly slot: string | null;
  readonly takenAt: Date;
  readonly kind: BackupSet["kind"] | "copy";
  readonly region: string;
  readonly restorable: boolean;
  /** Why it can't be restored, or why it is restored only when it is named. */
  readonly reason: string | null;
  readonly snapshotIds: readonly string[];
}

export interface BackupList extends Coverage {
  readonly backups: readonly ListedBackup[];
}

const DISCARDED = "a restore discarded this data; name it with --backup";

export async function listBackups(regions: readonly Region[], request: BackupRequest): Promise<BackupList> {
  const { cluster, group } = request;
  const reading = await readGroups(regions, { cluster, groups: [group] }, { mayBeAbsent: true });
  const { slots, regions: searched, partial, failures } = reading;
  const inRegion = (region: Region): Promise<RegionList> => listIn(region, slots, request);
  const found = partial ? [] : await Promise.all(regions.map(inRegion));
  const backups = found.flatMap((each) => each.backups).sort((a, b) => +b.takenAt - +a.takenAt);
  const where = regionNames(searched);
  const notes =
    backups.length > 0 || partial
      ? found.flatMap((each) => each.notes)
      : [`Found no backups of group ${group} (cluster ${cluster}) in ${where}. Check the names and --region.`];
  return { regions: searched, partial, failures, notes, backups };
}

type RegionList = Pick<BackupList, "backups" | "notes">;

async function listIn(
  region: Region,
  slots: readonly SurveyedSlot[],
  { cluster, group, slots: names }: BackupRequest,
): Promise<RegionList> {
  const deployed = slots.filter(({ api }) => api === region);
  const snapshots = (await readSnapshots(region, cluster, group, deployed)).filter(
    ({ tags }) => names.length === 0 || names.includes(tags[TAG.slot] ?? ""),
  );
  const subject = (name: string): BackupSubject =>
    deployed.find((each) => each.name === name) ?? { region: region.name, cluster, group, name };
  const ofSlots = [...new Set(snapshots.flatMap(({ tags }) => tags[TAG.slot] ?? []))]
    .sort()
    .flatMap((name) => backupsOf(subject(name), snapshots));
  const ofOthers = backupSets(snapshots).filter(({ slot }) => slot === null);

  const { faults, notes } = await restoreKeyFaults(region, ofSlots.flatMap(restoredSnapshots));
  const keyFault = (backup: SlotBackup): string | null => firstKeyFault(faults, restoredSnapshots(backup));
  const row = (set: BackupSet, fault: string | null, discarded = false): ListedBackup => ({
    ...{ slot: set.slot, takenAt: set.takenAt, kind: set.isCopy ? "copy" : set.kind, region: region.name },
    restorable: fault === null,
    reason: fault ?? (discarded ? DISCARDED : null),
    snapshotIds: set.snapshots.map(({ id }) => id),
  });
  const backups = [
    ...ofSlots.map((backup) => row(backup, keyFault(backup) ?? backup.fault, backup.discarded)),
    ...ofOthers.map((set) => row(set, "it is of no slot: start a slot from its snapshots")),
  ];
  return { backups, notes };
}

const COLUMNS: readonly ColumnOf<ListedBackup>[] = [
  { title: "taken", essential: true, cell: ({ takenAt }) => toSecond(takenAt) },
  { ...SLOT, essential: true },
  column("kind"),
  { title: "first snapshot", essential: true, cell: ({ snapshotIds }) => snapshotIds[0] ?? null },
  { ...column("reason", "problem"), optional: true, essential: true },
];

export const BACKUP_LIST_VIEWS: Views<BackupList> = {
  document(list) {
    const usable = list.backups.filter(({ restorable }) => restorable).length;
    const title = `Found ${counted(list.backups.length, "backup")}, of which ${usable} can be restored.`;
    return {
      sections: [...tableSection(title, list.backups, [...regionColumns(list), ...COLUMNS]), ...noteSections(list)],
    };
  },
  json: reportAsJson,
};
