import {
  constructFromEvents,
  CORE_SCHEMA,
  type Event,
  EVENT_ID,
  getScalarValue,
  mergeTag,
  parseEvents,
  YAMLException,
} from "js-yaml";
import { MAX_DEPTH, tooDeep, type YamlDocument, type YamlFault } from "./document";

const SCHEMA = CORE_SCHEMA.withTags(mergeTag);

/** A fault ends the whole stream. */
export function parseGenerated(text: string): YamlDocument[] {
  try {
    const events = parseEvents(text, { maxDepth: MAX_DEPTH });
    const values = constructFromEvents(events, { source: text, schema: SCHEMA, maxTotalMergeKeys: text.length });
    // Without aliases, each value takes at least one character. A text that expands beyond that is a bomb, or a loop.
    if (valueCount(values, new Map()) > text.length) return [{ fault: EXPANDS }];
    let documents: readonly Outline[] | undefined;
    return values.map((value, position) => ({
      value,
      offsetOf: (path) => offsetOf((documents ??= outline(events, text).children)[position]?.children[0], path),
    }));
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return [{ fault: faultOf(error.reason, error.mark?.position ?? 0) }];
  }
}

const EXPANDS: YamlFault = { kind: "alias-expansion", reason: "its aliases expand too far", offset: 0 };

/** How many values there are once every alias is written out. `counts` has those of the collections seen so far. */
function valueCount(value: unknown, counts: Map<object, number>): number {
  if (typeof value !== "object" || value === null) return 1;
  if (!counts.has(value)) {
    counts.set(value, Infinity);
    counts.set(
      value,
      Object.values(value).reduce<number>((sum, inner) => sum + valueCount(inner, counts), 1),
    );
  }
  return counts.get(value)!;
}

function faultOf(reason: string, offset: number): YamlFault {
  if (reason.includes("maxDepth")) return tooDeep(offset);
  if (reason.includes("maxTotalMergeKeys")) return { ...EXPANDS, offset };
  return { kind: reason.includes("duplicated") ? "duplicate-key" : "syntax", reason, offset };
}

/** Where a node starts, and what it holds. A mapping holds its keys and values in turn. */
interface Outline {
  readonly offset: number;
  readonly scalar?: string;
  readonly children: Outline[];
  /** For a mapping, once it has been looked into: the position of each key among its children. */
  keys?: Map<string | undefined, number>;
}

function outline(events: readonly Event[], text: string): Outline {
  const open: Outline[] = [{ offset: 0, children: [] }];
  for (const event of events) {
    const siblings = (event.type === EVENT_ID.POP ? open.pop() : open.at(-1))?.children ?? [];
    if (event.type === EVENT_ID.SCALAR) {
      siblings.push({ offset: Math.max(0, event.valueStart), scalar: getScalarValue(text, event), children: LEAF });
    } else if (event.type !== EVENT_ID.POP) {
      const node = { offset: "start" in event ? event.start : 0, children: [] };
      siblings.push(node);
      open.push(node);
    }
  }
  return open[0] as Outline;
}

const LEAF: Outline[] = [];

function offsetOf(root: Outline | undefined, path: readonly (string | number)[]): number {
  let [node, offset] = [root, root?.offset ?? 0];
  for (const step of path) {
    const at = typeof step === "number" ? step : node && keysOf(node).get(step);
    if (at === undefined) break;
    offset = node?.children[at]?.offset ?? offset;
    node = node?.children[typeof step === "number" ? at : at + 1];
  }
  return offset;
}

function keysOf(mapping: Outline): Map<string | undefined, number> {
  return (mapping.keys ??= new Map(mapping.children.flatMap(({ scalar }, at) => (at % 2 ? [] : [[scalar, at]]))));
}
