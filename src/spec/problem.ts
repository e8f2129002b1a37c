import { quoted } from "../text/wording";

export type Severity = "error" | "warning";

/** Field names and list positions, from the outside in. */
export type Path = readonly (string | number)[];

/** Something wrong with a group: where, what was found, and how to go on. */
export interface Problem {
  readonly severity: Severity;
  /** A stable name, for scripts and for the reference. */
  readonly rule: string;
  readonly path: Path;
  readonly message: string;
  readonly fix: string;
}

export function error(rule: string, path: Path, message: string, fix: string): Problem {
  return { severity: "error", rule, path, message, fix };
}

export function warning(rule: string, path: Path, message: string, fix: string): Problem {
  return { severity: "warning", rule, path, message, fix };
}

export function unknownField(path: Path, fix: string): Problem {
  return error("unknown-field", path, `There is no field ${quoted(path.at(-1))} here.`, fix);
}

export function hasErrors(problems: readonly Pick<Problem, "severity">[]): boolean {
  return problems.some((problem) => problem.severity === "error");
}

/** `spec.volumes[0].size`, or `cloudLabels["a.b"]` for a key that is not a plain word. */
export function formatPath(path: Path): string {
  return path
    .map((step) => (typeof step === "string" && /^\w+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`))
    .join("")
    .replace(/^\./, "");
}
