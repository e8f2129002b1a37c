/** What the apply needs in AWS. It terminates the slot's instance, so a fault that only it finds can leave the slot down. */
import type { Region } from "../../cloud/records";
import type { InstanceGroupSpec } from "../../spec/group";
import { UserError } from "../../text/user-error";
import { listed } from "../../text/wording";
import { keyFaults } from "../slots/keys";

/** The zone of the subnet that `--subnet` names. Terraform needs a Name tag to match exactly one subnet. */
export async function zoneOfSubnet(region: Region, subnet: string): Promise<string> {
  const found = await region.subnets(subnet);
  const ids = found.map(({ id }) => id);
  if (ids.length === 0)
    throw new UserError(`Found no subnet ${subnet} in ${region.name}. Check --subnet and --region.`);
  if (ids.length > 1) throw new UserError(`${listed(ids, "and")} have the name ${subnet}. Pass one of these ids.`);
  return found[0]!.zone;
}

/** `sources` are the snapshots or the volumes that the slots will start from. A manifest adds its new volumes' keys. */
export async function refuseUnusableKeys(
  region: Region,
  sources: readonly { readonly id: string; readonly keyId: string | null }[],
  spec: InstanceGroupSpec | undefined,
): Promise<void> {
  const users = [
    ...sources,
    { id: "The root volume", keyId: spec?.rootVolumeEncryptionKey ?? null },
    ...(spec?.volumes ?? []).map(({ device, key }) => ({ id: device, keyId: key ?? null })),
  ];
  const faults = await keyFaults(region, users, "use a backup or a key that still works");
  const sentences = [...faults].map(
    ([key, fault]) => `${users.find(({ keyId }) => keyId === key)!.id} can't be used, because ${fault}.`,
  );
  if (sentences.length > 0) throw new UserError(sentences.join(" "));
}
