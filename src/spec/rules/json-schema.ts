/** Pieces of JSON Schema, for rules to say themselves to an editor. */
import type { Constraint, JsonSchema } from "./enforcement";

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
