import { listed } from "../../text/wording";
import { doubtfulChanges } from "../plan/attributes";
import { destructionOf } from "../plan/destruction";
import { isDestroyed, type Resource } from "../plan/plan";
import { referencesAt } from "../plan/references";
import type { GroupChange, Termination } from "./group";
import type { LaunchChange } from "./launch";

export const endsAll = (cause: string): Termination => ({ cause, certain: true, survivors: 0, replaces: true });
export const mayEnd = (cause: string, replaces = true): Termination => ({
  cause,
  certain: false,
  survivors: null,
  replaces,
});

/** The gravest way in which the plan ends the group's instances. */
export function terminationOf(group: GroupChange): Termination | undefined {
  const { resource, kind } = group;
  if (isDestroyed(resource))
    return { ...endsAll(destructionOf(resource, "group")), replaces: resource.action === "replace" };
  if (resource.action === "forget") return undefined;
  const found: Termination[] = [];
  for (const ending of resource.action === "update"
    ? [...kind.endings, doubtfulAttributes, laterRefresh]
    : [laterRefresh]) {
    const termination = ending(group);
    if (termination?.survivors === 0) return termination;
    if (termination !== undefined) found.push(termination);
  }
  const first = found.find(({ certain }) => certain) ?? found[0];
  // Beside a scale-in, a doubtful replacement may take the instances that would have been spared.
  return first && found.length > 1
    ? { ...first, survivors: null, replaces: found.some(({ replaces }) => replaces) }
    : first;
}

function doubtfulAttributes({ resource, kind }: GroupChange): Termination | undefined {
  const paths = doubtfulChanges(resource, kind.attributes);
  return paths.length > 0 ? mayEnd(`The change of ${listed(paths, "and")} may terminate instances`, false) : undefined;
}

/** Whether any of these attributes changes; `undefined` if only apply can tell. */
export function changesAny(
  { before, after }: Resource,
  attributes: readonly string[],
  launches: readonly LaunchChange[],
): boolean | undefined {
  const ignored = launches.length > 0 && launches.every(staysAtVersion) ? ["version"] : [];
  const answers = attributes.map((attribute) => after.at(attribute).differsFrom(before.at(attribute), ignored));
  if (answers.includes(true)) return true;
  if (!answers.includes(undefined)) return false;
  return launches.some(isNewVersion) || undefined;
}

/** An unknown id or version is sure to be a new one if the plan makes that template or version. */
export function isNewVersion({ redirected, after }: LaunchChange): boolean {
  return redirected && after?.source !== undefined && after.source.action !== "keep";
}

/** A template whose own tags change gets no new version, though the plan marks its latest one as unknown. */
function staysAtVersion({ before: { source }, after, pointer, nextVersion }: LaunchChange): boolean {
  if (source?.action !== "update" || after?.source !== source || !nextVersion?.unknown) return false;
  const isAt = (version: string): boolean => source.before.at(version).number === pointer?.version.number;
  const isAtLatest = isAt("latest_version") && (isAt("default_version") || !source.after.at("default_version").unknown);
  return isAtLatest && onlyRetagged(source);
}

function onlyRetagged({ before, after }: Resource): boolean {
  if (["tags", "tags_all"].every((tags) => after.at(tags).differsFrom(before.at(tags)) === false)) return false;
  // `tags` also occurs within tag_specifications, where it does make a version.
  const specifications = after.at("tag_specifications").differsFrom(before.at("tag_specifications"));
  const others = after.differsFrom(before, ["tags", "tags_all", "latest_version", "default_version"]);
  return specifications === false && others === false;
}

/** A group that reads its version from another stack's outputs changes only once that stack is applied. */
function laterRefresh({ resource, kind, launches }: GroupChange): Termination | undefined {
  if (!kind.rollsOut(resource.after)) return undefined;
  const follows = launches.find(
    ({ before: { source }, pointer }) =>
      source !== undefined &&
      source.plan !== resource.plan &&
      source.after.at("latest_version").unknown &&
      pointer?.version.number !== undefined &&
      referencesAt(resource, pointer.paths.version).length > 0,
  )?.before.source;
  return (
    follows &&
    mayEnd(
      `Once ${follows.plan.name} is applied, the new version of ${follows.address} may replace the running instances`,
    )
  );
}
