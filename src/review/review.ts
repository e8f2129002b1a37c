import { groupedBy } from "../text/order";
import { askDuplicates } from "./duplicates";
import type { Finding } from "./finding";
import { ownerOf, type PlannedGroup } from "./groups/group";
import { usersBySource } from "./groups/launch-changes";
import { askRunning, askStorage, type LiveReader } from "./live";
import { Catalog, keyName } from "./plan/catalog";
import { isDestroyed, type Plan, type Resource } from "./plan/plan";
import type { Context, EncryptedData, Lookup, StorageLookup } from "./reader";
import { READER_OF } from "./resources";
import { deselections } from "./safeguards/deselection";
import { SafeguardIndex } from "./safeguards/safeguard-index";
import { withUndo } from "./safeguards/undo";
import { droppedAttachments } from "./slots/attachments";
import { generationChange } from "./slots/generations";
import { slotDisruptions } from "./slots/quorum";
import { slotsOf } from "./slots/slot";

export interface Review {
  readonly plans: readonly string[];
  readonly findings: readonly Finding[];
  /** What the plans destroy or replace, or change in a way that could, with no reader to tell what it holds. */
  readonly unread: readonly Resource[];
  /** What limits the review as a whole. */
  readonly notes: readonly string[];
}

/** What applying the plans does to volumes. With `live`, what AWS says takes the place of what the plans suggest. */
export async function review(plans: readonly Plan[], live?: LiveReader): Promise<Review> {
  const resources = plans.flatMap((plan) => plan.resources);
  const context = contextOf(resources);
  const { running, storage, duplicates, notes } = live
    ? await askAws(resources, context, live)
    : { ...context, duplicates: [], notes: [] };
  const { findings, unread } = readAll(resources, { ...context, running, storage });
  return {
    plans: plans.map(({ name }) => name),
    findings: [...duplicates, ...findings],
    unread,
    notes: [
      ...plans
        .filter(({ complete }) => !complete)
        .map(({ name }) => `${name} is incomplete: it is targeted, or defers changes. Review the next plan too.`),
      ...notes,
    ],
  };
}

interface Answers extends Pick<Context, "running" | "storage"> {
  readonly duplicates: readonly Finding[];
  readonly notes: readonly string[];
}

async function askAws(resources: readonly Resource[], context: Context, live: LiveReader): Promise<Answers> {
  const [instances, storage] = [new Map<Resource, Lookup>(), new Map<Resource, StorageLookup>()];
  for (const resource of resources) {
    const reader = READER_OF.get(resource.type);
    const [lookup, storageLookup] = [reader?.lookup?.(resource, context), reader?.storageLookup?.(resource, context)];
    if (lookup) instances.set(resource, lookup);
    if (storageLookup) storage.set(resource, storageLookup);
  }
  return {
    ...(await askRunning(instances, live)),
    storage: await askStorage(storage, live),
    duplicates: await askDuplicates(context.catalog, live),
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
    groupsByOwner: groupedBy(groups.values(), ({ resource }) => ownerOf(resource, "before")),
    users: usersBySource(groups.values()),
    running: new Map(),
    storage: new Map(),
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

function readAll(resources: readonly Resource[], context: Context): Pick<Review, "findings" | "unread"> {
  const findings = [
    ...slotsOf(context.catalog).flatMap((slot) => [
      ...generationChange(slot),
      ...droppedAttachments(slot, context.catalog),
    ]),
    ...[...context.groupsByOwner.values()].flatMap(slotDisruptions),
  ];
  const unread: Resource[] = [];
  resources.forEach((resource) => {
    const reader = READER_OF.get(resource.type);
    if (reader) findings.push(...withUndo(reader.findings(resource, context), resource, context.safeguardIndex));
    findings.push(...deselections(resource, context.safeguardIndex));
    if (reader ? reader.isUnread?.(resource, context) : isDestroyed(resource)) unread.push(resource);
  });
  return { findings, unread };
}
