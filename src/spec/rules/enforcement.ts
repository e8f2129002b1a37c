/** The vocabulary in which a rule says itself to the API server and to an editor. `schema/` puts it in place. */

/** A CEL condition under which the API server refuses a subject. In it, `self` is the subject and `spec` its group. */
export interface Refusal {
  readonly when: string;
  /** A condition on `spec` alone, tested once before any subject is looked at. */
  readonly given?: string;
  /** The subject's field that is at fault. */
  readonly at?: string;
  /** What was found and how to go on. See {@link shown}. */
  readonly message: Wording | readonly Cause[];
  /** Where `self` is, if it is not the subject. See {@link Place.path}. */
  readonly on?: string;
}

export interface Wording {
  readonly message: string;
  readonly fix: string;
}

/** One of several wordings: the first whose condition holds is shown, or else the last. */
export interface Cause extends Wording {
  readonly when: string;
}

export type JsonSchema = Readonly<Record<string, unknown>>;

/** A JSON Schema that a subject must match, in a group that matches `given`. */
export interface Constraint {
  readonly schema: JsonSchema;
  readonly given?: JsonSchema;
}

/** Where the subjects of a rule are in a group. */
export interface Place {
  /** Such as `slots[].volumes[]`. The group itself is the empty path. */
  readonly path: string;
  /** What the user calls a field of the subject: the root's `iops` is `rootVolumeIops`. */
  readonly named: (field: string) => string;
  readonly root?: true;
}

export interface Enforcement {
  readonly cel: ((place: Place) => Refusal | readonly Refusal[]) | typeof BY_LIST_KEY;
  /** Or the reason why JSON Schema can't say it. */
  readonly json: ((place: Place) => Constraint | readonly Constraint[]) | string;
}

/** The API server needs no CEL to refuse two items with the same key. */
export const BY_LIST_KEY = "list key";

export const COMPARES_VALUES = "it compares one value with another";

/** In a refusal's wording, stands for the value of a CEL expression. */
export const shown = (expression: string): string => `⟦${expression}⟧`;
export const SHOWN = /⟦(.*?)⟧/;

/** For free text: the API server drops a message that has a line break in it. */
export const shownInQuotes = (expression: string): string => shown(`strings.quote(${expression})`);

/** A string, list or map as a CEL literal, which JSON is but for the quotes that read better in YAML. */
export function literal(value: string | readonly string[] | Readonly<Record<string, number>>): string {
  if (typeof value === "string") return `'${value.replace(/['\\]/g, "\\$&")}'`;
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  const entries = Object.entries(value).map(([key, number]) => `${literal(key)}: ${number}`);
  return `{${entries.join(", ")}}`;
}

export const matches = (text: string, pattern: string): string => `${text}.matches(${literal(pattern)})`;

export const isTrue = (flag: string): string => `(has(${flag}) && ${flag})`;

/** Whether an optional list has an item that meets a condition. */
export const some = (list: string, item: string, condition: string): string =>
  `(has(${list}) && ${list}.exists(${item}, ${condition}))`;

/** A device in the one spelling that /dev/sdf and /dev/xvdf share. */
export const pointOf = (device: string): string => `${device}.replace('/dev/xvd', '/dev/sd', 1)`;

export const samePoint = (one: string, other: string): string => `${pointOf(one)} == ${pointOf(other)}`;

/** Matches an object in which each of these fields is there and matches its schema. */
export const having = (fields: Readonly<Record<string, JsonSchema>>): JsonSchema => ({
  required: Object.keys(fields),
  properties: fields,
});

/** In a manifest, a null is as good as absent. */
export const PRESENT: JsonSchema = { not: { type: "null" } };

export const without = (...fields: readonly string[]): JsonSchema => ({
  properties: Object.fromEntries(fields.map((field) => [field, { type: "null" }])),
});

export const exactlyOneOf = (fields: readonly string[]): JsonSchema => ({
  oneOf: fields.map((field) => having({ [field]: PRESENT })),
});

/** Matches an object whose field, with its default filled in, is one of `values`. */
export function choosing(field: string, values: readonly string[], byDefault: string): JsonSchema {
  if (!values.includes(byDefault)) return having({ [field]: { enum: values } });
  return { properties: { [field]: { enum: [...values, null] } } };
}

export const implies = (condition: JsonSchema, consequence: JsonSchema): Constraint => ({
  schema: { if: condition, then: consequence },
});

/** A constraint on the items of an optional list. */
export const eachItem = (list: string, items: JsonSchema): JsonSchema => ({
  properties: { [list]: { type: ["array", "null"], items } },
});
