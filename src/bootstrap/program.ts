import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const TEMPLATES = join(__dirname, "../../templates/guest");

/** A template's lines without comments, blank lines and indentation. Continued lines are joined. */
export function templateLines(file: string): string[] {
  return significantLines(readFileSync(join(TEMPLATES, file), "utf8")).map((line) => line.trim());
}

function significantLines(text: string): string[] {
  return text
    .replace(/\r\n/g, "\n")
    .replace(/ *\\\n */g, " ")
    .split("\n")
    .filter((line) => !/^\s*(#|$)/.test(line));
}

/** The scripts of `templates/guest`: the statements outside any function, and each function's text by its name. */
function readLibrary(): { statements: string[]; functions: Map<string, string> } {
  const statements: string[] = [];
  const functions = new Map<string, string>();
  const files = readdirSync(TEMPLATES).filter((file) => file.endsWith(".sh"));
  let open: string | undefined;
  for (const line of files.sort().flatMap((file) => significantLines(readFileSync(join(TEMPLATES, file), "utf8")))) {
    open ??= /^(\w+)\(\) \{$/.exec(line)?.[1];
    if (open === undefined) statements.push(line);
    else functions.set(open, `${functions.get(open) ?? ""}${line.trim()}\n`);
    if (line === "}") open = undefined;
  }
  return { statements, functions };
}

/**
 * The program that runs in the guest: these declarations, and the functions that they and `main` can reach. A word
 * that merely looks like a function's name keeps that function, which costs bytes and nothing else.
 */
export function guestProgram(declarations: readonly string[]): string {
  const { statements, functions } = readLibrary();
  const ending = [...declarations, 'main "$@"', ""].join("\n");
  const reached = new Set(ending.match(/\w+/g));
  for (const word of reached) for (const next of functions.get(word)?.match(/\w+/g) ?? []) reached.add(next);
  const used = [...functions].filter(([name]) => reached.has(name)).map(([, text]) => text);
  return `${statements.join("\n")}\n${used.join("")}${ending}`;
}
