import { attachmentPoint } from "../../aws/devices";
import { listed } from "../../text/wording";
import { generationOf } from "../instances/slots";
import type { Slot } from "../instances/types";
import { formatPath } from "../problem";
import { isSet } from "../unknown-value";
import { isTrue, pointOf, shown } from "./cel";
import { BY_LIST_KEY, COMPARES_VALUES, type Refusal, type Wording } from "./enforcement";
import { volumeAt } from "./guest";
import { exactlyOneOf, having, implies, PRESENT, without } from "./json-schema";
import { each, eachWithin, earlierTwin, type RuleDefinition, type RuleSet, rulesFor, theGroup } from "./rule";
import { aliasIn, unique } from "./unique";

const eachSlot = each("slots");
const eachSlotVolume = eachWithin(eachSlot, "volumes");

const eachPrevious = eachWithin(eachSlot, "previous");
const eachPreviousVolume = eachWithin(eachPrevious, "volumes");

const SIZES = ["subnets", "minSize", "maxSize"] as const;
const LOSES_DATA = ["deleteOnTermination", "disposable"] as const;
const PERSISTENT = having({ persistent: { const: true } });

const sizesBesideSlots = (fields: readonly string[]): Wording => ({
  message: "Each slot is one instance in its own subnet, so the group has no subnets or size of its own.",
  fix: `Remove ${listed(fields, "and")}.`,
});

const REFRESH_OF_SLOTS: Wording = {
  message: "An instance refresh would take every slot down at once.",
  fix: "Remove it. `ivol roll` replaces the outdated slots one at a time.",
};

const NO_SLOTS: Wording = {
  message: "A persistent volume belongs to a slot, and this group has no slots.",
  fix: "List slots in place of subnets, minSize and maxSize.",
};

const notKept = (flag: string): Wording => ({
  message: `A persistent volume outlives its instance; got ${flag}: true.`,
  fix: `Remove ${flag}, or persistent.`,
});

const NO_FINAL_SNAPSHOT: Wording = {
  message: "AWS takes no snapshot of a volume that it deletes with an instance.",
  fix: "Remove finalSnapshot, and keep the data with `persistent: true` or `deleteOnTermination: false`.",
};

const notPersistent = (device: string): Wording => ({
  message: `The group has no persistent volume at ${device}.`,
  fix: "Name the device of a volume that has `persistent: true`.",
});

const notOneSource = (got: string): Wording => ({
  message: `A slot's volume comes from a snapshot or a volume; got ${got}.`,
  fix: "Set one of snapshotId and volumeId.",
});

const alreadyTaken = (volumeId: string, by: string): Wording => ({
  message: `${volumeId} is already taken by ${by}.`,
  fix: "Start this one from a snapshot of it instead.",
});

// The next two compare whole lists as sets. Item by item, the largest group would pass the API server's cost limit.

function notPersistentInCel(): Refusal {
  const persistent = `(has(spec.volumes) ? spec.volumes.map(v, ${isTrue("v.persistent")}, ${pointOf("v.device")}) : [])`;
  return {
    on: "slots[]",
    when: `has(self.volumes) && !sets.contains(${persistent}, self.volumes.map(v, ${pointOf("v.device")}))`,
    message: notPersistent(shown(`self.volumes.filter(own, !(${pointOf("own.device")} in ${persistent}))[0].device`)),
  };
}

function takenInCel(): Refusal[] {
  const idsOf = (slot: string): string => `${slot}.volumes.map(v, has(v.volumeId), v.volumeId)`;
  const shares = `other.name < self.name && has(other.volumes) && sets.intersects(${idsOf("self")}, ${idsOf("other")})`;
  const isTwice = "has(v.volumeId) && !self.volumes.exists_one(w, has(w.volumeId) && w.volumeId == v.volumeId)";
  return [
    {
      on: "slots[]",
      when: `has(self.volumes) && spec.slots.exists(other, ${shares})`,
      message: alreadyTaken("One of its volumes", `the slot ${shown(`spec.slots.filter(other, ${shares})[0].name`)}`),
    },
    {
      on: "slots[]",
      when: `has(self.volumes) && self.volumes.exists(v, ${isTwice})`,
      message: alreadyTaken(shown(`self.volumes.filter(v, ${isTwice})[0].volumeId`), "another device of this slot"),
    },
  ];
}

const generationTwice = (generation: number | string): Wording => ({
  message: `This slot has the generation ${generation} twice, and its volumes' Terraform addresses are made from that number.`,
  fix: "Give the slot a generation that is higher than any under previous, as `ivol restore` does.",
});

const CURRENT_IN_CEL = "(has(self.generation) ? self.generation : 1)";

const GENERATION_ONCE: RuleDefinition<Slot> = {
  name: "generation-duplicate",
  summary: "A slot's generation and those under its previous all differ.",
  check(slot) {
    const all = [generationOf(slot), ...(slot.previous ?? []).map(({ generation }) => generation)];
    const index = all.findIndex((generation, position) => all.indexOf(generation) < position);
    return index < 0 ? undefined : { at: ["previous", index - 1, "generation"], ...generationTwice(`${all[index]}`) };
  },
  // The list's key refuses two entries with one number.
  cel: () => ({
    when: `has(self.previous) && self.previous.exists(entry, entry.generation == ${CURRENT_IN_CEL})`,
    at: "previous",
    message: generationTwice(shown(CURRENT_IN_CEL)),
  }),
  json: COMPARES_VALUES,
};

/** Slots, and the persistent volumes that they hold. */
export const SLOT_RULES: readonly RuleSet[] = [
  rulesFor(theGroup, [
    {
      name: "slots-replace-sizes",
      summary: "A group with slots has no subnets, minSize or maxSize.",
      check(spec) {
        const extra = SIZES.filter((field) => isSet(spec, field));
        if (!isSet(spec, "slots") || extra.length === 0) return undefined;
        return { at: extra[0], ...sizesBesideSlots(extra) };
      },
      cel: () => ({
        when: `has(self.slots) && (${SIZES.map((field) => `has(self.${field})`).join(" || ")})`,
        at: "slots",
        message: sizesBesideSlots(SIZES),
      }),
      json: () => implies(having({ slots: PRESENT }), without(...SIZES)),
    },
    {
      name: "slots-with-refresh",
      summary: "A group with slots has no instanceRefresh.",
      check(spec) {
        if (!isSet(spec, "slots") || !isSet(spec, "instanceRefresh")) return undefined;
        return { at: "instanceRefresh", ...REFRESH_OF_SLOTS };
      },
      cel: () => ({
        when: "has(self.slots) && has(self.instanceRefresh)",
        at: "instanceRefresh",
        message: REFRESH_OF_SLOTS,
      }),
      json: () => implies(having({ slots: PRESENT }), without("instanceRefresh")),
    },
  ]),
  rulesFor(each("volumes"), [
    {
      name: "persistent-needs-slots",
      summary: "A persistent volume is in a group with slots.",
      check(volume, { spec }) {
        if (!volume.persistent || isSet(spec, "slots")) return undefined;
        return { at: "persistent", ...NO_SLOTS };
      },
      cel: () => ({ given: "!has(spec.slots)", when: isTrue("self.persistent"), message: NO_SLOTS }),
      json: () => ({ given: without("slots"), schema: { properties: { persistent: { const: false } } } }),
    },
    {
      name: "persistent-is-kept",
      summary: "A persistent volume is neither deleted on termination nor disposable.",
      check(volume) {
        const at = LOSES_DATA.find((flag) => volume.persistent && volume[flag]);
        return at === undefined ? undefined : { at, ...notKept(at) };
      },
      cel() {
        const message = LOSES_DATA.map((flag) => ({ when: isTrue(`self.${flag}`), ...notKept(flag) }));
        return { when: `${isTrue("self.persistent")} && (${message.map(({ when }) => when).join(" || ")})`, message };
      },
      json: () =>
        implies(PERSISTENT, { properties: Object.fromEntries(LOSES_DATA.map((flag) => [flag, { const: false }])) }),
    },
    {
      name: "initialization-rate-unused",
      severity: "warning",
      summary: "A volume with an initializationRate can be created from a snapshot at that rate.",
      check(volume, { spec }) {
        const isUsed = volume.persistent || (isSet(volume, "snapshotId") && spec.launch !== "LaunchConfiguration");
        if (isUsed || !isSet(volume, "initializationRate")) return undefined;
        return {
          at: "initializationRate",
          message:
            "The rate applies only to a persistent volume, and to one that a template creates from a snapshotId.",
          fix: "Remove it.",
        };
      },
    },
    {
      name: "final-snapshot-needs-persistent",
      summary: "Only a persistent volume asks for a final snapshot.",
      check(volume) {
        if (volume.persistent || volume.finalSnapshot !== true) return undefined;
        return { at: "finalSnapshot", ...NO_FINAL_SNAPSHOT };
      },
      cel: () => ({
        when: `${isTrue("self.finalSnapshot")} && !${isTrue("self.persistent")}`,
        at: "finalSnapshot",
        message: NO_FINAL_SNAPSHOT,
      }),
      json: () => implies(having({ finalSnapshot: { const: true } }), PERSISTENT),
    },
  ]),
  rulesFor(eachSlot, [unique("slot-duplicate", eachSlot, "slots", "name", BY_LIST_KEY), GENERATION_ONCE]),
  rulesFor(eachPreviousVolume, [
    unique("previous-volume-duplicate", eachPreviousVolume, "volumes of a previous generation", "device", BY_LIST_KEY),
  ]),
  rulesFor(eachSlotVolume, [
    {
      name: "slot-volume-not-persistent",
      summary: "A slot's volume names one of the group's persistent volumes.",
      check: ({ device }, { spec }) =>
        volumeAt(spec, device)?.persistent ? undefined : { at: "device", ...notPersistent(device) },
      cel: notPersistentInCel,
      json: COMPARES_VALUES,
    },
    unique(
      "slot-volume-duplicate",
      eachSlotVolume,
      "volumes of a slot",
      "device",
      () => aliasIn("slots[].volumes"),
      attachmentPoint,
    ),
    {
      name: "slot-volume-source",
      summary: "A slot's volume has exactly one of snapshotId and volumeId.",
      check(volume) {
        if (isSet(volume, "snapshotId") !== isSet(volume, "volumeId")) return undefined;
        return notOneSource(isSet(volume, "volumeId") ? "both" : "neither");
      },
      cel: () => ({
        when: "has(self.snapshotId) == has(self.volumeId)",
        message: notOneSource(shown("has(self.volumeId) ? 'both' : 'neither'")),
      }),
      json: () => ({ schema: exactlyOneOf(["snapshotId", "volumeId"]) }),
    },
    {
      name: "slot-volume-taken",
      summary: "An existing volume goes to one slot and device only.",
      check({ volumeId }, site) {
        const twin = earlierTwin(eachSlotVolume, site, (other) => other.volumeId);
        return twin && { at: "volumeId", ...alreadyTaken(`${volumeId}`, formatPath(twin.path)) };
      },
      cel: takenInCel,
      json: COMPARES_VALUES,
    },
  ]),
];
