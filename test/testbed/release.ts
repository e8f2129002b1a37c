import { existsSync } from "node:fs";
import { join } from "node:path";
import { run, type RunOptions } from "./cli";
import { TOOLS } from "./tools";

/** The released commits, oldest first. `scripts/setup.sh releases` builds each from git history. */
export const RELEASES = ["9084ae5", "c189d14"] as const;
export type Release = (typeof RELEASES)[number];

/** A path in a release; by default in the oldest, whose stored formats differ most from today's. */
export function inRelease(path: string, release: Release = RELEASES[0]) {
  const folder = join(TOOLS, "releases", release);
  if (!existsSync(join(folder, ".installed"))) {
    throw new Error(`${release} is not built. \`npm test\` builds it, as does \`bash scripts/setup.sh releases\`.`);
  }
  return join(folder, path);
}

/** Runs a release's command in a process of its own. */
export const spawnRelease = (args: string[], options: RunOptions = {}, release?: Release) =>
  run(process.execPath, [inRelease("dist/cli/bin.js", release), ...args], options);
