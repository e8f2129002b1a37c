import { exec } from "node:child_process";
import type { RollingSlot } from "./slots";

/** Even a check that starts at the deadline gets this long. */
const LEAST_MS = 10_000;

/** Where the roll is when the check runs. */
export interface Turn {
  /** Absent before the first slot. */
  readonly replaced: RollingSlot | undefined;
  /** Absent after the last slot. */
  readonly next: string | undefined;
}

/** Runs the user's own command in a shell, and says how it failed, if it did. */
export function checkFailure(command: string, { replaced, next }: Turn, deadline: number): Promise<string | undefined> {
  const env = {
    ...process.env,
    IVOL_SLOT: replaced?.name ?? "",
    IVOL_INSTANCE_ID: replaced?.instance?.id ?? "",
    IVOL_NODE: replaced?.node?.name ?? "",
    IVOL_NEXT_SLOT: next ?? "",
  };
  const timeout = Math.max(deadline - Date.now(), LEAST_MS);
  return new Promise((resolve) => {
    exec(command, { env, timeout, killSignal: "SIGKILL", maxBuffer: 2 ** 26 }, (error, stdout, stderr) => {
      const lastLine = (stderr.trim() || stdout.trim()).split("\n").at(-1)?.slice(0, 200);
      const end = error?.killed ? "it did not end" : `exit ${error?.code ?? error?.signal}`;
      resolve(error ? [end, lastLine].filter(Boolean).join(": ") : undefined);
    }).stdin?.end();
  });
}
