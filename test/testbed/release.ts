import { existsSync } from "node:fs";
import { join } from "node:path";
import { run, type RunOptions } from "./cli";
import { TOOLS } from "./tools";

/** A path in the last release, which `scripts/setup.sh` builds from git history. */
export function inRelease(path: string) {
  if (!existsSync(join(TOOLS, "release/.installed"))) {
    throw new Error("The last release is not built. `npm test` builds it, as does `bash scripts/setup.sh release`.");
  }
  return join(TOOLS, "release", path);
}

/** Runs the last release's command in a process of its own. */
export const spawnRelease = (args: string[], options: RunOptions = {}) =>
  run(process.execPath, [inRelease("dist/cli/bin.js"), ...args], options);
