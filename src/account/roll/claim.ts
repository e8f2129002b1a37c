/**
 * Keeps two rolls from taking two slots down. Each tags the instance that it wants to terminate, waits until AWS shows
 * the tag, and only then looks for another's. So of two that overlap, at least one sees the other and stops.
 */
import { TAG } from "../../aws/tags";
import { UserError } from "../../text/user-error";
import type { RollingSlot } from "./slots";

/** EC2 may show a new tag to one caller a little before it shows it to the next. */
export const SETTLING_MS = 3000;

export interface RollClaim {
  /** Whether other rolls can be counted on to see it by now. */
  isShown(slot: RollingSlot): boolean;
  release(): Promise<void>;
}

/** The claim lapses by itself after `lifeMs`, in case this run is killed. */
export async function claim({ api, instance }: RollingSlot, lifeMs: number): Promise<RollClaim> {
  const write = (value: string): Promise<void> => api.tag([instance!.id], { [TAG.roll]: value });
  await write(new Date(Date.now() + lifeMs).toISOString());
  const settledAt = Date.now() + SETTLING_MS;
  return { isShown: (slot) => Date.now() >= settledAt && isClaimed(slot), release: () => write("") };
}

function isClaimed({ instance }: RollingSlot): boolean {
  return Date.parse(instance?.tags[TAG.roll] ?? "") > Date.now();
}

export function refuseRivals(slots: readonly RollingSlot[], own: string): void {
  const rival = slots.find((slot) => slot.name !== own && isClaimed(slot));
  if (rival === undefined) return;
  throw new UserError(
    `Another roll is about to replace slot ${rival.name}. Let it finish. ` +
      `If it was interrupted, finish its work first with --slot ${rival.name}.`,
  );
}
