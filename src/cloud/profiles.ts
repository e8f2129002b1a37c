import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { nearest } from "../text/suggest";
import { UserError } from "../text/user-error";

/** For a profile that it can't find, the SDK goes on to the machine's own role, which may be in another account. */
export function refuseUnknownProfile(profile: string): void {
  const { AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE } = process.env;
  const known = [
    ...sectionNames(AWS_CONFIG_FILE || "~/.aws/config"),
    ...sectionNames(AWS_SHARED_CREDENTIALS_FILE || "~/.aws/credentials"),
  ];
  if (profile === "default" || known.includes(profile)) return;
  const near = nearest(profile, known);
  const fix = near ? `Did you mean ${near}?` : "`aws configure list-profiles` lists them.";
  throw new UserError(`There is no AWS profile called ${profile}. ${fix}`);
}

function sectionNames(path: string): string[] {
  try {
    const text = readFileSync(path.startsWith("~/") ? join(homedir(), path.slice(2)) : path, "utf8");
    return [...text.matchAll(/^\s*\[\s*(?:profile\s+)?["']?(.+?)["']?\s*\]/gm)].map(([, name = ""]) => name);
  } catch {
    return [];
  }
}
