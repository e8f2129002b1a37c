import { listed } from "../../../text/wording";
import { addedUsdOf, altered, difference, inPlace } from "../../disks/differences";
import { counterpart, type Disk, disksOf, IMAGE_ROOT, liveDisk, monthlyUsdOf } from "../../disks/disk";
import { instanceStoreLoss } from "../../disks/instance-store";
import { type Consequence, type Finding, finding } from "../../finding";
import { forgotten } from "../../forgotten";
import { changesAny } from "../../groups/termination";
import { hasAnotherOwner, isDetached } from "../../owners";
import { doubtfulChanges } from "../../plan/attributes";
import type { Catalog } from "../../plan/catalog";
import { destructionOf } from "../../plan/destruction";
import { isDestroyed, type Resource } from "../../plan/plan";
import type { Value } from "../../plan/value";
import type { Context, Reader } from "../../reader";
import { protectInstance } from "../../remedy";
import { INSTANCE_ATTRIBUTES, STOPPING_ATTRIBUTES } from "./attributes";

/** An instance's state holds its real volumes and flags, as of the plan's refresh. */
export const instanceReader: Reader = {
  types: ["aws_instance"],
  attributes: INSTANCE_ATTRIBUTES,
  findings,
  encrypted: (holder) =>
    (disksOf(holder, holder.before) ?? [])
      .filter((disk) => !isDestroyed(holder) || disk.deleteOnTermination.flag !== true)
      .map((disk) => ({ holder, disk, count: 1 })),
  lookup: (instance) =>
    isDestroyed(instance) ? { by: "instanceIds", key: instance.before.at("id").text, expected: 1 } : undefined,
};

/** A resource that stops an instance, which then loses its local disks. */
export const instanceStateReader: Reader = {
  types: ["aws_ec2_instance_state"],
  isUnread: (state, { catalog }) => stops(state) && instanceOf(state, catalog) === undefined,
  findings(state, { catalog }) {
    const type = stops(state) ? instanceOf(state, catalog)?.before.at("instance_type") : undefined;
    return type ? instanceStoreLoss(state, [type], "The plan stops the instance", { count: 1 }) : [];
  },
};

function stops({ action, after }: Resource): boolean {
  const isExisting = after.at("instance_id").text !== undefined;
  return action !== "keep" && isExisting && after.at("state").text !== "running";
}

function instanceOf({ after }: Resource, catalog: Catalog): Resource | undefined {
  return catalog.all("aws_instance", "id", after.at("instance_id").text)[0];
}

function findings(instance: Resource, context: Context): Finding[] {
  if (instance.action === "keep" || instance.action === "create") return [];
  const [olds = [], news = []] = [disksOf(instance, instance.before), disksOf(instance, instance.after)];
  if (instance.action === "update") return [...changes(instance, olds, news), ...sideEffects(instance, olds)];
  if (instance.action === "forget") {
    const own = olds.filter(({ id }) => id.text === undefined || !hasAnotherOwner(id.text, {}, context.catalog));
    return forgotten(instance, "instance", 1, own, context.catalog);
  }
  const volumes = context.running.get(instance)?.instances.flatMap((live) => live.volumes);
  const tags = new Map(volumes?.map((volume) => [volume.id, volume.tags]));
  const disks = volumes?.map((volume) => liveDisk(volume, olds)) ?? olds;
  const staysInUse = ({ id: { text: id }, deleteOnTermination: { flag } }: Disk): boolean =>
    id !== undefined &&
    (flag ? isDetachedFirst(id, context) : hasAnotherOwner(id, tags.get(id) ?? {}, context.catalog));
  return [
    ...disks.filter((disk) => !staysInUse(disk)).flatMap((disk) => fateOf(instance, disk, news, context)),
    ...instanceStoreLoss(instance, [instance.before.at("instance_type")], destructionOf(instance, "instance"), {
      count: 1,
      endangers: "these",
    }),
    ...(instance.action === "replace" ? changes(instance, olds, news) : []),
  ];
}

/** Terraform destroys an attachment before its instance. */
function isDetachedFirst(volumeId: string, { catalog }: Context): boolean {
  return catalog.all("aws_volume_attachment", "volume", volumeId).some(isDetached);
}

function fateOf(instance: Resource, disk: Disk, news: readonly Disk[], context: Context): Finding | Finding[] {
  const cause = destructionOf(instance, "instance");
  const flag = disk.deleteOnTermination;
  const about = { count: 1, endangers: "these" } as const;
  if (flag.flag === undefined) {
    const explanation = `${cause}, and does not show whether this volume is deleted with it. Review with --live.`;
    return finding(instance, disk, { ...about, kind: "unknown", explanation });
  }
  if (!flag.flag) {
    const explanation = `${cause}. This volume stays behind and keeps costing. AWS never attaches it again.`;
    const orphan = finding(instance, disk, { ...about, kind: "orphan", explanation });
    if (instance.action !== "replace" || counterpart(disk, news) === undefined) return orphan;
    const blank = `${cause}. The new instance comes up on a blank disk, and the data stays on the retained one.`;
    return [orphan, finding(instance, disk, { ...about, kind: "disruption", explanation: blank })];
  }
  const next = counterpart(disk, news)?.deleteOnTermination;
  const isTooLate = next?.shown.flag === false && !flag.sensitive;
  const tooLate = isTooLate ? " It has deleteOnTermination true, and false reaches only its replacement." : "";
  return finding(instance, disk, {
    ...about,
    kind: "data-loss",
    differences: isTooLate ? [difference("deleteOnTermination", flag, next)] : [],
    explanation: `${cause}. This volume is deleted with it.${tooLate}`,
    remedy: protectInstance(instance, disk, context.namesRegion),
  });
}

/** What an update in place does beyond its disks' own settings. */
function sideEffects(instance: Resource, disks: readonly Disk[]): Finding[] {
  const stopping = STOPPING_ATTRIBUTES.filter((attribute) => changesAny(instance, [attribute], []) !== false);
  const stop = `The provider stops the instance to change ${listed(stopping, "and")}`;
  const [old, next] = [instance.before, instance.after].map((values) =>
    values.at("instance_initiated_shutdown_behavior"),
  ) as [Value, Value];
  const doubts = doubtfulChanges(instance, INSTANCE_ATTRIBUTES);
  const onDoomed = (consequence: Omit<Consequence, "count">): Finding[] =>
    disks
      .filter((disk) => disk.deleteOnTermination.flag !== false)
      .map((disk) => finding(instance, disk, { ...consequence, count: 1 }));
  return [
    ...(stopping.length > 0
      ? instanceStoreLoss(instance, [instance.before.at("instance_type")], stop, { count: 1 })
      : []),
    ...(old.text !== "terminate" && next.text === "terminate"
      ? onDoomed({
          kind: "retention-removed",
          differences: [difference("shutdownBehavior", old, next)],
          explanation: "A shutdown from within will now terminate the instance, and delete this volume.",
        })
      : []),
    ...(doubts.length > 0
      ? onDoomed({
          kind: "unknown",
          endangers: "these",
          explanation: `The review can't tell that the instance survives the change of ${listed(doubts, "and")}.`,
        })
      : []),
  ];
}

/** A device that is missing afterwards is no sign of a change: the state also lists those that others attached. */
function changes(instance: Resource, olds: readonly Disk[], news: readonly Disk[]): Finding[] {
  const isReplaced = instance.action === "replace";
  return news.flatMap((disk) => {
    const before = counterpart(disk, olds);
    if (disk === IMAGE_ROOT || before === IMAGE_ROOT) return [];
    if (before === undefined) {
      return finding(instance, disk, {
        kind: "change",
        count: 1,
        addedUsd: monthlyUsdOf(disk),
        explanation: "The instance gets this device.",
      });
    }
    const change = altered(before, disk, { computes: isReplaced });
    if (change === undefined) return [];
    const { explanation, addedUsd } = isReplaced
      ? { explanation: "This reaches the replacement instance only.", addedUsd: addedUsdOf(change) }
      : inPlace(before, disk);
    const warning = change.kind === "retention-removed" ? " It will be deleted when the instance terminates." : "";
    return finding(instance, change.disk, {
      kind: change.kind,
      count: 1,
      ...(isReplaced && { volumeIds: [] }),
      differences: change.differences,
      addedUsd,
      explanation: explanation + warning,
      endangers: isReplaced ? "predecessors" : undefined,
    });
  });
}
