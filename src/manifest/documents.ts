import { withPlainLines } from "../input/decode";
import { positionsIn } from "../input/position";
import type { Source } from "../input/read";
import { isFailure } from "../input/remarks";
import { parseYaml } from "../input/yaml";
import { MAX_DEPTH } from "../input/yaml/document";
import type { Path, Problem } from "../spec/problem";
import { isRecord, type UnknownRecord, valueAt } from "../text/parsed";
import type { LocatedProblem } from "./located-problem";
import { explain, type Explanation, TEMPLATE } from "./syntax";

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
  const yaml = withPlainLines(text);
  const positionOf = positionsIn(yaml);
  const at = (offset: number): { file: string; line: number; column: number } => ({ file, ...positionOf(offset) });
  const documents: ManifestDocument[] = [];
  const problems: LocatedProblem[] = [];
  const refuse = (offset: number, why: Explanation): void =>
    void problems.push({ severity: "error", path: [], ...why, ...at(offset) });

  for (const document of parseYaml(yaml)) {
    if ("fault" in document) {
      const { offset, ...why } = explain(document.fault, yaml);
      refuse(offset, why);
      // What follows a template's first action is noise.
      if (why.rule === TEMPLATE.rule) break;
      continue;
    }
    const { offsetOf } = document;
    for (const [value, base] of objectsOf(document.value, [])) {
      const locate = (problem: Problem): LocatedProblem => ({
        ...problem,
        ...at(offsetOf([...base, ...problem.path])),
      });
      if (!isRecord(value)) {
        if (value !== null) refuse(offsetOf(base), NOT_AN_OBJECT);
      } else if (isBrokenList(value)) refuse(offsetOf(base), BROKEN_LIST);
      else documents.push({ file, value, locate });
    }
  }
  if (documents.length === 0 && problems.length === 0) {
    // A file that is all comments was emptied on purpose. One with nothing in it may be a failed command's.
    problems.push({ severity: text.trim() === "" ? "error" : "warning", path: [], ...EMPTY, ...at(0) });
  }
  return { documents, problems };
}

/** A document is one object, a list of them as Kubernetes writes it, or a bare list as `jq` prints one. */
function objectsOf(value: unknown, base: Path): [unknown, Path][] {
  if (base.length === 0 && Array.isArray(value)) return value.flatMap((item, index) => objectsOf(item, [index]));
  if (!isRecord(value) || !isList(value) || isBrokenList(value) || base.length > MAX_DEPTH) return [[value, base]];
  // The API server's own lists name their items' kind and version once, in their own.
  const kind = String(value.kind).slice(0, -"List".length);
  const whole = (item: unknown): unknown =>
    kind && isRecord(item) ? { apiVersion: value.apiVersion, kind, ...item } : item;
  return (value.items as unknown[]).flatMap((item, index) => objectsOf(whole(item), [...base, "items", index]));
}

function isList({ kind, items }: UnknownRecord): boolean {
  return typeof kind === "string" && /list$/i.test(kind) && Array.isArray(items);
}

/** kubectl prints `kind: List` last, and YAML takes an error that follows it for one more field. */
function isBrokenList(value: UnknownRecord): boolean {
  if (!isList(value)) return value.apiVersion !== undefined && value.kind === undefined && Array.isArray(value.items);
  return Object.keys(value).some((field) => isFailure(`${field}: `)) || Boolean(valueAt(value, "metadata", "continue"));
}

const BROKEN_LIST: Explanation = {
  rule: "incomplete-list",
  message: "This list is cut off, is one page of several, or has an error of the command that printed it.",
  fix: "Save the command's whole output again, and check that it succeeds.",
};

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
