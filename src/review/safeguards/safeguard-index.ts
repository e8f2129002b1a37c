/** Which safeguards cover which groups, instances and volumes, as far as the plans show their tags. */
import { groupedBy } from "../../text/order";
import { ownerOf } from "../groups/group";
import { type Catalog, mayShareRegion } from "../plan/catalog";
import type { Resource } from "../plan/plan";
import { type ChangeSide, holderTags, VOLUME_HOLDERS } from "./holder-tags";
import type { Safeguard } from "./safeguard";
import { matchesArn, type Selector, type TagPair } from "./selector";
import { SAFEGUARD_TYPES, safeguardOf } from "./types";

const keyOf = (matches: string, [key, value]: TagPair): string => JSON.stringify([matches, key, value ?? ""]);
const wholeRegion = (matches: string): string => `all ${matches}s`;

/** Whether one group's construct declares both the safeguard and the holder. */
export function isOwnOf({ resource }: Safeguard, holder: Resource): boolean {
  const owner = ownerOf(resource, "before");
  return owner !== undefined && owner === ownerOf(holder, "before");
}

/** A plan has no ARNs for the instances and volumes of a group, so any wildcard for EC2 is taken to match them. */
function hasArnOf(selector: Selector, { type, before }: Resource): boolean {
  const standsForOthers = type === "aws_ec2_tag" || (type in VOLUME_HOLDERS && type !== "aws_ebs_volume");
  const pattern = selector.arn?.text ?? "";
  if (standsForOthers && /^arn:[^:]*:ec2:.*\*$/.test(pattern)) return true;
  if (type === "aws_ec2_tag" && pattern.endsWith(`/${before.at("resource_id").text}`)) return true;
  return matchesArn(selector, before.at("arn").text ?? "");
}

export class SafeguardIndex {
  private readonly index: Readonly<Record<ChangeSide, ReadonlyMap<string, { readonly safeguard: Safeguard }[]>>>;
  private holdersBySafeguard: ReadonlyMap<Resource, { readonly holder: Resource }[]> | undefined;

  constructor(private readonly catalog: Catalog) {
    const indexOf = (side: ChangeSide): Map<string, { safeguard: Safeguard }[]> => {
      const resources = catalog.ofType(...Object.keys(SAFEGUARD_TYPES));
      const entries = resources.flatMap((resource) => {
        const safeguard = safeguardOf(resource, side);
        if (safeguard?.matches === undefined) return [];
        const { selectors = [], matches } = safeguard;
        const keys = new Set(
          selectors.map(({ tags: [first] }) => (first ? keyOf(matches, first) : wholeRegion(matches))),
        );
        return [...keys, ownerOf(resource, side) ?? []].flat().map((key) => ({ key, safeguard }));
      });
      return groupedBy(entries, ({ key }) => key);
    };
    this.index = { before: indexOf("before"), after: indexOf("after") };
  }

  /** The safeguards, as they are on one side of the change, that select a holder by the tags that it has on one side. */
  selecting(holder: Resource, side: ChangeSide, tagSide = side): Safeguard[] {
    if (this.index[side].size === 0) return [];
    const tags = holderTags(holder, tagSide, this.catalog);
    const keys = Object.entries(tags).flatMap(([matches, pairs]) => [
      wholeRegion(matches),
      ...pairs.flatMap((pair) => [keyOf(matches, pair), keyOf(matches, [pair[0], undefined])]),
    ]);
    // A group's own policy targets a tag that its plan may not show: a slot's volume and a node group lack it.
    const own = this.ownedWith(holder, side).filter(({ kind }) => kind === "backup");
    const found = [...keys.flatMap((key) => this.index[side].get(key) ?? []).map(({ safeguard }) => safeguard), ...own];
    return [...new Set(found)].filter((safeguard) => {
      const { resource, matches = "resource", selectors = [], exclusions = [] } = safeguard;
      const held = tags[matches] ?? [];
      const has = ([key, value]: TagPair): boolean =>
        held.some((pair) => pair[0] === key && (value === undefined || pair[1] === value));
      const isSelected =
        own.includes(safeguard) || selectors.some((each) => each.tags.every(has) && hasArnOf(each, holder));
      // Where the plan shows no tag of a holder's instances or volumes, they may have an excluded one.
      const mayBeExcluded = exclusions.some((pair) => (held.length === 0 && matches !== "resource") || has(pair));
      return mayShareRegion(resource, holder) && isSelected && !mayBeExcluded;
    });
  }

  /** Those, and the others that the holder's own construct declares for it. */
  meantFor(holder: Resource, side: ChangeSide): Safeguard[] {
    return [...new Set([...this.selecting(holder, side), ...this.ownedWith(holder, side)])];
  }

  /** What a safeguard was meant for before the change. */
  holdersOf(safeguard: Resource): Resource[] {
    this.holdersBySafeguard ??= groupedBy(
      this.catalog
        .ofType(...Object.keys(VOLUME_HOLDERS))
        .flatMap((holder) => this.meantFor(holder, "before").map(({ resource }) => ({ resource, holder }))),
      ({ resource }) => resource,
    );
    return this.holdersBySafeguard.get(safeguard)?.map(({ holder }) => holder) ?? [];
  }

  private ownedWith(holder: Resource, side: ChangeSide): Safeguard[] {
    return (this.index[side].get(ownerOf(holder, side) ?? "") ?? []).map(({ safeguard }) => safeguard);
  }
}
