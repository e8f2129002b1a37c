/** This package's own `package.json`, and the peers that it names. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../text/user-error";
import { listed } from "../text/wording";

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

/** A file to look for in each optional peer. */
export const PEERS = {
  cdktf: "cdktf",
  constructs: "constructs",
  "@cdktf/provider-aws": "@cdktf/provider-aws/lib/provider",
};

/** The peers are large, and only what synthesises needs them, so they are not installed with the package. */
export function requirePeers(commandName: string): void {
  const missing = Object.entries(PEERS).flatMap(([name, file]) => (canResolve(file) ? [] : [name]));
  if (missing.length === 0) return;
  throw new UserError(
    `\`ivol ${commandName}\` needs ${listed(missing, "and")}. Install what is missing beside this package:\n` +
      `  npm install ${testedVersions(missing).join(" ")}`,
  );
}

function canResolve(file: string): boolean {
  try {
    return Boolean(require.resolve(file));
  } catch {
    return false;
  }
}
