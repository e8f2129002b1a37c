import { Annotations } from "cdktf";
import type { Construct } from "constructs";
import { formatProblem, type LocatedProblem } from "../manifest/located-problem";
import { hasErrors, type Problem } from "../spec/problem";
import { UserError } from "../text/user-error";

/** Every error of a group at once. */
export class InvalidGroupError extends UserError {
  override readonly name = "InvalidGroupError";

  constructor(readonly problems: readonly LocatedProblem[]) {
    super(`\n${problems.map(formatProblem).join("\n\n")}`);
  }
}

/** Says where a problem in a construct's props comes from. */
export type Locate = (problem: Problem) => LocatedProblem;

export function inConstruct(construct: Construct): Locate {
  return (problem) => ({ ...problem, file: construct.node.path });
}

export function throwErrors(problems: readonly LocatedProblem[]): void {
  if (hasErrors(problems)) throw new InvalidGroupError(problems.filter(({ severity }) => severity === "error"));
}

/** Throws the errors. Warnings become annotations, which `cdktf synth` prints. */
export function reportProblems(construct: Construct, problems: readonly LocatedProblem[]): void {
  throwErrors(problems);
  for (const warning of problems) Annotations.of(construct).addWarning(formatProblem(warning));
}
