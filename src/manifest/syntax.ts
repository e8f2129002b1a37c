import { type Document, isCollection, visit, type YAMLError } from "yaml";
import type { Problem } from "../spec/problem";

/** An alias counts once for each value that it stands for. Sharing defaults stays far below this; a bomb does not. */
export const MAX_ALIAS_EXPANSION = 10_000;

export type Explanation = Pick<Problem, "rule" | "message" | "fix">;

export const TEMPLATE: Explanation = {
  rule: "unrendered-template",
  message: "This is a template, not a manifest.",
  fix: "Render it first (`helm template`, `kops toolbox template` or Terraform's templatefile), and pass the result.",
};

/** What people paste into a file by accident. Each is told by the line on which the parser gave up. */
const SLIPS: readonly (Explanation & { readonly line: RegExp })[] = [
  {
    line: /^ *\t/,
    rule: "tab-indent",
    message: "YAML can't be indented with tabs.",
    fix: "Replace the tabs with spaces.",
  },
  {
    line: /\u00a0/,
    rule: "syntax",
    message: "This line has a no-break space, as a web page leaves them.",
    fix: "Replace it with an ordinary space.",
  },
  {
    line: /^\s*```/,
    rule: "syntax",
    message: "This is a Markdown code fence.",
    fix: "Remove the lines with backticks.",
  },
  {
    line: /^\s*\/[/*]/,
    rule: "syntax",
    message: "YAML and JSON have no // comments.",
    fix: "Remove it, or in YAML start it with #.",
  },
  { line: /^(<{7}|={7}|>{7})/, rule: "syntax", message: "This is an unresolved merge conflict.", fix: "Resolve it." },
];

/** The first fault only: a parser that has lost its way reports many more that are not there. */
export function syntaxFault(document: Document.Parsed, text: string): (Explanation & { offset: number }) | undefined {
  const [error] = document.errors;
  const offset = error === undefined ? actionAsKey(document, text) : actionNear(error, text);
  if (offset !== undefined) return { ...TEMPLATE, offset };
  return error && { ...explain(error, text), offset: error.pos[0] };
}

/** A template's action that starts a line, or a value on the line of the error. Inside a string, `{{` is just text. */
function actionNear(error: YAMLError, text: string): number | undefined {
  const [offset] = error.pos;
  if (/(: +|- +)\{\{/.test(lineAt(text, offset))) return offset;
  return /^[ \t]*(\{\{|\{%|%\{)/m.exec(text)?.index;
}

function lineAt(text: string, offset: number): string {
  return text.slice(offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1).split("\n", 1)[0] ?? "";
}

/** `name: {{ .Name }}` is valid YAML: a mapping whose key is a mapping. */
function actionAsKey(document: Document.Parsed, text: string): number | undefined {
  if (!text.slice(document.range[0], document.range[2]).includes("{{")) return undefined;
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
  if (error.code === "DUPLICATE_KEY") {
    const key = /^["']?([^"':\n]{0,60})/.exec(text.slice(offset, offset + 62))?.[1] ?? "";
    const startsDocument = ["apiVersion", "kind", "metadata"].includes(key);
    const fix = startsDocument
      ? "If another document starts here, put a line with --- above it."
      : "Remove one of the two.";
    return { rule: "duplicate-key", message: `The key ${key} is there twice.`, fix };
  }
  const line = error.code === "TAB_AS_INDENT" ? "\t" : lineAt(text, offset);
  const slip = SLIPS.find((each) => each.line.test(line));
  if (slip !== undefined) return { rule: slip.rule, message: slip.message, fix: slip.fix };
  const fix = "Check the indentation and quotes here and just above, and that the file is not cut off.";
  return {
    rule: "syntax",
    message: `This is not valid YAML or JSON: ${error.message.split("\n", 1)[0]?.slice(0, 120)}.`,
    fix,
  };
}

export function aliasFault(error: Error): Explanation {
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
