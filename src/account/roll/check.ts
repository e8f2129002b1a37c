import { exec } from "node:child_process";
import type { Slot } from "./slots";

/** Even a check that starts at the deadline gets this long. */
const LEAST_MS = 10_000;

/** Runs the user's own command in a shell, and says how it failed, if it did. `slot` is the one just replaced. */
export function checkFailure(command: string, slot: Slot | undefined, deadline: number): Promise<string | undefined> {
  const env = {
    ...process.env,
    IVOL_SLOT: slot?.name ?? "",
    IVOL_INSTANCE_ID: slot?.member?.instance.id ?? "",
    IVOL_NODE: slot?.node?.name ?? "",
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
