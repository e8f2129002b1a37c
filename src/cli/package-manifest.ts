import { readFileSync } from "node:fs";
import { join } from "node:path";

export const PACKAGE_ROOT = join(__dirname, "../..");

export interface PackageManifest {
  readonly name: string;
  readonly version: string;
  readonly devDependencies: Readonly<Record<string, string>>;
}

export function packageManifest(): PackageManifest {
  return JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")) as PackageManifest;
}

/** Arguments for `npm install`: these packages, in the versions that this release was tested with. */
export function testedVersions(names: readonly string[]): string[] {
  const { devDependencies } = packageManifest();
  return names.map((name) => `${name}@${devDependencies[name]?.replace(/^[~^]/, "")}`);
}
