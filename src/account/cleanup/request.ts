/** What a cleanup is asked to do, and the steps that it plans for that. */
import type { Inventory } from "../../cloud/records";
import { UserError } from "../../text/user-error";
import { listed } from "../../text/wording";
import type { AuditedVolume, Evidence } from "../inventory/fates";
import type { AuditedSnapshot } from "../inventory/totals";
import type { Hold } from "./holds";
import type { SnapshotHold } from "./snapshot-holds";

export interface CleanupRequest {
  readonly evidence: Evidence;
  /** With no `snapshotIds`, `snapshots` means the safety snapshots that earlier runs took. */
  readonly subject: "volumes" | "snapshots" | "backups";
  readonly volumeIds: readonly string[];
  readonly snapshotIds: readonly string[];
  readonly groups: readonly string[];
  /** Only what was created by this time, as `Date.now()` counts. */
  readonly createdBy: number;
  readonly takeSnapshots: boolean;
  /** Lifts the hold on the newest backup of each slot and volume. */
  readonly includeNewest: boolean;
  /** Lifts the hold on snapshots that are shared with other accounts. */
  readonly includeShared: boolean;
  /** How long a run may wait for snapshots in all. */
  readonly timeoutMs: number;
}

/** `planned` until it is carried out. `gone`: something else deleted it first. */
export type CleanupOutcome = "planned" | "deleted" | "skipped" | "gone" | "failed";

export interface VolumeStep extends AuditedVolume {
  readonly outcome: CleanupOutcome;
  readonly hold: Hold | null;
  /** The complete safety snapshot that this run took of it. */
  readonly snapshotId: string | null;
}

/**
 * `taken` is a complete safety snapshot of one of the volumes, and `incomplete` one that had failed or was still
 * pending when the run last saw it. The other outcomes are those of a snapshot to delete.
 */
export interface SnapshotStep extends AuditedSnapshot {
  readonly outcome: CleanupOutcome | "taken" | "incomplete";
  readonly hold: SnapshotHold | null;
  /** The image, template, volume, tool or accounts that hold it. */
  readonly usedBy: string | null;
  /** With `--backups`, the backup that it is deleted with. Its id is that of its first snapshot. */
  readonly backup: { readonly id: string; readonly takenAt: Date; readonly slot: string | null } | null;
}

export interface RegionPlan {
  readonly inventory: Inventory;
  readonly volumes: readonly VolumeStep[];
  readonly snapshots: readonly SnapshotStep[];
  /** All that matched, before `--group` and `--older-than` narrowed it. */
  readonly foundIds: readonly string[];
  /** The failures beyond those of the inventory. */
  readonly failures: readonly string[];
}

export function isWanted({ groups, createdBy }: CleanupRequest, group: string | null, createdAt: Date): boolean {
  return (groups.length === 0 || (group !== null && groups.includes(group))) && +createdAt <= createdBy;
}

export function refuseUnrelated(
  unrelated: readonly { id: string }[],
  { failures }: Inventory,
  { cluster }: Evidence,
): void {
  if (cluster === undefined || unrelated.length === 0 || failures.length > 0) return;
  const ids = unrelated.map(({ id }) => id);
  throw new UserError(
    `Nothing ties ${listed(ids, "or")} to the cluster ${cluster}. Check the ids, or leave out --cluster. Nothing was deleted.`,
  );
}
