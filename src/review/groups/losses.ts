import { ROOT } from "../../aws/tags";
import type { LiveInstance } from "../../cloud/records";
import { groupedBy } from "../../text/order";
import { difference } from "../disks/differences";
import { counterpart, type Disk, liveDisk, UNSEEN } from "../disks/disk";
import { type Consequence, type Finding, finding } from "../finding";
import { hasAnotherOwner } from "../owners";
import type { Context } from "../reader";
import { protectGroup } from "../remedy";
import { isDisposable } from "./disposable";
import { isPersistent, type PlannedGroup, type Termination } from "./group";

/** The volumes that share a device, size and type, across the instances that this plan terminates. */
interface Cohort {
  readonly disk: Disk;
  readonly extent: Pick<Consequence, "count" | "atMost" | "volumeIds">;
  /** Where its flag comes from: AWS, the only version that a template has had, or the latest of several. */
  readonly evidence: "live" | "only-version" | "latest-version";
}

const BLANK_REPLACEMENT = "AWS never attaches them again.";
const BLANK_START =
  "The new instances come up on blank disks, and the data stays on the retained ones. For disks that follow their " +
  "instance, use slots.";
const PROTECT_FIRST = "To keep them, run this first, then review with --live";
const TOO_LATE = " The running instances were launched with deleteOnTermination true, and false reaches only new ones.";
const OTHER_TEMPLATES =
  "The instances that AWS shows all came from another launch template, so they may be those of a group of the " +
  "same name in another account. Check that the credentials are for the plan's account.";
const ASK_AWS = "Review with --live to read the running instances' own flags.";

/** What becomes of the volumes of the instances that the plan terminates. */
export function groupLosses(group: PlannedGroup, context: Context): Finding[] {
  const { resource, termination } = group;
  if (termination === undefined) return [];
  const running = context.running.get(resource);
  if (running === undefined) return declaredLosses(group, termination, context);
  const { instances } = running;
  const cohorts = liveCohorts(group, termination, instances, context);
  const live = cohorts.flatMap((cohort) => fateOf(cohort, group, termination, context));
  const doubt = running.doubt ?? (mayBeAnotherAccounts(instances, group) ? OTHER_TEMPLATES : undefined);
  if (doubt === undefined) return live;
  const isFound = ({ root, device }: Finding): boolean =>
    live.some((each) => each.kind === "data-loss" && (root ? each.root : each.device === device));
  const unrefuted = declaredLosses(group, termination, context).filter(
    (each) => each.kind !== "orphan" && each.kind !== "disruption" && !isFound(each),
  );
  const explanation = `${termination.cause}. ${doubt}`;
  return [...live, ...unrefuted.map((each): Finding => ({ ...each, kind: "unknown", explanation, remedy: undefined }))];
}

/** A group of the same name answers in any account. Where the plan names none, only template ids tell them apart. */
function mayBeAnotherAccounts(instances: readonly LiveInstance[], { resource, kind, launches }: PlannedGroup): boolean {
  if (resource.account !== undefined || kind.isManaged) return false;
  const own = launches.flatMap(({ pointer }) => (pointer?.type === "aws_launch_template" && pointer.id.text) || []);
  return own.length > 0 && instances.every(({ template }) => template != null && !own.includes(template.id));
}

function declaredLosses(group: PlannedGroup, termination: Termination, context: Context): Finding[] {
  const { resource, launches } = group;
  const count = group.capacity === null ? null : group.capacity - (termination.survivors ?? 0);
  if (count !== null && count <= 0) return [];
  const extent = { count, atMost: termination.survivors === null };
  const findings: Finding[] = [];
  declaredCohorts(group, extent).forEach((cohort) => findings.push(...fateOf(cohort, group, termination, context)));
  launches.forEach(({ before: { gap } }, index) => {
    if (gap === undefined || launches.findIndex(({ before }) => before.gap === gap) < index) return;
    const explanation = `${termination.cause}. ${gap} So the review can't tell which volumes are deleted. ${ASK_AWS}`;
    findings.push(finding(resource, UNSEEN, { kind: "unknown", count: null, endangers: "these", explanation }));
  });
  return findings;
}

function cohortKey(disk: Disk): string {
  const { deleteOnTermination, size, type, iops, throughput } = disk;
  const place = disk.root ? ROOT : disk.device.text;
  return [place, deleteOnTermination.flag, size.number, type.text, iops.setting, throughput.setting].join();
}

/** With a template for each instance type, the plan does not show how many instances came from which. */
function declaredCohorts({ launches }: PlannedGroup, extent: Cohort["extent"]): Cohort[] {
  const evidenceOf = (isFirst?: boolean): Cohort["evidence"] => (isFirst ? "only-version" : "latest-version");
  const only = launches.length === 1 ? launches[0]?.before : undefined;
  if (only) return (only.disks ?? []).map((disk) => ({ disk, extent, evidence: evidenceOf(only.firstVersion) }));
  const declared = launches.flatMap(({ before }) => before.disks?.map((disk) => ({ disk, launch: before })) ?? []);
  const alike = groupedBy(declared, ({ disk }) => cohortKey(disk));
  return [...alike.values()].map((members) => ({
    disk: members[0]!.disk,
    extent: { count: extent.count, atMost: extent.atMost || members.length < launches.length },
    evidence: evidenceOf(members.every(({ launch }) => launch.firstVersion)),
  }));
}

function liveCohorts(
  group: PlannedGroup,
  { survivors }: Termination,
  instances: readonly LiveInstance[],
  context: Context,
): Cohort[] {
  const ending = instances.length - (survivors ?? 0);
  if (ending <= 0) return [];
  const declared = group.launches.flatMap(({ before, after }) => [...(before.disks ?? []), ...(after?.disks ?? [])]);
  const affected = instances
    .flatMap(({ volumes }) => volumes)
    .flatMap((volume) => {
      const disk = liveDisk(volume, declared);
      const movesOn = isPersistent(group, disk) || hasAnotherOwner(volume.id, volume.tags, context.catalog);
      return volume.deleteOnTermination || !movesOn ? disk : [];
    });
  return [...groupedBy(affected, cohortKey).values()].map((disks) => ({
    disk: disks[0]!,
    extent: {
      count: Math.min(ending, disks.length),
      atMost: survivors === null || (survivors > 0 && disks.length < instances.length),
      volumeIds: disks.flatMap(({ id }) => id.text ?? []).sort(),
    },
    evidence: "live",
  }));
}

function fateOf(
  { disk, extent, evidence }: Cohort,
  group: PlannedGroup,
  { cause, certain, replaces }: Termination,
  context: Context,
): Finding[] {
  const disposable = isDisposable(group, disk);
  const { count, atMost, volumeIds } = extent;
  const report = ({ kind, explanation, differences, remedy }: Omit<Consequence, "count">): Finding =>
    finding(group.resource, disk, {
      kind,
      count,
      atMost,
      volumeIds,
      differences,
      explanation,
      remedy,
      disposable,
      endangers: "these",
    });
  const remedy = disposable ? undefined : protectGroup(group, disk, context.namesRegion, PROTECT_FIRST);
  const flag = disk.deleteOnTermination;

  if (flag.flag === undefined) {
    const explanation = `${cause}. Whether these volumes are deleted is left to the image. ${ASK_AWS}`;
    return [report({ kind: "unknown", explanation })];
  }
  if (flag.flag) {
    const next = group.launches
      .map(({ after }) => counterpart(disk, after?.disks ?? [])?.deleteOnTermination)
      .find((value) => value?.flag === false);
    const tooLate = next === undefined || flag.sensitive || next.sensitive ? "" : TOO_LATE;
    const isSwitched =
      next !== undefined &&
      group.launches.some(({ before }) => counterpart(disk, before.disks ?? [])?.deleteOnTermination.flag);
    return [
      report({
        kind: certain ? "data-loss" : "unknown",
        differences: isSwitched ? [difference("deleteOnTermination", flag, next)] : [],
        explanation: `${cause}. These volumes are deleted on termination.${tooLate}`,
        remedy,
      }),
    ];
  }
  const left = [
    report({
      kind: "orphan",
      explanation: `${cause}. These volumes stay behind and keep costing. ${BLANK_REPLACEMENT}`,
    }),
    ...(replaces && !disposable && hasSuccessor(group, disk)
      ? [report({ kind: "disruption", explanation: `${cause}. ${BLANK_START}` })]
      : []),
  ];
  if (evidence !== "latest-version") return left;
  const doubt =
    `${cause}. New instances retain these volumes, but one that was launched before that was set ` +
    `still deletes its own. ${ASK_AWS}`;
  return [...left, report({ kind: "unknown", explanation: doubt, remedy })];
}

function hasSuccessor({ resource, kind, launches }: PlannedGroup, disk: Disk): boolean {
  if (kind.sizes(resource.after).desired.number === 0) return false;
  return launches.some(({ after }) => after !== undefined && (!after.disks || counterpart(disk, after.disks)));
}
