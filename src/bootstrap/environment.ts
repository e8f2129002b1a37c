import type { InstanceGroupSpec } from "../spec/group";
import type { Slot } from "../spec/instances/types";
import { byText } from "../text/order";

/** Who an instance is. */
export interface InstanceIdentity {
  readonly cluster?: string;
  readonly group: string;
}

/**
 * The variables of /etc/ivol/instance.env, apart from IVOL_ADDRESS, which the guest reads from instance metadata. One
 * that does not apply is empty. None depends on another slot, so adding a slot changes no other's user data.
 */
export function instanceVariables(
  { cluster, group }: InstanceIdentity,
  spec: InstanceGroupSpec,
  slot: Slot | undefined,
): [name: string, value: string][] {
  const domain = spec.stableAddress?.dns?.name;
  const ours = {
    IVOL_CLUSTER: cluster,
    IVOL_GROUP: group,
    IVOL_SLOT: slot?.name,
    IVOL_DNS_NAME: slot && domain && `${slot.name}.${domain}`,
    IVOL_GROUP_DNS_NAME: domain,
    IVOL_RESTORE_POINT: slot?.restorePoint,
  };
  const own = Object.entries(slot?.env ?? {}).sort(([a], [b]) => byText(a, b));
  return [...Object.entries(ours), ...own].map(([name, value]) => [name, value ?? ""]);
}
