import { listed } from "../text/wording";
import type { Group } from "./group";
import { error, type Problem, warning } from "./problem";

/** Which fields of a group an output uses, if that output creates no group itself. A field in neither list is refused. */
export interface Uptake {
  /** Starts a sentence. */
  readonly output: string;
  /** Each is a field, or one within another, such as `iam.profile`. */
  readonly carries: readonly string[];
  /** The fields that are set elsewhere, in `leftTo`. */
  readonly leaves: readonly string[];
  readonly leftTo: string;
}

/** Names each field of `group` that the output drops, and a group of the same name before it in `all`. */
export function uptakeProblems(group: Group, all: readonly Group[], uptake: Uptake): Problem[] {
  const { output, carries, leaves, leftTo } = uptake;
  const isSplit = (field: string): boolean => carries.some((each) => each.startsWith(`${field}.`));
  const dropped = Object.entries(group.spec)
    .filter(([, value]) => value !== undefined)
    .flatMap(([field, value]) =>
      isSplit(field) ? Object.keys(value as object).map((inner) => `${field}.${inner}`) : field,
    )
    .filter((field) => !carries.includes(field));
  const left = dropped.filter((field) => leaves.includes(field));
  const problems = dropped
    .filter((field) => !leaves.includes(field))
    .map((field) =>
      error(
        "not-carried",
        field.split("."),
        `${output} can't have ${field}.`,
        "Remove it, or write the group with --as module.",
      ),
    );
  if (left.length > 0) {
    const fix = `Set ${left.length > 1 ? "them" : "it"} in ${leftTo}.`;
    problems.push(warning("not-carried", left[0]!.split("."), `${output} leaves out ${listed(left, "and")}.`, fix));
  }
  if (all.find(({ name }) => name === group.name) !== group) {
    const message = `Another cluster's group is also called ${group.name}.`;
    problems.push(error("group-duplicate", ["name"], message, "Give each cluster a folder of its own."));
  }
  return problems;
}
