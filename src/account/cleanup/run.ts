/** The state of a cleanup in one region, and the check that it repeats until it deletes a volume. */
import type { EbsVolume, Region, Snapshot } from "../../cloud/records";
import type { Listener } from "../../text/listener";
import { UserError } from "../../text/user-error";
import { type Holdings, holdingsOf } from "../inventory/holdings";
import { poll, within } from "../poll";
import { holdOn } from "./holds";
import type { CleanupRequest, VolumeStep } from "./request";

const LAG_MS = 1000;

export interface CleanupRun {
  readonly region: Region;
  readonly request: CleanupRequest;
  readonly listener: Listener;
  /** As `Date.now()` counts. */
  readonly deadline: number;
  /** What has become of each volume so far, by id. A volume in here is never taken up again. */
  readonly results: Map<string, Partial<VolumeStep>>;
  /** The snapshot that this run took of each volume, as it was last seen, by volume id. */
  readonly snapshots: Map<string, Snapshot>;
  readonly failures: string[];
}

/** Lists the volumes again only where they are needed to tell a slot's volumes apart. */
export async function currentHoldings(region: Region, steps: readonly VolumeStep[]): Promise<Holdings> {
  const hasSlot = steps.some(({ slot }) => slot !== null);
  const inventory = await region.inventory(hasSlot ? ["instances", "groups", "volumes"] : ["instances", "groups"]);
  if (inventory.failures.length > 0) throw new UserError(inventory.failures.join(" "));
  return holdingsOf(inventory);
}

/** Reads the volumes again, and returns those that may still be deleted. For each of the others it records why not. */
export async function stillFree(
  { region, request, results }: CleanupRun,
  ids: readonly string[],
  fleet: Holdings,
): Promise<EbsVolume[]> {
  const open = ids.filter((id) => !results.has(id));
  const volumes: EbsVolume[] = [];
  const absent = (): string[] => open.filter((id) => !volumes.some((volume) => volume.id === id));
  // One listing that lacks a volume does not prove that it is gone.
  await poll(within(LAG_MS), async () => {
    volumes.push(...(await region.volumes(absent())));
    return absent().length === 0 || "EC2 to show the volumes";
  });
  for (const id of absent()) results.set(id, { outcome: "gone" });
  for (const volume of volumes) {
    const hold = holdOn(volume, fleet, request.evidence, request.volumeIds.length > 0);
    if (hold !== null) results.set(volume.id, { outcome: "skipped", hold });
  }
  return volumes.filter(({ id }) => !results.has(id));
}
