/** Text as one shell word that expands to nothing else. */
export function quote(text: string): string {
  return /^[a-z0-9./-]+$/i.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** For a value that is known only at apply, the text that Terraform will replace with it. */
export type Deferred = (value: unknown) => string | undefined;

/**
 * Turns values into shell words. One that is known only at apply can be neither quoted nor compressed, so it becomes
 * a reference to an array, `deferred0` onwards, which the script fills with that value's lines.
 */
export class Words {
  /** The placeholders, by the number of their array. */
  readonly placeholders: string[] = [];

  constructor(private readonly deferred: Deferred = () => undefined) {}

  isDeferred(value: unknown): boolean {
    return this.deferred(value) !== undefined;
  }

  text(value: string): string {
    return this.reference(value, "*") ?? quote(value);
  }

  /** The items as words, with spaces between them. */
  list(values: readonly string[]): string {
    return this.reference(values, "@") ?? values.map((value) => this.text(value)).join(" ");
  }

  private reference(value: unknown, subscript: "*" | "@"): string | undefined {
    const placeholder = this.deferred(value);
    if (placeholder === undefined) return undefined;
    if (!this.placeholders.includes(placeholder)) this.placeholders.push(placeholder);
    return `"\${deferred${this.placeholders.indexOf(placeholder)}[${subscript}]}"`;
  }
}
