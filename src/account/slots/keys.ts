/** A volume whose KMS key can't be used keeps working until it is detached, and can't be attached after that. */
import type { Region } from "../../cloud/records";
import { turnsOf } from "../../text/turns";
import { UserError } from "../../text/user-error";

const FAULTS: Readonly<Record<string, string>> = {
  Disabled: "is disabled: run `aws kms enable-key`",
  PendingDeletion: "is due for deletion: run `aws kms cancel-key-deletion`, and then `aws kms enable-key`",
};
const USABLE = ["Enabled", "Updating"];

/** For each of these volumes' keys that can't be used, why not. `ifDeleted` says what to do about one that is gone. */
export async function keyFaults(
  region: Region,
  volumes: readonly { readonly keyId: string | null }[],
  ifDeleted = "copy the data to another volume before this one is detached",
): Promise<Map<string | null, string>> {
  const [keys, inTurn] = [[...new Set(volumes.flatMap(({ keyId }) => keyId ?? []))], turnsOf(10)];
  const states = await Promise.all(keys.map(async (key) => [key, await inTurn(() => region.keyState(key))] as const));
  const faultOf = (state: string): string =>
    state === "Deleted" ? `is deleted, or is not in ${region.name}: ${ifDeleted}` : (FAULTS[state] ?? `is ${state}`);
  return new Map(
    states.flatMap(([key, state]) => (USABLE.includes(state) ? [] : [[key, `its key ${key} ${faultOf(state)}`]])),
  );
}

/**
 * The same for the keys that a restore needs. A key's own policy may admit Terraform's role and not this one. No IAM
 * policy of ours can change that, so such a key gets a note and does not block a recovery.
 */
export async function restoreKeyFaults(
  region: Region,
  sources: readonly { readonly keyId: string | null }[],
): Promise<{ faults: Map<string | null, string>; notes: string[] }> {
  const [faults, notes] = [new Map<string | null, string>(), [] as string[]];
  for (const keyId of new Set(sources.map((source) => source.keyId))) {
    try {
      const fault = (await keyFaults(region, [{ keyId }], "use a backup or a key that still works")).get(keyId);
      if (fault !== undefined) faults.set(keyId, fault);
    } catch (error) {
      if (!(error instanceof UserError && /resource-based polic/.test(error.message))) throw error;
      notes.push(
        `The policy of the key ${keyId} does not let you read its state. Check that it is enabled before you apply a restore.`,
      );
    }
  }
  return { faults, notes };
}
