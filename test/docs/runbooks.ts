import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../testbed/files";

const pages = ["operate", "recover"].map((name) => readFileSync(join(ROOT, `docs/${name}.md`), "utf8")).join("\n");

/** The manifest that the pages' examples use. */
export const EXAMPLE = /```yaml\n([^]*?)```/.exec(pages)![1]!;

/** The commands under a heading of Operate or Recover, as arguments, with the examples' values replaced. */
export function runbook(heading: string, values: Record<string, string> = {}) {
  const section = pages.split(/^#+ /m).find((text) => text.startsWith(`${heading}\n`))!;
  const lines = [...section.matchAll(/```sh\n([^]*?)```/g)].flatMap(([, block]) => block!.trim().split("\n"));
  return lines.map((line) =>
    line
      .split(" ")
      .slice(1)
      .map((word) => values[word] ?? word),
  );
}
