import { Fn, Token } from "cdktf";
import { KUBERNETES_CLUSTER_TAG_PREFIX, ownershipTags, type Tags } from "../aws/tags";
import type { Group } from "../spec/group";
import type { Declarer } from "./declarer";
import { isToken, literal } from "./tokens";

/** `db`, and for a slot `db_a`. The names of a group's resources in AWS start with it. */
export function labelOf(group: string, slot?: string): string {
  return slot === undefined ? group : `${group}_${slot}`;
}

/** Our tags on a whole group or on one slot. */
export function ownTags({ name, cluster }: Required<Group>, slot?: string): Tags & { readonly Name: string } {
  return { Name: `${labelOf(name, slot)}.${cluster}`, ...ownershipTags(cluster, name) };
}

/** A user's tags for Terraform JSON. */
export function literalTags(tags: Tags): Tags {
  return Object.fromEntries(Object.entries(tags).map(([key, value]) => [literal(key), literal(value)]));
}

/** Our tags with the user's. The user's may replace `Name` and the Kubernetes tag; `ivol:` keys are refused there. */
export function withCloudLabels(declarer: Declarer, ours: Tags, cloudLabels: Tags = {}): Tags {
  const select = (keep: (key: string) => boolean): Tags =>
    Object.fromEntries(Object.entries(ours).filter(([key]) => keep(key)));
  if (isToken(cloudLabels)) {
    // A token's keys can't be checked, so the reserved ones are put back afterwards.
    const [defaults, reserved] = [ours, select((key) => key.startsWith("ivol:"))];
    const local = (name: string, tags: Tags): unknown => declarer.within(name).local(tags).expression;
    return Token.asStringMap(Fn.merge([local("tags", defaults), cloudLabels, local("reserved_tags", reserved)]));
  }
  // Two tokens for one cluster's name differ as text, and would give one tag twice.
  const namesCluster = (key: string): boolean => key.startsWith(KUBERNETES_CLUSTER_TAG_PREFIX) && isToken(key);
  const replacesOurs = Object.keys(cloudLabels).some(namesCluster);
  return { ...select((key) => !(replacesOurs && namesCluster(key))), ...literalTags(cloudLabels) };
}

/** Tags that may be a token, with some more that win over them. */
export function withMoreTags(declarer: Declarer, tags: Tags, more: Tags): Tags {
  return isToken(tags) ? Token.asStringMap(Fn.merge([tags, declarer.local(more).expression])) : { ...tags, ...more };
}
