/** Backup policies, backup plans and Recycle Bin rules, in the same terms. */
import { counted } from "../../text/wording";
import type { AttributeTable } from "../plan/attributes";
import type { Resource } from "../plan/plan";
import { Value } from "../plan/value";
import type { Selector, TagPair } from "./selector";

/** One series of backups or copies, or the time for which a bin or a lock keeps data. */
export interface BackupSchedule {
  /** Empty for the only schedule that a safeguard can have. */
  readonly name: Value;
  /** For a series of copies or archived backups, where they go. */
  readonly destination?: Value;
  readonly everyHours: Value;
  /** `Infinity` if the backups are kept until someone deletes them. */
  readonly keepsHours: Value;
}

/** What a safeguard covers, and for how long. */
export interface SafeguardTerms {
  /** `backup` is a Data Lifecycle Manager policy, and `undelete` a Recycle Bin rule for volumes. */
  readonly kind: "backup" | "undelete" | "snapshot-bin" | "aws-backup" | "vault-lock";
  /** Whose tags it looks at. `resource` is the Terraform resource's own. */
  readonly matches?: "instance" | "volume" | "resource";
  /** Any one of these selects a resource. */
  readonly selectors?: readonly Selector[];
  /** A resource with any one of these tags is left out. */
  readonly exclusions?: readonly TagPair[];
  /** What else it covers, such as resource types and locations. To lose one of them is to cover less. */
  readonly includes?: readonly Value[];
  /** What else it leaves out. To gain one of them is to cover less. */
  readonly excludes?: readonly string[];
  readonly schedules: readonly BackupSchedule[];
}

/** A safeguard that is switched on, as one side of a change has it. */
export interface Safeguard extends SafeguardTerms {
  readonly resource: Resource;
}

/** How to read one resource type. */
export interface SafeguardType {
  /** `undefined` if it is switched off. */
  terms(values: Value): SafeguardTerms | undefined;
  readonly attributes: AttributeTable;
  /** Destroying the resource changes nothing in the account. */
  readonly outlivesResource?: true;
}

/** Among a safeguard's `excludes`. */
export const ROOT_VOLUMES = "root volumes";

const HOURS: Readonly<Record<string, number>> = { HOURS: 1, DAYS: 24, WEEKS: 168, MONTHS: 720, YEARS: 8760 };

/** An amount of a unit of time, in hours. It stays unknown or sensitive if the amount is. */
export function hours(amount: Value, unit: string | undefined): Value {
  return amount.unknown ? amount : amount.holding((amount.number ?? 0) * (HOURS[unit ?? "HOURS"] ?? 0) || undefined);
}

export function orElse(value: Value, fallback: number): Value {
  return value.unknown || value.number ? value : new Value(fallback);
}

/** `6 hours`, `14 days`. */
export function span(hourCount: number): string {
  if (hourCount === Infinity) return "for ever";
  if (hourCount < 1) return counted(Math.round(hourCount * 60), "minute");
  const whole = Math.round(hourCount);
  return whole % 24 === 0 ? counted(whole / 24, "day") : counted(whole, "hour");
}
