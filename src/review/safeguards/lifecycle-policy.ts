/** A policy of Data Lifecycle Manager: one with schedules, a default policy, or one that copies shared snapshots. */
import { counted } from "../../text/wording";
import { within } from "../plan/attributes";
import { Value } from "../plan/value";
import { cronInterval } from "./cron";
import { type BackupSchedule, hours, orElse, ROOT_VOLUMES, type SafeguardType } from "./safeguard";
import { anyOf, pairsOf } from "./selector";

const DETAILS = "policy_details";
const SCHEDULE = `${DETAILS}.schedule`;
const AGE = ["interval", "interval_unit"];

export const LIFECYCLE_POLICY: SafeguardType = {
  terms(values) {
    if (values.at("state").text === "DISABLED") return undefined;
    const details = values.block(DETAILS);
    const [defaultType, exclusions] = [values.at("default_policy"), details.block("exclusions")];
    const isDefault = defaultType.text !== undefined;
    const types = isDefault ? [defaultType] : details.at("resource_types").items;
    const leavesOutRoot =
      details.block("parameters").at("exclude_boot_volume").flag ?? exclusions.at("exclude_boot_volumes").flag;
    const locations = details.at("resource_locations");
    return {
      kind: "backup",
      matches: types[0]?.text === "INSTANCE" ? "instance" : "volume",
      selectors: isDefault ? [{ tags: [] }] : anyOf(pairsOf(details.at("target_tags"))),
      exclusions: pairsOf(exclusions.at("exclude_tags")),
      includes: [
        ...types,
        ...(locations.hasItems ? locations.items : [new Value("CLOUD")]),
        ...details.block("event_source").block("parameters").at("snapshot_owner").items,
      ],
      excludes: [
        ...(leavesOutRoot ? [ROOT_VOLUMES] : []),
        ...(details.at("extend_deletion").flag ? ["the last backup of a deleted volume"] : []),
        ...exclusions.at("exclude_volume_types").items.map(({ text }) => `${text} volumes`),
      ],
      schedules: [
        ...(isDefault ? [defaultSchedule(details)] : details.at("schedule").items.flatMap(schedulesOf)),
        ...details
          .block("action")
          .at("cross_region_copy")
          .items.map((copy) => copyOf(copy, Value.NONE, Value.NONE)),
      ],
    };
  },
  attributes: {
    read: [
      ...["state", "default_policy"],
      ...within(DETAILS, "resource_types", "resource_locations", "target_tags", "parameters.exclude_boot_volume"),
      ...within(DETAILS, "create_interval", "retain_interval", "extend_deletion"),
      ...within(`${DETAILS}.exclusions`, "exclude_boot_volumes", "exclude_tags", "exclude_volume_types"),
      ...within(`${DETAILS}.action.cross_region_copy`, "target", ...within("retain_rule", ...AGE)),
      `${DETAILS}.event_source.parameters.snapshot_owner`,
      ...within(SCHEDULE, "name", ...within("create_rule", "cron_expression", ...AGE)),
      ...within(`${SCHEDULE}.retain_rule`, "count", ...AGE),
      ...within(`${SCHEDULE}.archive_rule.archive_retain_rule.retention_archive_tier`, "count", ...AGE),
      ...within(`${SCHEDULE}.cross_region_copy_rule`, "target", "target_region", ...within("retain_rule", ...AGE)),
    ],
    harmless: {
      "It describes the policy.": [
        ...["id", "arn", "description", "tags", "tags_all"],
        ...within(DETAILS, "policy_language", "resource_type", "action.name"),
      ],
      "It says how a backup is taken, tagged or encrypted, and not whether.": [
        "execution_role_arn",
        ...within(DETAILS, "copy_tags", "parameters.no_reboot", "action.cross_region_copy.encryption_configuration"),
        ...within(SCHEDULE, "copy_tags", "tags_to_add", "variable_tags"),
        ...within(`${SCHEDULE}.create_rule`, "times", "location", "scripts"),
        ...within(`${SCHEDULE}.cross_region_copy_rule`, "cmk_arn", "copy_tags", "encrypted"),
      ],
      "It says how a backup can be used while it is kept.": within(
        SCHEDULE,
        ...["deprecate_rule", "fast_restore_rule", "share_rule", "cross_region_copy_rule.deprecate_rule"],
      ),
    },
    doubtful: [
      "region",
      ...within(DETAILS, "policy_type", "event_source.type"),
      ...within(`${DETAILS}.event_source.parameters`, "description_regex", "event_type"),
    ],
  },
};

function defaultSchedule(details: Value): BackupSchedule {
  return {
    name: Value.NONE,
    everyHours: hours(orElse(details.at("create_interval"), 1), "DAYS"),
    keepsHours: hours(orElse(details.at("retain_interval"), 7), "DAYS"),
  };
}

/** A schedule's own backups, its archive and its copies. */
function schedulesOf(schedule: Value): BackupSchedule[] {
  const [name, create] = [schedule.at("name"), schedule.block("create_rule")];
  const cron = create.at("cron_expression");
  const everyHours = cron.exists ? cronInterval(cron) : hours(create.at("interval"), "HOURS");
  const archive = schedule.block("archive_rule").block("archive_retain_rule").block("retention_archive_tier");
  return [
    { name, everyHours, keepsHours: retention(schedule.block("retain_rule"), everyHours) },
    ...(archive.exists
      ? [{ name, destination: new Value("the archive"), everyHours, keepsHours: retention(archive, everyHours) }]
      : []),
    ...schedule.at("cross_region_copy_rule").items.map((copy) => copyOf(copy, name, everyHours)),
  ];
}

function copyOf(copy: Value, name: Value, everyHours: Value): BackupSchedule {
  const destination = copy.at("target").exists ? copy.at("target") : copy.at("target_region");
  return {
    name,
    destination,
    everyHours,
    keepsHours: orElse(retention(copy.block("retain_rule"), everyHours), Infinity),
  };
}

/** A rule keeps backups by their number or by their age. */
function retention(rule: Value, everyHours: Value): Value {
  const count = rule.at("count");
  if (count.unknown) return count;
  if (!count.number) return hours(rule.at("interval"), rule.at("interval_unit").text);
  if (everyHours.unknown) return everyHours;
  return count.holding(everyHours.number ? count.number * everyHours.number : counted(count.number, "backup"));
}
