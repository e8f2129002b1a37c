import { namesDevice } from "../../aws/devices";
import { CONTAINER_DEVICE } from "../../aws/eks";
import { parseDevices, ROOT, TAG } from "../../aws/tags";
import { difference } from "../disks/differences";
import { counterpart, type Disk, IMAGE_ROOT, placeOf, UNSEEN } from "../disks/disk";
import { type Finding, finding } from "../finding";
import type { Resource } from "../plan/plan";
import { Value } from "../plan/value";
import { type GroupChange, listsDisk } from "./group";
import type { LaunchChange } from "./launch";

/** Whether the loss of this disk is expected, by the group as it was before the change. */
export function isDisposable(group: GroupChange, disk: Disk): boolean {
  const tag = group.tags.get(TAG.disposable);
  if (!isListed(group, tag, disk)) return false;
  // Someone who retains a disk expects no loss of it. Only a tag can say otherwise, and not for a root.
  return (tag !== undefined && !disk.root) || !isRetained(group, disk);
}

/** Without the tag, a node's own disks are the disposable ones. */
function isListed(group: GroupChange, tag: Value | undefined, disk: Disk): boolean {
  if (tag !== undefined) return listsDisk(tag, disk);
  return disk.root || (namesDevice(CONTAINER_DEVICE, placeOf(disk)) && runsBottlerocket(group));
}

function runsBottlerocket({ resource, launches }: GroupChange): boolean {
  const image = ({ before }: LaunchChange): string => before.source?.before.at("image_id").text ?? "";
  return (
    resource.before.at("ami_type").text?.startsWith("BOTTLEROCKET") ||
    launches.every((launch) => image(launch).startsWith("resolve:ssm:/aws/service/bottlerocket/"))
  );
}

function isRetained({ launches }: GroupChange, disk: Disk): boolean {
  const retains = (disks?: readonly Disk[]): boolean =>
    disks !== undefined && counterpart(disk, disks)?.deleteOnTermination.flag === false;
  return (
    disk.deleteOnTermination.flag === false ||
    launches.some(({ before, after }) => retains(before.disks) || retains(after?.disks))
  );
}

/** The disks that a new value of the tag makes disposable, so that the next plan could destroy them and pass. */
export function newlyDisposable(cause: Resource, group: GroupChange, next: Value | undefined): Finding[] {
  const old = group.tags.get(TAG.disposable);
  if (old === next || (old && next?.differsFrom(old) === false)) return [];
  const differences = [difference(TAG.disposable, spelt(old), spelt(next))];
  if (next?.unknown) {
    if (group.launches.every(({ before }) => before.disks?.every((disk) => isListed(group, old, disk)))) return [];
    const explanation = "Which devices will be disposable is not known until apply.";
    return [
      finding(cause, UNSEEN, { kind: "unknown", count: null, endangers: "predecessors", differences, explanation }),
    ];
  }
  const explanation = "This device becomes disposable, so a later plan that destroys it will pass the review.";
  return existingDisks(group, next ?? Value.NONE)
    .filter((disk) => isListed(group, next, disk) && !isListed(group, old, disk))
    .map((disk) =>
      finding(cause, disk, { kind: "retention-removed", count: group.capacity, differences, explanation }),
    );
}

/** An empty tag is not the same as none: it guards the root. */
function spelt(tag: Value | undefined): Value {
  if (tag === undefined) return Value.NONE;
  return tag.unknown ? tag : tag.holding(tag.text ?? "(empty)");
}

/** A device that the tag names may be on running instances though the plan shows no mapping, unless the plan adds it. */
function existingDisks({ launches }: GroupChange, tag: Value): Disk[] {
  const named = parseDevices(tag.text ?? "").map((device) =>
    device === ROOT ? IMAGE_ROOT : { ...UNSEEN, device: tag.holding(device) },
  );
  const olds = launches.flatMap(({ before }) => before.disks ?? [IMAGE_ROOT]);
  const news = launches.flatMap(({ before, after }) => (before.disks && after?.disks) ?? []);
  const disks = [...olds, ...named.filter((disk) => counterpart(disk, news) === undefined)];
  // A disk whose retention ends in this plan has a finding for that.
  const losesRetention = (disk: Disk): boolean =>
    disk.deleteOnTermination.flag === false && counterpart(disk, news)?.deleteOnTermination.flag === true;
  return disks.filter((disk) => counterpart(disk, disks) === disk && !losesRetention(disk));
}
