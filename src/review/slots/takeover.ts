/** A volume that a slot takes over must have one owner in Terraform, and no other instance when the slot starts. */
import { memoize } from "../../text/memoize";
import { groupedBy } from "../../text/order";
import { listed } from "../../text/wording";
import { difference } from "../disks/differences";
import type { Disk } from "../disks/disk";
import { type Finding, finding } from "../finding";
import { isDetached } from "../owners";
import type { Catalog } from "../plan/catalog";
import { isDestroyed, type Resource, willExist } from "../plan/plan";
import type { Context, StorageLookup } from "../reader";
import { plannedGeneration, type PlannedSlot, runs, slotOf } from "./slot";

export function takeoverFindings(volume: Resource, disk: Disk, context: Context): Finding[] {
  const slot = slotOf(volume, context.catalog);
  const contested = (explanation: string | undefined): Finding[] =>
    explanation ? [finding(volume, disk, { kind: "disruption", topic: "contested", count: 1, explanation })] : [];
  return [
    ...contested(otherOwners(volume, slot, context.catalog)),
    ...contested(slot && isGivenTo(slot, volume) ? otherHolders(volume, slot, context) : undefined),
    ...(slot && volume.isImported ? [takeover(volume, disk, slot, context)] : []),
  ];
}

export function holderLookup(volume: Resource, { catalog }: Context): StorageLookup | undefined {
  const [slot, key] = [slotOf(volume, catalog), volume.before.at("id").text];
  return slot && key && isGivenTo(slot, volume) ? { by: "volumeIds", key } : undefined;
}

/** Whether the plan starts an instance that will attach this existing volume, where the slot had none that did. */
function isGivenTo({ group: { before, after } }: PlannedSlot, volume: Resource): boolean {
  if (isDestroyed(volume) || !willExist(volume) || after === undefined || !runs(after, "after")) return false;
  const generation = plannedGeneration(volume.after);
  const wasInUse = before !== undefined && runs(before, "before") && plannedGeneration(before.before) === generation;
  return plannedGeneration(after.after) === generation && (volume.isImported || !wasInUse);
}

function otherOwners(volume: Resource, slot: PlannedSlot | undefined, catalog: Catalog): string | undefined {
  if (isDestroyed(volume) || !willExist(volume) || !(slot || volume.isImported)) return undefined;
  const others = catalog
    .all(volume.type, "id", volume.before.at("id").text)
    .filter((each) => each !== volume && willExist(each) && !isDestroyed(each))
    // Two plans of one stack show the same resource twice.
    .filter((each) => each.address !== volume.address || each.isImported !== volume.isImported);
  if (others.length === 0) return undefined;
  return (
    `${listed(
      others.map(({ address }) => address),
      "and",
    )} would own this volume too, and removing either resource would delete it. ` +
    "Replace the old resource with a `removed` block that has `destroy = false`."
  );
}

function otherHolders(volume: Resource, { label }: PlannedSlot, { catalog, storage }: Context): string | undefined {
  const id = volume.before.at("id").text;
  const attachments = catalog.all("aws_volume_attachment", "nextVolume", id).filter(willExist);
  const isReleased = (instanceId: string | undefined): boolean =>
    catalog.all("aws_instance", "id", instanceId).some(isDestroyed) ||
    catalog.all("aws_volume_attachment", "volume", id).some(isDetached);
  const live = storage.get(volume)?.volumes.flatMap((each) => each.attachments.map(({ instanceId }) => instanceId));
  const stored = (instancesByVolume(catalog).get(id) ?? []).map(({ instance }) => instance);
  const holders = [
    ...attachments.map(({ address }) => address),
    ...(live?.filter((instanceId) => !isReleased(instanceId)) ??
      stored.filter(({ before }) => !isReleased(before.at("id").text)).map(({ address }) => address)),
  ];
  if (holders.length === 0) return undefined;
  return (
    `The instance of ${label} can't attach this volume, because it is held by ${listed(holders, "and")}. ` +
    "Keep the slot paused until you have stopped the old server and detached the volume."
  );
}

/** An instance's state lists every volume that is attached to it. */
const instancesByVolume = memoize((catalog: Catalog) => {
  const held = catalog
    .ofType("aws_instance")
    .filter(willExist)
    .flatMap((instance) => instance.before.at("ebs_block_device").items.map((block) => ({ instance, block })));
  return groupedBy(held, ({ block }) => block.at("volume_id").text);
});

/** The volume gets the slot's tags in place of its own. Its changed figures are a finding of their own. */
function takeover(volume: Resource, disk: Disk, slot: PlannedSlot, { storage }: Context): Finding {
  const [old, next] = [volume.before.at("tags"), volume.after.at("tags")];
  const differences = old.keys
    .filter((key) => next.at(key).differsFrom(old.at(key)) !== false || !next.keys.includes(key))
    .map((key) => difference(old.sensitive ? "tag" : `tag ${key}`, old.at(key), next.at(key)));
  const loses = (["iops", "throughput"] as const).filter(
    (figure) => (volume.after.at(figure).number ?? Infinity) < (volume.before.at(figure).number ?? 0),
  );
  const sentences = [
    `The plan gives this volume, with its data, to ${slot.label}.`,
    ...(old.keys.some((key) => !next.keys.includes(key))
      ? ["To keep its tags, list them under the slot's volume."]
      : []),
    ...(loses.length > 0 ? [`To keep its speed, set ${listed(loses, "and")} on the group's volume.`] : []),
    ...(isGivenTo(slot, volume) && !storage.has(volume)
      ? ["Review with --live to check that no other instance holds it."]
      : []),
  ];
  return finding(volume, disk, {
    kind: "change",
    topic: "takeover",
    count: 1,
    differences,
    explanation: sentences.join(" "),
  });
}
