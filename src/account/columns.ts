/** The columns that several tables share. */
import { gib, usd } from "../text/units";
import { age, type Field } from "./sections";

export const VOLUME: Field<{ id: string }> = { title: "volume", cell: ({ id }) => id };
export const SNAPSHOT: Field<{ id: string }> = { ...VOLUME, title: "snapshot" };
export const VOLUME_ID: Field<{ volumeId: string | null }> = { title: "volume", cell: ({ volumeId }) => volumeId };
export const INSTANCE: Field<{ instanceId: string | null }> = {
  title: "instance",
  cell: ({ instanceId }) => instanceId,
};
export const GROUP: Field<{ group: string | null }> = { title: "group", cell: ({ group }) => group };
export const SLOT: Field<{ slot: string | null }> = { title: "slot", cell: ({ slot }) => slot, optional: true };
export const DEVICE: Field<{ device: string | null }> = { title: "device", cell: ({ device }) => device };
export const SIZE: Field<{ sizeGiB: number }> = { title: "size", align: "right", cell: ({ sizeGiB }) => gib(sizeGiB) };
export const COST: Field<{ monthlyUsd: number | null }> = {
  title: "a month",
  align: "right",
  cell: ({ monthlyUsd }) => usd(monthlyUsd),
};

export function ageField<Row>(since: (row: Row) => Date, now: Date): Field<Row> {
  return { title: "age", align: "right", cell: (row) => age(since(row), now) };
}
