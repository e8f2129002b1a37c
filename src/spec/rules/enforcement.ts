/** The vocabulary in which a rule says itself to the API server and to an editor. `schema/` puts it in place. */

/** A CEL condition under which the API server refuses a subject. In it, `self` is the subject and `spec` its group. */
export interface Refusal {
  readonly when: string;
  /** A condition on `spec` alone, tested once before any subject is looked at. */
  readonly given?: string;
  /** The subject's field that is at fault. */
  readonly at?: string;
  /** What was found and how to go on. See `shown` in cel.ts. */
  readonly message: Wording | readonly Cause[];
  /** Where `self` is, if it is not the subject. See {@link RulePlace.path}. */
  readonly on?: string;
}

export interface Wording {
  readonly message: string;
  readonly fix: string;
}

/** One of several wordings: the first whose condition holds is shown, or else the last. */
export interface Cause extends Wording {
  readonly when: string;
}

export type JsonSchema = Readonly<Record<string, unknown>>;

/** A JSON Schema that a subject must match, in a group that matches `given`. */
export interface Constraint {
  readonly schema: JsonSchema;
  readonly given?: JsonSchema;
}

/** Where the subjects of a rule are in a group. */
export interface RulePlace {
  /** Such as `slots[].volumes[]`. The group itself is the empty path. */
  readonly path: string;
  /** What the user calls a field of the subject: the root's `iops` is `rootVolumeIops`. */
  readonly named: (field: string) => string;
  readonly root?: true;
}

export interface Enforcement {
  readonly cel: ((place: RulePlace) => Refusal | readonly Refusal[]) | typeof BY_LIST_KEY;
  /** Or the reason why JSON Schema can't say it. */
  readonly json: ((place: RulePlace) => Constraint | readonly Constraint[]) | string;
}

/** The API server needs no CEL to refuse two items with the same key. */
export const BY_LIST_KEY = "list key";

export const COMPARES_VALUES = "it compares one value with another";
