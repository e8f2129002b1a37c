import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ivol } from "../testbed/cli";
import { ROOT, scratch } from "../testbed/files";

/** Stands in for the `npm install` that `ivol init` prints, with this checkout's packages. */
export function linkPackages(folder: string) {
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/cdktf-instance-volumes"));
  for (const name of ["cdktf", "constructs", "@cdktf", "tsx"]) {
    symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name));
  }
}

/** The project that `ivol init` writes, with this checkout's packages for its own, and with these manifests if any. */
export async function initProject(manifests: readonly string[] = []) {
  const folder = scratch();
  await ivol(["init", folder]);
  linkPackages(folder);
  if (manifests.length > 0) rmSync(join(folder, "manifests/db.yaml"));
  manifests.forEach((text, index) => writeFileSync(join(folder, `manifests/${index}.yaml`), text));
  return folder;
}
