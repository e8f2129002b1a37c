/** Slots: the types that users write, and the table of their fields. */
import { device, snapshotId } from "../disks/fields";
import { flag, integer, list, map, object, text } from "../field-kinds";
import { FORMS } from "../forms";
import type { PreviousGeneration, PreviousVolume, Slot, SlotVolume, StableAddress, StableDns } from "./types";

/** With more slots or volumes, the API server could not afford to check that no existing volume is taken twice. */
const [MAX_SLOTS, MAX_SLOT_VOLUMES] = [32, 28];
const MAX_PREVIOUS = 32;

export const subnet = text("A subnet id, or the value of its Name tag.", 256);

const slotDevice = { ...device, description: "The device of a persistent volume.", structural: true } as const;
const volumeId = text("A detached volume in the slot's zone, to take over.", 32, { form: FORMS.volumeId });
const privateIp = text("The slot's address under stableAddress. By default AWS chooses one.", 15, { form: FORMS.ipv4 });
const restorePoint = text("The time of the backup that the volumes came from. `ivol restore` writes it.", 32, {
  form: FORMS.instant,
  structural: true,
});
const generation = integer("The number of this set of volumes: 1 by default. Each restore raises it.", 1, 9999, {
  structural: true,
});

const slotVolume = object<SlotVolume>(
  "Where one of the slot's persistent volumes comes from: a snapshot or a volume.",
  {
    device: slotDevice,
    snapshotId,
    volumeId,
    tags: {
      ...map(
        "Tags for this volume alone. They win over cloudLabels.",
        42,
        text("A tag's key.", 128),
        text("A tag's value.", 256, { mayBeEmpty: true }),
      ),
      structural: true,
    },
  },
  ["device"],
);

const previousVolume = object<PreviousVolume>(
  "A volume that the slot no longer uses.",
  { device: slotDevice, volumeId: { ...volumeId, description: "The volume's id." } },
  ["device", "volumeId"],
);

const previousGeneration = object<PreviousGeneration>(
  "The volumes that the slot had before a restore.",
  {
    generation: { ...generation, description: "The number that the slot had with these volumes." },
    subnet: { ...subnet, description: "The subnet that the slot had with these volumes." },
    restorePoint,
    privateIp: { ...privateIp, description: "The privateIp that the slot had with these volumes." },
    volumes: list("The volumes that still exist.", 40, previousVolume, "device"),
  },
  ["generation", "subnet", "volumes"],
);

const slot = object<Slot>(
  "A place for one instance, with persistent volumes that outlive it.",
  {
    name: text("The slot's identity.", 32, { form: FORMS.slotName, structural: true }),
    subnet,
    paused: flag("Run no instance, and keep the volumes.", { structural: true }),
    privateIp,
    env: {
      ...map(
        "Variables for the slot's /etc/ivol/instance.env.",
        32,
        text("A variable's name.", 64, { form: FORMS.variableName }),
        text("Its value.", 1024, { mayBeEmpty: true }),
      ),
      structural: true,
    },
    volumes: list(
      "Where this slot's volumes come from. By default they start blank.",
      MAX_SLOT_VOLUMES,
      slotVolume,
      "device",
    ),
    generation,
    restorePoint,
    previous: list(
      "The volumes from before each restore. Removing an entry deletes its volumes.",
      MAX_PREVIOUS,
      previousGeneration,
      "generation",
    ),
  },
  ["name", "subnet"],
);

export const SLOTS = list(
  "Places for one instance each, instead of subnets, minSize and maxSize.",
  MAX_SLOTS,
  slot,
  "name",
);

export const STABLE_ADDRESS = object<StableAddress>("A private IP for each slot that outlives its instances.", {
  dns: object<StableDns>(
    "Route 53 records for the slots' addresses.",
    {
      zoneId: text("The id of a hosted zone.", 32, { form: FORMS.zoneId }),
      name: text("The name that lists all running slots. Slot a is a.NAME.", 220, { form: FORMS.dnsName }),
    },
    ["zoneId", "name"],
  ),
});

export function generationOf({ generation }: Pick<Slot, "generation">): number {
  return generation ?? 1;
}
