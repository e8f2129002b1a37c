import type { Resource } from "../plan/plan";
import { BACKUP_PLAN, BACKUP_REGION_SETTINGS, BACKUP_SELECTION, EFS_BACKUP_POLICY, VAULT_LOCK } from "./aws-backup";
import { LIFECYCLE_POLICY } from "./lifecycle-policy";
import { RECYCLE_BIN_RULE } from "./recycle-bin";
import type { Safeguard, SafeguardType } from "./safeguard";

export const SAFEGUARD_TYPES: Readonly<Record<string, SafeguardType>> = {
  aws_dlm_lifecycle_policy: LIFECYCLE_POLICY,
  aws_rbin_rule: RECYCLE_BIN_RULE,
  aws_backup_plan: BACKUP_PLAN,
  aws_backup_selection: BACKUP_SELECTION,
  aws_backup_vault_lock_configuration: VAULT_LOCK,
  aws_backup_region_settings: BACKUP_REGION_SETTINGS,
  aws_efs_backup_policy: EFS_BACKUP_POLICY,
};

/** `undefined` if the resource does not exist on this side of its change, or is switched off. */
export function safeguardOf(resource: Resource, side: "before" | "after"): Safeguard | undefined {
  const terms = resource[side].exists ? SAFEGUARD_TYPES[resource.type]?.terms(resource[side]) : undefined;
  return terms && { resource, ...terms };
}
