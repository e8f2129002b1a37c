/** What the apply needs in AWS. It terminates the slot's instance, so a fault that only it finds can leave the slot down. */
import { SNAPSHOT_ID } from "../../aws/identifiers";
import type { Region } from "../../cloud/records";
import type { InstanceGroupSpec } from "../../spec/group";
import { generationOf } from "../../spec/instances/slots";
import type { Slot } from "../../spec/instances/types";
import { UserError } from "../../text/user-error";
import { listed } from "../../text/wording";
import { restoreKeyFaults } from "../slots/keys";
import type { DeployedSlot } from "../slots/slot";

/** The zone of the subnet that `--subnet` names. Terraform needs a Name tag to match exactly one subnet. */
export async function zoneOfSubnet(region: Region, subnet: string): Promise<string> {
  const found = await region.subnets(subnet);
  const ids = found.map(({ id }) => id);
  if (ids.length === 0)
    throw new UserError(`Found no subnet ${subnet} in ${region.name}. Check --subnet and --region.`);
  if (ids.length > 1) throw new UserError(`${listed(ids, "and")} have the name ${subnet}. Pass one of these ids.`);
  return found[0]!.zone;
}

/** A subnet that was edited by hand would make a move that nothing checks, and record the wrong zone for an undo. */
export async function refuseEditedZone(region: Region, slot: Slot, deployed: DeployedSlot | undefined): Promise<void> {
  const volume = deployed?.volumes.find(({ generation }) => generation === generationOf(slot));
  if (volume === undefined) return;
  const subnets = await region.subnets(slot.subnet);
  if (subnets.length === 0 || subnets.some(({ zone }) => zone === volume.zone)) return;
  throw new UserError(
    `Slot ${slot.name} has its volumes in ${volume.zone}, but its subnet ${slot.subnet} is in ${subnets[0]!.zone}. ` +
      `Put the subnet that was last applied back into the file. To move the slot, pass --subnet ${slot.subnet}.`,
  );
}

/**
 * Refuses a key that can't be used, and returns a note for each one that can't be checked. `sources` are the snapshots
 * or the volumes that the slots will start from. A manifest adds its new volumes' keys.
 */
export async function checkKeys(
  region: Region,
  sources: readonly { readonly id: string; readonly keyId: string | null }[],
  spec: InstanceGroupSpec | undefined,
): Promise<string[]> {
  const users = [
    ...sources,
    { id: "The root volume", keyId: spec?.rootVolumeEncryptionKey ?? null },
    ...(spec?.volumes ?? []).map(({ device, key }) => ({ id: device, keyId: key ?? null })),
  ];
  const { faults, notes } = await restoreKeyFaults(region, users);
  const refusals = [...faults].map(
    ([key, fault]) => `${users.find(({ keyId }) => keyId === key)!.id} can't be used, because ${fault}.`,
  );
  // An older backup gives up more writes, and a key can often be enabled again, so the choice is the user's.
  const isOfBackup = sources.some(({ id, keyId }) => SNAPSHOT_ID.test(id) && faults.has(keyId));
  const older = "`ivol backup --list` shows whether an older backup can be restored. Choose one with --at or --backup.";
  if (refusals.length > 0) throw new UserError([...refusals, ...(isOfBackup ? [older] : [])].join(" "));
  return notes;
}
