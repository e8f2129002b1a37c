/** Backup policies and Recycle Bin rules, in the same terms. */
import { counted } from "../../text/wording";
import type { Resource } from "../plan/plan";
import type { Value } from "../plan/value";

export type TagPair = readonly [key: string | undefined, value: string | undefined];

/** A safeguard that is switched on, as one side of a change has it. */
export interface Safeguard {
  readonly resource: Resource;
  readonly kind: "backup" | "undelete";
  /** Whose tags it looks at. */
  readonly matches: "instance" | "volume";
  /** Any one of these selects. With none, it covers its whole region. */
  readonly targets: readonly TagPair[];
  readonly exclusions: readonly TagPair[];
  readonly coversRoot: boolean;
  /** How long it keeps data, where the plan shows that. */
  readonly keepsHours: number | undefined;
  readonly everyHours: number | undefined;
}

type Settings = Omit<Safeguard, "resource">;

const HOURS: Readonly<Record<string, number>> = { HOURS: 1, DAYS: 24, WEEKS: 168, MONTHS: 720, YEARS: 8760 };

function hours(amount: Value, unit: Value): number | undefined {
  return (amount.shown.number ?? 0) * (HOURS[unit.text ?? "HOURS"] ?? 0) || undefined;
}

const TYPES: Readonly<Record<string, (values: Value) => Settings | undefined>> = {
  aws_dlm_lifecycle_policy(values) {
    const details = values.block("policy_details");
    const [targets, schedules] = [details.at("target_tags"), details.at("schedule").items];
    if ((values.at("state").text ?? "ENABLED") !== "ENABLED" || schedules.length === 0) return undefined;
    const spans = schedules.map((schedule) => {
      const [create, retain] = [schedule.block("create_rule"), schedule.block("retain_rule")];
      const every = hours(create.at("interval"), create.at("interval_unit"));
      const byCount = (retain.at("count").shown.number ?? 0) * (every ?? 0) || undefined;
      return { every, keeps: byCount ?? hours(retain.at("interval"), retain.at("interval_unit")) };
    });
    const ofAll = (pick: typeof Math.min, key: "every" | "keeps"): number | undefined =>
      pick(...spans.map((span) => span[key] ?? NaN)) || undefined;
    return {
      kind: "backup",
      matches: details.at("resource_types").at(0).text === "INSTANCE" ? "instance" : "volume",
      // A policy never covers a whole region, so one whose tags are not known matches nothing.
      targets: [[undefined, undefined], ...pairsOf(targets)],
      exclusions: [],
      coversRoot: details.block("parameters").at("exclude_boot_volume").flag !== true,
      keepsHours: ofAll(Math.max, "keeps"),
      everyHours: ofAll(Math.min, "every"),
    };
  },
  aws_rbin_rule(values) {
    if (values.at("resource_type").text !== "EBS_VOLUME") return undefined;
    const pairs = (attribute: string): TagPair[] =>
      values.at(attribute).items.map((tag) => [tag.at("resource_tag_key").text, tag.at("resource_tag_value").text]);
    const period = values.block("retention_period");
    return {
      kind: "undelete",
      matches: "volume",
      targets: pairs("resource_tags"),
      exclusions: pairs("exclude_resource_tags"),
      coversRoot: true,
      keepsHours: hours(period.at("retention_period_value"), period.at("retention_period_unit")),
      everyHours: undefined,
    };
  },
};

export const SAFEGUARD_TYPES = Object.keys(TYPES);

export function safeguardOf(resource: Resource, side: "before" | "after"): Safeguard | undefined {
  const settings = resource[side].exists ? TYPES[resource.type]?.(resource[side]) : undefined;
  return settings && { resource, ...settings };
}

export function pairsOf(tags: Value): TagPair[] {
  return tags.keys.map((key) => [key, tags.at(key).text]);
}

/** `6 hours`, `14 days`. */
export function span(hourCount: number): string {
  return hourCount % 24 === 0 ? counted(hourCount / 24, "day") : counted(hourCount, "hour");
}
