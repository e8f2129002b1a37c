/** Sets fields of one slot in a manifest's text. Every other byte stays, so comments and layout do. */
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
import { attachmentPoint } from "../aws/devices";
import { positionsIn } from "../input/position";

export interface SlotEdit {
  readonly subnet?: string;
  readonly restorePoint: string;
  readonly volumes: readonly { readonly device: string; readonly snapshotId: string }[];
}

interface Splice {
  readonly from: number;
  readonly to: number;
  readonly text: string;
}

type Value = string | readonly Value[] | { readonly [key: string]: Value };

/** Edits the slot of this name that starts nearest to `line`. An anchor may share it: the caller checks the result. */
export function editSlot(text: string, name: string, line: number, { volumes, ...fields }: SlotEdit): string {
  // The parser knows no line that ends in CR alone. This moves no offset.
  const slot = findSlot(text.replace(/\r(?!\n)/g, "\n"), name, line);
  if (slot === undefined) return text;
  const isJson = /^\{\s*"/.test(text.slice(startOf(slot), endOf(slot)));
  const editor = new Editor(text, isJson);
  const listed = slot.get("volumes", true);
  if (!isSeq(listed) || listed.items.length === 0) return editor.set(slot, { ...fields, volumes }).done();

  const entryOf = (device: string): YAMLMap | undefined =>
    listed.items
      .filter(isMap)
      .find((entry) => attachmentPoint(String(entry.get("device"))) === attachmentPoint(device));
  for (const { device, snapshotId } of volumes) {
    const entry = entryOf(device);
    if (entry?.has("volumeId") && !entry.has("snapshotId"))
      editor.replacePair(entry, "volumeId", "snapshotId", snapshotId);
    else if (entry) editor.set(entry, { snapshotId });
  }
  const added = volumes.filter(({ device }) => entryOf(device) === undefined);
  return editor.append(listed, added).set(slot, fields).done();
}

function findSlot(text: string, name: string, line: number): YAMLMap | undefined {
  const found: YAMLMap[] = [];
  for (const document of parseAllDocuments(text, { merge: true })) {
    visit(document, {
      Pair(_, { key, value }) {
        if (!isScalar(key) || key.value !== "slots" || !isSeq(value)) return;
        found.push(...value.items.filter(isMap).filter((slot) => slot.get("name") === name));
      },
    });
  }
  const positionOf = positionsIn(text);
  const distance = (slot: YAMLMap): number => Math.abs(positionOf(startOf(slot)).line - line);
  return found.sort((a, b) => distance(a) - distance(b))[0];
}

const startOf = (node: unknown): number => (node as Node).range?.[0] ?? 0;

/** Where a node's own text ends. A block collection's range runs on over the comments that follow it. */
function endOf(node: unknown): number {
  return isCollection(node) && !node.flow ? endOfLastItem(node) : ((node as Node).range?.[1] ?? 0);
}

function endOfLastItem(collection: YAMLMap | YAMLSeq): number {
  if (isSeq(collection)) return endOf(collection.items.at(-1));
  const { key, value } = collection.items.at(-1)!;
  return endOf(isNode(value) ? value : key);
}

class Editor {
  private readonly splices: Splice[] = [];
  private readonly newline: string;

  constructor(
    private readonly text: string,
    private readonly isJson: boolean,
  ) {
    this.newline = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  }

  set(map: YAMLMap, fields: Readonly<Record<string, Value>>): this {
    const added: string[] = [];
    for (const [key, value] of Object.entries(fields)) {
      const old = map.get(key, true);
      if (isNode(old)) this.replace(old, this.written(value));
      else if (map.flow || !Array.isArray(value)) added.push(`${this.written(key)}: ${this.written(value)}`);
      else added.push(`${key}:`, ...value.map((item: Value) => `  - ${this.written(item)}`));
    }
    return this.add(map, map.items.at(-1)?.key, added);
  }

  replacePair(map: YAMLMap, oldKey: string, key: string, value: string): void {
    const pair = map.items.find((each) => isScalar(each.key) && each.key.value === oldKey)!;
    this.replace(pair.key, this.written(key));
    this.replace(pair.value, this.written(value));
  }

  append(list: YAMLSeq, values: readonly Value[]): this {
    const items = values.map((value) => (list.flow ? "" : "- ") + this.written(value));
    return this.add(list, list.flow ? list.items.at(-1) : list, items);
  }

  /** From the end, so that no splice moves another. Those at one place come out in the order they were made. */
  done(): string {
    return this.splices
      .toSorted((a, b) => a.from - b.from)
      .reduceRight((text, splice) => text.slice(0, splice.from) + splice.text + text.slice(splice.to), this.text);
  }

  private replace(node: unknown, text: string): void {
    const [from, to] = [startOf(node), endOf(node)];
    // An empty value may have no space between it and its key, or its comment.
    const [before, after] =
      from < to ? ["", ""] : [this.text[from - 1] === ":" ? " " : "", this.text[to] === "#" ? " " : ""];
    this.splices.push({ from, to, text: before + text + after });
  }

  /** Adds entries after a collection's last, in the column of `model`. */
  private add(collection: YAMLMap | YAMLSeq, model: unknown, entries: readonly string[]): this {
    const before = this.text
      .slice(0, startOf(model))
      .split(/[\r\n]/)
      .at(-1)!;
    const ownLine = this.newline + " ".repeat(before.length);
    const separator = collection.flow ? `,${before.trim() === "" ? ownLine : " "}` : ownLine;
    // The range of a block scalar takes in its line's end.
    const end = this.text.slice(0, endOfLastItem(collection)).replace(/\r?\n$|\r$/, "").length;
    // In a block, the rest of the last line is its comment.
    const at = collection.flow ? end : end + this.text.slice(end).search(/[\r\n]|$/);
    this.splices.push({ from: at, to: at, text: entries.map((entry) => separator + entry).join("") });
    return this;
  }

  private written(value: Value): string {
    if (typeof value === "string") {
      const isPlain =
        !this.isJson && /^(\/dev\/\w+|(snap|subnet)-\w+|[a-z]+[A-Z]\w*|device|subnet|volumes)$/.test(value);
      return isPlain ? value : JSON.stringify(value);
    }
    if (Array.isArray(value)) return `[${value.map((item: Value) => this.written(item)).join(", ")}]`;
    return `{ ${Object.entries(value)
      .map(([key, inner]) => `${this.written(key)}: ${this.written(inner)}`)
      .join(", ")} }`;
  }
}
