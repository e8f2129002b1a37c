import type { Field } from "../spec/field";
import type { Path, Problem } from "../spec/problem";
import { isRecord } from "../text/parsed";

/** A group as a dialect reads it from a document, before the rules have seen it. */
export interface Draft {
  readonly name: unknown;
  readonly cluster: unknown;
  readonly region?: string;
  readonly spec: unknown;
  /** What the dialect itself found, with paths from the document. */
  readonly problems: readonly Problem[];
  /** The fields that were ignored, as paths from the document. */
  readonly ignored?: readonly Path[];
  /** Turns a problem of the spec into one of the document: its path, and what the dialect makes of it. */
  readonly translate: (problem: Problem) => Problem;
}

export const CLUSTER_LABELS = ["ivol.dev/cluster", "kops.k8s.io/cluster"] as const;

export function error(rule: string, path: Path, message: string, fix: string): Problem {
  return { severity: "error", rule, path, message, fix };
}

export function warning(rule: string, path: Path, message: string, fix: string): Problem {
  return { severity: "warning", rule, path, message, fix };
}

/**
 * A copy without the fields that have no value, such as a `volumes:` whose items are all commented out. A flag with no
 * value stays, to be refused: its default may be the one that deletes.
 */
export function withoutNulls(field: Field, value: unknown): unknown {
  if (field.kind === "list" && Array.isArray(value)) return value.map((item) => withoutNulls(field.items, item));
  if (field.kind !== "object" || !isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, inner]) => {
      const innerField = Object.hasOwn(field.fields, name) ? field.fields[name] : undefined;
      if (innerField === undefined) return [[name, inner]];
      // `persistentVolume:` alone reads as a request for one, so it is refused too.
      const isAbsent = inner === null && innerField.kind !== "flag" && name !== "persistentVolume";
      return isAbsent ? [] : [[name, withoutNulls(innerField, inner)]];
    }),
  );
}

/** Whether a field's name says that it is about disks or their fate. Ignoring such a field could delete data. */
export function isAboutVolumes(name: string): boolean {
  return /volume|terminat|retain|retention|delete|disk|blockdevice/i.test(name);
}
