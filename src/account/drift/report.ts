import { counted } from "../../text/wording";
import { DEVICE, GROUP, INSTANCE, SLOT } from "../columns";
import { type Field, noteSections, type Section, tableSection } from "../sections";
import type { Difference, Drift } from "./drift";

const FIELDS: readonly Field<Difference>[] = [
  INSTANCE,
  SLOT,
  DEVICE,
  { title: "field", cell: ({ field }) => field },
  { title: "declared", cell: ({ declared }) => String(declared) },
  { title: "actual", cell: ({ actual }) => String(actual) },
];

export function driftSections(drift: Drift): Section[] {
  const { differences, outdatedSlots } = drift;
  const atRisk = differences.filter(({ field, actual }) => field === "deleteOnTermination" && actual === true);
  const risk =
    `Termination would delete ${counted(atRisk.length, "volume")} that should be retained. ` +
    "Run `ivol protect` with the same options.";
  const placeOf = ({ group, region }: Difference): string =>
    `${group}${drift.regions.length > 1 ? ` in ${region}` : ""}`;
  return [
    verdict(drift),
    ...(atRisk.length > 0 ? [{ text: risk, alarming: true }] : []),
    ...[...new Set(differences.map(placeOf))].flatMap((place) =>
      tableSection(
        `Group ${place}:`,
        differences.filter((each) => placeOf(each) === place),
        FIELDS,
      ),
    ),
    ...tableSection("Outdated slots. Replace their instances one at a time:", outdatedSlots, [GROUP, SLOT, INSTANCE]),
    ...noteSections(drift),
  ];
}

function verdict({ partial, instances, differences }: Drift): Section {
  const differing = new Set(differences.map(({ instanceId }) => instanceId)).size;
  const found = `${counted(differences.length, "difference")} on ${differing} of ${counted(instances, "instance")}`;
  if (partial) return { text: `This comparison is partial. Found so far: ${found}.`, alarming: true };
  if (instances === 0) return { text: "There is no instance to compare." };
  return { text: differing > 0 ? `Drift: ${found}.` : `No drift on ${counted(instances, "instance")}.` };
}
