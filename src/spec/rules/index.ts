import { ADDRESS_RULES } from "./addresses";
import { DEVICE_RULES, EBS_RULES } from "./ebs";
import type { RulePlace } from "./enforcement";
import { FATE_RULES } from "./fate";
import { GROUP_RULES } from "./group";
import { GUEST_RULES } from "./guest";
import { GUEST_IMAGE_RULES } from "./guest-image";
import { INSTANCE_STORE_RULES } from "./instance-store";
import { LAUNCH_CONFIGURATION_RULES } from "./launch-configuration";
import { MOUNT_OPTIONS_RULES } from "./mount-options";
import { NODE_GROUP_RULES } from "./node-group";
import type { Rule, RuleSet } from "./rule";
import { SAFEGUARD_RULES } from "./safeguards";
import { SLOT_RULES } from "./slots";
import { USER_DATA_RULES } from "./user-data";

/** Every rule across fields. A new error needs an upgrade step in the changelog. */
export const RULE_SETS: readonly RuleSet[] = [
  EBS_RULES,
  DEVICE_RULES,
  FATE_RULES,
  ...LAUNCH_CONFIGURATION_RULES,
  NODE_GROUP_RULES,
  GROUP_RULES,
  ...GUEST_RULES,
  ...GUEST_IMAGE_RULES,
  INSTANCE_STORE_RULES,
  ...MOUNT_OPTIONS_RULES,
  ...SLOT_RULES,
  ...ADDRESS_RULES,
  SAFEGUARD_RULES,
  USER_DATA_RULES,
];

/** What `translate` makes of each rule at each of its places, gathered by the path of the field that it is written on. */
export function rulesByPath<Item>(
  translate: (rule: Rule, place: RulePlace) => [path: string, Item][],
): Map<string, Item[]> {
  const byPath = new Map<string, Item[]>();
  const placed = RULE_SETS.flatMap(({ rules, places }) =>
    places.flatMap((at) => rules.map((rule) => translate(rule, at))),
  );
  for (const [path, item] of placed.flat()) byPath.set(path, [...(byPath.get(path) ?? []), item]);
  return byPath;
}
