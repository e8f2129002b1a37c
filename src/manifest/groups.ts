import type { Source } from "../input/read";
import { checkSpec } from "../spec/check";
import { CLUSTER_NAME, type Group, GROUP_NAME } from "../spec/group";
import { error, hasErrors, type Problem } from "../spec/problem";
import { nodeGroupNameProblems } from "../spec/rules/node-group";
import { checkShape } from "../spec/shape";
import type { Dialect, Draft } from "./dialect";
import { DIALECTS } from "./dialects";
import { type ManifestDocument, parseDocuments } from "./documents";
import type { LocatedProblem } from "./located-problem";
import { nearMiss } from "./near-miss";

/** A group that passed its checks. */
export interface ManifestGroup extends Group {
  readonly caveat?: string;
  /** Known from a kops Cluster document. */
  readonly region?: string;
  /** Gives a problem its line. Its path starts at the spec, or is `name` or `cluster`. */
  readonly locate: (problem: Problem) => LocatedProblem;
}

export interface ManifestSource extends Source {
  /** It was found in a folder and belongs to another tool, so it is not parsed. */
  readonly isForeign?: boolean;
}

export interface Manifests {
  readonly groups: readonly ManifestGroup[];
  /** All problems, in the order of the input. */
  readonly problems: readonly LocatedProblem[];
  /** The warnings that are about reading the manifests, not about the groups. */
  readonly notes: readonly LocatedProblem[];
  /** Every document that a dialect owns, for what reads more than groups. */
  readonly documents: readonly ManifestDocument[];
  /** How many documents no dialect owns. */
  readonly skipped: number;
}

/** Reads and checks the groups in these files. A document may refer to one in another file. */
export function parseManifests(sources: readonly ManifestSource[], defaultCluster?: string): Manifests {
  const parsed = sources.filter(({ isForeign }) => !isForeign).map(parseDocuments);
  const reading = parsed.flatMap(({ problems }) => problems);
  const all = parsed.flatMap((each) => each.documents);
  const documents = all.filter(({ value, locate }) => {
    const isOwned = DIALECTS.some((dialect) => dialect.owns(value));
    // A document with a misspelt `kind` key would pass for a fragment.
    const miss = isOwned && value.kind !== undefined ? undefined : nearMiss(value);
    if (miss !== undefined) reading.push(locate(miss));
    return isOwned && miss === undefined;
  });
  const readings = DIALECTS.flatMap((dialect) => dialect.groups?.(ownedBy(dialect, documents), defaultCluster) ?? []);
  const positions = new Map(documents.map((document, index) => [document, index]));
  const rank = ({ document }: Draft): number => positions.get(document) ?? 0;

  const checking: LocatedProblem[] = [];
  const groups = new Map<string, ManifestGroup>();
  for (const draft of readings.flatMap(({ drafts }) => drafts).sort((a, b) => rank(a) - rank(b))) {
    const { group, problems } = checkDraft({ ...draft, cluster: draft.cluster ?? defaultCluster });
    reading.push(...draft.problems.map(draft.document.locate));
    checking.push(...problems);
    if (hasErrors(draft.problems) || hasErrors(problems)) continue;
    const identity = JSON.stringify([group.cluster, group.name]);
    const twin = groups.get(identity);
    if (twin === undefined) groups.set(identity, group);
    else checking.push(duplicate(group, twin));
  }

  reading.push(...readings.flatMap(({ notes = [] }) => notes));
  return {
    groups: [...groups.values()],
    problems: inInputOrder([...reading, ...checking], sources),
    notes: reading.filter(({ severity }) => severity === "warning"),
    documents,
    skipped: all.length - documents.length + sources.length - parsed.length,
  };
}

export function inInputOrder(problems: readonly LocatedProblem[], sources: readonly Source[]): LocatedProblem[] {
  const order = new Map(sources.map(({ name }, index) => [name, index]));
  const rank = (problem: LocatedProblem): number => order.get(problem.file) ?? 0;
  return problems.toSorted((a, b) => rank(a) - rank(b) || (a.line ?? 0) - (b.line ?? 0));
}

export function ownedBy(dialect: Dialect, documents: readonly ManifestDocument[]): ManifestDocument[] {
  return documents.filter(({ value }) => dialect.owns(value));
}

function checkDraft(draft: Draft): { group: ManifestGroup; problems: LocatedProblem[] } {
  const { document, name, cluster, spec, region, caveat, paths } = draft;
  const locate = (problem: Problem): LocatedProblem => {
    const field = problem.rule !== "unknown-field" && problem.path.length === 1 ? problem.path[0] : undefined;
    const isIdentity = field === "name" || field === "cluster";
    return document.locate(isIdentity ? { ...problem, path: paths[field] } : draft.translate(problem));
  };
  const problems = [
    ...(name === undefined ? [NO_NAME] : checkShape(GROUP_NAME, name, ["name"]).problems),
    ...(cluster === undefined ? [] : checkShape(CLUSTER_NAME, cluster, ["cluster"]).problems),
    ...nodeGroupNameProblems({ name, cluster, spec } as Group),
    ...checkSpec(spec),
  ].map(locate);
  if (!hasErrors(problems) && JSON.stringify(spec).includes("{TfToken[")) problems.push(locate(TOKEN_MARKER));
  return { group: { ...({ name, cluster, spec } as Group), region, caveat, locate }, problems };
}

const NO_NAME = error("required", ["name"], "The group has no name.", "Set metadata.name.");

const TOKEN_MARKER = error(
  "unrendered-template",
  [],
  "This holds `{TfToken[`, which cdktf leaves in a file that is written before its tokens are resolved.",
  "Write the value itself, or pass the token as an override to InstanceGroup.fromManifest.",
);

function duplicate(group: ManifestGroup, twin: ManifestGroup): LocatedProblem {
  const at = (message: string): Problem => error("group-duplicate", ["name"], message, "Rename or remove one of them.");
  const { file, line } = twin.locate(at(""));
  return group.locate(at(`The group ${group.name} is already declared at ${file}:${line}.`));
}
