import { execFileSync } from "node:child_process";
import { scratchFile } from "../testbed/files";

/** The program inside a guest script, unpacked by the script's own commands but not run. */
export function unpack(script: string) {
  const run = 'bash "$f" "${1:-install}"';
  if (!script.includes(run)) throw new Error("The script no longer starts its program in the way that is known here.");
  return execFileSync("bash", [scratchFile("unpack.sh", script.replace(run, 'cat "$f"'))], { encoding: "utf8" });
}
