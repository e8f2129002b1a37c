/** The rows of an audit, as they stand in the JSON. */
import type { LastingSet } from "../backups/expiry";
import type { AuditedVolume } from "../inventory/fates";
import type { AuditedSnapshot } from "../inventory/totals";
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

export interface VolumeRow extends AuditedVolume, Attributed {}

export interface SnapshotRow extends AuditedSnapshot, Attributed {
  readonly cluster: string | null;
  readonly slot: string | null;
  /** `null` where the volumes were not all listed. */
  readonly volumeExists: boolean | null;
  /** The backup that it is part of. `lasting` says why no policy will expire that, if none will. */
  readonly backup: { readonly takenAt: Date; readonly lasting: LastingSet["reason"] | null } | null;
}

export type AuditRow = VolumeRow | SnapshotRow;

export interface SlotRow extends InAccount {
  readonly region: string;
  readonly group: string;
  readonly slot: string;
  /** `waiting`: it should run, and its volumes are not all attached. */
  readonly state: "running" | "waiting" | "paused";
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

export function madeAt(row: AuditRow): Date {
  return isVolume(row) ? row.createdAt : row.startedAt;
}
