/** The audit as a page for people who pay the bill. */
import { snapshotCostText } from "../../aws/snapshot-cost";
import type { Bar, Page } from "../../report/page";
import { groupedBy } from "../../text/order";
import { usd } from "../../text/units";
import { counted, listed } from "../../text/wording";
import { sumOf } from "../inventory/totals";
import { priceSection, SNAPSHOT_COST_NOTE } from "../report-parts";
import { accountName, type Audit, rowsOf } from "./audit";
import { cleanupCommands } from "./cleanup-commands";
import { IDLE_KINDS, IDLE_TITLES } from "./idle";
import { NO_OWNER, pageTable } from "./page-table";
import { type AuditRow, createdAtOf, leastCost } from "./rows";
import { costOf, countOf, lostVolumes, unreadAccounts } from "./wording";

const MOST_BARS = 8;
const DAY_MS = 86_400_000;
const AGES = [
  { belowDays: 7, label: "under a week" },
  { belowDays: 30, label: "1 week to 1 month" },
  { belowDays: 91, label: "1 to 3 months" },
  { belowDays: 365, label: "3 to 12 months" },
  { belowDays: Infinity, label: "over a year" },
];

export function auditPage(audit: Audit): Page {
  const { cluster, at, accounts, regions, snapshots, snapshotCost } = audit;
  const rows = rowsOf(audit);
  const where = [
    accounts.length > 1 ? counted(accounts.length, "account") : `Account ${accountName(accounts[0]!)}`,
    regions.length > 3 ? counted(regions.length, "region") : listed(regions, "and"),
    `${at.toISOString().slice(0, 16).replace("T", " ")} UTC`,
  ];
  const { pricedUsd, unpriced } = sumOf(rows.map(leastCost));
  const range = `The total counts the least. In all, the snapshots cost ${snapshotCostText(snapshotCost)}.`;
  return {
    title: cluster === null ? "Idle EBS storage" : `EBS storage of ${cluster}`,
    total: usd(pricedUsd),
    caption:
      `a month${snapshots.length > 0 ? " at least" : ""}, for ${countOf(rows)}${cluster === null ? " that no running instance uses" : ""}` +
      (unpriced > 0 ? `, not counting ${counted(unpriced, "volume")} of unknown cost` : ""),
    scope: where.filter(Boolean).join(" · "),
    warnings: warnings(audit),
    figures: figures(rows, audit),
    charts: rows.length > 0 ? charts(rows, audit) : [],
    table: pageTable(audit),
    commands: commands(rows, audit),
    notes: [
      ...audit.notes,
      ...(snapshots.length > 0 ? [`${SNAPSHOT_COST_NOTE} ${range}`] : []),
      priceSection(audit.prices).text!,
    ],
  };
}

function figures(rows: readonly AuditRow[], { recycleBin, gp2Volumes, totals }: Audit): Page["figures"] {
  const byKind = [...IDLE_KINDS, null].flatMap((kind) => {
    const own = rows.filter(({ idle }) => idle === kind);
    return own.length > 0
      ? { label: kind ? IDLE_TITLES[kind] : "In use", value: costOf(own), detail: countOf(own) }
      : [];
  });
  const binned = `${counted(recycleBin.length, "volume")}, not in the total`;
  const gp2 = counted(gp2Volumes.length, "gp2 volume");
  return [
    ...byKind,
    recycleBin.length > 0 && { label: "In the Recycle Bin", value: usd(totals.recycleBinMonthlyUsd), detail: binned },
    gp2Volumes.length > 0 && { label: "To save with gp3", value: usd(totals.gp2SavingMonthlyUsd), detail: gp2 },
  ].filter((figure) => figure !== false);
}

function warnings(audit: Audit): string[] {
  return [
    ...(audit.partial
      ? [["This audit is partial, so the total may be wrong.", ...unreadAccounts(audit)].join(" ")]
      : []),
    ...audit.failures,
    ...lostVolumes(audit).map((text) => `${text} ${audit.missing.map(({ id }) => id).join(", ")}`),
    ...audit.danglingPersistentVolumes.map(
      ({ name, volumeId }) => `The PersistentVolume ${name} has lost ${volumeId}.`,
    ),
  ];
}

/** An account by the name that people know it by. */
function shortNames({ accounts }: Audit): (row: AuditRow) => string {
  const names = new Map(accounts.map(({ id, name, profile }) => [id, name ?? profile ?? id]));
  return ({ account }) => names.get(account) ?? "unknown";
}

function charts(rows: readonly AuditRow[], audit: Audit): Page["charts"] {
  const ageOf = (row: AuditRow): (typeof AGES)[number] | undefined =>
    AGES.find(({ belowDays }) => audit.at.getTime() - createdAtOf(row).getTime() < belowDays * DAY_MS);
  const byAge = groupedBy(rows, ageOf);
  return [
    { title: "By owner", bars: ranked(rows, ({ cluster }) => cluster ?? NO_OWNER) },
    { title: "By age", bars: AGES.map((each) => bar(each.label, byAge.get(each) ?? [])) },
    ...(audit.accounts.length > 1 ? [{ title: "By account", bars: ranked(rows, shortNames(audit)) }] : []),
    ...audit.tagKeys.map((key) => ({
      title: `By ${key}`,
      bars: ranked(rows, ({ tags }) => tags[key] ?? "not tagged"),
    })),
  ];
}

function bar(label: string, rows: readonly AuditRow[]): Bar {
  return { label, amount: sumOf(rows.map(leastCost)).pricedUsd, text: costOf(rows) };
}

function costliestFirst(rows: readonly AuditRow[], keyOf: (row: AuditRow) => string): [string, AuditRow[]][] {
  const groups = [...groupedBy(rows, keyOf)].map((group) => ({
    group,
    cost: sumOf(group[1].map(leastCost)).pricedUsd,
  }));
  return groups.sort((a, b) => b.cost - a.cost).map(({ group }) => group);
}

/** The cheapest share the last bar, so that a chart always adds up to the total. */
function ranked(rows: readonly AuditRow[], labelOf: (row: AuditRow) => string): Bar[] {
  const groups = costliestFirst(rows, labelOf);
  const rest = groups.length > MOST_BARS ? groups.splice(MOST_BARS - 1) : [];
  const others = rest.flatMap(([, own]) => own);
  return [...groups.map((group) => bar(...group)), ...(rest.length > 0 ? [bar(`${rest.length} others`, others)] : [])];
}

function commands(rows: readonly AuditRow[], audit: Audit): Page["commands"] {
  const nameOf = shortNames(audit);
  const owners = costliestFirst(rows, ({ account, cluster }) => JSON.stringify([account, cluster])).map(([, own]) => ({
    label: (own[0]!.cluster ?? NO_OWNER) + (audit.accounts.length > 1 ? ` in ${nameOf(own[0]!)}` : ""),
    lines: cleanupCommands(own, audit),
  }));
  return {
    title: "Clean up",
    advice:
      "Each command prints a plan and changes nothing: read it, then add --yes. A volume is deleted after a safety " +
      "snapshot, and a deleted snapshot can't be recovered. No command here deletes a slot's newest backup, another " +
      "tool's snapshot or a stopped instance's volume. If a Kubernetes cluster may still claim a volume, add " +
      "--volumes with its PersistentVolumes.",
    groups: owners.filter(({ lines }) => lines.length > 0),
  };
}
