/** A Terraform value that is known only at apply: cdktf's `IResolvable`, restated so that this folder needs no cdktf. */
export interface Resolvable {
  readonly creationStack: string[];
  resolve(context: never): unknown;
}

/** A choice that may also be a Terraform token, which is a plain string. An editor still offers the choices. */
export type Suggested<Choice extends string> = Choice | (string & {});

/** The vocabulary in which the tables of fields describe a group. It is what OpenAPI and JSON Schema can both say. */
export type Field = TextField | IntegerField | FlagField | ListField | MapField | ObjectField;

interface Described {
  readonly description: string;
  readonly default?: string | number | boolean;
  /** The field decides which resources exist, so its value must be known at synthesis and can't be a Terraform token. */
  readonly structural?: true;
}

/** A form of text, with the rule that a mismatch is reported under. */
export interface TextForm {
  readonly rule: string;
  /** Valid in JavaScript and in RE2. */
  readonly pattern: string;
  /** Completes "Expected …". */
  readonly expected: string;
  readonly example: string;
}

export interface TextField extends Described {
  readonly kind: "text";
  readonly maxLength: number;
  readonly choices?: readonly string[];
  readonly form?: TextForm;
  readonly mayBeEmpty?: true;
}

export interface IntegerField extends Described {
  readonly kind: "integer";
  readonly min: number;
  readonly max: number;
  readonly unit?: string;
}

export interface FlagField extends Described {
  readonly kind: "flag";
}

export interface ListField extends Described {
  readonly kind: "list";
  readonly items: Field;
  readonly maxItems: number;
  /** The field that identifies an item. */
  readonly key?: string;
}

export interface MapField extends Described {
  readonly kind: "map";
  readonly keys: TextField;
  readonly values: TextField;
  readonly maxEntries: number;
}

/** Naming an interface makes the compiler prove that a table and that type have the same fields. */
export type Fields<Shape> = Readonly<Record<keyof Shape, Field>>;

export interface ObjectField extends Described {
  readonly kind: "object";
  readonly fields: Readonly<Record<string, Field>>;
  readonly required: readonly string[];
}

type Extras<Of extends Field> = Partial<Omit<Of, "kind" | "description">>;

export function text(description: string, maxLength: number, extras: Extras<TextField> = {}): TextField {
  return { kind: "text", description, maxLength, ...extras };
}

export function choice(description: string, choices: readonly string[], extras: Extras<TextField> = {}): TextField {
  return text(description, Math.max(...choices.map((each) => each.length)), { choices, ...extras });
}

export function integer(
  description: string,
  min: number,
  max: number,
  extras: Extras<IntegerField> = {},
): IntegerField {
  return { kind: "integer", description, min, max, ...extras };
}

export function flag(description: string, extras: Extras<FlagField> = {}): FlagField {
  return { kind: "flag", description, ...extras };
}

export function list(description: string, maxItems: number, items: Field, key?: string): ListField {
  return { kind: "list", description, maxItems, items, key };
}

export function map(description: string, maxEntries: number, keys: TextField, values: TextField): MapField {
  return { kind: "map", description, maxEntries, keys, values };
}

export function object<Shape>(
  description: string,
  fields: Fields<Shape>,
  required: readonly (keyof Shape & string)[] = [],
): ObjectField & { readonly fields: Fields<Shape> } {
  return { kind: "object", description, fields, required };
}

/** Whether a null is an error. Elsewhere it is as good as absent, but here a forgotten value would change a volume. */
export const refusesNull = (name: string, field: Field): boolean =>
  field.kind === "flag" || name === "persistentVolume" || name === "stableAddress";
