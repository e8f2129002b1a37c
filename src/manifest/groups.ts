import type { Source } from "../input/read";
import { checkSpec } from "../spec/check";
import { CLUSTER_NAME, GROUP_NAME } from "../spec/fields";
import { formatPath, hasErrors, type Path, type Problem } from "../spec/problem";
import { checkShape } from "../spec/shape";
import type { Group, InstanceGroupSpec } from "../spec/types";
import { listed } from "../text/wording";
import { type ManifestDocument, parseDocuments } from "./documents";
import { CLUSTER_LABELS, type Draft, error, warning } from "./draft";
import { type DocumentKind, kindOf } from "./kinds";
import { kopsDraft } from "./kops";
import { kopsCluster } from "./kops-cluster";
import type { LocatedProblem } from "./located-problem";
import { bareDraft, ownDraft } from "./own";

/** A group that passed its checks. */
export interface ManifestGroup extends Group {
  readonly isKops: boolean;
  /** Known from a kops Cluster document. */
  readonly region?: string;
  /** Gives a problem its line. Its path starts at the spec, or is `name` or `cluster`. */
  readonly locate: (problem: Problem) => LocatedProblem;
}

export interface Manifests {
  readonly groups: readonly ManifestGroup[];
  /** All of them, in the order of the input. */
  readonly problems: readonly LocatedProblem[];
  /** The warnings among them that are about reading the manifests, not about the groups. */
  readonly notes: readonly LocatedProblem[];
  /** The documents of a kind, for what reads more than groups. */
  documents(kind: DocumentKind): ManifestDocument[];
}

/** Reads and checks the groups in these files, which may refer to a kops Cluster document in any of them. */
export function parseManifests(sources: readonly Source[], defaultCluster?: string): Manifests {
  const parsed = sources.map(parseDocuments);
  const classified = parsed
    .flatMap(({ documents }) => documents)
    .map((document) => ({ document, kind: kindOf(document.value) }));
  const documents = (wanted: DocumentKind): ManifestDocument[] =>
    classified.filter(({ kind }) => kind === wanted).map(({ document }) => document);
  const clusters = documents("kops-cluster").map(({ value }) => kopsCluster(value));

  const reading = parsed.flatMap(({ problems }) => problems);
  const checking: LocatedProblem[] = [];
  const ignored: { readonly document: ManifestDocument; readonly path: Path }[] = [];
  const groups = new Map<string, ManifestGroup>();
  for (const { document, kind } of classified) {
    if (typeof kind !== "string") reading.push(document.locate(kind));
    if (kind === "karpenter-group") reading.push(document.locate(KARPENTER));
    if (kind !== "own-group" && kind !== "bare-spec" && kind !== "kops-group") continue;

    const draft =
      kind === "kops-group"
        ? kopsDraft(document, clusters, defaultCluster)
        : (kind === "own-group" ? ownDraft : bareDraft)(document);
    const { group, problems } = checkDraft(draft, document, kind === "kops-group");
    reading.push(...draft.problems.map(document.locate));
    checking.push(...problems);
    ignored.push(...(draft.ignored ?? []).map((path) => ({ document, path })));
    if (hasErrors(draft.problems) || hasErrors(problems)) continue;
    const identity = JSON.stringify([group.cluster, group.name]);
    const twin = groups.get(identity);
    if (twin === undefined) groups.set(identity, group);
    else checking.push(duplicate(group, twin));
  }

  const [first] = ignored;
  if (first !== undefined) reading.push(first.document.locate(ignoredFields(ignored.map(({ path }) => path))));
  return {
    groups: [...groups.values()],
    problems: inInputOrder([...reading, ...checking], sources),
    notes: reading.filter(({ severity }) => severity === "warning"),
    documents,
  };
}

export function inInputOrder(problems: readonly LocatedProblem[], sources: readonly Source[]): LocatedProblem[] {
  const order = new Map(sources.map(({ name }, index) => [name, index]));
  const rank = (problem: LocatedProblem): number => order.get(problem.file) ?? 0;
  return problems.toSorted((a, b) => rank(a) - rank(b) || (a.line ?? 0) - (b.line ?? 0));
}

const NAME_PATH = ["metadata", "name"];

function checkDraft(
  draft: Draft,
  document: ManifestDocument,
  isKops: boolean,
): { group: ManifestGroup; problems: LocatedProblem[] } {
  const { name, cluster, spec, region } = draft;
  const clusterPath = ["metadata", "labels", CLUSTER_LABELS[isKops ? 1 : 0]];
  const locate = (problem: Problem): LocatedProblem => {
    const field = problem.rule !== "unknown-field" && problem.path.length === 1 ? problem.path[0] : undefined;
    const path = field === "name" ? NAME_PATH : field === "cluster" ? clusterPath : undefined;
    return document.locate(path === undefined ? draft.translate(problem) : { ...problem, path });
  };
  const problems = [
    ...(name === undefined ? [NO_NAME] : checkShape(GROUP_NAME, name, ["name"]).problems),
    ...(cluster === undefined ? [] : checkShape(CLUSTER_NAME, cluster, ["cluster"]).problems),
    ...checkSpec(spec),
  ].map(locate);
  if (!hasErrors(problems) && JSON.stringify(spec).includes("{TfToken[")) problems.push(locate(TOKEN_MARKER));
  const group = {
    name: name as string,
    cluster: cluster as string | undefined,
    spec: spec as InstanceGroupSpec,
    isKops,
    region,
    locate,
  };
  return { group, problems };
}

const NO_NAME = error("required", ["name"], "The group has no name.", "Set metadata.name.");

const TOKEN_MARKER = error(
  "unrendered-template",
  [],
  "This holds `{TfToken[`, which cdktf leaves in a file that is written before its tokens are resolved.",
  "Write the value itself, or pass the token as an override to InstanceGroup.fromManifest.",
);

const KARPENTER = warning(
  "kops-karpenter",
  ["spec", "manager"],
  "Karpenter launches this group's instances, with no Auto Scaling group, so it is skipped.",
  "Declare its volumes in Karpenter's EC2NodeClass.",
);

function duplicate(group: ManifestGroup, twin: ManifestGroup): LocatedProblem {
  const at = (message: string): Problem => error("group-duplicate", ["name"], message, "Rename or remove one of them.");
  const { file, line } = twin.locate(at(""));
  return group.locate(at(`The group ${group.name} is already declared at ${file}:${line}.`));
}

/** One warning for the whole input, at the first such field. */
function ignoredFields(paths: readonly Path[]): Problem {
  const names = [...new Set(paths.map((path) => formatPath(path.slice(1))))].sort();
  const message = `These kops fields are ignored: ${listed(names, "and")}.`;
  return warning("kops-ignored", paths[0] ?? [], message, "If the instances depend on one, arrange for it yourself.");
}
