import type { Field } from "../spec/field-kinds";
import type { JsonSchema } from "../spec/rules/enforcement";

/** What JSON Schema and OpenAPI say alike about a field, apart from the fields that it holds. */
export function keywords(field: Field): JsonSchema & { readonly type: string; readonly enum?: readonly unknown[] } {
  const described = { description: field.description, default: field.default };
  switch (field.kind) {
    case "flag":
      return { type: "boolean", ...described };
    case "integer":
      return { type: "integer", ...described, minimum: field.min, maximum: field.max };
    case "text":
      return {
        type: "string",
        ...described,
        enum: field.choices,
        minLength: field.mayBeEmpty || field.choices ? undefined : 1,
        maxLength: field.maxLength,
        pattern: field.form?.pattern,
      };
    case "list":
      return { type: "array", ...described, maxItems: field.maxItems };
    case "map":
      return { type: "object", ...described, maxProperties: field.maxEntries };
    case "object":
      return { type: "object", ...described, required: field.required.length > 0 ? field.required : undefined };
  }
}

export const pathTo = (holder: string, name: string): string => (holder === "" ? name : `${holder}.${name}`);
