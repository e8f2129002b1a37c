import type { Volume } from "../disks/types";
import type { InstanceGroupSpec } from "../group";
import type { Path, Problem, Severity } from "../problem";
import { ifKnown, knownEntries } from "../unknown-value";
import type { Enforcement, RulePlace } from "./enforcement";

/** One thing that a rule looks at, within its group. */
export interface Site<Subject> {
  readonly subject: Subject;
  readonly spec: InstanceGroupSpec;
  readonly path: Path;
  readonly named: RulePlace["named"];
}

/** Finds the subjects of a rule in a group. */
export interface RuleScope<Subject> {
  (spec: InstanceGroupSpec): Site<Subject>[];
  readonly places: readonly RulePlace[];
}

function scopeAt<Subject>(
  places: readonly RulePlace[],
  find: (spec: InstanceGroupSpec) => Site<Subject>[],
): RuleScope<Subject> {
  return Object.assign(find, { places });
}

export interface Violation {
  /** The subject's field that is at fault, or a path from the subject; by default the subject itself. */
  readonly at?: string | Path;
  readonly message: string;
  readonly fix: string;
}

interface Checked<Subject> {
  /** Stable: scripts and the reference use it. */
  readonly name: string;
  /** What must hold, for the reference. */
  readonly summary: string;
  check(subject: Subject, site: Site<Subject>): Violation | readonly Violation[] | undefined;
}

/** An error says how each enforcer refuses it. A schema can't warn, so a warning does not. */
export type RuleDefinition<Subject> = Checked<Subject> &
  (({ readonly severity?: "error" } & Enforcement) | { readonly severity: "warning" });

export interface Rule extends Partial<Enforcement> {
  readonly name: string;
  readonly severity: Severity;
  readonly summary: string;
}

/** Rules with one kind of subject. */
export interface RuleSet {
  readonly rules: readonly Rule[];
  readonly places: readonly RulePlace[];
  apply(spec: InstanceGroupSpec): Problem[];
}

export function rulesFor<Subject>(scope: RuleScope<Subject>, definitions: readonly RuleDefinition<Subject>[]): RuleSet {
  const rules = definitions.map((definition) => ({ ...definition, severity: definition.severity ?? "error" }));
  return {
    rules,
    places: scope.places,
    apply: (spec) =>
      scope(spec).flatMap((site) =>
        rules.flatMap((rule) =>
          [ifKnown(() => rule.check(site.subject, site)) ?? []].flat().map(({ at = [], message, fix }) => {
            const path = [...site.path, ...(typeof at === "string" ? [site.named(at)] : at)];
            return { severity: rule.severity, rule: rule.name, path, message, fix };
          }),
        ),
      ),
  };
}

const asWritten = (field: string): string => field;

export const theGroup: RuleScope<InstanceGroupSpec> = scopeAt([{ path: "", named: asWritten }], (spec) => [
  { subject: spec, spec, path: [], named: asWritten },
]);

type ItemOf<Holder, Key extends keyof Holder> = NonNullable<Holder[Key]> extends (infer Item)[] ? Item : never;

/** Each item of a list within each subject of `outer`. */
export function eachWithin<Holder, Key extends keyof Holder & string>(
  outer: RuleScope<Holder>,
  key: Key,
): RuleScope<ItemOf<Holder, Key>> {
  const places = outer.places.map(({ path }) => ({ path: `${path}${path && "."}${key}[]`, named: asWritten }));
  return scopeAt(places, (spec) =>
    outer(spec).flatMap((site) =>
      knownEntries(() => site.subject[key] as ItemOf<Holder, Key>[] | undefined).map(([index, subject]) => ({
        subject,
        spec,
        path: [...site.path, key, index],
        named: asWritten,
      })),
    ),
  );
}

/** Each item of one of the group's lists. */
export function each<Key extends keyof InstanceGroupSpec>(key: Key): RuleScope<ItemOf<InstanceGroupSpec, Key>> {
  return eachWithin(theGroup, key);
}

/** The first subject of `scope` before this one with the same identity. */
export function earlierTwin<Subject>(
  scope: RuleScope<Subject>,
  site: Site<Subject>,
  identity: (subject: Subject, site: Site<Subject>) => string | undefined,
): Site<Subject> | undefined {
  const own = identity(site.subject, site);
  if (own === undefined) return undefined;
  const first = scope(site.spec).find((other) => ifKnown(() => identity(other.subject, other)) === own);
  return first?.subject === site.subject ? undefined : first;
}

/** The root's fields, by the names that they have on any other volume. */
export const ROOT_FIELDS = {
  size: "rootVolumeSize",
  type: "rootVolumeType",
  iops: "rootVolumeIops",
  throughput: "rootVolumeThroughput",
  encrypted: "rootVolumeEncryption",
  key: "rootVolumeEncryptionKey",
  deleteOnTermination: "rootVolumeDeleteOnTermination",
} as const;

/** The root or another volume, as it was written: with no defaults. */
export type WrittenVolume = Omit<Volume, "device"> & { readonly root?: true };

const ROOT: RulePlace = { path: "", named: (field) => ROOT_FIELDS[field as keyof typeof ROOT_FIELDS], root: true };

/** The root, seen as a volume, and then the others. */
export const eachEbsVolume = scopeAt<WrittenVolume>([ROOT, ...each("volumes").places], (spec) => {
  const root: WrittenVolume = { root: true };
  for (const [field, rootField] of Object.entries(ROOT_FIELDS)) {
    Object.defineProperty(root, field, { get: () => spec[rootField] });
  }
  return [{ subject: root, spec, path: [], named: ROOT.named }, ...each("volumes")(spec)];
});
