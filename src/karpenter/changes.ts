/** `kubectl apply` has no plan to review, so the classes that a folder already has stand in for the cluster's. */
import { isDeepStrictEqual } from "node:util";
import type { Group } from "../spec/group";
import { type Problem, warning } from "../spec/problem";
import { isRecord, type UnknownRecord, valueAt } from "../text/parsed";
import { shellCommand } from "../text/shell";
import { listed, quoted } from "../text/wording";
import type { NodeClass } from "./node-class";

/** Warns if the group's class differs from its namesake among `earlier`. */
export function changeProblems(
  group: Group,
  { name, object }: NodeClass,
  earlier: readonly UnknownRecord[],
): Problem[] {
  const old = earlier.find((each) => valueAt(each, "metadata", "name") === name)?.spec;
  if (!isRecord(old)) return [];
  // As in the file, what is undefined is not there.
  const next = (JSON.parse(JSON.stringify(object)) as { readonly spec: UnknownRecord }).spec;
  const changed = Object.keys({ ...old, ...next }).filter((field) => !isDeepStrictEqual(old[field], next[field]));
  if (changed.length === 0) return [];
  const message =
    `This changes the class's ${listed(changed, "and")}. Once it is applied, Karpenter replaces each node that no ` +
    "longer matches, and deletes its volumes by the flags that it was launched with.";
  const audit = shellCommand(["ivol", "audit", "--cluster", String(group.cluster)]);
  const fix = `Before you apply it, \`${audit}\` shows those flags, and \`ivol protect --device\` retains a volume.`;
  return [warning("karpenter-replaces-nodes", ["name"], message, fix)];
}

/** Warns if none of `groups` makes this earlier class again. The problem's path starts at the class. */
export function removalProblems(earlier: UnknownRecord, groups: readonly Group[]): Problem[] {
  const name = valueAt(earlier, "metadata", "name");
  if (groups.some((group) => group.name === name)) return [];
  const message = `No manifest here makes the class ${quoted(name)}, so it leaves this file. A sync that prunes then deletes it.`;
  const fix = "To keep it, run this again with its manifest too.";
  return [warning("karpenter-class-removed", ["metadata", "name"], message, fix)];
}
