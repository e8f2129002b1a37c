import { formatPath, type Problem } from "../spec/problem";

/** A problem with its place: a file and a position in it, or for a construct's props the construct's path. */
export interface LocatedProblem extends Problem {
  readonly file: string;
  readonly line?: number;
  readonly column?: number;
}

/** `groups.yaml:14:7  spec.volumes[0].throughput`. */
export function problemHeading({ file, line, column, path }: LocatedProblem): string {
  const place = [file, line, column].filter((part) => part !== undefined).join(":");
  return path.length === 0 ? place : `${place}  ${formatPath(path)}`;
}

export function formatProblem(problem: LocatedProblem): string {
  return `${problemHeading(problem)}\n  ${problem.message}\n  ${problem.fix}`;
}
