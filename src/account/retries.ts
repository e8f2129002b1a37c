import { setTimeout as sleep } from "node:timers/promises";
import { NotAllowed, unlessRefused } from "../text/user-error";

/** Waits before the next poll for something that EC2 is slow to do or to show: 0.25 s at first, 16 s at most. */
export function backOff(pollsSoFar: number): Promise<void> {
  return sleep(250 * 2 ** Math.min(pollsSoFar - 1, 6));
}

/** Adds a failed call's message to `failures` and gives `undefined`, so that the rest of the work can go on. */
export function recordingFailure<Result>(failures: string[], work: Promise<Result>): Promise<Result | undefined> {
  return unlessRefused(work, (message) => failures.push(message));
}

/** For a call that an earlier release did not make, and that its IAM policy therefore refuses. */
export function ifAllowed<Result>(work: Promise<Result>): Promise<Result | "denied"> {
  return work.catch((error: unknown) => {
    if (error instanceof NotAllowed) return "denied";
    throw error;
  });
}
