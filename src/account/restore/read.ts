/** Finds the region that has a group or its backups, and reads both there. */
import { TAG } from "../../aws/tags";
import type { Region, Snapshot } from "../../cloud/records";
import { CallFailed, UserError } from "../../text/user-error";
import { regionNames } from "../inventory/coverage";
import { readSnapshots } from "../slots/backups";
import { onlyRegion, readGroups, type SurveyedSlot } from "../slots/read";

export interface GroupName {
  readonly cluster: string;
  readonly group: string;
}

export interface GroupHistory extends GroupName {
  readonly region: Region;
  readonly slots: readonly SurveyedSlot[];
  readonly snapshots: readonly Snapshot[];
}

export async function readHistory(region: Region, { cluster, group }: GroupName): Promise<GroupHistory> {
  const { slots, partial, failures } = await readGroups([region], { cluster, groups: [group] }, { mayBeAbsent: true });
  if (partial) throw new CallFailed(failures.join(" "));
  const snapshots = (await readSnapshots(region, cluster, group, slots)).filter(({ tags }) => TAG.slot in tags);
  return { cluster, group, region, slots, snapshots };
}

export async function findHistory(regions: readonly Region[], name: GroupName): Promise<GroupHistory> {
  const all = await Promise.all(regions.map((region) => readHistory(region, name)));
  const found = all.filter(({ slots, snapshots }) => slots.length + snapshots.length > 0);
  onlyRegion(
    found.map(({ region }) => region),
    name.group,
  );
  if (found[0] !== undefined) return found[0];
  const where = regionNames(regions.map((region) => region.name));
  throw new UserError(
    `Found no slots or backups of group ${name.group} (cluster ${name.cluster}) in ${where}. Check the names and --region.`,
  );
}
