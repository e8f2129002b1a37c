import { within } from "../plan/attributes";
import { Value } from "../plan/value";
import { hours, type SafeguardType } from "./safeguard";
import { anyOf, type TagPair } from "./selector";

const TAG_FIELDS = ["resource_tag_key", "resource_tag_value"];

/** A Recycle Bin rule, for volumes, snapshots or images. */
export const RECYCLE_BIN_RULE: SafeguardType = {
  terms(values) {
    const pairs = (attribute: string): TagPair[] =>
      values.at(attribute).items.map((tag) => [tag.at("resource_tag_key").text, tag.at("resource_tag_value").text]);
    const [type, period] = [values.at("resource_type"), values.block("retention_period")];
    const keepsHours = hours(period.at("retention_period_value"), period.at("retention_period_unit").text);
    return {
      ...(type.text === "EBS_VOLUME" ? { kind: "undelete", matches: "volume" } : { kind: "snapshot-bin" }),
      selectors: values.at("resource_tags").hasItems ? anyOf(pairs("resource_tags")) : [{ tags: [] }],
      exclusions: pairs("exclude_resource_tags"),
      includes: [type],
      schedules: [{ name: Value.NONE, everyHours: Value.NONE, keepsHours }],
    };
  },
  attributes: {
    read: [
      "resource_type",
      ...within("resource_tags", ...TAG_FIELDS),
      ...within("exclude_resource_tags", ...TAG_FIELDS),
      ...within("retention_period", "retention_period_value", "retention_period_unit"),
    ],
    harmless: {
      "It describes the rule.": ["id", "arn", "description", "status", "tags", "tags_all", "timeouts"],
      "It says when the rule can be changed, by a plan that is reviewed too.": [
        ...["lock_configuration", "lock_end_time", "lock_state"],
      ],
    },
    doubtful: ["region"],
  },
};
