/** Which safeguards cover which groups, instances and volumes, as far as the plans show their tags. */
import { TAG } from "../../aws/tags";
import { groupedBy } from "../../text/order";
import { tagsOf } from "../groups/group";
import { launchesOf } from "../groups/launch";
import { type Catalog, mayShareRegion } from "../plan/catalog";
import type { Resource } from "../plan/plan";
import type { Value } from "../plan/value";
import { pairsOf, type Safeguard, SAFEGUARD_TYPES, safeguardOf, type TagPair } from "./safeguard";

type Side = "before" | "after";
type HolderTags = Readonly<Record<Safeguard["matches"], readonly TagPair[]>>;

const ownTags = (values: Value): TagPair[] => [...tagsOf(values)].map(([key, value]) => [key, value.text]);

function groupTags(group: Resource, side: Side, catalog: Catalog): HolderTags {
  const [launch, ...others] = launchesOf(group, catalog);
  const source = others.length === 0 ? launch?.[side]?.source : undefined;
  const fromTemplate = (type: string): TagPair[] =>
    (source?.[side].at("tag_specifications").items ?? [])
      .filter((each) => each.at("resource_type").text === type)
      .flatMap((each) => pairsOf(each.at("tags")));
  const propagated = group[side].at("tag").items.filter((tag) => tag.at("propagate_at_launch").flag);
  return {
    instance: [
      ...fromTemplate("instance"),
      ...propagated.map((tag): TagPair => [tag.at("key").text, tag.at("value").text]),
    ],
    volume: fromTemplate("volume"),
  };
}

/** The types that hold volumes, each with the tags of its instances and of its volumes. */
const HOLDERS: Readonly<Record<string, (holder: Resource, side: Side, catalog: Catalog) => HolderTags>> = {
  aws_autoscaling_group: groupTags,
  aws_eks_node_group: groupTags,
  aws_instance: (holder, side) => ({
    instance: ownTags(holder[side]),
    volume: pairsOf(holder[side].at("volume_tags")),
  }),
  aws_ebs_volume: (holder, side) => ({ instance: [], volume: ownTags(holder[side]) }),
};

const WHOLE_REGION = "*";
const keyOf = (matches: string, [key, value]: TagPair): string => JSON.stringify([matches, key, value ?? ""]);

/** The group whose construct made a resource. */
function ownerOf(values: Value): string | undefined {
  const tags = tagsOf(values);
  const [cluster, group] = [tags.get(TAG.cluster)?.text, tags.get(TAG.group)?.text];
  return cluster && group && JSON.stringify([cluster, group]);
}

export function isOwnOf({ resource }: Safeguard, holder: Resource): boolean {
  const owner = ownerOf(resource.before);
  return owner !== undefined && owner === ownerOf(holder.before) && resource.plan === holder.plan;
}

export class SafeguardIndex {
  private readonly index: Readonly<Record<Side, ReadonlyMap<string, { readonly safeguard: Safeguard }[]>>>;
  private holdersBySafeguard: ReadonlyMap<Resource, { readonly holder: Resource }[]> | undefined;

  constructor(private readonly catalog: Catalog) {
    const indexOf = (side: Side): Map<string, { safeguard: Safeguard }[]> => {
      const safeguards = catalog.ofType(...SAFEGUARD_TYPES).flatMap((resource) => safeguardOf(resource, side) ?? []);
      const entries = safeguards.flatMap((safeguard) => {
        const { targets, matches, resource } = safeguard;
        const keys = targets.length === 0 ? [WHOLE_REGION] : targets.map((pair) => keyOf(matches, pair));
        return [...keys, ownerOf(resource[side]) ?? []].flat().map((key) => ({ key, safeguard }));
      });
      return groupedBy(entries, ({ key }) => key);
    };
    this.index = { before: indexOf("before"), after: indexOf("after") };
  }

  /** The safeguards that select a holder's volumes by the tags that the plans show. */
  selecting(holder: Resource, side: Side): Safeguard[] {
    const tags = this.index[side].size === 0 ? undefined : HOLDERS[holder.type]?.(holder, side, this.catalog);
    if (tags === undefined) return [];
    const keys = [
      WHOLE_REGION,
      ...Object.entries(tags).flatMap(([matches, pairs]) => pairs.map((pair) => keyOf(matches, pair))),
    ];
    const isExcluded = ([key, value]: TagPair): boolean =>
      tags.volume.length === 0 ||
      tags.volume.some((pair) => pair[0] === key && (value === undefined || pair[1] === value));
    // A group's own policy targets a tag that its plan may not show: a slot's volume and a node group lack it.
    const own = this.ownedWith(holder, side).filter(({ kind }) => kind === "backup");
    const found = [...keys.flatMap((key) => this.index[side].get(key) ?? []).map(({ safeguard }) => safeguard), ...own];
    return [...new Set(found)].filter(
      ({ resource, exclusions }) => mayShareRegion(resource, holder) && !exclusions.some(isExcluded),
    );
  }

  /** Those, and the others that the holder's own construct made for it. */
  meantFor(holder: Resource, side: Side): Safeguard[] {
    return [...new Set([...this.selecting(holder, side), ...this.ownedWith(holder, side)])];
  }

  /** What a safeguard was meant for before the change. */
  holdersOf(safeguard: Resource): Resource[] {
    this.holdersBySafeguard ??= groupedBy(
      this.catalog
        .ofType(...Object.keys(HOLDERS))
        .flatMap((holder) => this.meantFor(holder, "before").map(({ resource }) => ({ resource, holder }))),
      ({ resource }) => resource,
    );
    return this.holdersBySafeguard.get(safeguard)?.map(({ holder }) => holder) ?? [];
  }

  private ownedWith(holder: Resource, side: Side): Safeguard[] {
    const owned = this.index[side].get(ownerOf(holder[side]) ?? "") ?? [];
    return owned.flatMap(({ safeguard }) => (safeguard.resource.plan === holder.plan ? safeguard : []));
  }
}
