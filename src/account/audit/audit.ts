/** Puts the regions' audits together. */
import { type SnapshotCost, sumOfCosts } from "../../aws/snapshot-cost";
import type { Account, AccountReading } from "../../cloud/records";
import { groupedBy, sortedBy } from "../../text/order";
import { completeness } from "../failures";
import type { Coverage } from "../inventory/coverage";
import type { Evidence, SavedVolume } from "../inventory/fates";
import type { PriceLabel, PriceSource } from "../inventory/price-book";
import { totalOf, type Totals, totalsOf } from "../inventory/totals";
import { notesOn } from "./notes";
import type { AuditRequest, RegionAudit } from "./region";
import {
  type AuditRow,
  type BinRow,
  type Gp2Row,
  leastCost,
  type SlotRow,
  type SnapshotRow,
  type VolumeRow,
} from "./rows";
import { type Teardown, teardownOf } from "./teardown";

/** Of the JSON, which `--save` stores. */
export const AUDIT_VERSION = 1;

export interface AuditedAccount extends Account {
  readonly regions: readonly string[];
  readonly partial: boolean;
}

export interface AuditTotals extends Totals {
  readonly stoppedMonthlyUsd: number | null;
  readonly otherSnapshotsMonthlyUsd: number;
  /** Of every volume and snapshot that the audit lists. */
  readonly listedMonthlyUsd: number | null;
  /** The same, with the snapshots at the least that they can cost. */
  readonly minListedMonthlyUsd: number | null;
  readonly recycleBinMonthlyUsd: number | null;
  readonly gp2SavingMonthlyUsd: number;
}

/** The listed volumes and snapshots that have one value of a tag, or with `null` none. */
export interface TagSum {
  readonly key: string;
  readonly value: string | null;
  readonly count: number;
  readonly monthlyUsd: number | null;
  readonly minMonthlyUsd: number | null;
}

export interface Audit extends Coverage {
  readonly cluster: string | null;
  readonly at: Date;
  readonly accounts: readonly AuditedAccount[];
  readonly volumes: readonly VolumeRow[];
  readonly snapshots: readonly SnapshotRow[];
  readonly snapshotCost: SnapshotCost;
  readonly slots: readonly SlotRow[];
  readonly recycleBin: readonly BinRow[];
  /** Only for a cluster. */
  readonly teardown: Teardown | null;
  /** The path given with `--since`. */
  readonly since: string | null;
  /** Volumes that the saved audit expected to survive, and that are gone. */
  readonly missing: readonly SavedVolume[];
  readonly danglingPersistentVolumes: readonly { readonly name: string; readonly volumeId: string }[];
  readonly gp2Volumes: readonly Gp2Row[];
  readonly totals: AuditTotals;
  readonly tagKeys: readonly string[];
  readonly byTag: readonly TagSum[];
  readonly prices: PriceLabel;
  readonly pricesByRegion: Readonly<Record<string, PriceSource>>;
}

/** A cluster's volumes and snapshots; with no cluster, all that serve no running instance. */
export function audit(readings: readonly AccountReading<RegionAudit>[], request: AuditRequest, now: Date): Audit {
  const { evidence, tagKeys } = request;
  const { cluster, prices, persistentVolumes } = evidence;
  const found = readings.flatMap(({ regions }) => regions);
  const regions = [...new Set(found.map(({ region }) => region))];
  const volumes = found.flatMap((region) => region.volumes);
  const snapshots = found.flatMap((region) => region.snapshots);
  const recycleBin = found.flatMap((region) => region.recycleBin);
  const gp2Volumes = found.flatMap((region) => region.gp2Volumes);
  const existing = new Set(found.flatMap((region) => region.existing));
  const unread = [...failuresOf(readings), ...unsearchedAccounts(readings, evidence)];
  const failures = [...new Set([...unread, ...prices.failures])];
  const dangling = [...persistentVolumes].filter(([volumeId]) => unread.length === 0 && !existing.has(volumeId));
  const priced = [...new Set([...volumes, ...snapshots, ...recycleBin, ...gp2Volumes].map(({ region }) => region))];
  return {
    cluster: cluster ?? null,
    at: now,
    regions,
    ...completeness(failures),
    notes: notesOn(found, request, unread.length > 0),
    accounts: readings.map(auditedAccount),
    volumes,
    snapshots,
    snapshotCost: sumOfCosts(snapshots),
    slots: found.flatMap((region) => region.slots),
    recycleBin,
    teardown: cluster === undefined ? null : teardownOf(volumes, snapshots, prices),
    since: evidence.savedPath ?? null,
    missing: missingFrom(readings, evidence, existing),
    danglingPersistentVolumes: dangling.map(([volumeId, name]) => ({ name, volumeId })),
    gp2Volumes,
    totals: auditTotals(found),
    tagKeys,
    byTag: tagKeys.flatMap((key) => sumsByTag(key, [...volumes, ...snapshots])),
    prices: prices.label(priced),
    pricesByRegion: Object.fromEntries(priced.map((region) => [region, prices.sourceIn(region)])),
  };
}

/** Whether there is something to act on. */
export function hasFindings({ volumes, missing, danglingPersistentVolumes }: Audit): boolean {
  return volumes.some(({ fate }) => fate === "retained") || missing.length + danglingPersistentVolumes.length > 0;
}

export function rowsOf({ volumes, snapshots }: Audit): AuditRow[] {
  return [...volumes, ...snapshots];
}

/** `123456789012 (payments)`. */
export function accountName({ id, name, profile }: Account): string {
  const known = name ?? (profile === null ? null : `profile ${profile}`);
  return id === null ? (known ?? "unknown") : known === null ? id : `${id} (${known})`;
}

function auditedAccount({ account, regions, failure }: AccountReading<RegionAudit>): AuditedAccount {
  const partial = failure !== undefined || regions.some(({ failures }) => failures.length > 0);
  return { ...account, regions: regions.map(({ region }) => region), partial };
}

function failuresOf(readings: readonly AccountReading<RegionAudit>[]): string[] {
  return readings.flatMap(({ account, regions, failure }) =>
    [failure ?? [], ...regions.map(({ failures }) => failures)]
      .flat()
      .map((text) => (readings.length > 1 ? `${accountName(account)}: ${text}` : text)),
  );
}

/** With another account's credentials, an audit would find none of the saved volumes, and no fault either. */
function unsearchedAccounts(readings: readonly AccountReading<RegionAudit>[], { saved }: Evidence): string[] {
  const searched = new Set(readings.map(({ account }) => account.id));
  return [...new Set([...saved.values()].map(({ account }) => account))]
    .filter((account) => account && !searched.has(account) && !searched.has(null))
    .map((account) => `The saved audit has volumes in the account ${account}, which was not read. Check --profile.`);
}

/** Whether a saved volume would be in this region. Where either lacks the account, any account's counts. */
export function isPlaceOf(volume: SavedVolume, { account, region }: RegionAudit): boolean {
  return volume.region === region && (!volume.account || account === null || volume.account === account);
}

/** The saved survivors that are gone, and that `cleanup` did not delete. */
function missingFrom(
  readings: readonly AccountReading<RegionAudit>[],
  { saved }: Evidence,
  existing: ReadonlySet<string>,
): SavedVolume[] {
  const found = readings.flatMap(({ regions }) => regions);
  const cleanedUp = new Set(found.flatMap((region) => region.cleanedUp));
  const enteredAll = readings.every(({ failure }) => failure === undefined);
  const wasLookedFor = (volume: SavedVolume): boolean => {
    const places = found.filter((region) => isPlaceOf(volume, region));
    return (
      places.length > 0 && places.every(({ failures }) => failures.length === 0) && (enteredAll || !!volume.account)
    );
  };
  return [...saved.values()]
    .filter(({ id, fate }) => (fate === "will-be-retained" || fate === "retained") && !existing.has(id))
    .filter((volume) => !cleanedUp.has(volume.id) && wasLookedFor(volume));
}

function auditTotals(found: readonly RegionAudit[]): AuditTotals {
  const volumes = found.flatMap((region) => region.volumes);
  const snapshots = found.flatMap((region) => region.snapshots);
  const totals = totalsOf(volumes, snapshots);
  const otherSnapshotsMonthlyUsd = found.reduce((sum, region) => sum + region.otherSnapshotsUsd, 0);
  return {
    ...totals,
    snapshotsMonthlyUsd: Math.max(0, totals.snapshotsMonthlyUsd - otherSnapshotsMonthlyUsd),
    stoppedMonthlyUsd: totalOf(volumes.filter(({ idle }) => idle === "stopped")),
    otherSnapshotsMonthlyUsd,
    listedMonthlyUsd: totalOf([...volumes, ...snapshots]),
    minListedMonthlyUsd: totalOf([...volumes, ...snapshots].map(leastCost)),
    recycleBinMonthlyUsd: totalOf(found.flatMap((region) => region.recycleBin)),
    gp2SavingMonthlyUsd: found.flatMap((each) => each.gp2Volumes).reduce((sum, row) => sum + row.savingMonthlyUsd, 0),
  };
}

/** The most expensive first. */
function sumsByTag(key: string, rows: readonly AuditRow[]): TagSum[] {
  return sortedBy([...groupedBy(rows, ({ tags }) => tags[key] ?? null)], ([value]) => [value])
    .map(([value, own]) => ({
      key,
      value,
      count: own.length,
      monthlyUsd: totalOf(own),
      minMonthlyUsd: totalOf(own.map(leastCost)),
    }))
    .sort((a, b) => (b.minMonthlyUsd ?? Number.MAX_VALUE) - (a.minMonthlyUsd ?? Number.MAX_VALUE));
}
