import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { ROOT } from "./files";

/** Where `scripts/setup.sh` installs. */
export const TOOLS = join(ROOT, ".tools");

const SETS = ["aws", "aws-cli", "kubernetes", "kubelet", "lint", "prometheus/usr"].map((set) =>
  join(TOOLS, set, "bin"),
);

export function findTool(name: string) {
  const folders = [...SETS, ...(process.env.PATH ?? "").split(delimiter), "/usr/sbin", "/sbin"];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

export function tool(name: string) {
  const path = findTool(name);
  if (!path) throw new Error(`${name} is not installed. \`npm test\` installs it, as does \`bash scripts/setup.sh\`.`);
  return path;
}
