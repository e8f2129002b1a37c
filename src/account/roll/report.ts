import { type Section, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { counted } from "../../text/wording";
import { column, INSTANCE, noteSections, reportAsJson, SLOT } from "../report-parts";
import type { Roll, RollStep } from "./plan";

const COLUMNS = [
  SLOT,
  INSTANCE,
  column("outcome"),
  { ...column("newInstanceId", "new instance"), optional: true },
  { ...column("reason", "at the start"), optional: true },
];

export const ROLL_VIEWS: Views<Roll> = {
  document: (roll) => ({
    sections: [
      ...(roll.applied || roll.wiped.length === 0 ? [] : [{ remarks: roll.wiped }]),
      verdict(roll),
      ...roll.holds.map((text) => ({ text })),
      ...tableSection(undefined, roll.slots, COLUMNS),
      ...noteSections(roll),
    ],
  }),
  json: reportAsJson,
};

function verdict({ applied, partial, holds, slots }: Roll): Section {
  const count = (outcome: RollStep["outcome"]): number => slots.filter((step) => step.outcome === outcome).length;
  const [planned, replaced] = [count("planned"), counted(count("replaced"), "slot")];
  if (applied && partial) {
    return { text: `The roll stopped after ${replaced}. Fix the cause, and run it again.` };
  }
  if (partial) return { text: "Nothing was changed." };
  if (holds.length > 0) return { text: "The roll can't start. Nothing was changed.", tone: "alarming" };
  if (applied && planned > 0)
    return { text: `Replaced ${replaced}; ${planned} became outdated meanwhile. Run it again.` };
  if (planned > 0) {
    return {
      text: `This would replace ${counted(planned, "slot's instance", "slots' instances, one at a time")}. Nothing was changed: add --yes to do it.`,
    };
  }
  if (count("replaced") > 0) return { text: `Replaced ${replaced}.` };
  return {
    text:
      count("unknown") > 0 ? "A slot is between two instances. With --yes, this waits for it." : "No slot is outdated.",
  };
}
