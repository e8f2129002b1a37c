import { monthlyUsd } from "../aws/prices";
import type { Disk } from "./disks/disk";
import type { Resource } from "./plan/plan";

/** The gravest first. */
export const KINDS = ["data-loss", "retention-removed", "unknown", "orphan", "change"] as const;
export type Kind = (typeof KINDS)[number];

export interface Difference {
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
  /** `null` if the plan does not show how many. */
  readonly count: number | null;
  /** `count` is an upper bound. */
  readonly atMost?: boolean;
  /** The volumes, or with a smaller `count`, those among which Auto Scaling chooses. */
  readonly volumeIds?: readonly string[];
  readonly differences?: readonly Difference[];
  readonly explanation: string;
  readonly remedy?: Remedy | undefined;
  /** Where the plan terminates instances, or may: whether this is about their volumes, or their successors'. */
  readonly terminates?: "these" | "predecessors" | undefined;
  /** The loss of these volumes is expected. */
  readonly disposable?: boolean;
}

/** A finding holds nothing that the plan marks as sensitive. */
export interface Finding extends Consequence {
  readonly atMost: boolean;
  readonly volumeIds: readonly string[];
  readonly differences: readonly Difference[];
  readonly plan: string;
  readonly address: string;
  readonly device: string | null;
  readonly root: boolean;
  readonly sizeGiB: number | null;
  readonly type: string | null;
  /** Of all `count` volumes, at list prices. */
  readonly monthlyUsd: number | null;
}

export function finding(cause: Resource, disk: Disk, consequence: Consequence): Finding {
  const [sizeGiB, type] = [disk.size.shown.number || null, disk.type.shown.text ?? null];
  const { iops, throughput, id } = disk;
  const { kind, count } = consequence;
  const priced = { type, sizeGiB, iops: iops.number || null, throughput: throughput.number };
  const each = iops.sensitive || throughput.sensitive ? null : monthlyUsd(priced);
  return {
    plan: cause.plan.name,
    address: cause.address,
    device: disk.device.shown.text ?? null,
    root: disk.root,
    sizeGiB,
    type,
    monthlyUsd: each === null || count === null ? null : each * count,
    kind,
    count,
    atMost: consequence.atMost ?? false,
    volumeIds: consequence.volumeIds ?? (id.shown.text === undefined ? [] : [id.shown.text]),
    differences: consequence.differences ?? [],
    explanation: consequence.explanation,
    remedy: consequence.remedy,
    terminates: consequence.terminates,
    disposable: consequence.disposable ?? false,
  };
}
