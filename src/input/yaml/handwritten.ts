import {
  Composer,
  CST,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  type Pair,
  Parser,
  visit,
  type YAMLMap,
} from "yaml";
import { MAX_ALIAS_EXPANSION, MAX_DEPTH, tooDeep, type YamlDocument, type YamlFault } from "./document";

export function parseHandwritten(text: string): YamlDocument[] {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  let aliases = 0;
  for (const lexeme of new Lexer().lex(text)) {
    // Each alias is resolved by a search through all the others.
    if (CST.tokenType(lexeme) === "alias" && ++aliases > MAX_ALIAS_EXPANSION) {
      return [
        {
          fault: {
            kind: "alias-expansion",
            reason: `it has more than ${MAX_ALIAS_EXPANSION} aliases`,
            offset: parser.offset,
          },
        },
      ];
    }
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > MAX_DEPTH) return [{ fault: tooDeep(parser.offset) }];
  }
  // The composer's own search for a repeated key compares each key with every other.
  const composer = new Composer({ merge: true, logLevel: "error", uniqueKeys: false });
  return Array.from(composer.compose([...tokens, ...parser.end()]), (document) => read(document, text));
}

/** Each mapping's pairs, by their keys. */
type Index = Map<YAMLMap, Map<string, Pair>>;

function read(document: Document.Parsed, text: string): YamlDocument {
  const index: Index = new Map();
  const fault = firstFault(document, text, index);
  if (fault !== undefined) return { fault };
  try {
    const value: unknown = document.toJS({ maxAliasCount: MAX_ALIAS_EXPANSION });
    return { value, offsetOf: (path) => offsetOf(document, index, path) };
  } catch (error) {
    const reason = (error as Error).message;
    return {
      fault: { kind: /alias count/i.test(reason) ? "alias-expansion" : "syntax", reason, offset: document.range[0] },
    };
  }
}

/** Fills `index` on its way. */
function firstFault(document: Document.Parsed, text: string, index: Index): YamlFault | undefined {
  const faults = document.errors.slice(0, 1).map(({ code, message, pos }): YamlFault => {
    return { kind: code === "TAB_AS_INDENT" ? "tab-indent" : "syntax", reason: message, offset: pos[0] };
  });
  const mayBeTemplate = faults.length === 0 && text.slice(document.range[0], document.range[2]).includes("{{");
  visit(document, {
    Map(_, map) {
      const pairs = new Map<string, Pair>();
      index.set(map, pairs);
      for (const pair of map.items) {
        const offset = isNode(pair.key) ? (pair.key.range?.[0] ?? 0) : 0;
        if (mayBeTemplate && isCollection(pair.key))
          faults.push({ kind: "template", reason: "it is a template", offset });
        // The merge key, `<<`, is a symbol, and may be repeated.
        if (!isScalar(pair.key) || typeof pair.key.value === "symbol") continue;
        const key = String(pair.key.value);
        if (pairs.has(key)) faults.push({ kind: "duplicate-key", reason: "a key is there twice", offset });
        pairs.set(key, pair);
      }
    },
  });
  return faults.sort((a, b) => a.offset - b.offset)[0];
}

function offsetOf(document: Document, index: Index, path: readonly (string | number)[]): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? index.get(node)?.get(String(step)) : undefined;
    const item: unknown = isSeq(node) && typeof step === "number" ? node.items[step] : undefined;
    const start = pair?.key ?? item;
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
    node = pair ? pair.value : item;
  }
  return offset;
}
