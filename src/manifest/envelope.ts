/** What the dialects share: reading the fields around a document's spec, and fields that have no value. */
import { type Field, refusesNull } from "../spec/field-kinds";
import { GROUP_SPEC } from "../spec/group";
import { error, type Problem, unknownField } from "../spec/problem";
import { isRecord, textAt, type UnknownRecord, valueAt } from "../text/parsed";
import { nearest } from "../text/suggest";
import { quoted } from "../text/wording";
import type { Draft } from "./dialect";
import type { ManifestDocument } from "./documents";

const ENVELOPE = ["apiVersion", "kind", "metadata", "spec", "status"];

/** Kubernetes' ObjectMeta. */
const METADATA = [
  ...["name", "generateName", "namespace", "labels", "annotations", "uid", "resourceVersion", "generation", "selfLink"],
  ...["creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"],
  ...["finalizers", "ownerReferences", "managedFields"],
];

const CLUSTER_LABELS = ["ivol.dev/cluster", "kops.k8s.io/cluster"] as const;

/** The name and the cluster of a document. `label` is the cluster label that messages point to. */
export function identityOf(
  document: ManifestDocument,
  label: (typeof CLUSTER_LABELS)[number],
): Pick<Draft, "document" | "name" | "cluster" | "paths"> {
  const paths = { name: ["metadata", "name"], cluster: ["metadata", "labels", label] };
  const labelled = CLUSTER_LABELS.map((each) => valueAt(document.value, "metadata", "labels", each));
  return {
    document,
    name: valueAt(document.value, ...paths.name),
    cluster: labelled.find((each) => each != null),
    paths,
  };
}

export function wrongKind(expected: string, written: unknown): Problem {
  return error(
    "kind",
    ["kind"],
    `Expected the kind ${expected}; got ${quoted(written)}.`,
    `Write \`kind: ${expected}\`.`,
  );
}

/** The text at `path`. As in Go, in which the other tools are written, an empty text means that the field is not set. */
export function nonEmptyTextAt(value: unknown, ...path: string[]): string | undefined {
  return textAt(value, ...path) || undefined;
}

/**
 * Reports an unknown field beside the spec or in the metadata, if it looks misspelt or if `matter` selects it. Most are
 * fields of the spec that lost their indentation.
 */
export function envelopeProblems(document: UnknownRecord, matter: (name: string) => boolean): Problem[] {
  const unknownIn = (holder: unknown, known: readonly string[], path: string[]): Problem[] =>
    Object.keys(isRecord(holder) ? holder : {})
      .filter((name) => !known.includes(name) && (matter(name) || nearest(name, known) !== undefined))
      .map((name) => {
        const meant = nearest(name, known);
        const belongsInSpec = isAboutVolumes(name) || Object.hasOwn(GROUP_SPEC.fields, name);
        const otherwise = belongsInSpec ? "It belongs under spec. Check the indentation." : "Remove it.";
        return unknownField([...path, name], meant ? `Did you mean ${meant}?` : otherwise);
      });
  return [...unknownIn(document, ENVELOPE, []), ...unknownIn(document.metadata, METADATA, ["metadata"])];
}

/** A copy without the fields that have no value and need none, such as a `volumes:` with all its items commented out. */
export function withoutNulls(field: Field, value: unknown): unknown {
  if (field.kind === "list" && Array.isArray(value)) return value.map((item) => withoutNulls(field.items, item));
  if (field.kind !== "object" || !isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, inner]) => {
      const innerField = Object.hasOwn(field.fields, name) ? field.fields[name] : undefined;
      if (innerField === undefined) return [[name, inner]];
      return inner === null && !refusesNull(name, innerField) ? [] : [[name, withoutNulls(innerField, inner)]];
    }),
  );
}

/** Whether a field's name says that it is about disks. Ignoring such a field could delete data, or starve it of IOPS. */
export function isAboutVolumes(name: string): boolean {
  const about =
    /volume|terminat|retain|retention|delete|disk|blockdevice|iops|throughput|encrypt|snapshot|storage|^(root|ebs|mount)/i;
  return about.test(name);
}
