import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./files";

/** The lines of the shell blocks under one heading of docs/operate.md. */
export function runbook(heading: string) {
  const section = readFileSync(join(ROOT, "docs/operate.md"), "utf8")
    .split(/^## /m)
    .find((text) => text.startsWith(`${heading}\n`));
  if (!section) throw new Error(`docs/operate.md has no runbook "${heading}".`);
  return [...section.matchAll(/^ *```sh\n([^]*?)```/gm)].flatMap(([, block]) => block!.trim().split(/\s*\n\s*/));
}
