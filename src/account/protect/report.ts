import type { Views } from "../../report/formats";
import { counted } from "../../text/wording";
import { DEVICE, GROUP, INSTANCE, noteSections, outcomeTables, reportAsJson, SLOT, VOLUME_ID } from "../report-parts";
import type { ProtectOutcome, Protection } from "./plan";

const TITLES: Readonly<Record<ProtectOutcome, string>> = {
  planned: "deleteOnTermination true -> false:",
  changed: "deleteOnTermination is now false:",
  failed: "Not protected:",
  gone: "Not protected, because the instance terminated first. Run this again for its replacement:",
};
const UNTAGGED = { gone: "Not tagged, because the volume was gone first. Run this again:" };

export const PROTECTION_VIEWS: Views<Protection> = {
  document(protection) {
    const { partial, differences, tagged } = protection;
    const warning = partial ? "A volume may still be unprotected. " : "";
    const tables = outcomeTables(TITLES, differences, [INSTANCE, GROUP, SLOT, DEVICE, VOLUME_ID]);
    const untagged = outcomeTables(UNTAGGED, tagged, [INSTANCE, DEVICE, VOLUME_ID]);
    const verdict = { text: warning + summary(protection), tone: partial ? ("alarming" as const) : undefined };
    return { sections: [verdict, ...tables, ...untagged, ...noteSections(protection)] };
  },
  json: reportAsJson,
};

function summary({ applied, partial, instances, differences, tagged, enrolled, skipped }: Protection): string {
  const counts = ({ outcome }: { outcome: ProtectOutcome }): boolean => outcome === (applied ? "changed" : "planned");
  const work = [
    { verb: applied ? "protected" : "protect", count: differences.filter(counts).length, noun: "volume" },
    { verb: applied ? "tagged" : "tag", count: tagged.filter(counts).length, noun: "volume" },
    {
      verb: applied ? "scheduled backups of" : "schedule backups of",
      count: enrolled.filter(counts).length,
      noun: "instance",
    },
  ]
    .flatMap(({ verb, count, noun }) => (count > 0 ? `${verb} ${counted(count, noun)}` : []))
    .join(" and ");
  if (work !== "" && applied) return `${work.charAt(0).toUpperCase()}${work.slice(1)}.`;
  if (work !== "") return `This would ${work}. Nothing was changed: add --yes to do it.`;
  if (partial || differences.length + tagged.length + enrolled.length > 0) return "No change is confirmed.";
  if (skipped.length > 0) return "Nothing was changed.";
  if (instances === 0) return "Nothing was changed: there is no instance to protect.";
  return `Nothing was changed: no flag or tag to set on ${counted(instances, "instance")}.`;
}
