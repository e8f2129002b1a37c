import { appendFileSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

export const ROOT = resolve(__dirname, "../..");

const made: string[] = [];
const removeScratch = () => made.splice(0).forEach((folder) => rmSync(folder, { recursive: true, force: true }));
if (typeof afterAll === "function") afterAll(removeScratch);
else process.on("exit", removeScratch);

/** A new folder with these files in it, removed when the suite or the script ends. */
export function scratch(files: Record<string, string | Buffer> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "ivol-"));
  made.push(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** The path of a new file with this content. */
export const scratchFile = (name: string, content: string | Buffer) => join(scratch({ [name]: content }), name);

/** Other people's public files, kept beside the checkout and never in it. With none there, the list is empty. */
export function publicData(folder: string, pattern = /./) {
  const path = join(process.env.IVOL_PUBLIC_DATA ?? join(ROOT, "../shared/data"), folder);
  if (!existsSync(path)) return [];
  return readdirSync(path, { withFileTypes: true })
    .filter((entry) => entry.isFile() && pattern.test(entry.name))
    .map((entry) => join(path, entry.name))
    .sort();
}

/** Public files that make tests. Where fewer than the `usual` number are there, `npm test` counts the tests left out. */
export function publicCases(usual: number, folder: string, pattern?: RegExp, testsEach = 1) {
  const files = publicData(folder, pattern);
  const tally = process.env.IVOL_LEFT_OUT;
  if (tally) appendFileSync(tally, "\n".repeat(Math.max(0, usual - files.length) * testsEach));
  return files;
}
