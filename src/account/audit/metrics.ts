import type { Gauge } from "../../report/document";
import { toCents } from "../../text/units";
import { groupedBy } from "../../text/order";
import { sumOf } from "../inventory/totals";
import { type Audit, rowsOf } from "./audit";
import { type AuditRow, type BinRow, leastCost } from "./rows";

type Labels = Gauge["samples"][number]["labels"];

/** Every series has `scope`, the cluster that was asked for, so that several audits can share a textfile folder. */
export function auditMetrics(audit: Audit): Gauge[] {
  const gauge = (name: string, help: string, samples: readonly (readonly [Labels, bigint | number])[]): Gauge => ({
    name: `ivol_audit_${name}`,
    help,
    samples: samples.map(([labels, value]) => ({ labels: { scope: audit.cluster, ...labels }, value })),
  });
  const single = (name: string, help: string, value: number): Gauge => gauge(name, help, [[{}, value]]);
  const rows = rowsOf(audit);
  const idle = labelled(
    rows.filter((row) => row.idle !== null),
    ({ account, region, cluster, idle: kind }) => ({ account, region, owner: cluster, kind }),
  );
  const byTag = audit.tagKeys.flatMap((key) => labelled(rows, ({ tags }) => ({ key, value: tags[key] ?? null })));
  const dollars = ([labels, own]: [Labels, AuditRow[]]): [Labels, number] => [
    labels,
    toCents(sumOf(own).pricedUsd) ?? 0,
  ];
  const accounts = groupedBy(audit.accounts, ({ id, profile }) => id ?? profile);
  return [
    single("partial", "1 if a call failed, so that the other metrics may miss something.", Number(audit.partial)),
    gauge(
      "account_partial",
      "1 if this account could not be read completely.",
      [...accounts].map(([account, entries]) => [{ account }, Number(entries.some(({ partial }) => partial))]),
    ),
    single("timestamp_seconds", "When the audit ran.", Math.floor(audit.at.getTime() / 1000)),
    gauge(
      "idle_resources",
      "The volumes and snapshots that serve no running instance.",
      idle.map(([labels, own]) => [labels, own.length]),
    ),
    gauge(
      "idle_bytes",
      "Their size; for a snapshot, that of its volume.",
      idle.map(([labels, own]) => [labels, BigInt(sumOf(own).sizeGiB) << 30n]),
    ),
    gauge("idle_monthly_usd", "Their monthly cost; for snapshots, an upper bound.", idle.map(dollars)),
    gauge(
      "idle_min_monthly_usd",
      "Their monthly cost, with snapshots at the least that they can cost.",
      idle.map(([labels, own]) => [labels, toCents(sumOf(own.map(leastCost)).pricedUsd) ?? 0]),
    ),
    gauge(
      "recycle_bin_monthly_usd",
      "What a volume in the Recycle Bin costs for a month, until it expires.",
      audit.recycleBin.map((row) => [binLabels(row), toCents(row.monthlyUsd) ?? 0]),
    ),
    gauge(
      "recycle_bin_expiry_timestamp_seconds",
      "When it expires.",
      audit.recycleBin.map((row) => [binLabels(row), Math.floor(+row.expiresAt / 1000)]),
    ),
    gauge("tag_monthly_usd", "The monthly cost of all that is listed, by the value of a tag.", byTag.map(dollars)),
    single(
      "unpriced_volumes",
      "The volumes that the costs leave out, as their type has no price.",
      sumOf(rows).unpriced,
    ),
    single(
      "gp2_saving_monthly_usd",
      "What gp2 volumes would save as gp3 of the same performance.",
      toCents(audit.totals.gp2SavingMonthlyUsd) ?? 0,
    ),
    single("missing_volumes", "The saved volumes that should have survived, and are gone.", audit.missing.length),
    single(
      "dangling_persistent_volumes",
      "The PersistentVolumes whose disk is gone.",
      audit.danglingPersistentVolumes.length,
    ),
  ];
}

const binLabels = ({ account, region, id }: BinRow): Labels => ({ account, region, volume: id });

function labelled(rows: readonly AuditRow[], labelsOf: (row: AuditRow) => Labels): [Labels, AuditRow[]][] {
  return [...groupedBy(rows, (row) => JSON.stringify(labelsOf(row))).values()].map((own) => [labelsOf(own[0]!), own]);
}
