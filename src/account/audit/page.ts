/** The audit as a page for people who pay the bill. */
import type { Bar, Cell, Page, PageColumn } from "../../report/page";
import { groupedBy } from "../../text/order";
import { gib, usd } from "../../text/units";
import { counted, listed } from "../../text/wording";
import { sumOf } from "../inventory/totals";
import { age, priceSection } from "../report-parts";
import { accountName, type Audit, rowsOf } from "./audit";
import { cleanupCommands } from "./cleanup-commands";
import { type Idle, IDLE_KINDS, IDLE_TITLES } from "./idle";
import { isVolume, madeAt, type AuditRow } from "./rows";
import { costOf, countOf, lostVolumes, unreadAccounts } from "./wording";

const NO_OWNER = "no owner";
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
  const { cluster, at, accounts, regions, totals } = audit;
  const rows = rowsOf(audit).sort((a, b) => (b.monthlyUsd ?? 0) - (a.monthlyUsd ?? 0));
  const where = [
    accounts.length > 1 ? counted(accounts.length, "account") : `Account ${accountName(accounts[0]!)}`,
    regions.length > 3 ? counted(regions.length, "region") : listed(regions, "and"),
    `${at.toISOString().slice(0, 16).replace("T", " ")} UTC`,
  ];
  const columns = columnsOf(audit);
  const { pricedUsd, unpriced } = sumOf(rows);
  return {
    title: cluster === null ? "Idle EBS storage" : `EBS storage of ${cluster}`,
    total: usd(pricedUsd),
    caption:
      `a month, for ${countOf(rows)}${cluster === null ? " that no running instance uses" : ""}` +
      (unpriced > 0 ? `, not counting ${counted(unpriced, "volume")} of unknown cost` : ""),
    scope: where.filter(Boolean).join(" · "),
    warnings: warnings(audit),
    figures: [
      ...[...IDLE_KINDS, null].flatMap((kind) => {
        const own = rows.filter(({ idle }) => idle === kind);
        return own.length > 0 ? { label: titleOf(kind), value: costOf(own), detail: countOf(own) } : [];
      }),
      ...(audit.gp2Volumes.length > 0
        ? [
            {
              label: "To save with gp3",
              value: usd(totals.gp2SavingMonthlyUsd),
              detail: counted(audit.gp2Volumes.length, "gp2 volume"),
            },
          ]
        : []),
    ],
    charts: rows.length > 0 ? charts(rows, audit) : [],
    table: { columns, rows: rows.map((row) => columns.map(({ cell }) => cell(row))) },
    commands: commands(rows, audit),
    notes: [
      ...audit.notes,
      `${priceSection(audit.prices).text} A snapshot's is an upper bound, since it stores only written blocks.`,
    ],
  };
}

const titleOf = (kind: Idle | null): string => (kind === null ? "In use" : IDLE_TITLES[kind]);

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
    AGES.find(({ belowDays }) => audit.at.getTime() - madeAt(row).getTime() < belowDays * DAY_MS);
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
  return { label, amount: sumOf(rows).pricedUsd, text: costOf(rows) };
}

function dearestFirst(rows: readonly AuditRow[], keyOf: (row: AuditRow) => string): [string, AuditRow[]][] {
  const groups = [...groupedBy(rows, keyOf)].map((group) => ({ group, cost: sumOf(group[1]).pricedUsd }));
  return groups.sort((a, b) => b.cost - a.cost).map(({ group }) => group);
}

/** The cheapest share the last bar, so that a chart always adds up to the total. */
function ranked(rows: readonly AuditRow[], labelOf: (row: AuditRow) => string): Bar[] {
  const groups = dearestFirst(rows, labelOf);
  const rest = groups.length > MOST_BARS ? groups.splice(MOST_BARS - 1) : [];
  const others = rest.flatMap(([, own]) => own);
  return [...groups.map((group) => bar(...group)), ...(rest.length > 0 ? [bar(`${rest.length} others`, others)] : [])];
}

function commands(rows: readonly AuditRow[], audit: Audit): Page["commands"] {
  const nameOf = shortNames(audit);
  const owners = dearestFirst(rows, ({ account, cluster }) => JSON.stringify([account, cluster])).map(([, own]) => ({
    label: (own[0]!.cluster ?? NO_OWNER) + (audit.accounts.length > 1 ? ` in ${nameOf(own[0]!)}` : ""),
    lines: cleanupCommands(own, audit),
  }));
  return {
    title: "Clean up",
    advice:
      "Each command prints a plan and changes nothing: read it, then add --yes. A volume is deleted after a " +
      "snapshot, and a deleted snapshot can't be got back. A stopped instance's volumes go only after the instance. " +
      "If a Kubernetes cluster may still claim a volume, add --volumes with its PersistentVolumes.",
    groups: owners.filter(({ lines }) => lines.length > 0),
  };
}

function columnsOf(audit: Audit): (PageColumn & { cell: (row: AuditRow) => Cell })[] {
  const names = new Map(audit.accounts.map((account) => [account.id, accountName(account)]));
  const text = (
    title: string,
    of: (row: AuditRow) => string | null | undefined,
  ): ReturnType<typeof columnsOf>[number] => ({
    title,
    cell: (row) => ({ text: of(row) ?? "" }),
  });
  return [
    text("Id", ({ id }) => id),
    {
      title: "A month",
      numeric: true,
      summed: true,
      cell: (row) => ({ text: usd(row.monthlyUsd), value: row.monthlyUsd }),
    },
    text("Owner", ({ cluster }) => cluster ?? NO_OWNER),
    text("Why", ({ idle }) => idle?.replace("-", " ") ?? "in use"),
    ...audit.tagKeys.map((key) => text(key, ({ tags }) => tags[key])),
    { title: "Size", numeric: true, cell: ({ sizeGiB }) => ({ text: gib(sizeGiB), value: sizeGiB }) },
    {
      title: "Age",
      numeric: true,
      cell: (row) => ({ text: age(madeAt(row), audit.at), value: audit.at.getTime() - madeAt(row).getTime() }),
    },
    text("Type", (row) => (isVolume(row) ? row.type : "snapshot")),
    text("Group", ({ group }) => group),
    text("Account", ({ account }) => names.get(account)),
    text("Region", ({ region }) => region),
  ];
}
