import { isRecord, valueAt } from "../spec/records";

type Step = string | number;

/** A part of a resource before or after its change, with the marks that a plan keeps in separate trees. */
export class Value {
  static readonly NONE = new Value(undefined);

  constructor(
    private readonly raw: unknown,
    private readonly unknownMarks: unknown = false,
    /** From both sides of the change: what is a secret on one is a secret on the other. */
    private readonly sensitiveMarks: readonly unknown[] = [],
  ) {}

  at(...path: readonly Step[]): Value {
    return new Value(
      valueAt(this.raw, ...path),
      markAt(this.unknownMarks, path),
      this.sensitiveMarks.map((marks) => markAt(marks, path)),
    );
  }

  /** Another value that is as sensitive as this one. */
  holding(raw: unknown): Value {
    return new Value(raw, false, this.sensitiveMarks);
  }

  /** Not known until apply. */
  get unknown(): boolean {
    return this.unknownMarks === true;
  }

  get sensitive(): boolean {
    return this.sensitiveMarks.includes(true);
  }

  get present(): boolean {
    return this.raw != null;
  }

  get items(): Value[] {
    return Array.isArray(this.raw) ? this.raw.map((_, index) => this.at(index)) : [];
  }

  get text(): string | undefined {
    return typeof this.raw === "string" && this.raw !== "" ? this.raw : undefined;
  }

  get number(): number | undefined {
    const number = typeof this.raw === "number" ? this.raw : Number(this.text);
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
    if (this.unknown) return undefined;
    if (!isRecord(this.raw) && !Array.isArray(this.raw)) {
      return blankAsNull(this.raw) !== blankAsNull(before.raw);
    }
    const keys = new Set([this.raw, before.raw, this.unknownMarks].flatMap(keysOf));
    const parts = [...keys].map(
      (key) => !ignoredKeys.includes(key) && this.at(key).differsFrom(before.at(key), ignoredKeys),
    );
    return parts.includes(true) || (parts.includes(undefined) ? undefined : false);
  }
}

const FLAGS = new Map([
  ["true", true],
  ["false", false],
]);

/** A mark on a whole covers its parts. */
function markAt(marks: unknown, path: readonly Step[]): unknown {
  return path.reduce((mark, step) => mark === true || valueAt(mark, step), marks);
}

function keysOf(value: unknown): string[] {
  return typeof value === "object" && value !== null ? Object.keys(value) : [];
}

function blankAsNull(value: unknown): unknown {
  return !value || (typeof value === "object" && keysOf(value).length === 0) ? null : value;
}
