import { type ColumnOf, type Section, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { groupedBy, sortedBy } from "../../text/order";
import { gib, usd } from "../../text/units";
import { counted, thousands } from "../../text/wording";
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
  reportAsJson,
  SIZE,
  SLOT,
  SNAPSHOT_COST_NOTE,
  snapshotsAndCost,
  VOLUME,
  VOLUME_ID,
  volumesAndCost,
} from "../report-parts";
import { accountName, type Audit, AUDIT_VERSION, rowsOf, type TagSum } from "./audit";
import { clusterCommands } from "./cleanup-commands";
import { auditMetrics } from "./metrics";
import { auditPage } from "./page";
import { auditRecords } from "./records";
import type { VolumeRow } from "./rows";
import { recycleBinSections, snapshotSections } from "./snapshot-sections";
import { outlivesTeardown, teardownCaveats } from "./teardown";
import { costOf, countOf, lostVolumes, placeColumns, unreadAccounts } from "./wording";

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
  slot: "its slot has no Auto Scaling group",
  previous: "from before a restore",
  stray: "tagged for a slot that does not use it",
  unexplained: "unexplained",
};

export const AUDIT_VIEWS: Views<Audit> = {
  document: (audit) => ({ sections: sections(audit) }),
  json: (audit) => reportAsJson({ auditVersion: AUDIT_VERSION, ...audit }),
  records: auditRecords,
  metrics: auditMetrics,
  page: auditPage,
};

function sections(audit: Audit): Section[] {
  const { volumes, missing, danglingPersistentVolumes: dangling, gp2Volumes } = audit;
  const place = placeColumns(audit);
  return [
    ...verdict(audit),
    ...noteSections(audit),
    ...tableSection("Should have survived, and is gone:", missing, [VOLUME, ...place, GROUP, DEVICE, SIZE]),
    ...tableSection(`PersistentVolumes whose disk is not in ${audit.regions.join(", ")}:`, dangling, [
      column("name", "PersistentVolume"),
      VOLUME_ID,
    ]),
    ...(dangling.length > 0
      ? [{ text: "`ivol prune` removes those that ivol registered, once it is certain that their disk is gone." }]
      : []),
    ...accountSections(audit),
    ...audit.tagKeys.flatMap((key) => tagSections(audit, key)),
    ...FATES.flatMap((fate) => fateSections(audit, fate)),
    ...previousSections(audit),
    ...(audit.cluster === null ? stoppedSections(audit) : []),
    ...tableSection("Slots:", audit.slots, [
      ...[GROUP, SLOT, ...place, column("slotState", "state"), INSTANCE],
      { title: "volumes", align: "right", cell: ({ volumeIds }) => String(volumeIds.length) },
      { ...column("reason"), optional: true },
    ]),
    ...snapshotSections(audit),
    ...recycleBinSections(audit),
    ...commandSections(audit),
    ...gp2Sections(audit),
    ...(audit.snapshots.length > 0 ? [{ text: SNAPSHOT_COST_NOTE }] : []),
    ...(volumes.length + audit.snapshots.length + audit.recycleBin.length + gp2Volumes.length > 0
      ? [priceSection(audit.prices)]
      : []),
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
    cluster === null &&
      rows.length > retained.length &&
      `Idle: ${countOf(rows)}, at ${audit.snapshots.length > 0 ? "least " : ""}${costOf(rows)} a month.`,
    retained.length > 0 ? `Retained${where}: ${volumesAndCost(retained)}.` : `No volume is retained${where}.`,
    ...teardownSentences(audit),
  ];
  return [
    ...lostVolumes(audit).map((text) => ({ text, tone: "alarming" as const })),
    { text: sentences.filter(Boolean).join(" ") },
  ];
}

/** Before a teardown, what it would leave. After it, what the same things cost. */
function teardownSentences({ teardown, volumes, snapshots, cluster }: Audit): string[] {
  if (teardown === null) return [];
  const least = `at least ${usd(teardown.minMonthlyUsd)} a month`;
  if (volumes.every(({ fate }) => fate === "retained")) {
    return snapshots.length > 0
      ? [`The cluster still has ${snapshotsAndCost(snapshots)}. In all, it costs ${least}.`]
      : [];
  }
  const kept = volumes.filter(outlivesTeardown);
  const left = [kept.length > 0 && volumesAndCost(kept), snapshots.length > 0 && snapshotsAndCost(snapshots)];
  return [
    `A teardown would delete ${counted(teardown.deletedVolumes, "volume")} and leave ${left.filter(Boolean).join(" and ") || "none"}.`,
    ...(snapshots.length > 0 ? [`After it, ${cluster} would cost ${least}.`] : []),
    ...teardownCaveats(teardown),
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
    { ...COST, cell: ({ minMonthlyUsd }) => usd(minMonthlyUsd) },
    { title: "items", align: "right", cell: ({ count }) => thousands(count) },
  ]);
}

function fateSections(audit: Audit, fate: Fate): Section[] {
  const { cluster, volumes, at } = audit;
  const fated = volumes.filter(
    ({ idle, ...volume }) => volume.fate === fate && idle !== "previous" && (cluster !== null || idle !== "stopped"),
  );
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

/** Terraform still declares these, so they go by an edit of the manifest and never by `cleanup`. */
function previousSections(audit: Audit): Section[] {
  const previous = audit.volumes.filter(({ idle }) => idle === "previous");
  const title =
    `Kept from before a restore: ${volumesAndCost(previous)}. To delete one, remove its entry from the slot's ` +
    "`previous` in the manifest, and apply.";
  const entry: ColumnOf<VolumeRow> = {
    title: "entry to remove",
    essential: true,
    cell: (row) => `generation: ${row.generation}`,
  };
  const owner = audit.cluster === null ? [column("cluster", "owner")] : [];
  return tableSection(title, previous, [VOLUME, ...placeColumns(audit), ...owner, ...volumeColumns([entry])]);
}

function commandSections(audit: Audit): Section[] {
  const { keeping, last } = clusterCommands(audit);
  return [
    { text: "To clean up, run these. Each prints its plan, and carries it out once you add --yes.", lines: keeping },
    {
      text: "To bring the bill to zero, run these last. They delete the last copies of the data. A snapshot that is shared with another account also needs --include-shared.",
      lines: last,
    },
  ].flatMap(({ text, lines }) => (lines.length > 0 ? { text, code: lines.join("\n") } : []));
}

function gp2Sections({ gp2Volumes, totals }: Audit): Section[] {
  if (gp2Volumes.length === 0) return [];
  const size = gib(gp2Volumes.reduce((sum, { sizeGiB }) => sum + sizeGiB, 0));
  const text =
    `${counted(gp2Volumes.length, "gp2 volume")} (${size}), in use or not, would cost ` +
    `${usd(totals.gp2SavingMonthlyUsd)} a month less as gp3 of the same performance. \`--format json\` lists them.`;
  return [{ text }];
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
