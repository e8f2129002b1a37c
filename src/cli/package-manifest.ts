import { readFileSync } from "node:fs";
import { join } from "node:path";

export const PACKAGE_ROOT = join(__dirname, "../..");

export interface PackageManifest {
  readonly name: string;
  readonly version: string;
  readonly peerDependencies: Readonly<Record<string, string>>;
}

export function packageManifest(): PackageManifest {
  return JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")) as PackageManifest;
}
