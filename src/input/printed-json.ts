import { UserError } from "../text/user-error";
import type { Source } from "./read";

/** A line that opens an object, or an array of objects. `[WARN] …` and YAML's `{ key: … }` do not. */
const OPENING = /^[ \t]*(?:\{\s*(?:["}]|$(?![^]))|\[\s*(?:[{\]]|$(?![^])))/m;
/** A line that can only be a piece of JSON. */
const FRAGMENT = /^[ \t]*(?:"[^"\n]*"[ \t]*:|[,}\]])/m;
/** How kubectl and ceph say that they failed. kubectl still prints the kinds that it was allowed to list. */
const FAILURE = /^(?:error:|Error from server|Error E[A-Z]+:|\[errno \d).*/m;

/**
 * The JSON values in what a program printed, without the warnings and prompts around them. Empty if there is none.
 * A part of a value is an error, because the rest of it would be missed.
 */
export function printedJson(source: Source): unknown[] {
  const { text } = source;
  const values: unknown[] = [];
  for (let from = 0; ;) {
    const offset = text.slice(from).search(OPENING);
    if (offset < 0 && values.length === 0) return values;
    refuseUnlessRemarks(source, from, offset < 0 ? text.length : from + offset);
    if (offset < 0) return values;
    const start = from + offset;
    // Nearly always there is one value and nothing after it, and then nothing but the parser looks at it.
    const whole = values.length === 0 ? parsed(text.slice(start)) : undefined;
    if (whole !== undefined && !(whole instanceof SyntaxError)) return [whole];
    from = endOfValue(text, start);
    const value = parsed(text.slice(start, from));
    if (value instanceof SyntaxError) throw syntaxFault(source, start, from, value);
    values.push(value);
  }
}

/** Where the first JSON value starts, or -1. */
export function jsonStart(text: string): number {
  return text.search(OPENING);
}

/** Refuses output in which the program says, between `from` and `to`, that it failed. */
export function refuseFailure({ name, text }: Source, from = 0, to = text.length): void {
  const match = FAILURE.exec(text.slice(from, to));
  if (match === null) return;
  const place = `${name}:${lineAt(text, from + match.index)}`;
  throw new UserError(`${place}: the command that wrote this failed: ${match[0].slice(0, 300)}`);
}

/** Text beside a value may be anything but a sign that the output is incomplete. */
function refuseUnlessRemarks(source: Source, from: number, to: number): void {
  refuseFailure(source, from, to);
  const offset = source.text.slice(from, to).search(FRAGMENT);
  if (offset < 0) return;
  throw new UserError(
    `${source.name}:${lineAt(source.text, from + offset)}: this is the middle of a JSON value whose start is ` +
      "missing. Save the command's whole output again.",
  );
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    return new SyntaxError((error as Error).message);
  }
}

/** Just past the bracket that closes the value at `start`; `Infinity` if none does. */
function endOfValue(text: string, start: number): number {
  let depth = 0;
  let quoted = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === "\\") at++;
    else if (character === '"') quoted = !quoted;
    else if (quoted) continue;
    else if (character === "{" || character === "[") depth++;
    else if ((character === "}" || character === "]") && --depth === 0) return at + 1;
  }
  return Infinity;
}

function syntaxFault({ name, text }: Source, start: number, end: number, error: SyntaxError): UserError {
  const position = /at position (\d+)/.exec(error.message)?.[1];
  const last = text.trimEnd().length;
  const at = position === undefined ? undefined : start + Number(position);
  if (end === Infinity && (at === undefined || at >= last)) {
    return new UserError(
      `${name}:${lineAt(text, last)}: the JSON is cut off here. Save the command's whole output again.`,
    );
  }
  const cause = error.message.replace(/(?: in JSON)? at position [^]*| is not valid JSON$/, "").replace(/\s+/g, " ");
  return new UserError(
    `${name}${at === undefined ? "" : `:${lineAt(text, at)}`}: this is not valid JSON (${cause}). ` +
      "Save the command's output again, unchanged.",
  );
}

function lineAt(text: string, position: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at >= 0 && at < position; at = text.indexOf("\n", at + 1)) line++;
  return line;
}
