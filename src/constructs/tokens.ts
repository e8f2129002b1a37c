import { Fn, Token, Tokenization } from "cdktf";
import type { Field } from "../spec/field-kinds";
import { isRecord } from "../text/parsed";

/** How cdktf spells a string token, and a number token that has been put into a string. */
const MARKER = /(\$\{TfToken\[[\w:.-]+\]\}|-1\.888\d+e\+289)/;

/** Whether a value is, or is text that holds, a Terraform token. */
export function isToken(value: unknown): boolean {
  if (typeof value === "string") return MARKER.test(value);
  return value !== null && value !== undefined && Token.isUnresolved(value);
}

/** Users' text for Terraform JSON, where `${` and `%{` would start a template. Tokens in it stay tokens. */
export function literal<Text extends string | undefined>(text: Text): Text;
export function literal(text: string | undefined): string | undefined {
  if (text === undefined || !/[$%]/.test(text)) return text;
  const pieces = text.split(MARKER);
  if (pieces.length === 1 && !/\$\$\{|%%\{/.test(text)) return text.replace(/([$%])\{/g, "$1$1{");
  // Doubling is ambiguous beside a token or another sign, so there the sign becomes an expression of its own.
  const spelt = (piece: string): string => piece.replace(/[$%]+(?=\{|$)/g, (signs) => `\${"${signs}"}`);
  return pieces.map((piece, index) => (index % 2 === 1 ? piece : spelt(piece))).join("");
}

export function literalList(texts: string[] | undefined): string[] | undefined {
  return texts === undefined || isToken(texts) ? texts : texts.map((text) => literal(text));
}

/** The text that Terraform replaces by a token's value: a list's items, one to a line. `undefined` for a plain value. */
export function placeholder(value: unknown): string | undefined {
  if (!isToken(value)) return undefined;
  if (typeof value === "string") return value;
  return Fn.join("\n", Fn.flatten([value]) as string[]);
}

/** A copy of checked props in which each token object, such as `variable.value`, has its field's own type. */
export function typedTokens<Value>(field: Field, value: Value): Value;
export function typedTokens(field: Field, value: unknown): unknown {
  if (Tokenization.isResolvable(value)) {
    if (field.kind === "text") return Token.asString(value);
    if (field.kind === "integer") return Token.asNumber(value);
    if (field.kind === "list") return Token.asList(value);
    return field.kind === "map" ? Token.asStringMap(value) : value;
  }
  if (field.kind === "list" && Array.isArray(value))
    return value.map((item: unknown) => typedTokens(field.items, item));
  if ((field.kind !== "object" && field.kind !== "map") || !isRecord(value)) return value;
  const typed = ([name, inner]: [string, unknown]): [string, unknown] => {
    const innerField = field.kind === "map" ? field.values : field.fields[name];
    return [name, innerField && typedTokens(innerField, inner)];
  };
  return Object.fromEntries(Object.entries(value).map(typed));
}
