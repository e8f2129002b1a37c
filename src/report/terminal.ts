/** What the output can show. */
export interface Terminal {
  readonly columns: number;
  readonly color: boolean;
  /** The output goes to a file or a program. `columns` then limits only prose. */
  readonly piped?: boolean;
}

export function tableWidth({ columns, piped }: Terminal): number {
  return piped ? Infinity : columns;
}

// eslint-disable-next-line no-control-regex -- finding them is the point
const UNPRINTABLE = /[\u0000-\u001f\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** Users' text as one harmless line: control and direction characters are spelt out, so they can't steer a terminal. */
export function printable(text: string): string {
  if (text.search(UNPRINTABLE) < 0) return text;
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 } as const;

export function styled(terminal: Terminal, style: keyof typeof STYLES, text: string): string {
  return terminal.color ? `\u001b[${STYLES[style]}m${text}\u001b[0m` : text;
}

/** A printable paragraph, broken at spaces. A `quoted command` stays on one line, so that it can be copied. */
export function wrapped(text: string, columns: number, indent = ""): string {
  const lines: string[] = [];
  let line = "";
  for (const word of printable(text).match(/(?:`[^`]*`|[^ ])+/g) ?? []) {
    if (line !== "" && indent.length + line.length + 1 + word.length > columns) {
      lines.push(line);
      line = "";
    }
    line += line === "" ? word : ` ${word}`;
  }
  return [...lines, line].map((each) => indent + each).join("\n");
}
