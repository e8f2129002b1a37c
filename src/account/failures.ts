/** How a command goes on after a failed call, and says so in its report. */
import { unlessRefused } from "../text/user-error";

export interface Completeness {
  /** Something failed, so the absence of a finding means nothing. */
  readonly partial: boolean;
  readonly failures: readonly string[];
}

/** The fields of a report that tell of these failures. */
export function completeness(failures: readonly string[]): Completeness {
  return { partial: failures.length > 0, failures: [...new Set(failures)] };
}

/** Adds a failed call's message to `failures` and gives `undefined`, so that the rest of the work can go on. */
export function recordingFailure<Result>(failures: string[], work: Promise<Result>): Promise<Result | undefined> {
  return unlessRefused(work, (message) => failures.push(message));
}
