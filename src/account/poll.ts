/** The one way to wait for something that AWS or Kubernetes is slow to do or to show. */
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../text/user-error";

export interface Waiting {
  /** When to give up, as `Date.now()` counts. */
  readonly deadline: number;
  /** Hears what is awaited, each time that changes and otherwise once a minute. */
  readonly progress?: (text: string) => void;
}

/** Gives the result, or a phrase that names what is still awaited, such as "3 snapshots to complete". */
export type Probe<Result> = () => Promise<Result | string>;

export function within(milliseconds: number, progress?: Waiting["progress"]): Waiting {
  return { deadline: Date.now() + milliseconds, progress };
}

/** Probes until there is a result, after 0.25 s at first and every 16 s at last. At the deadline it gives the phrase. */
export async function poll<Result>({ deadline, progress }: Waiting, probe: Probe<Result>): Promise<Result | string> {
  for (let delay = 250, told = "", toldAt = 0; ; delay = Math.min(2 * delay, 16_000)) {
    const found = await probe();
    if (typeof found !== "string" || Date.now() >= deadline) return found;
    if (found !== told || Date.now() >= toldAt + 60_000) {
      progress?.(`Waiting for ${found}`);
      [told, toldAt] = [found, Date.now()];
    }
    await sleep(Math.min(delay, Math.max(0, deadline - Date.now())));
  }
}

/** As {@link poll}, but the deadline is an error. `advice` is a sentence that says how to go on. */
export async function waitFor<Result>(waiting: Waiting, probe: Probe<Result>, advice = ""): Promise<Result> {
  const found = await poll(waiting, probe);
  if (typeof found === "string") throw new UserError(`Stopped waiting for ${found}. ${advice}`.trim());
  return found;
}
