import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments } from "yaml";
import type { Source } from "../input/read";
import type { Path, Problem } from "../spec/problem";
import { isRecord, type UnknownRecord } from "../text/parsed";
import type { LocatedProblem } from "./located-problem";
import { aliasFault, type Explanation, MAX_ALIAS_EXPANSION, syntaxFault, TEMPLATE } from "./syntax";

/** One Kubernetes-style object of a file: a YAML document, or an item of a list. */
export interface ManifestDocument {
  readonly file: string;
  readonly value: UnknownRecord;
  /** Gives a problem, with a path from this object, its line. A missing field gets the line of what should hold it. */
  readonly locate: (problem: Problem) => LocatedProblem;
}

type Parsed = { readonly documents: ManifestDocument[]; readonly problems: LocatedProblem[] };

/** Parses YAML or JSON. Empty documents are left out. */
export function parseDocuments({ name: file, text }: Source): Parsed {
  const lineCounter = new LineCounter();
  const at = (offset: number): { file: string; line: number; column: number } => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line: Math.max(line, 1), column: Math.max(col, 1) };
  };
  const documents: ManifestDocument[] = [];
  const problems: LocatedProblem[] = [];
  const refuse = (offset: number, why: Explanation): void =>
    void problems.push({ severity: "error", path: [], ...why, ...at(offset) });

  // Files joined with `cat` keep their byte order marks, and old Macs end lines with a bare CR.
  const yaml = text.replace(/^\uFEFF/gm, "").replace(/\r(?!\n)/g, "\n");
  for (const document of parseAllDocuments(yaml, {
    lineCounter,
    merge: true,
    prettyErrors: false,
    logLevel: "error",
  })) {
    const fault = syntaxFault(document, yaml);
    if (fault !== undefined) {
      refuse(fault.offset, fault);
      // What follows a template's first action is noise.
      if (fault.rule === TEMPLATE.rule) break;
      continue;
    }
    try {
      for (const [value, base] of objectsOf(document.toJS({ maxAliasCount: MAX_ALIAS_EXPANSION }))) {
        const locate = (problem: Problem): LocatedProblem => ({
          ...problem,
          ...at(offsetOf(document, [...base, ...problem.path])),
        });
        if (isRecord(value)) documents.push({ file, value, locate });
        else if (value !== null) refuse(offsetOf(document, base), NOT_AN_OBJECT);
      }
    } catch (error) {
      refuse(document.range[0], aliasFault(error as Error));
    }
  }
  if (documents.length === 0 && problems.length === 0) {
    // A file that is all comments was emptied on purpose. One with nothing in it may be a failed command's.
    problems.push({ severity: text.trim() === "" ? "error" : "warning", path: [], ...EMPTY, ...at(0) });
  }
  return { documents, problems };
}

/** A document is one object, a `kind: List` of them, or a bare list as `jq` prints one. */
function objectsOf(value: unknown): [unknown, Path][] {
  if (Array.isArray(value)) return value.map((item, index) => [item, [index]]);
  const isList = isRecord(value) && typeof value.kind === "string" && /list$/i.test(value.kind);
  if (!isList || !Array.isArray(value.items)) return [[value, []]];
  return value.items.map((item, index) => [item, ["items", index]]);
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    const item: unknown = isSeq(node) && typeof step === "number" ? node.items[step] : undefined;
    const start = pair?.key ?? item;
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
    node = pair ? pair.value : item;
  }
  return offset;
}

const EMPTY: Explanation = {
  rule: "empty-file",
  message: "The file holds no document.",
  fix: "If a command was meant to write it, check that it succeeded. Otherwise remove the file.",
};

const NOT_AN_OBJECT: Explanation = {
  rule: "not-a-manifest",
  message: "Expected a mapping with apiVersion, kind and spec; got a bare value or list.",
  fix: "Check that this is the right file.",
};
