import { groupedBy } from "../../text/order";
import { shellCommand } from "../../text/shell";
import type { Audit } from "./audit";
import { isVolume, type AuditRow } from "./rows";

/**
 * A backup of a volume that still exists may be its only one, even if it never expires. A copy's volume may well exist,
 * in another region or account. And what a policy will expire is within the time that someone chose to keep it.
 */
function isLeftOver(row: AuditRow): boolean {
  if (isVolume(row)) return false;
  if (row.idle === "image-gone") return true;
  return row.volumeExists === false && !/^vol-f+$/.test(row.volumeId) && row.backup?.lasting !== null;
}

/**
 * The commands that plan the cleanup of one owner's rows in one account. A cluster's volumes go by its name, since an
 * id would lift the holds on a cluster that still runs.
 */
export function cleanupCommands(rows: readonly AuditRow[], { accounts }: Audit): string[] {
  return [...groupedBy(rows, ({ region }) => region)].flatMap(([region, own]) => {
    const { account, cluster } = own[0]!;
    const { profile } = accounts.find(({ id, regions }) => id === account && regions.includes(region)) ?? {};
    const where = [
      ...["--region", region],
      ...(profile ? ["--profile", profile] : []),
      // Another account may have a cluster of the same name.
      ...(account !== null && !profile ? ["--account", account] : []),
    ];
    const volumes = own.filter(({ idle }) => idle === "retained").map(({ id }) => id);
    const snapshots = own.filter(isLeftOver).map(({ id }) => id);
    return [volumes.length > 0 && cluster !== null ? ["--cluster", cluster] : volumes, snapshots]
      .filter((subject) => subject.length > 0)
      .map((subject) => shellCommand(["ivol", "cleanup", ...subject, ...where]));
  });
}
