import { thousands } from "../text/wording";

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

/** `7,691 GiB`, `1.5 GiB`, `-12 MiB`. Claims are made in GiB, so that unit is kept for up to five digits. */
export function size(bytes: bigint): string {
  let [amount, unit] = [Math.abs(Number(bytes)), 0];
  for (; unit < UNITS.length - 1 && amount >= (UNITS[unit] === "GiB" ? 99_999.5 : 1023.5); unit++) amount /= 1024;
  const rounded = amount < 100 ? Math.round(amount * 10) / 10 : Math.round(amount);
  return `${bytes < 0n ? "-" : ""}${thousands(rounded)} ${UNITS[unit]}`;
}
