import type { Source } from "../input/read";
import { expectGroups } from "../manifest/files";
import { type ManifestGroup, type Manifests, parseManifests } from "../manifest/groups";
import { type LocatedProblem, problemHeading } from "../manifest/located-problem";
import { printable, styled, type Terminal, wrapped } from "../report/terminal";
import { formatPath, hasErrors } from "../spec/problem";
import { UserError } from "../text/user-error";
import { counted, listed } from "../text/wording";
import type { Io } from "./command";

export const FILES_ARGUMENT = ["<file...>", "manifests or folders of them; - reads standard input"] as const;

/** What to know before deploying these groups, each point once. */
export function caveatsOf(groups: readonly ManifestGroup[], { columns }: Terminal): string[] {
  return [...new Set(groups.flatMap(({ caveat }) => caveat ?? []))].map((caveat) => wrapped(caveat, columns));
}

/** Parses the manifests of a command that needs at least one group. */
export function groupsIn(sources: readonly Source[], defaultCluster?: string): Manifests {
  return expectGroups(parseManifests(sources, defaultCluster), sources);
}

/** The one region that the input and the options name, if any does. */
export function regionOf(named: readonly (string | undefined)[]): string | undefined {
  const regions = [...new Set(named.filter((region) => region !== undefined))];
  if (regions.length < 2) return regions[0];
  throw new UserError(
    `The input is for ${listed(regions, "and")}, but a folder can hold only one region. Use a separate folder for each.`,
  );
}

export function problemsText(problems: readonly LocatedProblem[], terminal: Terminal): string {
  const one = (problem: LocatedProblem): string => {
    const { severity, rule } = problem;
    const tag = styled(terminal, severity === "error" ? "red" : "yellow", `${severity}: ${rule}`);
    const lines = [problem.message, problem.fix].map((text) => wrapped(text, terminal.columns, "  "));
    return [styled(terminal, "bold", printable(problemHeading(problem))), ...lines, `  (${tag})`].join("\n");
  };
  return problems.map(one).join("\n\n");
}

export function problemCounts(problems: readonly LocatedProblem[]): string {
  const errors = problems.filter(({ severity }) => severity === "error").length;
  return `${counted(errors, "error")}, ${counted(problems.length - errors, "warning")}`;
}

export function problemsJson(problems: readonly LocatedProblem[]): object[] {
  return problems.map(({ severity, rule, file, line, column, path, message, fix }) => ({
    severity,
    rule,
    file,
    line: line ?? null,
    column: column ?? null,
    path: formatPath(path),
    message: `${message} ${fix}`,
  }));
}

/** Prints problems on standard error, beside a command's result. Returns whether the command can go on. */
export function remarkOn(problems: readonly LocatedProblem[], io: Io): boolean {
  if (problems.length > 0) io.remark(`${problemsText(problems, { columns: io.columns, color: false })}\n`);
  if (hasErrors(problems)) io.remark(`${problemCounts(problems)}.`);
  return !hasErrors(problems);
}
