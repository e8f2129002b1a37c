import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { memoize } from "../text/memoize";
import { quote } from "./words";

const TEMPLATES = join(__dirname, "../../templates/guest");

/** In an order that compresses well. */
const SCRIPTS = [
  ...["main", "kubeconfig", "find-ebs", "prepare", "refuse", "filesystem", "heal", "block", "find-local", "mount"],
  ...["hand-over", "slot", "identity", "tag", "instance-store", "register", "manifest", "http", "steps", "state"],
  ...["usage", "environment", "ec2"],
];

const LOADER_SCRIPTS = ["main", "steps", "loader", "http", "ec2", "state"];

export const UNITS = ["ivol", "ivol-register", "ivol-tag", "ivol-report", "ivol-heal", "ivol-guard@"] as const;

export type Unit = (typeof UNITS)[number];

/** What a template's lines between `# if FEATURE` and `# end` are needed for. */
export const FEATURES = [
  ...["adopt", "block", "ebs", "filesystem", "hand-over", "host-block", "host-devices", "instance-store", "loader"],
  ...["ownership", "ready-check", "service-folder", "state", "xfs"],
] as const;

export type Feature = (typeof FEATURES)[number];

const template = memoize((file) => readFileSync(join(TEMPLATES, file), "utf8").replace(/\r\n/g, "\n"));

/** A template's lines without comments, blank lines and other features' lines. Continued lines are joined. */
export function templateLines(file: string, features: readonly string[] = FEATURES): string[] {
  const conditions: string[] = [];
  return template(file)
    .replace(/ *\\\n */g, " ")
    .split("\n")
    .filter((line) => {
      const [, feature] = /^ *# if ([a-z-]+)$/.exec(line) ?? [];
      if (feature !== undefined) conditions.push(feature);
      if (/^ *# end$/.test(line)) conditions.pop();
      return !/^\s*(#|$)/.test(line) && conditions.every((condition) => features.includes(condition));
    });
}

/** The command that installs a systemd unit. */
export function installUnit(unit: Unit, features: readonly Feature[] = FEATURES): string {
  return `install_unit ${unit}.service ${quote(templateLines(`${unit}.service`, features).join("\n"))}`;
}

/** In the whole program, the name of the function that installs a unit. */
export const unitInstaller = (unit: Unit): string => `install_${unit.replace("@", "")}`;

interface Scripts {
  /** Those outside any function. */
  readonly statements: string;
  readonly functions: ReadonlyMap<string, { readonly text: string; readonly words: readonly string[] }>;
}

/** By the features' names, with spaces between them. */
const readScripts = memoize((features): Scripts => {
  const texts = new Map<string, string>();
  let statements = "";
  let open: string | undefined;
  const scripts = features === "loader" ? LOADER_SCRIPTS : SCRIPTS;
  for (const line of scripts.flatMap((script) => templateLines(`${script}.sh`, features.split(" ")))) {
    open ??= /^(\w+)\(\) \{$/.exec(line)?.[1];
    if (open === undefined) statements += `${line}\n`;
    else texts.set(open, `${texts.get(open) ?? ""}${line}\n`);
    if (line === "}") open = undefined;
  }
  const functions = [...texts].map(([name, text]) => [name, { text, words: text.match(/\w+/g) ?? [] }] as const);
  return { statements, functions: new Map(functions) };
});

/** The statements, and the functions that this code can reach. */
function libraryFor(code: string, features: string): string {
  const { statements, functions } = readScripts(features);
  const reached = new Set(code.match(/\w+/g));
  for (const word of reached) for (const next of functions.get(word)?.words ?? []) reached.add(next);
  return statements + [...functions].flatMap(([name, { text }]) => (reached.has(name) ? text : [])).join("");
}

/** The program that runs in the guest: these declarations, and the functions that they and `main` can reach. */
export function inlineProgram(declarations: string, features: readonly Feature[]): string {
  const ending = `${declarations}\nmain "$@"\n`;
  return libraryFor(ending, features.join(" ")) + ending;
}

/** The same program, with a loader in place of its functions. `object` is a shell word: the bucket and the key. */
export function loadingProgram(declarations: string, object: string): string {
  const load = `load_program ${object} ${wholeProgram().hash}`;
  return `${libraryFor("load_program", "loader")}${load}\n${declarations}\nmain "$@"\n`;
}

let whole: { readonly text: string; readonly hash: string } | undefined;

/** What a bucket holds: every script as it is written, and a function that installs each unit. It is the same for all groups. */
export function wholeProgram(): NonNullable<typeof whole> {
  if (whole === undefined) {
    const text = [
      ...SCRIPTS.map((script) => `#### ${script}.sh\n${template(`${script}.sh`)}`),
      ...UNITS.map((unit) => `#### ${unit}.service\n${unitInstaller(unit)}() {\n${installUnit(unit)}\n}\n`),
    ].join("\n");
    whole = { text, hash: createHash("sha256").update(text).digest("hex") };
  }
  return whole;
}
