import { MAX_DEPTH, type YamlFault } from "../input/yaml/document";
import type { Problem } from "../spec/problem";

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

const LIMITS: Partial<Record<YamlFault["kind"], Explanation>> = {
  "too-deep": {
    rule: "too-deep",
    message: `This is nested more than ${MAX_DEPTH} deep.`,
    fix: "Check that this is the right file, and that its brackets are closed.",
  },
  "alias-expansion": {
    rule: "alias-expansion",
    message: "The aliases here expand to too many values, or refer to themselves.",
    fix: "Write the values out, or nest fewer aliases.",
  },
};

/** What a parser's fault comes from, and where that is. */
export function explain(fault: YamlFault, text: string): Explanation & { readonly offset: number } {
  const limit = LIMITS[fault.kind];
  const action = limit === undefined ? templateAction(fault, text) : undefined;
  return action === undefined
    ? { ...(limit ?? slipBehind(fault, text)), offset: fault.offset }
    : { ...TEMPLATE, offset: action };
}

/** A template's action that starts a line, or a value on the line of the fault. Inside a string, `{{` is just text. */
function templateAction({ kind, offset }: YamlFault, text: string): number | undefined {
  if (kind === "template" || /(: +|- +)\{\{/.test(lineAt(text, offset))) return offset;
  return /^[ \t]*(\{\{|\{%|%\{)/m.exec(text)?.index;
}

function lineAt(text: string, offset: number): string {
  return text.slice(offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1).split("\n", 1)[0] ?? "";
}

function slipBehind({ kind, reason, offset }: YamlFault, text: string): Explanation {
  if (kind === "duplicate-key") {
    const key = /^["']?([^"':\n]{0,60})/.exec(text.slice(offset, offset + 62))?.[1] ?? "";
    const startsDocument = ["apiVersion", "kind", "metadata"].includes(key);
    const fix = startsDocument
      ? "If another document starts here, put a line with --- above it."
      : "Remove one of the two.";
    return { rule: "duplicate-key", message: `The key ${key} is there twice.`, fix };
  }
  const line = kind === "tab-indent" ? "\t" : lineAt(text, offset);
  const slip = SLIPS.find((each) => each.line.test(line));
  if (slip !== undefined) return { rule: slip.rule, message: slip.message, fix: slip.fix };
  const fix = "Check the indentation, quotes and aliases here and just above, and that the file is not cut off.";
  return {
    rule: "syntax",
    message: `This is not valid YAML or JSON: ${reason.split("\n", 1)[0]?.slice(0, 120)}.`,
    fix,
  };
}
