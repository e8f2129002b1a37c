/** The volumes that slots keep from before a restore. They are no fault, but they are billed. */
import { monthlyUsd } from "../../aws/prices";
import { type Section, tableSection } from "../../report/document";
import { column, COST, DEVICE, GROUP, SIZE, SLOT, VOLUME_ID, volumesAndCost } from "../report-parts";
import type { DeployedSlot } from "../slots/slot";

export interface PreviousStatus {
  readonly region: string;
  readonly group: string;
  readonly slot: string;
  readonly generation: number;
  readonly volumeId: string;
  readonly device: string;
  readonly sizeGiB: number;
  /** At the list prices of us-east-1. */
  readonly monthlyUsd: number | null;
}

export function previousRows(slots: readonly DeployedSlot[]): PreviousStatus[] {
  return slots.flatMap(({ region, group, name: slot, previous }) =>
    previous.map((volume) => {
      const { generation, id: volumeId, device, sizeGiB } = volume;
      return { region, group, slot, generation, volumeId, device, sizeGiB, monthlyUsd: monthlyUsd(volume) };
    }),
  );
}

export function previousSections(rows: readonly PreviousStatus[]): Section[] {
  if (rows.length === 0) return [];
  const advice = rows.map(
    ({ group, slot, generation }) =>
      `To delete those of slot ${slot} of ${group}, remove the entry \`generation: ${generation}\` from its \`previous\`, and apply.`,
  );
  const columns = [GROUP, SLOT, column("generation"), DEVICE, VOLUME_ID, SIZE, COST];
  return [
    ...tableSection(`Kept from before a restore: ${volumesAndCost(rows)}.`, rows, columns),
    { remarks: [...new Set(advice)] },
  ];
}
