/** Which instances and groups the names on a command line mean. */
import { clustersOf, groupNamesOf, managedNamesOf } from "../../aws/ownership";
import type { Tags } from "../../aws/tags";
import type { Inventory } from "../../cloud/records";
import { UserError } from "../../text/user-error";
import { listed } from "../../text/wording";
import { didYouMean, regionNames, unknownClusterNote } from "./coverage";

export interface Selection {
  readonly cluster: string | undefined;
  /**
   * Each is an Auto Scaling group's name, or a group's name in its cluster. With no cluster, the latter must be that of
   * a managed node group or a node pool that only one cluster has.
   */
  readonly groups: readonly string[];
}

/** An instance or an Auto Scaling group. */
export interface Selectable {
  readonly tags: Tags;
  readonly autoScalingGroup: string | null;
}

/** Within one region. An Auto Scaling group's name goes before a node group's. */
export function selector(
  selection: Selection,
  { groups }: Pick<Inventory, "groups">,
): (candidate: Selectable) => boolean {
  const taken = new Set(selection.cluster === undefined ? groups.map(({ name }) => name) : []);
  return (candidate) => {
    if (!isOfCluster(candidate, selection)) return false;
    const names = namesOf(candidate, selection).filter(
      (name) => name === candidate.autoScalingGroup || !taken.has(name),
    );
    return selection.groups.length === 0 || selection.groups.some((name) => names.includes(name));
  };
}

function isOfCluster({ tags }: Selectable, { cluster }: Selection): boolean {
  return cluster === undefined || clustersOf(tags).includes(cluster);
}

function namesOf({ tags, autoScalingGroup }: Selectable, { cluster }: Selection): string[] {
  return [cluster === undefined ? managedNamesOf(tags) : groupNamesOf(tags), autoScalingGroup ?? []].flat();
}

/** A name that matches nothing must not pass for a group that is in order, nor one name for two clusters' groups. */
export function refuseUnclearNames(
  selection: Selection,
  inventories: readonly Inventory[],
  candidates: readonly Selectable[],
): void {
  const { cluster } = selection;
  const [unmatched] = unknownClusterNote(inventories, cluster);
  if (unmatched !== undefined) throw new UserError(unmatched);
  const known = candidates.filter((each) => isOfCluster(each, selection));
  for (const name of selection.groups) {
    const matches = known.filter((each) => namesOf(each, selection).includes(name));
    if (matches.length === 0) throw unknownName(name, selection, inventories, known);
    const clusters = [...new Set(matches.flatMap(({ tags }) => clustersOf(tags).slice(0, 1)))].sort();
    if (cluster === undefined && clusters.length > 1 && !matches.some((each) => each.autoScalingGroup === name)) {
      throw new UserError(`${listed(clusters, "and")} each have a group called ${name}. Name one with --cluster.`);
    }
  }
}

function unknownName(
  name: string,
  selection: Selection,
  inventories: readonly Inventory[],
  candidates: readonly Selectable[],
): UserError {
  const { cluster } = selection;
  const known = new Set(candidates.flatMap((each) => namesOf(each, selection)));
  const hint = didYouMean(name, known);
  if (cluster === undefined) {
    const fix = "For a group's name in its cluster, add --cluster.";
    return new UserError(`No Auto Scaling group in ${regionNames(inventories)} is called ${name}.${hint} ${fix}`);
  }
  const others = known.size > 0 ? ` It has ${listed([...known].slice(0, 10), "and")}.` : "";
  return new UserError(`The cluster ${cluster} has no group ${name}.${hint || others}`);
}
