import { DEVICE_RULES, EBS_RULES } from "./ebs";
import { GROUP_RULES } from "./group";
import { GUEST_RULES } from "./guest";
import { LAUNCH_CONFIGURATION_RULES } from "./launch-configuration";
import { MOUNT_OPTIONS_RULES } from "./mount-options";
import type { RuleSet } from "./rule";
import { SLOT_RULES } from "./slots";

/** Every rule across fields. From one release to the next they only loosen. */
export const RULE_SETS: readonly RuleSet[] = [
  EBS_RULES,
  DEVICE_RULES,
  ...LAUNCH_CONFIGURATION_RULES,
  GROUP_RULES,
  ...GUEST_RULES,
  ...MOUNT_OPTIONS_RULES,
  ...SLOT_RULES,
];
