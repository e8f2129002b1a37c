/** Changes fields of one slot in a manifest's text. The slot's other fields, and every byte outside it, stay. */
import {
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  parseAllDocuments,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { positionsIn } from "../input/position";

/** A field whose value is `undefined` is removed. */
export type FieldChanges = readonly (readonly [key: string, value: unknown])[];

/** One field as it is written, after the line break, comments and indentation that precede it. */
interface WrittenField {
  readonly key: string;
  readonly lead: string;
  readonly text: string;
}

/** Edits the slot of this name that starts nearest to `line`. An anchor may share it: the caller checks the result. */
export function editSlot(text: string, name: string, line: number, changes: FieldChanges): string {
  // The parser knows no line that ends in CR alone. This moves no offset.
  const [slot, list] = findSlot(text.replace(/\r(?!\n)/g, "\n"), name, line) ?? [];
  if (slot === undefined || changes.length === 0) return text;
  // Inside brackets, as in JSON, the slot must stay in braces. Elsewhere it becomes a block, with a line for each volume.
  const inBraces = list?.flow === true;
  const start = startOf(slot);
  const column = text
    .slice(0, start)
    .split(/[\r\n]/)
    .at(-1)!.length;
  const newline = (/\r\n?|\n/.exec(text)?.[0] ?? "\n") + " ".repeat(column);
  const separator = inBraces ? ", " : newline;
  const endOfLine = (offset: number): number => {
    // The range of a block scalar takes in its line's end.
    const end = text.slice(0, offset).replace(/\r?\n$|\r$/, "").length;
    return end + text.slice(end).search(/[\r\n]|$/);
  };

  let end = start;
  let fields = slot.items.map(({ key, value }): WrittenField => {
    const lead = slot.flow ? separator : text.slice(end, startOf(key));
    end = endOf(isNode(value) ? value : key);
    if (!slot.flow) end = endOfLine(end);
    return { key: String(isScalar(key) ? key.value : key), lead, text: text.slice(startOf(key), end) };
  });
  if (slot.flow) end = inBraces ? endOf(slot) : endOfLine(endOf(slot));
  const comment = slot.flow ? text.slice(endOf(slot), end) : "";

  for (const [key, value] of changes) {
    const old = fields.find((field) => field.key === key);
    const written = inBraces ? `"${key}": ${JSON.stringify(value)}` : blockLines(key, value).join(newline);
    const field = value === undefined ? [] : [{ key, lead: old?.lead || separator, text: written }];
    fields = old ? fields.flatMap((each) => (each === old ? field : each)) : [...fields, ...field];
  }
  const body = fields
    .map((field, index) => (index === 0 ? field.text + comment : (field.lead || separator) + field.text))
    .join("");
  return text.slice(0, start) + (inBraces ? `{ ${body} }` : body) + text.slice(end);
}

function findSlot(text: string, name: string, line: number): readonly [YAMLMap, YAMLSeq] | undefined {
  const found: (readonly [YAMLMap, YAMLSeq])[] = [];
  for (const document of parseAllDocuments(text, { merge: true })) {
    visit(document, {
      Pair(_, { key, value }) {
        if (!isScalar(key) || key.value !== "slots" || !isSeq(value)) return;
        for (const slot of value.items) if (isMap(slot) && slot.get("name") === name) found.push([slot, value]);
      },
    });
  }
  const positionOf = positionsIn(text);
  const distance = (slot: YAMLMap): number => Math.abs(positionOf(startOf(slot)).line - line);
  return found.sort(([a], [b]) => distance(a) - distance(b))[0];
}

const startOf = (node: unknown): number => (node as Node).range?.[0] ?? 0;

/** Where a node's own text ends. A block collection's range runs on over the comments that follow it. */
function endOf(node: unknown): number {
  if (!isCollection(node) || node.flow) return (node as Node).range?.[1] ?? 0;
  if (isSeq(node)) return endOf(node.items.at(-1));
  const { key, value } = node.items.at(-1)!;
  return endOf(isNode(value) ? value : key);
}

/** A list has a line for each item, and an item that holds a list has a line for each field. */
function blockLines(key: string, value: unknown): string[] {
  if (!Array.isArray(value) || value.length === 0) return [`${key}: ${inline(value)}`];
  const items = (value as object[]).flatMap((item) => {
    const fields = Object.entries(item);
    const lines = fields.some(([, inner]) => Array.isArray(inner))
      ? fields.flatMap((field) => blockLines(...field))
      : [inline(item)];
    return lines.map((text, index) => (index === 0 ? "  - " : "    ") + text);
  });
  return [`${key}:`, ...items];
}

function inline(value: unknown): string {
  if (typeof value === "string" && /^(\/dev\/\w+|(snap|subnet|vol)-\w+|device|tags|snapshotId|volumeId)$/.test(value))
    return value;
  if (typeof value !== "object" || value === null || Array.isArray(value)) return JSON.stringify(value);
  return `{ ${Object.entries(value)
    .map(([key, inner]) => `${inline(key)}: ${inline(inner)}`)
    .join(", ")} }`;
}
