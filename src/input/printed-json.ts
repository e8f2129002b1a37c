import { isRecord } from "../text/parsed";
import { UserError } from "../text/user-error";
import { positionsIn } from "./position";
import type { Source } from "./read";
import { bare, isRemark, unreadLine } from "./remarks";

/** Space, the byte order marks of files joined with `cat`, and colour codes. */
// eslint-disable-next-line no-control-regex -- a colour code starts with ESC
const BLANK = /\s*(?:\u001b\[[\d;]*[mK]\s*)*/y;
/** The start of an object, or of an array of objects. `[WARN] …` and YAML's `{ key: … }` are not. */
const OPENING = /\{\s*(?:["}]|$)|\[\s*(?:[{\]]|$)/y;
const LINE = /.*/y;
/** GitHub's Terraform wrapper prints the output once more, with `%` escaped. */
const ECHO = /^::(?:debug::stdout: |set-output name=stdout::)(.*?)(?:%0[AD])*$/;

/**
 * The JSON values in what a program printed. Empty if it printed none. Otherwise each byte is part of a value or of a
 * harmless remark, or is refused.
 */
export function printedJson(source: Source): unknown[] {
  try {
    const whole: unknown = JSON.parse(source.text);
    if (isRecord(whole)) return [whole];
  } catch {
    // The text has several values, remarks or a fault, and is read piece by piece.
  }
  return valuesAmongRemarks(source);
}

function valuesAmongRemarks(source: Source): unknown[] {
  const { text } = source;
  const values: unknown[] = [];
  let latest = "";
  for (let at = startOfData(text, 0); at < text.length; at = startOfData(text, at)) {
    if (matchAt(OPENING, text, at) !== undefined) {
      const { value, end } = parseValue(source, at);
      values.push(value);
      latest = text.slice(at, end).trimEnd();
      at = end;
      continue;
    }
    const line = matchAt(LINE, text, at) ?? "";
    if (ECHO.exec(bare(line))?.[1]?.replaceAll("%25", "%") === latest) at += line.length;
    else if (values.length > 0 || /\{\s*"/.test(text)) throw unreadLine(source, at);
    else break;
  }
  return values;
}

/** Whether the first thing in a text that is no remark is JSON. */
export function startsWithJson(text: string): boolean {
  return matchAt(OPENING, text, startOfData(text, 0)) !== undefined;
}

/** The first place from `at` on that is neither blank nor a remark. */
function startOfData(text: string, at: number): number {
  for (;;) {
    at += matchAt(BLANK, text, at)?.length ?? 0;
    if (at >= text.length || matchAt(OPENING, text, at) !== undefined) return at;
    const line = matchAt(LINE, text, at) ?? "";
    if (!isRemark(line)) return at;
    at += line.length;
  }
}

function matchAt(sticky: RegExp, text: string, at: number): string | undefined {
  sticky.lastIndex = at;
  return sticky.exec(text)?.[0];
}

function parseValue(source: Source, start: number): { value: unknown; end: number } {
  const end = closingBracket(source.text, start);
  try {
    return { value: JSON.parse(source.text.slice(start, end)), end };
  } catch (error) {
    throw syntaxFault(source, start, (error as Error).message);
  }
}

/** Just past the bracket that closes the value at `start`; `Infinity` if none does. */
function closingBracket(text: string, start: number): number {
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

function syntaxFault({ name, text, holdsSecrets }: Source, start: number, message: string): UserError {
  const position = /at position (\d+)/.exec(message)?.[1];
  const last = text.trimEnd().length;
  const at = position === undefined ? undefined : start + Number(position);
  const place = (offset: number): string => `${name}:${positionsIn(text)(offset).line}`;
  if (text[at ?? -1] === "\u001b" || message.includes("'\u001b'")) {
    return new UserError(
      `${place(start)}: this JSON has colour codes in it. Save the command's output without colour.`,
    );
  }
  if (closingBracket(text, start) === Infinity && (at === undefined || at >= last)) {
    return new UserError(`${place(last)}: the JSON is cut off here. Save the command's whole output again.`);
  }
  const cause = message.replace(/(?: in JSON)? at position [^]*| is not valid JSON$/, "").replace(/\s+/g, " ");
  // The parser quotes the text around the fault.
  const shown = holdsSecrets ? cause.replace(/, (\.\.\.)?".*/, "") : cause;
  const fix = "Save the command's output again, unchanged.";
  return new UserError(`${at === undefined ? name : place(at)}: this is not valid JSON (${shown}). ${fix}`);
}
