import type { Finding } from "./finding";
import type { PlannedGroup } from "./groups/group";
import { usersBySource } from "./groups/launch-changes";
import { askRunning, type InstanceReader } from "./live";
import { Catalog } from "./plan/catalog";
import type { Plan, Resource } from "./plan/plan";
import type { Context, Lookup } from "./reader";
import { READER_OF } from "./resources";

export interface Review {
  readonly plans: readonly string[];
  readonly findings: readonly Finding[];
  /** What limits the review as a whole. */
  readonly notes: readonly string[];
}

/** What applying the plans does to volumes. With `readInstances`, real flags take the place of the templates'. */
export async function review(plans: readonly Plan[], readInstances?: InstanceReader): Promise<Review> {
  const resources = plans.flatMap((plan) => plan.resources).filter(({ type }) => READER_OF.has(type));
  const catalog = new Catalog(resources);
  const groups = new Map<Resource, PlannedGroup>();
  const lookups = new Map<Resource, Lookup>();
  for (const resource of resources) {
    const reader = READER_OF.get(resource.type);
    const group = reader?.group?.(resource, catalog);
    const lookup = readInstances && reader?.lookup?.(resource, group);
    if (group) groups.set(resource, group);
    if (lookup) lookups.set(resource, lookup);
  }
  const live = readInstances && (await askRunning(lookups, readInstances));
  const context: Context = {
    catalog,
    groups,
    users: usersBySource(groups.values()),
    running: live?.running ?? new Map(),
    namesRegion: new Set(resources.flatMap((resource) => resource.region ?? [])).size > 1,
  };
  return {
    plans: plans.map(({ name }) => name),
    findings: resources.flatMap((resource) => READER_OF.get(resource.type)?.findings(resource, context) ?? []),
    notes: [
      ...plans
        .filter(({ complete }) => !complete)
        .map(({ name }) => `${name} is incomplete: it is targeted, or defers changes. Review the next plan too.`),
      ...(live?.notes ?? []),
    ],
  };
}
