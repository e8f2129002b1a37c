import { UserError } from "../text/user-error";
import { listed } from "../text/wording";
import { testedVersions } from "./package-manifest";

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
