/** A volume whose KMS key can't be used keeps working until it is detached, and can't be attached after that. */
import type { Region } from "../../cloud/records";
import { shellCommand } from "../../text/shell";
import { turnsOf } from "../../text/turns";
import { UserError } from "../../text/user-error";

/** For each state that can be mended, its wording and the `aws kms` commands that mend it. */
const FAULTS: Readonly<Record<string, readonly [words: string, ...commands: string[]]>> = {
  Disabled: ["disabled", "enable-key"],
  PendingDeletion: ["due for deletion", "cancel-key-deletion", "enable-key"],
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
  // The state comes before the key's ARN, since a narrow terminal shows only the start of a table's cell.
  const faultOf = (key: string, state: string): string => {
    if (state === "Deleted") return `its key is deleted, or is not in ${region.name} (${key}): ${ifDeleted}`;
    const [words, ...commands] = FAULTS[state] ?? [`${state} (${key})`];
    const lines = commands.map((each) => shellCommand(["aws", "kms", each, "--key-id", key, "--region", region.name]));
    return `its key is ${words}${lines.length > 0 ? `: run \`${lines.join(" && ")}\`` : ""}`;
  };
  return new Map(states.flatMap(([key, state]) => (USABLE.includes(state) ? [] : [[key, faultOf(key, state)]])));
}

/**
 * As {@link keyFaults}, for the keys that a restore needs. A key's own policy may admit Terraform's role and not this
 * one. No IAM policy of ours can change that, so such a key gets a note and does not block a recovery.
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

/** Why a backup with these snapshots can't be restored, if one of their keys has a fault. */
export function firstKeyFault(
  faults: ReadonlyMap<string | null, string>,
  snapshots: readonly { readonly keyId: string | null }[],
): string | null {
  return snapshots.flatMap(({ keyId }) => faults.get(keyId) ?? [])[0] ?? null;
}
