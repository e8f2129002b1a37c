/** The sentences that the audit's text and its page share. */
import { usd } from "../../text/units";
import { counted } from "../../text/wording";
import { type Billed, sumOf } from "../inventory/totals";
import { accountName, type Audit } from "./audit";
import { isVolume, type AuditRow } from "./rows";

/** `$120.00`, or `$120.00 plus 2 unknown`. */
export function costOf(rows: readonly Billed[]): string {
  const { pricedUsd, unpriced } = sumOf(rows);
  return unpriced > 0 ? `${usd(pricedUsd)} plus ${unpriced} unknown` : usd(pricedUsd);
}

/** `3 volumes and 1 snapshot`. */
export function countOf(rows: readonly AuditRow[]): string {
  const volumes = rows.filter(isVolume).length;
  const counts = [[volumes, "volume"] as const, [rows.length - volumes, "snapshot"] as const];
  return counts.flatMap(([count, noun]) => (count > 0 ? counted(count, noun) : [])).join(" and ") || "nothing";
}

export function unreadAccounts({ accounts }: Audit): string[] {
  const names = accounts.filter(({ partial }) => partial).map(accountName);
  return accounts.length > 1 && names.length > 0 ? [`Not read whole: ${names.join(", ")}.`] : [];
}

export function lostVolumes({ missing }: Audit): string[] {
  if (missing.length === 0) return [];
  return [`${counted(missing.length, "volume")} that should have survived ${missing.length > 1 ? "are" : "is"} gone.`];
}
