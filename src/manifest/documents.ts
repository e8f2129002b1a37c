import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  visit,
  type YAMLError,
} from "yaml";
import type { Source } from "../input/read";
import type { Path, Problem } from "../spec/problem";
import { isRecord, type UnknownRecord } from "../spec/records";
import type { LocatedProblem } from "./located-problem";

/** One Kubernetes-style object of a file: a YAML document, or an item of a list. */
export interface ManifestDocument {
  readonly file: string;
  readonly value: UnknownRecord;
  /** Gives a problem, with a path from this object, its line. A missing field gets the line of what should hold it. */
  readonly locate: (problem: Problem) => LocatedProblem;
}

/** An alias counts once for each value that it stands for. Sharing defaults stays far below this; a bomb does not. */
const MAX_ALIAS_EXPANSION = 10_000;

type Explanation = Pick<Problem, "rule" | "message" | "fix">;

/** Parses YAML or JSON. Empty documents are left out. */
export function parseDocuments({ name: file, text }: Source): {
  documents: ManifestDocument[];
  problems: LocatedProblem[];
} {
  const lineCounter = new LineCounter();
  const at = (offset: number): { file: string; line: number; column: number } => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line: Math.max(line, 1), column: Math.max(col, 1) };
  };
  const documents: ManifestDocument[] = [];
  const problems: LocatedProblem[] = [];
  const refuse = (offset: number, why: Explanation): void =>
    void problems.push({ severity: "error", path: [], ...why, ...at(offset) });

  if (text.trim() === "") refuse(0, EMPTY);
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
  message: "The file is empty.",
  fix: "If a command was meant to write it, check that it succeeded. Otherwise remove the file.",
};

const NOT_AN_OBJECT: Explanation = {
  rule: "not-a-manifest",
  message: "Expected a mapping with apiVersion, kind and spec; got a bare value or list.",
  fix: "Check that this is the right file.",
};

const TEMPLATE: Explanation = {
  rule: "unrendered-template",
  message: "This is a template, not a manifest.",
  fix: "Render it first (`helm template`, `kops toolbox template` or Terraform's templatefile), and pass the result.",
};

/** The first fault only: a parser that has lost its way reports many more that are not there. */
function syntaxFault(document: Document.Parsed, text: string): (Explanation & { offset: number }) | undefined {
  const [error] = document.errors;
  const [start, , end] = document.range;
  const action = /^(?![ \t]*#).*?(?=\{\{)|^[ \t]*(?=%\{|\{%)/m.exec(
    text.slice(start, Math.max(end, error?.pos[1] ?? 0) + 2),
  );
  // `name: {{ .Name }}` is valid YAML, a mapping used as a key; `{{` inside a string is the user's own business.
  const offset =
    action === null ? undefined : error === undefined ? collectionKey(document) : templateNear(text, error);
  if (offset !== undefined) return { ...TEMPLATE, offset };
  return error && { ...explain(error, text), offset: error.pos[0] };
}

function templateNear(text: string, error: YAMLError): number | undefined {
  if (error.code === "DUPLICATE_KEY" || error.code === "TAB_AS_INDENT") {
    return /^[ \t]*(\{\{|\{%|%\{)/m.exec(text)?.index;
  }
  return /(?<=^[ \t]*|: +|- +)(\{\{|\{%|%\{)/m.exec(text)?.index;
}

function collectionKey(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Pair(_, { key }) {
      if (!isCollection(key)) return undefined;
      offset = key.range?.[0];
      return visit.BREAK;
    },
  });
  return offset;
}

function explain(error: YAMLError, text: string): Explanation {
  const [offset] = error.pos;
  const line = text.slice(text.lastIndexOf("\n", offset - 1) + 1).split("\n", 1)[0] ?? "";
  if (error.code === "DUPLICATE_KEY") {
    const key = /^["']?([^"':\n]{0,60})/.exec(text.slice(offset, offset + 62))?.[1] ?? "";
    const startsDocument = ["apiVersion", "kind", "metadata"].includes(key);
    const fix = startsDocument
      ? "If another document starts here, put a line with --- above it."
      : "Remove one of the two.";
    return { rule: "duplicate-key", message: `The key ${key} is there twice.`, fix };
  }
  if (error.code === "TAB_AS_INDENT" || /^ *\t/.test(line)) {
    return { rule: "tab-indent", message: "YAML can't be indented with tabs.", fix: "Replace the tabs with spaces." };
  }
  const fix = "Check the indentation and quotes here and just above, and that the file is not cut off.";
  return {
    rule: "syntax",
    message: `This is not valid YAML or JSON: ${error.message.split("\n", 1)[0]?.slice(0, 120)}.`,
    fix,
  };
}

function aliasFault(error: Error): Explanation {
  if (/alias count/i.test(error.message)) {
    const message = `The aliases here expand to more than ${MAX_ALIAS_EXPANSION} values.`;
    return { rule: "alias-expansion", message, fix: "Write the values out, or nest fewer aliases." };
  }
  return {
    rule: "syntax",
    message: `This is not valid YAML: ${error.message}.`,
    fix: "Check its anchors, aliases and nesting.",
  };
}
