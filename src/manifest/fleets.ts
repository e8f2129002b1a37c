import type { StatedGroup } from "../spec/stated-group";
import { DIALECTS } from "./dialects";
import type { ManifestDocument } from "./documents";
import type { Manifests } from "./groups";
import type { LocatedProblem } from "./located-problem";

/** The groups that other tools deploy. Only `validate` and `show` ask, so such a file never stops a deploy beside it. */
export function readFleets(documents: readonly ManifestDocument[]): {
  readonly groups: StatedGroup[];
  readonly problems: LocatedProblem[];
} {
  const read = documents.flatMap(({ value, locate }) => {
    const found = DIALECTS.find((dialect) => dialect.fleets && dialect.owns(value))?.fleets?.(value);
    return found ? { groups: found.groups, problems: found.problems.map(locate) } : [];
  });
  return { groups: read.flatMap(({ groups }) => groups), problems: read.flatMap(({ problems }) => problems) };
}

/** Whether the input has another tool's document that `validate` and `show` understand, even one with no group to list. */
export function hasOtherToolsInput({ documents }: Manifests): boolean {
  return documents.some(({ value }) =>
    DIALECTS.some((dialect) => dialect.owns(value) && (dialect.fleets !== undefined || value.kind === "InstanceGroup")),
  );
}
