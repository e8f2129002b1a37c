/** Where a report looked, and what it could not find or see. */
import { clustersOf } from "../../aws/ownership";
import type { Inventory } from "../../cloud/records";
import { nearest } from "../../text/suggest";
import { listed } from "../../text/wording";
import { type Completeness, completeness } from "../failures";

/** What every report of an account says about itself. */
export interface Coverage extends Completeness {
  readonly regions: readonly string[];
  readonly notes: readonly string[];
}

export function coverage(
  inventories: readonly Inventory[],
  notes: readonly string[],
  laterFailures: readonly string[] = [],
): Coverage {
  const failures = [...inventories.flatMap((inventory) => inventory.failures), ...laterFailures];
  return { regions: inventories.map(({ region }) => region), ...completeness(failures), notes };
}

/** A note, if nothing that was listed names the cluster. That means a typing error, or a complete teardown. */
export function unknownClusterNote(inventories: readonly Inventory[], cluster: string | undefined): string[] {
  if (inventories.some(({ failures }) => failures.length > 0)) return [];
  return unmatchedClusterNote(inventories, cluster, knownClusters(inventories));
}

export function unmatchedClusterNote(
  searched: readonly Pick<Inventory, "region">[],
  cluster: string | undefined,
  known: ReadonlySet<string>,
): string[] {
  if (cluster === undefined || known.has(cluster)) return [];
  const hint = didYouMean(cluster, known) || " Check the name, --region and --profile.";
  return [`Nothing in ${regionNames(searched)} matches the cluster ${cluster}.${hint}`];
}

/** Every cluster that anything in these regions names. */
export function knownClusters(inventories: readonly Inventory[]): Set<string> {
  return new Set(
    inventories
      .flatMap(({ groups, instances, volumes, snapshots }) => [...groups, ...instances, ...volumes, ...snapshots])
      .flatMap(({ tags }) => clustersOf(tags)),
  );
}

/** A sentence that offers the names that `name` may be a misspelling of, or a part of; empty if there are none. */
export function didYouMean(name: string, known: ReadonlySet<string>): string {
  const overlaps = (a: string, b: string): boolean => a.toLowerCase().includes(b.toLowerCase());
  const similar = [...known].filter((other) => overlaps(other, name) || overlaps(name, other)).sort();
  const near = [...new Set([nearest(name, known) ?? [], similar].flat())].slice(0, 5);
  return near.length > 0 ? ` Did you mean ${listed(near, "or")}?` : "";
}

/** `us-east-1 or eu-west-1`, or `17 regions`. */
export function regionNames(searched: readonly (string | Pick<Inventory, "region">)[]): string {
  const names = [...new Set(searched.map((each) => (typeof each === "string" ? each : each.region)))];
  return names.length > 3 ? `${names.length} regions` : listed(names, "or");
}

/** The failure for a volume that an instance names and that EC2's list of volumes still lacks, or shows as detached. */
export function undescribedVolume(region: string, instanceId: string, volumeId: string): string {
  return `${region}: ${instanceId} has the volume ${volumeId}, which EC2 does not describe yet. Run this again.`;
}
