import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../testbed/files";

/** The fenced blocks under one heading of docs/adopt.md, up to the next heading, by language. */
export function adoptGuide(heading: string) {
  const page = readFileSync(join(ROOT, "docs/adopt.md"), "utf8");
  const section = page.split(/^##+ /m).find((text) => text.startsWith(`${heading}\n`));
  if (section === undefined) throw new Error(`docs/adopt.md has no heading "${heading}".`);
  const blocks = (language: string) =>
    [...section.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, "gm"))].map(([, text]) => text);
  return { sh: blocks("sh"), hcl: blocks("hcl"), yaml: blocks("yaml") };
}
