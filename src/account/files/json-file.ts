import type { z } from "zod";
import { printedJson } from "../../input/printed-json";
import type { Source } from "../../input/read";
import { isRecord } from "../../text/parsed";
import { UserError } from "../../text/user-error";

/** The one JSON object in a file. Each error message in `shape` says what was expected at its place. */
export function parseJsonFile<Parsed>(source: Source, shape: z.ZodType<Parsed>, expected: string): Parsed {
  const { name, text } = source;
  const [value, ...more] = printedJson(source);
  if (more.length > 0 || !isRecord(value)) {
    const fault = more.length > 0 ? "holds several JSON values" : text.trim() ? "is not a JSON object" : "is empty";
    throw new UserError(`${name} ${fault}. Expected ${expected}.`);
  }
  const { data, error } = shape.safeParse(value, { reportInput: true });
  if (error === undefined) return data;
  // A misspelt field is also a missing one, and the misspelling says more.
  const issue = error.issues.find(({ code }) => code === "unrecognized_keys") ?? error.issues[0]!;
  const path = issue.path
    .map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`))
    .join("")
    .slice(1);
  if (path === "" || issue.code === "unrecognized_keys")
    throw new UserError(`${name}${path && `: ${path}`} ${issue.message}`);
  throw new UserError(
    `${name}: ${path} is ${JSON.stringify(issue.input)?.slice(0, 60) ?? "missing"}; expected ${issue.message}.`,
  );
}
