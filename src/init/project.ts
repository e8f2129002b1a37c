import { readFileSync } from "node:fs";
import { basename, extname, join } from "node:path";
import type { Source } from "../input/read";

export interface ProjectFile {
  /** From the project's folder. */
  readonly path: string;
  readonly text: string;
  /** One that the user already has will do. */
  readonly optional?: boolean;
}

/** A project's files, and its stacks in the order in which they are deployed. */
export interface Project {
  readonly files: readonly ProjectFile[];
  readonly stacks: readonly string[];
}

const packaged = (path: string): string => readFileSync(join(__dirname, "../..", path), "utf8");
const template = (name: string): string => packaged(`templates/init/${name}`);

/** For each example, its stacks, and where in the package each of its files comes from. */
const EXAMPLES = {
  postgres: {
    stacks: ["network", "postgres"],
    origins: {
      "main.ts": "templates/init/postgres-main.ts",
      "stacks.ts": "stacks/postgres/stacks.ts",
      "manifests/db.yaml": "stacks/postgres/db.yaml",
    },
  },
};

export type ExampleName = keyof typeof EXAMPLES;
export const EXAMPLE_NAMES = Object.keys(EXAMPLES);

const settings = (): ProjectFile[] => [
  { path: "package.json", text: '{\n  "private": true\n}\n', optional: true },
  { path: ".gitignore", text: template("gitignore"), optional: true },
  { path: "cdktf.json", text: template("cdktf.json") },
];

export function exampleProject(name: ExampleName): Project {
  const { stacks, origins } = EXAMPLES[name];
  const own = Object.entries(origins).map(([path, origin]) => ({ path, text: packaged(origin) }));
  return { files: [...settings(), ...own], stacks };
}

/** A cdktf project around the user's manifests, or around one small group if there are none. */
export function manifestProject(manifests: readonly Source[], region: string | undefined): Project {
  const main = template("main.ts").replace(", { region: undefined }", () =>
    region === undefined ? "" : `, { region: ${JSON.stringify(region)} }`,
  );
  const own = manifests.length === 0 ? [{ path: "manifests/db.yaml", text: template("db.yaml") }] : copies(manifests);
  return { files: [...settings(), { path: "main.ts", text: main }, ...own], stacks: ["groups"] };
}

/** Each under a name of its own, with an ending that makes a folder's reader take it. */
function copies(manifests: readonly Source[]): ProjectFile[] {
  const taken = new Set<string>();
  return manifests.map(({ name, text }) => {
    const stem =
      basename(name, extname(name))
        .replace(/[^\w-]+/g, "-")
        .replace(/^-|-$/g, "") || "groups";
    const ending = extname(name).toLowerCase() === ".json" ? "json" : "yaml";
    let free = stem;
    for (let copy = 2; taken.has(free.toLowerCase()); copy++) free = `${stem}-${copy}`;
    taken.add(free.toLowerCase());
    return { path: `manifests/${free}.${ending}`, text };
  });
}
