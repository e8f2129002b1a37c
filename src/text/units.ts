import { thousands } from "./wording";

/** `1,500 GiB`. */
export function gib(size: number | null | undefined): string {
  return size == null ? "unknown size" : `${thousands(size)} GiB`;
}

/** `$1,234.50`. */
export function usd(amount: number | null): string {
  return amount === null ? "unknown" : `$${thousands(amount.toFixed(2))}`;
}

/** An amount of money as it stands in JSON. */
export function toCents(amount: number | null): number | null {
  return amount === null ? null : Math.round(amount * 100) / 100;
}
