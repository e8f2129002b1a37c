import { counted, thousands } from "./wording";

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

/** `2026-03-01T12:00:00Z`. */
export function toSecond(time: Date): string {
  return `${time.toISOString().slice(0, 19)}Z`;
}

/** `2 days 5 hours`, `5 hours 12 minutes`, `1 minute`: rounded up to a minute. */
export function lengthOfTime(seconds: number): string {
  const minutes = Math.max(1, Math.ceil(seconds / 60));
  const parts = { day: Math.floor(minutes / 1440), hour: Math.floor(minutes / 60) % 24, minute: minutes % 60 };
  return Object.entries(parts)
    .flatMap(([unit, count]) => (count > 0 ? counted(count, unit) : []))
    .join(" ");
}
