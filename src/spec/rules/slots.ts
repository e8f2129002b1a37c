import { attachmentPoint } from "../devices";
import { formatPath } from "../problem";
import { isSet } from "../unknown-value";
import { listed } from "../wording";
import { unique, volumeAt } from "./guest";
import { each, eachWithin, earlierTwin, rulesFor, type RuleSet, theGroup } from "./rule";

const eachSlot = each("slots");
const eachSlotVolume = eachWithin(eachSlot, "volumes");

/** Slots, and the persistent volumes that they hold. */
export const SLOT_RULES: readonly RuleSet[] = [
  rulesFor(theGroup, [
    {
      name: "slots-replace-sizes",
      summary: "A group with slots has no subnets, minSize or maxSize.",
      check(spec) {
        const extra = (["subnets", "minSize", "maxSize"] as const).filter((field) => isSet(spec, field));
        if (!isSet(spec, "slots") || extra.length === 0) return undefined;
        const message = "Each slot is one instance in its own subnet, so the group has no subnets or size of its own.";
        return { at: extra[0], message, fix: `Remove ${listed(extra, "and")}.` };
      },
    },
    {
      name: "slots-with-refresh",
      summary: "A group with slots has no instanceRefresh.",
      check(spec) {
        if (!isSet(spec, "slots") || !isSet(spec, "instanceRefresh")) return undefined;
        return {
          at: "instanceRefresh",
          message: "An instance refresh would take every slot down at once.",
          fix: "Remove it. `ivol drift` names the outdated slots, to replace one at a time.",
        };
      },
    },
  ]),
  rulesFor(each("volumes"), [
    {
      name: "persistent-needs-slots",
      summary: "A persistent volume is in a group with slots.",
      check(volume, { spec }) {
        if (!volume.persistent || isSet(spec, "slots")) return undefined;
        const message = "A persistent volume belongs to a slot, and this group has no slots.";
        return { at: "persistent", message, fix: "List slots in place of subnets, minSize and maxSize." };
      },
    },
    {
      name: "persistent-is-kept",
      summary: "A persistent volume is neither deleted on termination nor disposable.",
      check(volume) {
        const at = (["deleteOnTermination", "disposable"] as const).find((flag) => volume.persistent && volume[flag]);
        if (at === undefined) return undefined;
        return {
          at,
          message: `A persistent volume outlives its instance; got ${at}: true.`,
          fix: `Remove ${at}, or persistent.`,
        };
      },
    },
    {
      name: "final-snapshot-needs-persistent",
      summary: "Only a persistent volume asks for a final snapshot.",
      check(volume) {
        if (volume.persistent || volume.finalSnapshot !== true) return undefined;
        return {
          at: "finalSnapshot",
          message: "AWS takes no snapshot of a volume that it deletes with an instance.",
          fix: "Remove finalSnapshot, and keep the data with `persistent: true` or `deleteOnTermination: false`.",
        };
      },
    },
  ]),
  rulesFor(eachSlot, [unique("slot-duplicate", eachSlot, "slots", "name")]),
  rulesFor(eachSlotVolume, [
    {
      name: "slot-volume-not-persistent",
      summary: "A slot's volume names one of the group's persistent volumes.",
      check({ device }, { spec }) {
        if (volumeAt(spec, device)?.persistent) return undefined;
        const message = `The group has no persistent volume at ${device}.`;
        return { at: "device", message, fix: "Name the device of a volume that has `persistent: true`." };
      },
    },
    unique("slot-volume-duplicate", eachSlotVolume, "volumes of a slot", "device", attachmentPoint),
    {
      name: "slot-volume-source",
      summary: "A slot's volume has exactly one of snapshotId and volumeId.",
      check(volume) {
        if (isSet(volume, "snapshotId") !== isSet(volume, "volumeId")) return undefined;
        const message = `A slot's volume comes from a snapshot or a volume; got ${isSet(volume, "volumeId") ? "both" : "neither"}.`;
        return { message, fix: "Set one of snapshotId and volumeId." };
      },
    },
    {
      name: "slot-volume-taken",
      summary: "An existing volume goes to one slot and device only.",
      check({ volumeId }, site) {
        const twin = earlierTwin(eachSlotVolume, site, (other) => other.volumeId);
        if (twin === undefined) return undefined;
        const message = `${volumeId} is already taken by ${formatPath(twin.path)}.`;
        return { at: "volumeId", message, fix: "Start this one from a snapshot of it instead." };
      },
    },
  ]),
];
