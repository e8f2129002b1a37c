import { difference } from "../../disks/differences";
import { type FieldChange, type Finding, finding, type Kind } from "../../finding";
import { destructionOf } from "../../plan/destruction";
import { Value } from "../../plan/value";
import { claimDisk, type Claims, claimsDeleted, claimsOf, retains, retentionPolicy, templatesOf } from "./claims";
import { field, isDeleted, type KubernetesObject, objectsBeside } from "./object";

/** A StatefulSet's claims outlive it and its pods, unless its retention policy says `Delete`. */
export function statefulSetFindings(set: KubernetesObject): Finding[] {
  const { resource, before, after } = set;
  const claims = claimsOf(set).filter(({ count }) => count !== 0);
  if (isDeleted(set)) {
    const cause = destructionOf(resource, "StatefulSet");
    if (deletesClaims(set))
      return claims.flatMap((each) =>
        claimsDeleted(resource, each, `${cause}, and its claims with it`, resource.action === "replace"),
      );
    // The namespace's finding covers the claims that go with it.
    if (objectsBeside(set, "Namespace").get(set.namespace)?.some(isDeleted)) return [];
    const left = claimsOf(set).filter(({ count }, index) => count !== 0 && !isMadeAgain(set, index));
    const comesBack = resource.action === "replace" && templatesOf(after).length > 0;
    return [
      ...left.map((each) => about(each, "orphan", `${cause}. Its claims stay behind and keep costing.`)),
      ...(comesBack ? left : []).map((each) =>
        about(each, "disruption", `${cause}. Under a new name, its pods get new, blank claims.`),
      ),
      ...(resource.action === "replace" ? weakenedPolicies(set, claims) : []),
    ];
  }
  if (resource.action !== "update") return [];
  const [old, next] = [before, after].map((object) => field(object, "spec", "replicas")) as [Value, Value];
  const leaving = next.unknown ? null : (old.number ?? 0) - (next.number ?? Infinity);
  const scaledIn = (leaving === null || leaving > 0 ? claims : []).flatMap((each) => {
    const ending = { ...each, count: old.sensitive || next.sensitive ? null : leaving };
    const isKept = [before, after].every((object) => retains(object, "whenScaled"));
    if (leaving === null)
      return isKept ? [] : about(ending, "unknown", "The StatefulSet may scale in, and then deletes claims.");
    return isKept
      ? about(ending, "orphan", "The StatefulSet scales in. The claims of its last pods stay behind and keep costing.")
      : claimsDeleted(resource, ending, "The StatefulSet scales in, and deletes the claims of its last pods");
  });
  return [...scaledIn, ...weakenedPolicies(set, claims)];
}

export function deletesClaims(set: KubernetesObject): boolean {
  return isDeleted(set) && !retains(set.before, "whenDeleted");
}

/** A claim's name is made of the set's and the template's, so the new pods find it again if both stay. */
function isMadeAgain({ resource, name, namespace, before, after }: KubernetesObject, index: number): boolean {
  const nameOf = (object?: Value): string | undefined => field(object ?? Value.NONE, "metadata", "name").text;
  return (
    resource.action === "replace" &&
    nameOf(after) === name &&
    (field(after, "metadata", "namespace").text ?? namespace) === namespace &&
    templatesOf(after).some((template) => nameOf(template) === nameOf(templatesOf(before)[index]))
  );
}

function weakenedPolicies({ before, after }: KubernetesObject, claims: readonly Claims[]): Finding[] {
  const differences = ["whenDeleted", "whenScaled"]
    .filter((occasion) => retains(before, occasion) && !retains(after, occasion))
    .map((occasion) => difference(occasion, retentionPolicy(before, occasion), retentionPolicy(after, occasion)));
  if (differences.length === 0) return [];
  return claims.map((each) =>
    about(each, "retention-removed", "The StatefulSet will now delete its claims.", differences),
  );
}

function about(claims: Claims, kind: Kind, explanation: string, differences?: FieldChange[]): Finding {
  const { owner, count } = claims;
  return finding(owner.resource, claimDisk(claims), {
    kind,
    subject: "claim",
    count,
    endangers: "these",
    differences,
    explanation,
  });
}
