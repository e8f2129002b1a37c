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

const template = (name: string): string => readFileSync(join(__dirname, "../../templates/init", name), "utf8");

/** A cdktf project around the user's manifests, or around an example if there are none. */
export function projectFiles(manifests: readonly Source[], region: string | undefined): ProjectFile[] {
  const main = template("main.ts").replace(", { region: undefined }", () =>
    region === undefined ? "" : `, { region: ${JSON.stringify(region)} }`,
  );
  return [
    { path: "package.json", text: '{\n  "private": true\n}\n', optional: true },
    { path: ".gitignore", text: template("gitignore"), optional: true },
    { path: "cdktf.json", text: template("cdktf.json") },
    { path: "main.ts", text: main },
    ...(manifests.length === 0 ? [{ path: "manifests/db.yaml", text: template("db.yaml") }] : copies(manifests)),
  ];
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
