import { isRootDevice } from "../../aws/devices";
import { type ColumnOf, type Section, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { gib } from "../../text/units";
import { counted } from "../../text/wording";
import { regionNames } from "../inventory/coverage";
import { column, DEVICE, reportAsJson, SIZE, VOLUME } from "../report-parts";
import type { UndeleteStep, Undeletion } from "./undelete";

const minute = (date: Date | null): string | null => date && `${date.toISOString().slice(0, 16)}Z`;

const COLUMNS: readonly ColumnOf<UndeleteStep>[] = [
  VOLUME,
  { title: "owner", cell: ({ cluster, group }) => [cluster, group].filter(Boolean).join("/") || "unknown" },
  { ...DEVICE, optional: true },
  SIZE,
  column("zone"),
];
const IN_BIN: readonly ColumnOf<UndeleteStep>[] = [
  ...COLUMNS,
  { title: "deleted", cell: ({ deletedAt }) => minute(deletedAt) },
  { title: "expires", cell: ({ expiresAt }) => minute(expiresAt) },
];

export const UNDELETION_VIEWS: Views<Undeletion> = {
  document(undeletion) {
    const having = (...outcomes: UndeleteStep["outcome"][]): UndeleteStep[] =>
      undeletion.volumes.filter(({ outcome }) => outcomes.includes(outcome));
    const back = having("restored", "exists");
    return {
      sections: [
        verdict(undeletion),
        ...tableSection(undefined, having("in-bin", "planned"), IN_BIN),
        ...tableSection("Not restored:", having("failed"), IN_BIN),
        ...tableSection("No longer in the Recycle Bin, and billed like any other volume:", back, COLUMNS),
        ...back.map(slotAdvice),
        ...(having("in-bin").some(({ cluster }) => cluster === null) ? [{ text: OWNERS }] : []),
      ],
    };
  },
  json: reportAsJson,
};

const OWNERS =
  "The Recycle Bin does not return tags, so the owner is unknown. To see it, pass an audit from before the deletion with --since.";

function verdict({ volumes, applied, partial, regions }: Undeletion): Section {
  const where = regionNames(regions);
  const count = (outcome: UndeleteStep["outcome"]): number => volumes.filter((each) => each.outcome === outcome).length;
  const text = applied
    ? `Restored ${counted(count("restored"), "volume")}.`
    : count("planned") > 0
      ? `This would restore ${counted(count("planned"), "volume")}. Nothing was changed: add --yes to do it.`
      : count("exists") > 0
        ? "There is nothing to restore."
        : `The Recycle Bin in ${where} holds ${counted(volumes.length, "volume")}.${volumes.length > 0 ? " To restore one, name its id." : ""}`;
  return { text: partial && !applied ? "Could not read all of the Recycle Bin." : text };
}

function slotAdvice({ id, zone, sizeGiB, device, slot }: UndeleteStep): Section {
  // A root is never persistent, so it comes back as a data volume.
  const at = device === null || isRootDevice(device) ? "DEVICE" : device;
  // Giving a second slot a volume that Terraform still holds would leave it with two owners.
  const lead =
    slot === null
      ? `To use ${id},`
      : `${id} belonged to slot ${slot}. If no apply has replaced or removed it since it was deleted, the slot has it ` +
        "back, and there is nothing more to do. Otherwise, to use it,";
  return {
    text:
      `${lead} declare ${at === device ? at : "a data volume at a free DEVICE"} with \`persistent: true\` and at least ${gib(sizeGiB)}, and give the group ` +
      `a new slot in ${zone} with \`volumes: [{ device: ${at}, volumeId: ${id} }]\`.`,
  };
}
