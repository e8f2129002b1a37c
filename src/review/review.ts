import type { Context } from "./context";
import type { Finding } from "./finding";
import { forgotten } from "./forgotten";
import { groupsIn } from "./group";
import { groupLosses } from "./group-losses";
import { instanceFindings } from "./instances";
import { launchChanges } from "./launch-changes";
import { askRunning, type InstanceReader } from "./live";
import { Catalog } from "./plan/catalog";
import type { Plan } from "./plan/plan";
import { unreadLosses } from "./unread";
import { attachmentFindings, volumeFindings } from "./volumes";

export interface Review {
  readonly plans: readonly string[];
  readonly findings: readonly Finding[];
  /** What limits the review as a whole. */
  readonly notes: readonly string[];
}

/** What applying the plans does to volumes. With `readInstances`, real flags take the place of the templates'. */
export async function review(plans: readonly Plan[], readInstances?: InstanceReader): Promise<Review> {
  const catalog = new Catalog(plans);
  const groups = groupsIn(catalog);
  const live = readInstances && (await askRunning(groups, catalog, readInstances));
  const regions = new Set(catalog.resources.flatMap((resource) => resource.region ?? []));
  const context: Context = { catalog, running: live?.running ?? new Map(), namesRegion: regions.size > 1 };
  return {
    plans: plans.map(({ name }) => name),
    findings: [
      ...groups.flatMap((group) => groupLosses(group, context)),
      ...launchChanges(groups, context),
      ...catalog.ofType("aws_instance").flatMap((instance) => instanceFindings(instance, context)),
      ...catalog.ofType("aws_ebs_volume").flatMap((volume) => volumeFindings(volume, catalog)),
      ...catalog.ofType("aws_volume_attachment").flatMap((attachment) => attachmentFindings(attachment, catalog)),
      ...forgotten(groups, catalog),
      ...unreadLosses(catalog),
    ],
    notes: [
      ...plans
        .filter(({ complete }) => !complete)
        .map(({ name }) => `${name} is incomplete: it is targeted, or defers changes. Review the next plan too.`),
      ...(live?.notes ?? []),
    ],
  };
}
