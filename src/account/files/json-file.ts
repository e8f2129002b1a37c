import { printedJson } from "../../input/printed-json";
import type { Source } from "../../input/read";
import { isRecord, type UnknownRecord } from "../../text/parsed";
import { UserError } from "../../text/user-error";

/** The one JSON object in a file. `expected` says what the file should be. */
export function jsonObject(source: Source, expected: string): UnknownRecord {
  const values = printedJson(source);
  const [value] = values;
  if (values.length === 1 && isRecord(value)) return value;
  const fault =
    values.length > 1 ? "holds several JSON values" : source.text.trim() === "" ? "is empty" : "is not a JSON object";
  throw new UserError(`${source.name} ${fault}. Expected ${expected}.`);
}

export function wrongField(source: Source, path: string, found: unknown, expected: string): UserError {
  const what = found === undefined ? "missing" : JSON.stringify(found).slice(0, 60);
  return new UserError(`${source.name}: ${path} is ${what}; expected ${expected}.`);
}
