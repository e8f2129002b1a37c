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

/** A value as a message quotes it: short, and never the whole of a list or mapping. */
export function quoted(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  if (value === null || value === undefined) return "nothing";
  return Array.isArray(value) ? "a list" : typeof value === "object" ? "a mapping" : `a ${typeof value}`;
}
