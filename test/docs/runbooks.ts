import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../testbed/files";

const page = readFileSync(join(ROOT, "docs/operate.md"), "utf8");

/** The manifest that the page's examples use. */
export const EXAMPLE = /```yaml\n([^]*?)```/.exec(page)![1]!;

/** The `ivol` commands under a heading of docs/operate.md, as arguments, with the examples' values replaced. */
export function runbook(heading: string, values: Record<string, string> = {}) {
  const section = page.split(/^## /m).find((text) => text.startsWith(`${heading}\n`))!;
  const lines = [...section.matchAll(/```sh\n([^]*?)```/g)].flatMap(([, block]) => block!.trim().split("\n"));
  return lines.map((line) =>
    line
      .split(" ")
      .slice(1)
      .map((word) => values[word] ?? word),
  );
}
