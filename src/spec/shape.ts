import { isRecord, type UnknownRecord } from "../text/parsed";
import { nearest } from "../text/suggest";
import { counted, listed, quoted, thousands } from "../text/wording";
import type { Field, IntegerField, ListField, MapField, ObjectField, TextField } from "./field-kinds";
import { type Path, type Problem, unknownField } from "./problem";
import { suggestField } from "./suggest-field";
import { markUnknown } from "./unknown-value";

/** The rules that follow from the table of fields alone. A mismatch with a form of text has that form's name. */
export const SHAPE_RULES = {
  "unknown-field": "Every field is one that the table lists.",
  required: "A required field is set, and text is not empty.",
  "wrong-type": "A value has its field's type. A flag is `true` or `false`, unquoted.",
  "not-a-choice": "A value is one of its field's choices.",
  "out-of-range": "A number is within its field's range.",
  "too-long": "A text, list or mapping is within its field's length.",
  "token-not-allowed": "A value that decides which resources exist is not a Terraform token.",
} as const;

/** Whether a value is a Terraform token, which can't be checked until apply. */
export type IsToken = (value: unknown) => boolean;

interface Walk {
  readonly isToken: IsToken;
  readonly problems: Problem[];
}

type Fault = Pick<Problem, "rule" | "message" | "fix">;

const fault = (rule: keyof typeof SHAPE_RULES, message: string, fix: string): Fault => ({ rule, message, fix });

/**
 * Checks a value against its field. `sound` is a copy for the rules to read, in which each malformed value and each
 * token is marked as unknown; it is `undefined` if the whole value is one of those.
 */
export function checkShape(
  field: Field,
  value: unknown,
  path: Path,
  isToken: IsToken = () => false,
): { readonly sound: unknown; readonly problems: Problem[] } {
  const problems: Problem[] = [];
  return { sound: visit(field, value, path, { isToken, problems }), problems };
}

function visit(field: Field, value: unknown, path: Path, walk: Walk): unknown {
  if (walk.isToken(value)) return report(tokenFault(field), path, walk);
  const found = ownFault(field, value);
  if (found !== undefined) return report(withTemplateHint(found, value), path, walk);
  switch (field.kind) {
    case "object":
      return visitObject(field, value as UnknownRecord, path, walk);
    case "list":
      return visitList(field, value as unknown[], path, walk);
    case "map":
      return visitMap(field, value as UnknownRecord, path, walk);
    default:
      return value;
  }
}

function report(found: Fault | undefined, path: Path, walk: Walk): undefined {
  if (found !== undefined) walk.problems.push({ severity: "error", path, ...found });
}

function keep(holder: object, key: string | number, sound: unknown): void {
  if (sound === undefined) markUnknown(holder, key);
  else Object.defineProperty(holder, key, { value: sound, enumerable: true });
}

function visitObject(field: ObjectField, value: UnknownRecord, path: Path, walk: Walk): UnknownRecord {
  const sound: UnknownRecord = {};
  for (const [name, inner] of Object.entries(value)) {
    if (inner === undefined) continue;
    const innerField = Object.hasOwn(field.fields, name) ? field.fields[name] : undefined;
    if (innerField !== undefined) keep(sound, name, visit(innerField, inner, [...path, name], walk));
    else walk.problems.push(unknownField([...path, name], fixForUnknown(name, field)));
  }
  for (const name of field.required.filter((each) => value[each] === undefined)) {
    const fix = `Add it: ${field.fields[name]?.description.replace(/^./, (first) => first.toLowerCase())}`;
    keep(sound, name, report(fault("required", `${name} is missing.`, fix), [...path, name], walk));
  }
  return sound;
}

function visitList(field: ListField, items: readonly unknown[], path: Path, walk: Walk): unknown[] {
  const sound: unknown[] = [];
  for (const [index, item] of items.entries()) keep(sound, index, visit(field.items, item, [...path, index], walk));
  return sound;
}

function visitMap(field: MapField, value: UnknownRecord, path: Path, walk: Walk): UnknownRecord {
  const sound: UnknownRecord = {};
  for (const [key, inner] of Object.entries(value)) {
    visit(field.keys, key, [...path, key], walk);
    keep(sound, key, visit(field.values, inner, [...path, key], walk));
  }
  return sound;
}

function fixForUnknown(name: string, holder: ObjectField): string {
  return suggestField(name, holder) ?? `Remove it. The fields here are ${listed(Object.keys(holder.fields), "and")}.`;
}

function tokenFault(field: Field): Fault | undefined {
  const isBlock = field.kind === "object" || (field.kind === "list" && field.items.kind === "object");
  if (!field.structural && !isBlock) return undefined;
  return fault(
    "token-not-allowed",
    "This decides what is synthesised, so it must be known then; got a Terraform token.",
    isBlock ? "Write it out. The values inside it may be tokens." : "Give a plain value.",
  );
}

function withTemplateHint(found: Fault, value: unknown): Fault {
  if (typeof value !== "string" || found.rule === "too-long" || !/\{\{|\$\{/.test(value)) return found;
  return { ...found, fix: "This looks like a template that was not rendered. Render it first." };
}

/** What is wrong with the value itself, apart from what it holds. */
function ownFault(field: Field, value: unknown): Fault | undefined {
  const wrongType = (expected: string, fix: string): Fault =>
    fault("wrong-type", `Expected ${expected}; got ${quoted(value)}.`, fix);
  switch (field.kind) {
    case "flag":
      return typeof value === "boolean" ? undefined : wrongType("true or false", flagFix(value));
    case "integer":
      if (typeof value === "number" && Number.isInteger(value)) return rangeFault(field, value);
      return wrongType(`a whole number${field.unit ? ` of ${field.unit}` : ""}`, integerFix(field, value));
    case "text":
      if (typeof value === "string") return textFault(field, value);
      return wrongType("text", typeof value === "object" ? "Write one value." : "Put it in quotes.");
    case "list":
      if (Array.isArray(value)) return lengthFault(value.length, field.maxItems, "item");
      return wrongType("a list", "Start each item with a dash, or put them in [brackets].");
    case "map":
      if (isRecord(value)) return lengthFault(Object.keys(value).length, field.maxEntries, "entry", "entries");
      return wrongType("a mapping", "Write `key: value` lines under it.");
    case "object":
      return isRecord(value) ? undefined : wrongType("a mapping", "Write its fields under it, or {} for the defaults.");
  }
}

function flagFix(value: unknown): string {
  const word = typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
  if (/^(false|no?|off|0)$/i.test(word)) return "Write false, without quotes.";
  return /^(true|y|yes|on|1)$/i.test(word) ? "Write true, without quotes." : "Write true or false, without quotes.";
}

function integerFix(field: IntegerField, value: unknown): string {
  const [, digits, unit] = /^\s*(\d+)\s*([GT])?(?:i?B?)\s*$/i.exec(typeof value === "string" ? value : "") ?? [];
  if (digits === undefined || (unit !== undefined && field.unit !== "GiB")) return "Write digits only, without quotes.";
  return `Write ${Number(digits) * (unit?.toUpperCase() === "T" ? 1024 : 1)}, with no unit and no quotes.`;
}

function rangeFault({ min, max }: IntegerField, value: number): Fault | undefined {
  if (value >= min && value <= max) return undefined;
  const fix = value < min ? `Set it to ${min} or more.` : `Set it to ${max} or less.`;
  return fault("out-of-range", `Expected ${min} to ${thousands(max)}; got ${value}.`, fix);
}

function lengthFault(length: number, most: number, singular: string, plural?: string): Fault | undefined {
  if (length <= most) return undefined;
  return fault("too-long", `At most ${counted(most, singular, plural)} fit; got ${thousands(length)}.`, "Shorten it.");
}

function textFault({ choices, form, maxLength, mayBeEmpty }: TextField, value: string): Fault | undefined {
  if (choices !== undefined) {
    if (choices.includes(value)) return undefined;
    const meant = choices.find((each) => each.toLowerCase() === value.toLowerCase()) ?? nearest(value, choices);
    const message = `Expected ${listed(choices, "or")}; got ${quoted(value)}.`;
    return fault("not-a-choice", message, meant === undefined ? "Choose one of those." : `Did you mean ${meant}?`);
  }
  if (value === "" && !mayBeEmpty) return fault("required", "This is empty.", "Give it a value, or remove it.");
  // AWS and Kubernetes count code points, of which there are never more than JavaScript counts.
  const tooLong = lengthFault(value.length > maxLength ? [...value].length : 0, maxLength, "character");
  if (tooLong !== undefined || form === undefined || new RegExp(form.pattern).test(value)) return tooLong;
  return {
    rule: form.rule,
    message: `Expected ${form.expected}; got ${quoted(value)}.`,
    fix: `Write it like ${form.example}.`,
  };
}
