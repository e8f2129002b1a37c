import { type Section, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { groupedBy } from "../../text/order";
import { counted } from "../../text/wording";
import type { Difference } from "../inventory/differences";
import { column, DEVICE, GROUP, INSTANCE, noteSections, reportAsJson, SLOT } from "../report-parts";
import type { Drift } from "./drift";

const COLUMNS = [INSTANCE, SLOT, DEVICE, column("field"), column("declared"), column("actual")];

const RESIZE =
  "`ivol resize`, with the same options, brings volumes up to their template without replacing an instance.";

const isBelowTemplate = ({ field, declared, actual }: Difference): boolean =>
  field === "type" || (typeof declared === "number" && declared > Number(actual));

export const DRIFT_VIEWS: Views<Drift> = { document: (drift) => ({ sections: sections(drift) }), json: reportAsJson };

function sections(drift: Drift): Section[] {
  const { differences, outdatedSlots } = drift;
  const atRisk = differences.filter(({ field, actual }) => field === "deleteOnTermination" && actual === true);
  const risk =
    `Termination would delete ${counted(atRisk.length, "volume")} that should be retained. ` +
    "Run `ivol protect` with the same options.";
  const placeOf = ({ group, region }: Difference): string =>
    `${group}${drift.regions.length > 1 ? ` in ${region}` : ""}`;
  return [
    verdict(drift),
    ...(atRisk.length > 0 ? [{ text: risk, tone: "alarming" as const }] : []),
    ...(differences.some(isBelowTemplate) ? [{ text: RESIZE }] : []),
    ...[...groupedBy(differences, placeOf)].flatMap(([place, found]) =>
      tableSection(`Group ${place}:`, found, COLUMNS),
    ),
    ...tableSection("Outdated slots. `ivol roll` replaces their instances one at a time:", outdatedSlots, [
      GROUP,
      SLOT,
      INSTANCE,
    ]),
    ...noteSections(drift),
  ];
}

function verdict({ partial, instances, differences }: Drift): Section {
  const differing = new Set(differences.map(({ instanceId }) => instanceId)).size;
  const found = `${counted(differences.length, "difference")} on ${differing} of ${counted(instances, "instance")}`;
  if (partial) return { text: `Found so far: ${found}.`, tone: "alarming" };
  if (instances === 0) return { text: "There is no instance to compare." };
  return { text: differing > 0 ? `Drift: ${found}.` : `No drift on ${counted(instances, "instance")}.` };
}
