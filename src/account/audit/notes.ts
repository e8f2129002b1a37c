/** What limits an audit without making it partial. */
import { counted } from "../../text/wording";
import { didYouMean, unmatchedClusterNote } from "../inventory/coverage";
import type { Evidence } from "../inventory/fates";
import { volumesAndCost } from "../report-parts";
import type { AuditRequest, RegionAudit } from "./region";

export function notesOn(regions: readonly RegionAudit[], request: AuditRequest, partial: boolean): string[] {
  const { cluster, prices } = request.evidence;
  const priced = regions.filter(({ volumes, snapshots, gp2Volumes }) =>
    [volumes, snapshots, gp2Volumes].some((rows) => rows.length > 0),
  );
  const clusters = new Set(regions.flatMap((each) => each.clusters));
  return [
    ...(priced.length === 0 && !partial ? unmatchedClusterNote(regions, cluster, clusters) : []),
    ...unsearchedRegions(regions, request.evidence),
    ...unownedClaims(regions),
    ...(priced.length > 0 ? unknownTagKeys(regions, request.tagKeys) : []),
    ...prices.notes(priced.map(({ region }) => region)),
  ];
}

function unsearchedRegions(regions: readonly RegionAudit[], { saved }: Evidence): string[] {
  const searched = new Set(regions.map(({ region }) => region));
  const elsewhere = [...saved.values()].filter(({ region }) => !searched.has(region));
  if (elsewhere.length === 0) return [];
  return [
    `Not checked: ${counted(elsewhere.length, "saved volume")} in other regions, such as ${elsewhere[0]?.region}.`,
  ];
}

/** The EBS CSI driver tags a volume with its cluster only if it is told the name, so these may be any cluster's. */
function unownedClaims(regions: readonly RegionAudit[]): string[] {
  const unowned = regions.flatMap((each) => each.unowned).filter(({ ofClaim }) => ofClaim);
  if (unowned.length === 0) return [];
  return [
    `Not counted: ${volumesAndCost(unowned)} that Kubernetes created and whose tags name no cluster, ` +
      `such as ${unowned[0]?.id}. Pass --volumes to count this cluster's, or leave out --cluster to list them all.`,
  ];
}

function unknownTagKeys(regions: readonly RegionAudit[], keys: readonly string[]): string[] {
  const known = new Set(regions.flatMap(({ tagKeys }) => tagKeys));
  const hasValue = (key: string): boolean =>
    regions.some(({ volumes }) => volumes.some(({ tags }) => tags[key] !== null));
  return keys
    .filter((key) => !known.has(key) && !hasValue(key))
    .map((key) => `No volume or snapshot has the tag ${key}.${didYouMean(key, known)}`);
}
