import { altered, difference } from "../disks/differences";
import { counterpart, type Disk, disksOf, IMAGE_ROOT, liveDisk } from "../disks/disk";
import { type Finding, finding } from "../finding";
import { forgotten } from "../forgotten";
import { hasAnotherOwner, isDetached } from "../owners";
import { destructionOf } from "../plan/destruction";
import { isDestroyed, type Resource } from "../plan/plan";
import type { Context, Reader } from "../reader";
import { protectInstance } from "../remedy";

/** An instance's state holds its real volumes and flags, as of the plan's refresh. */
export const instanceReader: Reader = {
  types: ["aws_instance"],
  findings,
  lookup: (instance) =>
    isDestroyed(instance)
      ? { by: "instanceIds", key: instance.before.at("id").text, expectsInstances: true }
      : undefined,
};

function findings(instance: Resource, context: Context): Finding[] {
  if (instance.action === "keep" || instance.action === "create") return [];
  const [olds = [], news = []] = [disksOf(instance, instance.before), disksOf(instance, instance.after)];
  if (instance.action === "update") return changes(instance, olds, news);
  if (instance.action === "forget") {
    const own = olds.filter(({ id }) => id.text === undefined || !hasAnotherOwner(id.text, {}, context.catalog));
    return forgotten(instance, "instance", 1, own, context.catalog);
  }
  const volumes = context.running.get(instance)?.flatMap((live) => live.volumes);
  const tags = new Map(volumes?.map((volume) => [volume.id, volume.tags]));
  const disks = volumes?.map((volume) => liveDisk(volume, olds)) ?? olds;
  const staysInUse = ({ id: { text: id }, deleteOnTermination: { flag } }: Disk): boolean =>
    id !== undefined &&
    (flag ? isDetachedFirst(id, context) : hasAnotherOwner(id, tags.get(id) ?? {}, context.catalog));
  return [
    ...disks.filter((disk) => !staysInUse(disk)).map((disk) => fateOf(instance, disk, news, context)),
    ...(instance.action === "replace" ? changes(instance, olds, news) : []),
  ];
}

/** Terraform destroys an attachment before its instance. */
function isDetachedFirst(volumeId: string, { catalog }: Context): boolean {
  return catalog.all("aws_volume_attachment", "volume", volumeId).some(isDetached);
}

function fateOf(instance: Resource, disk: Disk, news: readonly Disk[], context: Context): Finding {
  const cause = destructionOf(instance, "instance");
  const flag = disk.deleteOnTermination;
  const about = { count: 1, terminates: "these" } as const;
  if (flag.flag === undefined) {
    const explanation = `${cause}, and does not show whether this volume is deleted with it. Review with --live.`;
    return finding(instance, disk, { ...about, kind: "unknown", explanation });
  }
  if (!flag.flag) {
    const explanation =
      `${cause}, and this volume stays behind and keeps costing. ` +
      "AWS never attaches it again: a replacement instance starts with a blank one.";
    return finding(instance, disk, { ...about, kind: "orphan", explanation });
  }
  const next = counterpart(disk, news)?.deleteOnTermination;
  const isTooLate = next?.shown.flag === false && !flag.sensitive;
  const tooLate = isTooLate ? " It has deleteOnTermination true, and false reaches only its replacement." : "";
  return finding(instance, disk, {
    ...about,
    kind: "data-loss",
    differences: isTooLate ? [difference("deleteOnTermination", flag, next)] : [],
    explanation: `${cause}, and this volume is deleted with it.${tooLate}`,
    remedy: protectInstance(instance, disk, context.namesRegion),
  });
}

/** A device that is missing afterwards is no sign of a change: the state also lists those that others attached. */
function changes(instance: Resource, olds: readonly Disk[], news: readonly Disk[]): Finding[] {
  const isReplaced = instance.action === "replace";
  const where = isReplaced ? "This reaches the replacement instance only." : "The volume is changed in place.";
  return news.flatMap((disk) => {
    const before = counterpart(disk, olds);
    if (disk === IMAGE_ROOT || before === IMAGE_ROOT) return [];
    if (before === undefined) {
      return finding(instance, disk, { kind: "change", count: 1, explanation: "The instance gets this device." });
    }
    const change = altered(before, disk, { computes: isReplaced });
    if (change === undefined) return [];
    const warning = change.kind === "retention-removed" ? " It will be deleted when the instance terminates." : "";
    return finding(instance, change.disk, {
      kind: change.kind,
      count: 1,
      ...(isReplaced && { volumeIds: [] }),
      differences: change.differences,
      explanation: where + warning,
      terminates: isReplaced ? "predecessors" : undefined,
    });
  });
}
