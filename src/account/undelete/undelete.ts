/** Lists the Recycle Bin, and takes volumes back out of it. */
import { clustersOf, groupOf } from "../../aws/ownership";
import { TAG } from "../../aws/tags";
import type { BinnedVolume, EbsVolume, Region } from "../../cloud/records";
import { sortedBy } from "../../text/order";
import { UserError } from "../../text/user-error";
import type { SavedAudit } from "../files/saved-audit";
import { type Coverage, regionNames } from "../inventory/coverage";
import { completeness, recordingFailure } from "../failures";
import { waitFor, within } from "../poll";

/** EC2 shows a restored volume a little later. */
const LAG_MS = 80_000;

/** `null` is unknown: the Recycle Bin does not return tags. */
interface Owner {
  readonly cluster: string | null;
  readonly group: string | null;
  readonly slot: string | null;
  readonly device: string | null;
}

export interface UndeleteStep extends Owner, Omit<BinnedVolume, "deletedAt" | "expiresAt"> {
  readonly region: string;
  readonly deletedAt: Date | null;
  readonly expiresAt: Date | null;
  /** `exists`: it was asked for, and is not deleted, as after an earlier run. */
  readonly outcome: "in-bin" | "planned" | "restored" | "exists" | "failed";
}

export interface Undeletion extends Coverage {
  readonly applied: boolean;
  readonly volumes: readonly UndeleteStep[];
}

/** With no `ids`, the whole bin. */
export async function planUndeletion(
  regions: readonly Region[],
  ids: readonly string[],
  saved: SavedAudit | undefined,
): Promise<Undeletion> {
  const failures: string[] = [];
  const known = new Map(
    saved?.volumes.map(({ id, group, device }) => [id, { cluster: saved.cluster, group, slot: null, device }]),
  );
  const inRegion = async (region: Region): Promise<UndeleteStep[]> => {
    const binned = (await region.recycleBin()).filter(({ id }) => ids.length === 0 || ids.includes(id));
    const others = await region.volumes(ids.filter((id) => !binned.some((volume) => volume.id === id)));
    return [
      ...binned.map((volume): UndeleteStep => ({
        ...volume,
        ...(known.get(volume.id) ?? { cluster: null, group: null, slot: null, device: null }),
        region: region.name,
        outcome: ids.length > 0 ? "planned" : "in-bin",
      })),
      ...others.map((volume) => existing(volume, region.name)),
    ];
  };
  const found = (await Promise.all(regions.map((region) => recordingFailure(failures, inRegion(region))))).flatMap(
    (each) => each ?? [],
  );
  const names = regions.map(({ name }) => name);
  const absent = ids.find((id) => !found.some((volume) => volume.id === id));
  if (absent !== undefined && failures.length === 0) {
    throw new UserError(
      `${absent} is not in the Recycle Bin in ${regionNames(names)}, so nothing was changed. It has expired, no rule covered it, or it is in another region or account.`,
    );
  }
  const volumes = sortedBy(found, ({ expiresAt, id }) => [expiresAt?.toISOString() ?? null, id]);
  return { applied: false, regions: names, ...completeness(failures), notes: [], volumes };
}

/** A volume counts as restored once EC2 lists it again. It then has its tags back, which say whose it is. */
export async function applyUndeletion(
  plan: Undeletion,
  regions: readonly Region[],
  remark: (text: string) => void,
): Promise<Undeletion> {
  const failures = [...plan.failures];
  const restore = async (region: Region, id: string): Promise<EbsVolume> => {
    remark(`${region.name}: restoring ${id}`);
    await region.undeleteVolume(id);
    const probe = async (): Promise<EbsVolume | string> => (await region.volumes([id]))[0] ?? `EC2 to show ${id}`;
    return waitFor(within(LAG_MS), probe, "AWS accepted its restore, so run this again.");
  };
  const volumes: UndeleteStep[] = [];
  for (const candidate of plan.volumes) {
    if (candidate.outcome !== "planned") {
      volumes.push(candidate);
      continue;
    }
    const region = regions.find(({ name }) => name === candidate.region)!;
    const volume = await recordingFailure(failures, restore(region, candidate.id));
    volumes.push(
      volume
        ? { ...candidate, ...ownerOf(volume, candidate), outcome: "restored" }
        : { ...candidate, outcome: "failed" },
    );
  }
  return { ...plan, applied: true, ...completeness(failures), volumes };
}

function existing(volume: EbsVolume, region: string): UndeleteStep {
  const { id, zone, sizeGiB, type, iops, throughput } = volume;
  const notBinned = { deletedAt: null, expiresAt: null };
  return { id, zone, sizeGiB, type, iops, throughput, ...notBinned, ...ownerOf(volume), region, outcome: "exists" };
}

function ownerOf({ tags }: EbsVolume, otherwise?: Owner): Owner {
  return {
    cluster: clustersOf(tags)[0] ?? otherwise?.cluster ?? null,
    group: groupOf(tags) ?? otherwise?.group ?? null,
    slot: tags[TAG.slot] ?? null,
    device: tags[TAG.device] ?? otherwise?.device ?? null,
  };
}
