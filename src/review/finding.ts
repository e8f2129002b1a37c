import { type Disk, monthlyUsdOf } from "./disks/disk";
import type { Resource } from "./plan/plan";

/** The gravest first. */
export const KINDS = ["data-loss", "retention-removed", "disruption", "unknown", "orphan", "change"] as const;
export type Kind = (typeof KINDS)[number];

export type FindingSubject = "volume" | "claim" | "snapshot" | "key" | "instance-store" | "resource";

/** What a finding is about, where its kind and subject don't say enough for the verdict. */
export type Topic =
  | "safeguard"
  | "new-backups"
  | "slots-down"
  | "vanished"
  | "duplicate"
  | "mount"
  | "restore"
  | "undo"
  | "move"
  | "previous"
  | "attachment"
  | "address"
  | "takeover"
  | "contested";

export interface FieldChange {
  readonly field: string;
  readonly before: string;
  readonly after: string;
}

/** A command that keeps the data. */
export interface Remedy {
  /** The sentence that leads to it, without its colon. */
  readonly advice: string;
  readonly command: string;
}

/** What a finding says beyond which volumes it is about. */
export interface Consequence {
  readonly kind: Kind;
  readonly topic?: Topic | undefined;
  /** The address of the group that has these volumes, where the finding's cause is that group's template. */
  readonly holder?: string | undefined;
  /** `volume` by default. */
  readonly subject?: FindingSubject;
  /** `null` if the plan does not show how many. */
  readonly count: number | null;
  /** `count` is an upper bound. */
  readonly atMost?: boolean;
  /** The volumes, or with a smaller `count`, those among which Auto Scaling chooses. */
  readonly volumeIds?: readonly string[];
  readonly differences?: readonly FieldChange[];
  readonly explanation: string;
  readonly remedy?: Remedy | undefined;
  /** Set if data could go with this plan: `these` volumes themselves, or the `predecessors` that they replace. */
  readonly endangers?: "these" | "predecessors" | undefined;
  /** The loss of these volumes is expected. */
  readonly disposable?: boolean;
  /** For a restore or a move: the time of the backup that the new volume starts from. */
  readonly restorePoint?: string | undefined;
  /** What each of them costs a month more than before. */
  readonly addedUsd?: number | null;
}

/** A finding holds nothing that the plan marks as sensitive. */
export interface Finding extends Omit<Consequence, "addedUsd"> {
  readonly subject: FindingSubject;
  readonly atMost: boolean;
  readonly volumeIds: readonly string[];
  readonly differences: readonly FieldChange[];
  /** The safeguards by which a loss can be undone. */
  readonly undo?: readonly ("undelete" | "backup")[];
  readonly plan: string;
  readonly address: string;
  readonly device: string | null;
  readonly root: boolean;
  readonly sizeGiB: number | null;
  readonly type: string | null;
  /** Of all `count` volumes, at list prices. */
  readonly monthlyUsd: number | null;
  /** What a change adds to the monthly cost of all `count` volumes; `null` if that is unknown, or it is no change. */
  readonly addedMonthlyUsd: number | null;
}

export function finding(cause: Resource, disk: Disk, consequence: Consequence): Finding {
  const { id } = disk;
  const { kind, count, addedUsd = null } = consequence;
  const each = monthlyUsdOf(disk);
  return {
    plan: cause.plan.name,
    address: cause.address,
    device: disk.device.shown.text ?? null,
    root: disk.root,
    sizeGiB: disk.size.shown.number || null,
    type: disk.type.shown.text ?? null,
    monthlyUsd: each === null || count === null ? null : each * count,
    addedMonthlyUsd: addedUsd === null || count === null ? null : addedUsd * count,
    kind,
    topic: consequence.topic,
    holder: consequence.holder,
    subject: consequence.subject ?? "volume",
    count,
    atMost: consequence.atMost ?? false,
    volumeIds: consequence.volumeIds ?? (id.shown.text === undefined ? [] : [id.shown.text]),
    differences: consequence.differences ?? [],
    explanation: consequence.explanation,
    remedy: consequence.remedy,
    restorePoint: consequence.restorePoint,
    endangers: consequence.endangers,
    disposable: consequence.disposable ?? false,
  };
}
