/** Pieces of CEL, for rules to say themselves to the API server. */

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
