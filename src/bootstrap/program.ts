import { readFileSync } from "node:fs";
import { join } from "node:path";
import { memoize } from "../text/memoize";

const TEMPLATES = join(__dirname, "../../templates/guest");

/** In an order that compresses well. */
const SCRIPTS = [
  ...["main", "kubeconfig", "slot", "find-ebs", "prepare", "steps", "refuse", "filesystem", "block", "find-local"],
  ...["mount", "identity", "http", "register", "manifest", "tag", "ec2"],
];

/** A template's lines without comments and blank lines. Continued lines are joined. */
export const templateLines = memoize((file): readonly string[] =>
  readFileSync(join(TEMPLATES, file), "utf8")
    .replace(/ *\\\r?\n */g, " ")
    .split(/\r?\n/)
    .filter((line) => !/^\s*(#|$)/.test(line)),
);

/** The statements outside any function, and each function's text by its name. */
function readScripts(): { statements: string; functions: Map<string, string> } {
  const functions = new Map<string, string>();
  let statements = "";
  let open: string | undefined;
  for (const line of SCRIPTS.flatMap((script) => templateLines(`${script}.sh`))) {
    open ??= /^(\w+)\(\) \{$/.exec(line)?.[1];
    if (open === undefined) statements += `${line}\n`;
    else functions.set(open, `${functions.get(open) ?? ""}${line.trim()}\n`);
    if (line === "}") open = undefined;
  }
  return { statements, functions };
}

/**
 * The program that runs in the guest: these declarations, and the functions that they and `main` can reach. Users'
 * text in the declarations must be in single quotes if it has an underscore, so that it is not taken for a name.
 */
export const guestProgram = memoize((declarations) => {
  const { statements, functions } = readScripts();
  const ending = `${declarations}\nmain "$@"\n`;
  const code = ending.replace(QUOTED, "");
  const reached = new Set(code.match(/\w+/g));
  for (const word of reached) for (const next of functions.get(word)?.match(/\w+/g) ?? []) reached.add(next);
  const library = statements + [...functions].flatMap(([name, text]) => (reached.has(name) ? text : [])).join("");

  const short = shortNames(library + code);
  const shorten = (word: string): string => short.get(word) ?? word;
  return library.replace(/\w+/g, shorten) + ending.replace(new RegExp(`${QUOTED.source}|\\w+`, "g"), shorten);
});

const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const QUOTED = /\\'|'[^']*'/g;

/** A short name for each function and variable of ours with an underscore in it. No other word can be mistaken for one. */
function shortNames(code: string): Map<string, string> {
  const names = new Set(code.match(/(?<=^|\s)[a-z]+_[a-z_]+(?=\(\) \{|=)|(?<=\$\{?)[a-z]+_[a-z_]+/g));
  return new Map([...names].map((name, index) => [name, LETTERS[index] ?? `_${index}`]));
}
