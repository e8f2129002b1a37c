/** The rows of an audit, as they stand in the JSON. */
import type { LastingSet } from "../backups/expiry";
import type { AuditedVolume } from "../inventory/fates";
import type { AuditedSnapshot, Billed } from "../inventory/totals";
import type { SlotState } from "../slots/condition";
import type { Idle } from "./idle";

export interface InAccount {
  readonly account: string | null;
}

interface Attributed extends InAccount {
  /** `null` for what serves a running instance. */
  readonly idle: Idle | null;
  /** The value of each key that `--by-tag` names. */
  readonly tags: Readonly<Record<string, string | null>>;
}

export interface VolumeRow extends AuditedVolume, Attributed {
  /** For a slot's volume, whether Terraform takes a snapshot before it deletes it. */
  readonly finalSnapshot: boolean | null;
}

export interface SnapshotRow extends AuditedSnapshot, Attributed {
  readonly cluster: string | null;
  readonly slot: string | null;
  /** `null` where the volumes were not all listed. */
  readonly volumeExists: boolean | null;
  readonly isCopy: boolean;
  /** Whether `cleanup` took it before it deleted the volume. */
  readonly isSafetySnapshot: boolean;
  readonly backup: BackupOfSnapshot | null;
}

export interface BackupOfSnapshot {
  /** The id of its first snapshot. */
  readonly id: string;
  readonly takenAt: Date;
  /** Why no policy will expire it, if none will. */
  readonly lasting: LastingSet["reason"] | null;
  /** A recovery would start from it, so `cleanup` holds it. */
  readonly newest: boolean;
}

/** A deleted volume that is billed until it leaves the Recycle Bin. */
export interface BinRow extends InAccount, Billed, Pick<AuditedVolume, "id" | "region" | "zone" | "type"> {
  /** The Recycle Bin returns no tags, so this is known only from a saved audit or from the volume's snapshots. */
  readonly cluster: string | null;
  readonly deletedAt: Date;
  readonly expiresAt: Date;
}

export type AuditRow = VolumeRow | SnapshotRow;

export interface SlotRow extends InAccount {
  readonly region: string;
  readonly group: string;
  readonly slot: string;
  /** `waiting` is a slot whose `slotState` is `starting` or `down`. */
  readonly state: "running" | "waiting" | "paused";
  readonly slotState: SlotState;
  readonly reason: string | null;
  readonly instanceId: string | null;
  readonly volumeIds: readonly string[];
}

/** A gp2 volume that would cost less as gp3, with the `iops` and `throughput` that would match it. */
export interface Gp2Row extends InAccount, Pick<AuditedVolume, "id" | "region" | "sizeGiB"> {
  readonly iops: number;
  readonly throughput: number;
  readonly savingMonthlyUsd: number;
}

export function isVolume(row: AuditRow): row is VolumeRow {
  return "fate" in row;
}

/** The figure that reports lead with: a volume's cost, or a snapshot's share of the least that its volume's snapshots cost. */
export function leastCost(row: AuditRow): Billed {
  return { sizeGiB: row.sizeGiB, monthlyUsd: isVolume(row) ? row.monthlyUsd : row.minMonthlyUsd };
}

export function createdAtOf(row: AuditRow): Date {
  return isVolume(row) ? row.createdAt : row.startedAt;
}
