import { addedUsdOf, type DiskChange, diskChanges } from "../disks/differences";
import { type Disk, disksOf, UNSEEN } from "../disks/disk";
import { type Finding, finding } from "../finding";
import { type Resource, willExist } from "../plan/plan";
import type { Context, Reader } from "../reader";
import { protectGroup } from "../remedy";
import { isDisposable } from "./disposable";
import type { PlannedGroup } from "./group";
import type { PlannedLaunch } from "./launch";

const KEEP_WHAT_THEY_HAVE = "Running instances keep what they have.";

export function usersBySource(groups: Iterable<PlannedGroup>): Context["users"] {
  const users = new Map<Resource, PlannedGroup[]>();
  for (const group of groups) {
    const staying = group.launches.filter(({ before, after }) => before.source === after?.source);
    for (const source of new Set(staying.flatMap(({ before }) => before.source ?? [])))
      (users.get(source) ?? users.set(source, []).get(source)!).push(group);
  }
  return users;
}

export const launchSourceReader: Reader = {
  types: ["aws_launch_template", "aws_launch_configuration"],
  findings: sourceChanges,
  encrypted(holder, { users }) {
    const staying = users.get(holder);
    return (disksOf(holder, holder.before) ?? [])
      .filter((disk) => holder.action !== "delete" || staying || !(disk.deleteOnTermination.flag ?? disk.root))
      .map((disk) => ({ holder, disk, count: instancesOf(staying ?? []) }));
  },
};

/** A template or launch configuration that is edited: reported once, however many groups use it. */
function sourceChanges(source: Resource, context: Context): Finding[] {
  if (source.action !== "update" && source.action !== "replace") return [];
  const users = context.users.get(source) ?? [];
  const [olds = [], news] = [disksOf(source, source.before), disksOf(source, source.after)];
  if (news !== undefined) {
    const changes = diskChanges(olds, news, { computes: source.type === "aws_launch_configuration" });
    return changes.map((change) => describe(change, source, users, context));
  }
  const explanation = `Its devices are not known until apply. ${KEEP_WHAT_THEY_HAVE}`;
  return [finding(source, UNSEEN, { kind: "unknown", count: null, endangers: terminationAmong(users), explanation })];
}

/** A group that is pointed at another template, version or launch configuration. */
export function redirections(group: PlannedGroup, context: Context): Finding[] {
  const { resource, termination } = group;
  if (!willExist(resource)) return [];
  const findings = group.launches.flatMap(({ before, after, redirected: isRepointed }): Finding[] => {
    if (after === undefined) return [];
    // A new default version redirects a group that follows it, and the group itself shows no change.
    const redirected = isRepointed || before.gap !== after.gap;
    if (!redirected && !group.kind.ownDisks) return [];
    if (isEditOfSource(before, after)) return [];
    if (before.disks && after.disks) {
      const computes = after.source?.type !== "aws_launch_template";
      return diskChanges(before.disks, after.disks, { computes }).map((change) =>
        describe(change, resource, [group], context),
      );
    }
    // The findings about the instances that terminate name the same gap.
    if (!redirected || (before.gap && termination && !context.running.has(resource))) return [];
    const explanation = `${after.gap ?? before.gap} So the review can't tell how new instances' volumes differ. ${KEEP_WHAT_THEY_HAVE}`;
    const endangers = before.disks && terminationAmong([group]);
    return [finding(resource, UNSEEN, { kind: "unknown", count: null, endangers, explanation })];
  });
  // Several instance types may make the same move.
  return [...new Map(findings.map((each) => [JSON.stringify(each), each])).values()];
}

/** An edit of the source has findings of its own. A move to or from a version that the plan does not show is no edit. */
function isEditOfSource({ source, disks }: PlannedLaunch, after: PlannedLaunch): boolean {
  if (source === undefined || source !== after.source || disks === undefined) return false;
  return after.disks !== undefined || disksOf(source, source.after) === undefined;
}

function describe(change: DiskChange, cause: Resource, users: readonly PlannedGroup[], context: Context): Finding {
  const { kind, disk, before, differences } = change;
  const [only] = users;
  const isStillAtRisk =
    users.length === 1 &&
    only !== undefined &&
    !only.termination &&
    startsRetaining(before, disk) &&
    only.capacity !== 0;
  return finding(cause, disk, {
    kind,
    holder: users.length === 1 && only?.resource.plan === cause.plan ? only.resource.address : undefined,
    count: instancesOf(users),
    differences,
    addedUsd: addedUsdOf(change),
    explanation: `${sentence(change)} ${KEEP_WHAT_THEY_HAVE}`,
    remedy: isStillAtRisk
      ? protectGroup(only, disk, context.namesRegion, "To make them retain it too, run")
      : undefined,
    endangers: terminationAmong(users),
    disposable: users.length > 0 && users.every((group) => isDisposable(group, before ?? disk)),
  });
}

function instancesOf(groups: readonly PlannedGroup[]): number | null {
  const capacities = groups.map(({ capacity }) => capacity);
  const isCounted = groups.length > 0 && capacities.every((capacity) => capacity !== null);
  return isCounted ? capacities.reduce((sum, capacity) => sum + capacity, 0) : null;
}

function startsRetaining(before: Disk | undefined, after: Disk): boolean {
  const flag = after.deleteOnTermination.shown.flag;
  return before !== undefined && before.deleteOnTermination.flag !== false && flag === false;
}

function terminationAmong(groups: readonly PlannedGroup[]): Finding["endangers"] {
  return groups.some(({ termination }) => termination !== undefined) ? "predecessors" : undefined;
}

function sentence({ kind, what, disk }: DiskChange): string {
  if (what === "added") return "New instances get this device.";
  if (what === "dropped") {
    if (disk.root) return "The root's mapping is dropped, so new instances take their root as the image has it.";
    return `New instances no longer get this ${kind === "retention-removed" ? "retained " : ""}device.`;
  }
  if (kind === "retention-removed") {
    return disk.deleteOnTermination.flag
      ? "New instances will delete this volume when they terminate."
      : "false is no longer stated, so the image decides whether new instances delete this volume.";
  }
  if (kind === "change") return "This reaches new instances only.";
  const flag = disk.deleteOnTermination;
  if (flag.flag !== undefined) return "What new instances get is not known until apply.";
  return `Whether new instances retain this volume is ${flag.unknown ? "not known until apply" : "left to the image"}.`;
}
