import type { UnknownRecord } from "../../text/parsed";

/** A key of an object, or an index of a list. */
export type PathPart = string | number;

/** A part of a resource before or after its change, with the marks that a plan keeps in separate trees. */
export class Value {
  static readonly NONE = new Value(undefined);
  static readonly UNKNOWN = new Value(undefined, true);

  constructor(
    private readonly raw: unknown,
    private readonly unknownMarks: unknown = false,
    // What is a secret on one side of the change is a secret on the other.
    private readonly sensitiveBefore: unknown = false,
    private readonly sensitiveAfter: unknown = false,
  ) {}

  at(step: PathPart): Value {
    const raw = partOf(this.raw, step);
    const unknown = this.unknownMarks && markOf(this.unknownMarks, step);
    const sensitiveBefore = this.sensitiveBefore && markOf(this.sensitiveBefore, step);
    const sensitiveAfter = this.sensitiveAfter && markOf(this.sensitiveAfter, step);
    // The provider writes an unset string as "".
    if ((raw ?? "") === "" && !unknown && !sensitiveBefore && !sensitiveAfter) return Value.NONE;
    return new Value(raw, unknown, sensitiveBefore, sensitiveAfter);
  }

  along(path: readonly PathPart[]): Value {
    return path.reduce<Value>((value, step) => value.at(step), this);
  }

  /** The one instance of a nested block. */
  block(name: string): Value {
    return this.at(name).at(0);
  }

  /** Another value that is as sensitive as this one. */
  holding(raw: unknown): Value {
    return new Value(raw, false, this.sensitive);
  }

  /** Not known until apply. */
  get unknown(): boolean {
    return this.unknownMarks === true;
  }

  get sensitive(): boolean {
    return this.sensitiveBefore === true || this.sensitiveAfter === true;
  }

  get keys(): string[] {
    return keysOf(this.raw);
  }

  /** The keys of this value, those that are not known yet among them, and the keys of the value `before` it. */
  keysBeside(before: Value): string[] {
    return [...new Set([...this.keys, ...keysOf(this.unknownMarks), ...before.keys])];
  }

  get items(): readonly Value[] {
    return this.hasItems ? (this.raw as unknown[]).map((_, index) => this.at(index)) : [];
  }

  get exists(): boolean {
    return this.unknown || (this.raw !== undefined && this.raw !== null);
  }

  get hasItems(): boolean {
    return Array.isArray(this.raw) && this.raw.length > 0;
  }

  get text(): string | undefined {
    return typeof this.raw === "string" && this.raw !== "" ? this.raw : undefined;
  }

  get number(): number | undefined {
    if (typeof this.raw === "number") return this.raw;
    const number = this.text === undefined ? NaN : Number(this.text);
    return Number.isFinite(number) ? number : undefined;
  }

  /** A launch template holds its flags as strings. */
  get flag(): boolean | undefined {
    if (typeof this.raw === "boolean") return this.raw;
    return this.text === undefined ? undefined : FLAGS.get(this.text.toLowerCase());
  }

  /** The provider writes an unset value as `null`, `""` or `0`. All are `undefined` here. */
  get setting(): string | number | boolean | undefined {
    return this.flag ?? this.text ?? (this.number || undefined);
  }

  /** This value if it may be printed, and otherwise none. */
  get shown(): Value {
    return this.sensitive ? Value.NONE : this;
  }

  /** Whether this differs from `before`. `undefined` if that depends on a part that is not known yet. */
  differsFrom(before: Value, ignoredKeys: readonly string[] = []): boolean | undefined {
    return differs(this.raw, before.raw, this.unknownMarks, ignoredKeys);
  }
}

const FLAGS = new Map([
  ["true", true],
  ["false", false],
]);

function partOf(value: unknown, step: PathPart): unknown {
  return typeof value === "object" && value !== null ? (value as UnknownRecord)[step] : undefined;
}

/** A mark on a whole covers its parts. */
function markOf(marks: unknown, step: PathPart): unknown {
  return marks === true || partOf(marks, step);
}

function differs(
  after: unknown,
  before: unknown,
  unknown: unknown,
  ignoredKeys: readonly string[],
): boolean | undefined {
  if (unknown === true) return undefined;
  if (typeof after !== "object" || after === null) return after !== before && !(isBlank(after) && isBlank(before));
  let answer: boolean | undefined = false;
  const absent = keysOf(before)
    .concat(keysOf(unknown))
    .filter((key) => !(key in after));
  for (const key of keysOf(after).concat(absent)) {
    if (ignoredKeys.includes(key)) continue;
    const part = differs(partOf(after, key), partOf(before, key), partOf(unknown, key), ignoredKeys);
    if (part === true) return true;
    if (part === undefined) answer = undefined;
  }
  return answer;
}

function keysOf(value: unknown): string[] {
  return typeof value === "object" && value !== null ? Object.keys(value) : [];
}

function isBlank(value: unknown): boolean {
  return !value || (typeof value === "object" && keysOf(value).length === 0);
}
