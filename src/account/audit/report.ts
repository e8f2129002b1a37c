import { type ColumnOf, type Section, type Table, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { groupedBy, sortedBy } from "../../text/order";
import { counted } from "../../text/wording";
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
  snapshotColumns,
  snapshotsAndCost,
  VOLUME,
  VOLUME_ID,
  volumesAndCost,
} from "../report-parts";
import { type Audit, AUDIT_VERSION } from "./audit";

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

export const AUDIT_VIEWS: Views<Audit> = {
  document: (audit) => ({ sections: sections(audit) }),
  json: (audit) => reportAsJson({ auditVersion: AUDIT_VERSION, ...audit }),
  records,
};

function sections(audit: Audit): Section[] {
  const { volumes, snapshots, missing, danglingPersistentVolumes: dangling, at } = audit;
  return [
    ...verdict(audit),
    ...noteSections(audit),
    ...tableSection("Should have survived, and is gone:", missing, [VOLUME, GROUP, DEVICE, SIZE]),
    ...tableSection(`PersistentVolumes whose disk is not in ${audit.regions.join(", ")}:`, dangling, [
      column("name", "PersistentVolume"),
      VOLUME_ID,
    ]),
    ...(dangling.length > 0 ? [{ text: "`ivol prune` removes those of ours whose disk no region has." }] : []),
    ...FATES.flatMap((fate) => fateSections(audit, fate)),
    ...tableSection("Slots:", audit.slots, [
      ...[GROUP, SLOT, column("state"), INSTANCE],
      { title: "volumes", align: "right", cell: ({ volumeIds }) => String(volumeIds.length) },
    ]),
    ...tableSection(`Snapshots: ${snapshotsAndCost(snapshots)}`, snapshots, snapshotColumns(at)),
    ...(volumes.length + snapshots.length > 0 ? [priceSection(audit.prices)] : []),
  ];
}

function verdict({ cluster, volumes, missing, partial, notes }: Audit): Section[] {
  if (partial) {
    const found = `Found so far: ${counted(volumes.length, "volume")}. There may be more, and a fate may be wrong.`;
    return [{ text: `This audit is partial. ${found}`, tone: "alarming" as const }];
  }
  // Where the name matched nothing, or the saved regions were not searched, the note is the only honest verdict.
  if (volumes.length + missing.length === 0 && notes.length > 0) return [];
  const retained = volumes.filter(({ fate }) => fate === "retained");
  const where = cluster === null ? "" : ` in ${cluster}`;
  const now = retained.length > 0 ? `Retained${where}: ${volumesAndCost(retained)}.` : `No volume is retained${where}.`;
  const isPreview = cluster !== null && volumes.length > retained.length;
  const lost = `${counted(missing.length, "volume")} that should have survived ${missing.length > 1 ? "are" : "is"} gone.`;
  return [
    ...(missing.length > 0 ? [{ text: lost, tone: "alarming" as const }] : []),
    { text: isPreview ? `${now} ${teardown(volumes)}` : now },
  ];
}

function teardown(volumes: readonly AuditedVolume[]): string {
  const left = volumes.filter(({ fate }) => fate === "retained" || fate === "will-be-retained");
  const deleted = counted(volumes.length - left.length, "volume");
  return `A teardown would delete ${deleted} and leave ${left.length > 0 ? volumesAndCost(left) : "none"}.`;
}

/** One table, or with no cluster one for each owner. */
function fateSections({ cluster, volumes, at }: Audit, fate: Fate): Section[] {
  const fated = volumes.filter((volume) => volume.fate === fate);
  const byOwner = groupedBy(fated, (volume) => cluster ?? volume.cluster);
  return sortedBy([...byOwner], ([owner]) => [owner]).flatMap(([owner, owned]) => {
    const whose = cluster !== null ? "" : owner === null ? ", with no owner" : `, of ${owner}`;
    // The verdict has given the sum of a cluster's retained volumes.
    const sum = fate === "retained" && cluster !== null ? "" : ` ${volumesAndCost(owned)}`;
    return tableSection(`${FATE_TITLES[fate]}${whose}:${sum}`, owned, volumeColumns(fate, at));
  });
}

function volumeColumns(fate: Fate, now: Date): ColumnOf<AuditedVolume>[] {
  const leftover: ColumnOf<AuditedVolume>[] = [
    column("zone"),
    ageColumn("createdAt", now),
    { title: "why", cell: ({ reason }) => reason && REASONS[reason] },
    {
      title: "latest snapshot",
      cell: ({ latestSnapshot: latest }) => (latest ? `${latest.id} (${age(latest.startedAt, now)})` : "none"),
    },
  ];
  return [
    ...[VOLUME, GROUP, SLOT, DEVICE, SIZE, column("type"), COST],
    ...(fate === "retained" ? leftover : []),
    { ...column("persistentVolume", "PersistentVolume"), optional: true },
  ];
}

const CSV_COLUMNS = [
  ...["kind", "id", "region", "fate", "reason", "cluster", "group", "slot", "device", "instanceId", "volumeId", "zone"],
  ...["sizeGiB", "type", "iops", "throughput", "createdAt", "latestSnapshot", "persistentVolume", "monthlyUsd"],
  ...["prices", "partial"],
];

/** One table, in which `kind` tells volumes from snapshots and from what is gone. */
function records(audit: Audit): Table {
  type Row = Readonly<Record<string, string | number | Date | null | undefined>>;
  const prices = `list ${audit.prices.region} ${audit.prices.date}`;
  const priced = ({ monthlyUsd }: { monthlyUsd: number | null }): Row => ({
    monthlyUsd: monthlyUsd?.toFixed(2) ?? "unknown",
    prices,
  });
  const rows: Row[] = [
    ...audit.volumes.map((each) => ({
      kind: "volume",
      ...each,
      latestSnapshot: each.latestSnapshot?.id,
      ...priced(each),
    })),
    ...audit.snapshots.map((each) => ({ kind: "snapshot", ...each, createdAt: each.startedAt, ...priced(each) })),
    ...audit.missing.map((each) => ({ kind: "missing", ...each, fate: null })),
    ...audit.danglingPersistentVolumes.map(({ name, volumeId }) => ({
      kind: "dangling",
      id: volumeId,
      persistentVolume: name,
    })),
  ];
  const cell = (value: Row[string]): string => (value instanceof Date ? value.toISOString() : String(value ?? ""));
  return {
    columns: CSV_COLUMNS.map((title) => ({ title })),
    rows: rows.map((row) => CSV_COLUMNS.map((key) => (key === "partial" ? String(audit.partial) : cell(row[key])))),
  };
}
