/** AWS Backup: a plan says when and for how long, a selection says what, and a vault's lock says at least how long. */
import { within } from "../plan/attributes";
import { Value } from "../plan/value";
import { cronInterval } from "./cron";
import { type BackupSchedule, hours, orElse, type SafeguardType } from "./safeguard";
import type { Selector, TagPair } from "./selector";

/** These conditions are compared with each other, but not matched against tags. */
const PATTERN_CONDITIONS = ["string_like", "string_not_like"];
const CONDITIONS = ["string_equals", "string_not_equals", ...PATTERN_CONDITIONS];

export const BACKUP_PLAN: SafeguardType = {
  terms: (values) => ({
    kind: "aws-backup",
    includes: values
      .at("rule")
      .items.flatMap((rule) => (rule.at("enable_continuous_backup").flag ? new Value("continuous backups") : [])),
    schedules: values.at("rule").items.flatMap(schedulesOf),
  }),
  attributes: {
    read: within(
      "rule",
      ...["rule_name", "schedule", "enable_continuous_backup", "target_logically_air_gapped_backup_vault_arn"],
      ...["lifecycle.delete_after", "copy_action.destination_vault_arn", "copy_action.lifecycle.delete_after"],
    ),
    harmless: {
      "It describes the plan.": ["id", "arn", "name", "version", "tags", "tags_all"],
      "It says how a backup is taken, tagged or scanned, and not whether.": [
        ...["advanced_backup_setting", "scan_setting"],
        ...within("rule", "start_window", "completion_window", "schedule_expression_timezone"),
        ...within("rule", "recovery_point_tags", "scan_action"),
      ],
      "It says where a backup is stored while it is kept.": [
        "rule.target_vault_name",
        ...["rule.lifecycle", "rule.copy_action.lifecycle"].flatMap((block) =>
          within(block, "cold_storage_after", "opt_in_to_archive_for_supported_resources"),
        ),
      ],
    },
    doubtful: ["region"],
  },
};

/** A rule with no schedule runs once a day, and one with no lifecycle keeps its backups. */
function schedulesOf(rule: Value): BackupSchedule[] {
  const everyHours = rule.at("schedule").exists ? cronInterval(rule.at("schedule")) : new Value(24);
  const series = (owner: Value, destination?: Value): BackupSchedule => {
    const days = owner.block("lifecycle").at("delete_after");
    const keepsHours = days.unknown || (days.number ?? 0) > 0 ? hours(days, "DAYS") : new Value(Infinity);
    return { name: rule.at("rule_name"), destination, everyHours, keepsHours };
  };
  const airGapped = rule.at("target_logically_air_gapped_backup_vault_arn");
  return [
    series(rule),
    ...(airGapped.exists ? [series(rule, airGapped)] : []),
    ...rule.at("copy_action").items.map((copy) => series(copy, copy.at("destination_vault_arn"))),
  ];
}

/** A resource is selected if it has one of the ARNs or one of the tags, and also meets every condition. */
export const BACKUP_SELECTION: SafeguardType = {
  terms(values) {
    const pairs = (list: Value): TagPair[] =>
      list.items.map((tag) => [tag.at("key").text?.replace(/^aws:ResourceTag\//, ""), tag.at("value").text]);
    const conditions = (test: string): TagPair[] =>
      values.at("condition").items.flatMap((each) => pairs(each.at(test)));
    const [arns, tags] = [values.at("resources"), values.at("selection_tag")];
    const required = conditions("string_equals");
    const named: Selector[] = [
      ...arns.items.map((arn) => ({ arn, tags: required })),
      ...pairs(tags).map((tag) => ({ tags: [tag, ...required] })),
    ];
    return {
      kind: "aws-backup",
      matches: "resource",
      // A selection that names no ARN and no tag starts from every resource.
      selectors: named.length > 0 || arns.unknown || tags.unknown ? named : [{ tags: required }],
      exclusions: conditions("string_not_equals"),
      excludes: [
        ...values.at("not_resources").items.map(({ text }) => String(text)),
        ...PATTERN_CONDITIONS.flatMap((test) => conditions(test).map((pair) => JSON.stringify([test, pair]))),
      ],
      schedules: [],
    };
  },
  attributes: {
    read: [
      ...["resources", "not_resources", ...within("selection_tag", "key", "type", "value")],
      ...CONDITIONS.flatMap((test) => within(`condition.${test}`, "key", "value")),
    ],
    harmless: {
      "It describes the selection.": ["id", "name"],
      "It says how a backup is taken, and not whether.": ["iam_role_arn"],
    },
    doubtful: ["plan_id", "region"],
  },
};

export const VAULT_LOCK: SafeguardType = {
  terms: (values) => ({
    kind: "vault-lock",
    includes: [values.at("backup_vault_name")],
    schedules: [
      {
        name: Value.NONE,
        everyHours: Value.NONE,
        keepsHours: orElse(hours(values.at("min_retention_days"), "DAYS"), 0),
      },
    ],
  }),
  attributes: {
    read: ["backup_vault_name", "min_retention_days"],
    harmless: {
      "It describes the lock.": ["id", "backup_vault_arn"],
      "It says when the lock can be changed, by a plan that is reviewed too.": ["changeable_for_days"],
    },
    // A backup job fails if it asks for a longer retention than the vault allows.
    doubtful: ["max_retention_days", "region"],
  },
};

/** Which services AWS Backup may back up in a region. */
export const BACKUP_REGION_SETTINGS: SafeguardType = {
  terms(values) {
    const services = values.at("resource_type_opt_in_preference");
    const excludes = services.keys.filter((service) => services.at(service).flag === false);
    return { kind: "aws-backup", excludes, schedules: [] };
  },
  outlivesResource: true,
  attributes: {
    read: ["resource_type_opt_in_preference"],
    harmless: { "It says how a backup is taken, and not whether.": ["id", "resource_type_management_preference"] },
    doubtful: ["region"],
  },
};

/** Whether AWS Backup backs an EFS file system up each day. Destroying the resource switches that off. */
export const EFS_BACKUP_POLICY: SafeguardType = {
  terms: (values) =>
    values.block("backup_policy").at("status").text === "DISABLED" ? undefined : { kind: "aws-backup", schedules: [] },
  attributes: {
    read: ["backup_policy.status"],
    harmless: { "It describes the policy.": ["id"] },
    doubtful: ["file_system_id", "region"],
  },
};
