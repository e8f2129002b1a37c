/** The commands that the audit offers for what it lists. Each prints a plan, and deletes only with `--yes`. */
import { groupedBy } from "../../text/order";
import { shellCommand } from "../../text/shell";
import { type Audit, rowsOf } from "./audit";
import { type AuditRow, isVolume, type SnapshotRow } from "./rows";

/** A copy's volume may well exist, in another region or account. Backups have a command of their own. */
function isLeftOver({ idle, volumeExists, isCopy, backup, managedBy }: SnapshotRow): boolean {
  return backup === null && managedBy === null && (idle === "image-gone" || (volumeExists === false && !isCopy));
}

/** Calls `subjectsOf` for each region of each account, and adds the options that lead `cleanup` there. */
function commandsFor(
  rows: readonly AuditRow[],
  { accounts }: Audit,
  subjectsOf: (own: AuditRow[]) => (string[] | false)[],
): string[] {
  return [...groupedBy(rows, ({ account, region }) => `${account} ${region}`).values()].flatMap((own) => {
    const { account, region } = own[0]!;
    const { profile } = accounts.find(({ id, regions }) => id === account && regions.includes(region)) ?? {};
    // Another account may have a cluster of the same name.
    const login = profile ? ["--profile", profile] : account === null ? [] : ["--account", account];
    return subjectsOf(own).flatMap((subject) =>
      subject && subject.length > 0 ? shellCommand(["ivol", "cleanup", ...subject, "--region", region, ...login]) : [],
    );
  });
}

const snapshotsAmong = (rows: readonly AuditRow[]): SnapshotRow[] =>
  rows.filter((row): row is SnapshotRow => !isVolume(row));
const retainedAmong = (rows: readonly AuditRow[]): string[] =>
  rows.flatMap(({ id, idle }) => (idle === "retained" ? id : []));

const hasLastingBackup = (rows: readonly AuditRow[], newest: boolean): boolean =>
  snapshotsAmong(rows).some(({ backup }) => backup?.lasting && backup.newest === newest);

/**
 * For one owner's rows. None of these deletes a slot's newest backup or another tool's snapshot. A cluster's volumes go
 * by its name, since an id would lift the holds on a cluster that still runs.
 */
export function cleanupCommands(rows: readonly AuditRow[], audit: Audit): string[] {
  const [{ cluster }, { since }] = [rows[0]!, audit];
  return commandsFor(rows, audit, (own) => {
    const leftOver = snapshotsAmong(own).flatMap((row) => (isLeftOver(row) ? row.id : []));
    if (cluster === null) return [retainedAmong(own), leftOver];
    return [
      retainedAmong(own).length > 0 && ["--cluster", cluster, ...(since === null ? [] : ["--since", since])],
      hasLastingBackup(own, false) && ["--cluster", cluster, "--backups"],
      leftOver,
    ];
  });
}

/** For the audit of one cluster: the commands that keep a copy of its data, and after a teardown those that don't. */
export function clusterCommands(audit: Audit): { keeping: string[]; last: string[] } {
  const { cluster, teardown } = audit;
  // Safety snapshots are the only copy of their volumes, so they wait for the last commands.
  const rows = rowsOf(audit).filter((row) => isVolume(row) || !row.isSafetySnapshot);
  if (cluster === null || audit.partial) return { keeping: [], last: [] };
  const isTornDown = teardown?.deletedVolumes === 0 && audit.volumes.every(({ fate }) => fate === "retained");
  // While the cluster has instances, `cleanup --cluster` holds all its volumes.
  const open = isTornDown ? rows : snapshotsAmong(rows);
  const last = commandsFor(isTornDown ? rowsOf(audit) : [], audit, (own) => [
    hasLastingBackup(own, true) && ["--cluster", cluster, "--backups", "--include-newest"],
    (retainedAmong(own).length > 0 || snapshotsAmong(own).some(({ isSafetySnapshot }) => isSafetySnapshot)) && [
      ...["--cluster", cluster, "--snapshots", "--older-than", "0d"],
    ],
  ]);
  return { keeping: open.length > 0 ? cleanupCommands(open, audit) : [], last };
}
