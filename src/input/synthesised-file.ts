import { existsSync } from "node:fs";
import { isRecord, type UnknownRecord, valueAt } from "../text/parsed";
import { UserError } from "../text/user-error";
import { readSourceSync } from "./read";

/** What the Terraform JSON file of an earlier `ivol synth` has, and the next must not lose by accident. */
export interface SynthesisedFile {
  /** Whether it is a root module with resources. */
  readonly isRoot: boolean;
  /** By type, as Terraform JSON has it. */
  readonly backend: UnknownRecord | undefined;
  readonly region: string | undefined;
  /** Each value of `groupTag` among its resources. */
  readonly groups: readonly string[];
}

export function readSynthesisedFile(path: string, groupTag: string): SynthesisedFile {
  const file = existsSync(path) ? parsed(path) : {};
  const [backend, region] = [valueAt(file, "terraform", "backend"), valueAt(file, "provider", "aws", 0, "region")];
  const version = valueAt(file, "terraform", "required_providers", "aws", "version");
  // Only a child module leaves the provider's version open.
  const isChild = typeof version === "string" && version.startsWith(">=");
  const resources = valueAt(file, "resource");
  return {
    isRoot: resources !== undefined && !isChild,
    backend: isRecord(backend) ? backend : undefined,
    region: typeof region === "string" ? region : undefined,
    groups: [...new Set(tagValues(resources, groupTag))].sort(),
  };
}

function parsed(path: string): unknown {
  const { text } = readSourceSync(path, { noun: "a Terraform file", maxMegabytes: 500 });
  try {
    return text.trim() === "" ? {} : JSON.parse(text);
  } catch {
    throw new UserError(
      `${path} is not valid JSON, so its backend and groups can't be kept. Restore it from version control, or delete it.`,
    );
  }
}

/** A resource holds its tags as a map, or as a list of keys and values. */
function tagValues(value: unknown, key: string): string[] {
  if (typeof value !== "object" || value === null) return [];
  const found = valueAt(value, "key") === key ? valueAt(value, "value") : valueAt(value, key);
  return typeof found === "string" ? [found] : Object.values(value).flatMap((inner) => tagValues(inner, key));
}
