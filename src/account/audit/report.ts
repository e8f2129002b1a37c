import { type ColumnOf, type Section, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { groupedBy, sortedBy } from "../../text/order";
import { gib, usd } from "../../text/units";
import { counted, thousands } from "../../text/wording";
import { LASTING_REASONS } from "../backups/expiry";
import { type AuditedVolume, type Fate, FATES, type Reason } from "../inventory/fates";
import {
  age,
  ageColumn,
  column,
  COST,
  DEVICE,
  GROUP,
  INSTANCE,
  noteSections,
  priceSection,
  regionColumns,
  reportAsJson,
  SIZE,
  SLOT,
  snapshotColumns,
  snapshotsAndCost,
  VOLUME,
  VOLUME_ID,
  volumesAndCost,
} from "../report-parts";
import { accountName, type Audit, AUDIT_VERSION, rowsOf, type TagSum } from "./audit";
import { IDLE_KINDS, IDLE_TITLES } from "./idle";
import { auditMetrics } from "./metrics";
import { auditPage } from "./page";
import { auditRecords } from "./records";
import type { InAccount, AuditRow, SnapshotRow, VolumeRow } from "./rows";
import { costOf, countOf, lostVolumes, unreadAccounts } from "./wording";

const FATE_TITLES: Readonly<Record<Fate, string>> = {
  retained: "Retained",
  "will-be-retained": "Will be retained",
  "deleted-with-cluster": "Deleted with the cluster",
  "deleted-with-instance": "Deleted with the instance",
};

const REASONS: Readonly<Record<Reason, string>> = {
  "on-purpose": "retained on purpose",
  kubernetes: "Kubernetes volume",
  etcd: "etcd",
  slot: "a slot's volume",
  unexplained: "unexplained",
};

const BACKUP_COLUMNS: readonly ColumnOf<SnapshotRow>[] = [
  { title: "why", essential: true, cell: ({ backup }) => (backup?.lasting ? LASTING_REASONS[backup.lasting] : null) },
  GROUP,
  SLOT,
  DEVICE,
];

export const AUDIT_VIEWS: Views<Audit> = {
  document: (audit) => ({ sections: sections(audit) }),
  json: (audit) => reportAsJson({ auditVersion: AUDIT_VERSION, ...audit }),
  records: auditRecords,
  metrics: auditMetrics,
  page: auditPage,
};

function sections(audit: Audit): Section[] {
  const { volumes, missing, danglingPersistentVolumes: dangling, gp2Volumes } = audit;
  return [
    ...verdict(audit),
    ...noteSections(audit),
    ...tableSection("Should have survived, and is gone:", missing, [
      VOLUME,
      ...placeColumns(audit),
      GROUP,
      DEVICE,
      SIZE,
    ]),
    ...tableSection(`PersistentVolumes whose disk is not in ${audit.regions.join(", ")}:`, dangling, [
      column("name", "PersistentVolume"),
      VOLUME_ID,
    ]),
    ...(dangling.length > 0 ? [{ text: "`ivol prune` removes those of ours whose disk no region has." }] : []),
    ...accountSections(audit),
    ...audit.tagKeys.flatMap((key) => tagSections(audit, key)),
    ...FATES.flatMap((fate) => fateSections(audit, fate)),
    ...(audit.cluster === null ? stoppedSections(audit) : []),
    ...tableSection("Slots:", audit.slots, [
      ...[GROUP, SLOT, ...placeColumns(audit), column("state"), INSTANCE],
      { title: "volumes", align: "right", cell: ({ volumeIds }) => String(volumeIds.length) },
    ]),
    ...snapshotSections(audit),
    ...gp2Saving(audit).map((text) => ({ text })),
    ...(volumes.length + audit.snapshots.length + gp2Volumes.length > 0 ? [priceSection(audit.prices)] : []),
  ];
}

function verdict(audit: Audit): Section[] {
  const { cluster, volumes, missing, partial, notes } = audit;
  const rows = rowsOf(audit);
  if (partial) {
    const found = `Found so far: ${countOf(rows)}, at ${costOf(rows)} a month. There may be more, and a fate may be wrong.`;
    return [{ text: [...unreadAccounts(audit), found].join(" "), tone: "alarming" }];
  }
  // Where the name matched nothing, or the saved regions were not searched, the note is the only honest verdict.
  if (cluster !== null && rows.length + missing.length === 0 && notes.length > 0) return [];
  const retained = volumes.filter(({ fate }) => fate === "retained");
  const where = cluster === null ? "" : ` in ${cluster}`;
  const sentences = [
    cluster === null && rows.length > retained.length && `Idle: ${countOf(rows)}, at up to ${costOf(rows)} a month.`,
    retained.length > 0 ? `Retained${where}: ${volumesAndCost(retained)}.` : `No volume is retained${where}.`,
    cluster !== null && volumes.length > retained.length && teardown(volumes),
  ];
  return [
    ...lostVolumes(audit).map((text) => ({ text, tone: "alarming" as const })),
    { text: sentences.filter(Boolean).join(" ") },
  ];
}

function teardown(volumes: readonly AuditedVolume[]): string {
  const left = volumes.filter(({ fate }) => fate === "retained" || fate === "will-be-retained");
  const deleted = counted(volumes.length - left.length, "volume");
  return `A teardown would delete ${deleted} and leave ${left.length > 0 ? volumesAndCost(left) : "none"}.`;
}

/** The account and the region, where the audit has several. */
function placeColumns(audit: Audit): ColumnOf<Partial<InAccount> & { region: string }>[] {
  return [
    ...(audit.accounts.length > 1
      ? [{ title: "account", essential: true, cell: (row: Partial<InAccount>) => row.account ?? null }]
      : []),
    ...regionColumns(audit),
  ];
}

function accountSections(audit: Audit): Section[] {
  if (audit.accounts.length < 2) return [];
  const byAccount = groupedBy(rowsOf(audit), ({ account }) => account);
  // A second profile for one account has no region left to read.
  const distinct = audit.accounts.filter(({ regions, partial }) => partial || regions.length > 0);
  const sums = distinct.map((account) => {
    const rows = (byAccount.get(account.id) ?? []).filter(({ region }) => account.regions.includes(region));
    return { account, rows, unread: account.partial && account.regions.length === 0 };
  });
  return tableSection("By account:", sums, [
    { title: "account", cell: ({ account }) => accountName(account) },
    { ...COST, cell: ({ rows, unread }) => (unread ? "unknown" : costOf(rows)) },
    { title: "for", cell: ({ rows, unread }) => (unread ? null : countOf(rows)) },
  ]);
}

function tagSections({ byTag }: Audit, key: string): Section[] {
  const sums = byTag.filter((sum) => sum.key === key);
  return tableSection<TagSum>(`By ${key}:`, sums, [
    { title: key, cell: ({ value }) => value ?? "(not tagged)" },
    { ...COST, cell: ({ monthlyUsd }) => usd(monthlyUsd) },
    { title: "items", align: "right", cell: ({ count }) => thousands(count) },
  ]);
}

function fateSections(audit: Audit, fate: Fate): Section[] {
  const { cluster, volumes, at } = audit;
  const fated = volumes.filter((volume) => volume.fate === fate && (cluster !== null || volume.idle !== "stopped"));
  const columns = [VOLUME, ...placeColumns(audit), ...volumeColumns(fate === "retained" ? leftoverColumns(at) : [])];
  if (cluster === null) return ownerSections(FATE_TITLES[fate], fated, columns);
  // The verdict has given the sum of a cluster's retained volumes.
  return tableSection(`${FATE_TITLES[fate]}:${fate === "retained" ? "" : ` ${volumesAndCost(fated)}`}`, fated, columns);
}

function stoppedSections(audit: Audit): Section[] {
  const stopped = audit.volumes.filter(({ idle }) => idle === "stopped");
  return ownerSections("On stopped instances", stopped, [VOLUME, ...placeColumns(audit), ...volumeColumns([INSTANCE])]);
}

function ownerSections(title: string, volumes: readonly VolumeRow[], columns: ColumnOf<VolumeRow>[]): Section[] {
  return sortedBy([...groupedBy(volumes, ({ cluster }) => cluster)], ([owner]) => [owner]).flatMap(([owner, owned]) =>
    tableSection(
      `${title}, ${owner === null ? "with no owner" : `of ${owner}`}: ${volumesAndCost(owned)}`,
      owned,
      columns,
    ),
  );
}

/** With no cluster, a table for each reason why they are listed. A cluster's show their abandoned backups apart. */
function snapshotSections(audit: Audit): Section[] {
  const { cluster, snapshots, at } = audit;
  const [id, ...rest] = snapshotColumns(at);
  const owner = cluster === null ? [column("cluster", "owner")] : [];
  const byKind = groupedBy(snapshots, ({ idle }): AuditRow["idle"] =>
    cluster === null || idle === "abandoned-backup" ? idle : null,
  );
  return [...IDLE_KINDS, null].flatMap((kind) => {
    const rows = byKind.get(kind) ?? [];
    const title = `${kind === null ? "Snapshots" : IDLE_TITLES[kind]}: ${snapshotsAndCost(rows)}`;
    return tableSection(title, rows, [
      id!,
      ...placeColumns(audit),
      ...owner,
      ...rest,
      ...(kind === "abandoned-backup" ? BACKUP_COLUMNS : []),
    ]);
  });
}

function gp2Saving({ gp2Volumes, totals }: Audit): string[] {
  if (gp2Volumes.length === 0) return [];
  const size = gib(gp2Volumes.reduce((sum, { sizeGiB }) => sum + sizeGiB, 0));
  return [
    `${counted(gp2Volumes.length, "gp2 volume")} (${size}), in use or not, would cost ` +
      `${usd(totals.gp2SavingMonthlyUsd)} a month less as gp3 of the same performance. \`--format json\` lists them.`,
  ];
}

function volumeColumns(more: readonly ColumnOf<AuditedVolume>[]): ColumnOf<AuditedVolume>[] {
  return [
    ...[GROUP, SLOT, DEVICE, SIZE, column("type"), COST, ...more],
    { ...column("persistentVolume", "PersistentVolume"), optional: true },
  ];
}

function leftoverColumns(now: Date): ColumnOf<AuditedVolume>[] {
  return [
    column("zone"),
    ageColumn("createdAt", now),
    { title: "why", cell: ({ reason }) => reason && REASONS[reason] },
    {
      title: "latest snapshot",
      cell: ({ latestSnapshot: latest }) => (latest ? `${latest.id} (${age(latest.startedAt, now)})` : "none"),
    },
  ];
}
