/** The sentences that the audit's text and its page share. */
import type { ColumnOf } from "../../report/document";
import { usd } from "../../text/units";
import { counted } from "../../text/wording";
import { sumOf } from "../inventory/totals";
import { regionColumns } from "../report-parts";
import { accountName, type Audit } from "./audit";
import { type AuditRow, type InAccount, isVolume, leastCost } from "./rows";

/** The least that these cost a month: `$120.00`, or `$120.00 plus 2 unknown`. */
export function costOf(rows: readonly AuditRow[]): string {
  const { pricedUsd, unpriced } = sumOf(rows.map(leastCost));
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
  return accounts.length > 1 && names.length > 0 ? [`Could not read all of ${names.join(", ")}.`] : [];
}

export function lostVolumes({ missing }: Audit): string[] {
  if (missing.length === 0) return [];
  return [`${counted(missing.length, "volume")} that should have survived ${missing.length > 1 ? "are" : "is"} gone.`];
}

/** The account and the region, where the audit has several. */
export function placeColumns(audit: Audit): ColumnOf<Partial<InAccount> & { region: string }>[] {
  return [
    ...(audit.accounts.length > 1
      ? [{ title: "account", essential: true, cell: (row: Partial<InAccount>) => row.account ?? null }]
      : []),
    ...regionColumns(audit),
  ];
}
