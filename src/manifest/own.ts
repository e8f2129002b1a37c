import { basename, extname } from "node:path";
import { GROUP_SPEC } from "../spec/fields";
import { type Problem, quoted } from "../spec/problem";
import { isRecord, type UnknownRecord, valueAt } from "../text/parsed";
import { nearest } from "../text/suggest";
import type { ManifestDocument } from "./documents";
import { CLUSTER_LABELS, type Draft, error, isAboutVolumes, withoutNulls } from "./draft";

export const API_VERSION = "ivol.dev/v1alpha1";

const ENVELOPE = ["apiVersion", "kind", "metadata", "spec", "status"];

/** Kubernetes' ObjectMeta. */
const METADATA = [
  ...["name", "generateName", "namespace", "labels", "annotations", "uid", "resourceVersion", "generation", "selfLink"],
  ...["creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"],
  ...["finalizers", "ownerReferences", "managedFields"],
];

/** A document of ours. */
export function ownDraft({ value, file }: ManifestDocument): Draft {
  const isFragment = value.kind === undefined;
  return {
    name: valueAt(value, "metadata", "name") ?? (isFragment ? nameOfFile(file) : undefined),
    cluster: clusterLabel(value),
    spec: withoutNulls(GROUP_SPEC, value.spec ?? {}),
    problems: envelopeProblems(value, () => true),
    translate: (problem) => ({ ...problem, path: ["spec", ...problem.path] }),
  };
}

/** The fields of a spec with nothing around them. */
export function bareDraft({ value, file }: ManifestDocument): Draft {
  const spec = withoutNulls(GROUP_SPEC, value);
  return { name: nameOfFile(file), cluster: undefined, spec, problems: [], translate: (problem) => problem };
}

export function clusterLabel(document: UnknownRecord): unknown {
  return CLUSTER_LABELS.map((label) => valueAt(document, "metadata", "labels", label)).find((value) => value != null);
}

/** Unknown fields around the spec, of those that `matter`. Most are fields of the spec that lost their indentation. */
export function envelopeProblems(document: UnknownRecord, matter: (name: string) => boolean): Problem[] {
  const unknownIn = (holder: unknown, known: readonly string[], path: string[]): Problem[] =>
    Object.keys(isRecord(holder) ? holder : {})
      .filter((name) => !known.includes(name) && (matter(name) || nearest(name, known) !== undefined))
      .map((name) => {
        const meant = nearest(name, known);
        const belongsInSpec = isAboutVolumes(name) || Object.hasOwn(GROUP_SPEC.fields, name);
        const fix = meant
          ? `Did you mean ${meant}?`
          : belongsInSpec
            ? "It belongs under spec. Check the indentation."
            : "Remove it.";
        return error("unknown-field", [...path, name], `There is no field ${quoted(name)} here.`, fix);
      });
  return [...unknownIn(document, ENVELOPE, []), ...unknownIn(document.metadata, METADATA, ["metadata"])];
}

function nameOfFile(file: string): string {
  return (
    basename(file, extname(file))
      .replace(/[^A-Za-z0-9]+/g, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 63) || "fragment"
  );
}
