import { groupedBy } from "../text/order";
import type { Finding } from "./finding";
import type { PlannedGroup } from "./groups/group";
import { usersBySource } from "./groups/launch-changes";
import { slotDisruptions } from "./groups/slots";
import { askRunning, type InstanceReader } from "./live";
import { Catalog, keyName } from "./plan/catalog";
import { isDestroyed, type Plan, type Resource } from "./plan/plan";
import type { Context, EncryptedData, Lookup } from "./reader";
import { READER_OF } from "./resources";
import { SafeguardIndex } from "./safeguards/safeguard-index";
import { withUndo } from "./safeguards/undo";

export interface Review {
  readonly plans: readonly string[];
  readonly findings: readonly Finding[];
  /** What the plans destroy or replace, or change in a way that could, with no reader to tell what it holds. */
  readonly unread: readonly Resource[];
  /** What limits the review as a whole. */
  readonly notes: readonly string[];
}

/** What applying the plans does to volumes. With `readInstances`, real flags take the place of the templates'. */
export async function review(plans: readonly Plan[], readInstances?: InstanceReader): Promise<Review> {
  const resources = plans.flatMap((plan) => plan.resources);
  const context = contextOf(resources);
  const live = readInstances && (await askRunning(lookupsOf(resources, context), readInstances));
  return {
    plans: plans.map(({ name }) => name),
    ...readAll(resources, { ...context, running: live?.running ?? context.running }),
    notes: [
      ...plans
        .filter(({ complete }) => !complete)
        .map(({ name }) => `${name} is incomplete: it is targeted, or defers changes. Review the next plan too.`),
      ...(live?.notes ?? []),
    ],
  };
}

function contextOf(resources: readonly Resource[]): Context {
  const catalog = new Catalog(resources);
  const groups = new Map<Resource, PlannedGroup>();
  const regions = new Set<string>();
  resources.forEach((resource) => {
    const reader = READER_OF.get(resource.type);
    const group = reader?.group?.(resource, catalog);
    if (group) groups.set(resource, group);
    if (reader && resource.region) regions.add(resource.region);
  });
  let encrypted: Map<string | undefined, EncryptedData[]> | undefined;
  const context: Context = {
    catalog,
    safeguardIndex: new SafeguardIndex(catalog),
    groups,
    users: usersBySource(groups.values()),
    running: new Map(),
    encryptedWith(name) {
      const holdings = (resource: Resource): EncryptedData[] =>
        resource.action === "create" ? [] : (READER_OF.get(resource.type)?.encrypted?.(resource, context) ?? []);
      encrypted ??= groupedBy(resources.flatMap(holdings), ({ disk }) => keyName(disk.kmsKeyId.text));
      return encrypted.get(name) ?? [];
    },
    namesRegion: regions.size > 1,
  };
  return context;
}

function lookupsOf(resources: readonly Resource[], context: Context): Map<Resource, Lookup> {
  return new Map(
    resources.flatMap((resource) => {
      const lookup = READER_OF.get(resource.type)?.lookup?.(resource, context);
      return lookup ? [[resource, lookup]] : [];
    }),
  );
}

function readAll(resources: readonly Resource[], context: Context): Pick<Review, "findings" | "unread"> {
  const findings = slotDisruptions(context.groups.values());
  const unread: Resource[] = [];
  resources.forEach((resource) => {
    const reader = READER_OF.get(resource.type);
    if (reader) findings.push(...withUndo(reader.findings(resource, context), resource, context.safeguardIndex));
    if (reader ? reader.isUnread?.(resource, context) : isDestroyed(resource)) unread.push(resource);
  });
  return { findings, unread };
}
