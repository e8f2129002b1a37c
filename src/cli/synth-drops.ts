/** `synth` refuses to replace a file with one that lacks a group or a setting, unless `--drop` names what is lost. */
import { InvalidArgumentError } from "commander";
import { UserError } from "../text/user-error";

export interface Drop {
  /** The value of `--drop` that accepts it. */
  readonly name: string;
  /** What the file has, and what would follow from losing it. */
  readonly reason: string;
}

/** Reads one value of `--drop`. */
export function dropName(value: string, earlier: readonly string[] = []): string[] {
  if (/^(backend|region|root|(group|retention):.+)$/.test(value)) return [...earlier, value];
  throw new InvalidArgumentError("Expected backend, region, root, group:NAME or retention:NAME.");
}

export function droppedGroups(
  earlier: readonly string[],
  groups: readonly { readonly name: string }[],
  consequence: string,
): Drop[] {
  const staying = new Set(groups.map(({ name }) => name));
  return earlier
    .filter((name) => !staying.has(name))
    .map((name) => ({
      name: `group:${name}`,
      reason: `It has the group ${name}, which none of these manifests declares. ${consequence} To keep it, pass its manifest too.`,
    }));
}

export function refuseDrops(file: string, drops: readonly Drop[], accepted: readonly string[] = []): void {
  const refused = drops.filter(({ name }) => !accepted.includes(name));
  if (refused.length === 0) return;
  const lines = refused.map(({ name, reason }) => `  ${reason}\n  To go ahead anyway, add --drop ${name}`);
  throw new UserError([`${file} was not replaced.`, ...lines].join("\n"));
}
