import { LIST_PRICES } from "../../aws/prices";
import type { Views } from "../../report/formats";
import { usd } from "../../text/units";
import { counted } from "../../text/wording";
import {
  column,
  DEVICE,
  GROUP,
  noteSections,
  outcomeTables,
  priceSection,
  regionColumns,
  reportAsJson,
  SLOT,
  VOLUME_ID,
} from "../report-parts";
import type { ResizeOutcome, Resizing, VolumeChange } from "./plan";

const TITLES: Readonly<Record<ResizeOutcome, string>> = {
  planned: "To change. A size can't be taken back:",
  changed: "Changed. AWS goes on optimising for a while, about six hours for a TiB:",
  failed: "Not changed, or not confirmed:",
  gone: "Not changed, because the volume was gone first:",
  busy: "Not yet, because an earlier modification is not complete. Run this again later:",
  above: "Left as it is, because nothing is ever lowered:",
};

const CHANGE = [column("field"), column("actual", "was"), column("declared")];
const COLUMNS = [GROUP, SLOT, VOLUME_ID, DEVICE, ...CHANGE.map((each) => ({ ...each, essential: true }))];

export const RESIZING_VIEWS: Views<Resizing> = {
  document(resizing) {
    const { differences, volumes } = resizing;
    return {
      sections: [
        { text: summary(resizing) },
        ...outcomeTables(TITLES, differences, [...regionColumns(resizing), ...COLUMNS]),
        ...noteSections(resizing),
        ...(volumes.length > 0 ? [priceSection(LIST_PRICES)] : []),
      ],
    };
  },
  json: reportAsJson,
};

function summary({ applied, volumes, instances, partial }: Resizing): string {
  const counting = volumes.filter(({ outcome }) => outcome === (applied ? "changed" : "planned"));
  if (partial && !applied) return "Nothing was changed.";
  if (counting.length > 0) {
    const work = `${counted(counting.length, "volume")}, ${costChange(counting)}.`;
    return applied ? `Changed ${work}` : `This would change ${work} Nothing was changed: add --yes to do it.`;
  }
  if (partial) return "No change is confirmed.";
  if (volumes.length > 0) return "No volume can be changed now.";
  if (instances === 0) return "There is no instance to compare with a template.";
  return `No volume of ${counted(instances, "instance")} is below its template.`;
}

function costChange(changes: readonly VolumeChange[]): string {
  if (changes.some(({ addedMonthlyUsd }) => addedMonthlyUsd === null)) return "at an unknown cost";
  const sum = changes.reduce((total, { addedMonthlyUsd }) => total + addedMonthlyUsd!, 0);
  return `for ${usd(Math.abs(sum))} a month ${sum < 0 ? "less" : "more"}`;
}
