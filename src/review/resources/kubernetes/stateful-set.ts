import { listed } from "../../../text/wording";
import { difference } from "../../disks/differences";
import { type FieldChange, type Finding, finding, type Kind } from "../../finding";
import { destructionOf } from "../../plan/destruction";
import { Value } from "../../plan/value";
import {
  claimDisk,
  type Claims,
  claimsDeleted,
  claimsOf,
  replicasOf,
  retains,
  retentionPolicy,
  templatesOf,
} from "./claims";
import { field, isDeleted, type KubernetesObject, objectsBeside, otherSpecChanges } from "./object";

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
  // A manifest that has never stated its replicas leaves them to an autoscaler.
  const isStated = [set.written, after].some((body) => field(body, "spec", "replicas").exists);
  const [old, next] = [replicasOf(before), replicasOf(isStated ? after : before)];
  const isKept = [before, after].every((object) => retains(object, "whenScaled"));
  const leaving = next.unknown ? null : (old.number ?? 0) - (next.number ?? Infinity);
  const scaledIn = (leaving === null || leaving > 0 ? claims : []).flatMap((each) => {
    const ending = { ...each, count: old.sensitive || next.sensitive ? null : leaving };
    if (leaving === null)
      return isKept ? [] : about(ending, "unknown", "The StatefulSet may scale in, and then deletes claims.");
    return isKept
      ? about(ending, "orphan", "The StatefulSet scales in. The claims of its last pods stay behind and keep costing.")
      : claimsDeleted(resource, ending, "The StatefulSet scales in, and deletes the claims of its last pods");
  });
  return [...scaledIn, ...otherChanges(set, claims, isKept), ...weakenedPolicies(set, claims)];
}

/** The fields of the spec that are read above, and those that change only the pods. */
const SETTLED = [
  ...["replicas", "persistentVolumeClaimRetentionPolicy"],
  ...["template", "updateStrategy", "minReadySeconds", "revisionHistoryLimit", "podManagementPolicy"],
  ...["selector", "serviceName"],
];

function otherChanges(set: KubernetesObject, claims: readonly Claims[], isKept: boolean): Finding[] {
  const changed = otherSpecChanges(set, SETTLED);
  if (changed.length === 0 || set.after.unknown) return [];
  const cause = `The StatefulSet's ${listed(changed, "and")} ${changed.length > 1 ? "change" : "changes"}`;
  if (!isKept)
    return claims.map((each) => about(each, "unknown", `${cause}, and it deletes the claims of pods that go.`));
  const start = (body: Value): unknown => field(body, "spec", "ordinals", "start").setting;
  if (start(set.written) === start(set.after)) return [];
  return claims.map((each) => about(each, "disruption", `${cause}. Pods with new numbers get new, blank claims.`));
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
