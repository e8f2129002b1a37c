/** The tags by which a safeguard can select a resource's instances, its volumes, or the resource itself. */
import { tagsOf } from "../groups/group";
import { launchesOf } from "../groups/launch";
import type { Catalog } from "../plan/catalog";
import type { Resource } from "../plan/plan";
import type { Value } from "../plan/value";
import type { Safeguard } from "./safeguard";
import { pairsOf, type TagPair } from "./selector";

export type ChangeSide = "before" | "after";
export type HolderTags = Readonly<Partial<Record<NonNullable<Safeguard["matches"]>, readonly TagPair[]>>>;

type TagReader = (holder: Resource, side: ChangeSide, catalog: Catalog) => HolderTags;

/** The types that hold EBS volumes. */
export const VOLUME_HOLDERS: Readonly<Record<string, TagReader>> = {
  aws_autoscaling_group: groupTags,
  aws_eks_node_group: groupTags,
  aws_instance: (holder, side) => ({ instance: ownTags(holder, side), volume: instanceVolumeTags(holder[side]) }),
  aws_ebs_volume: (holder, side) => ({ volume: ownTags(holder, side) }),
};

/** AWS Backup selects volumes and instances by the same tags as it does any other resource. */
export function holderTags(holder: Resource, side: ChangeSide, catalog: Catalog): HolderTags {
  const read = holder.type === "aws_ec2_tag" ? separateTag : VOLUME_HOLDERS[holder.type];
  if (read === undefined) return { resource: ownTags(holder, side) };
  const tags = read(holder, side, catalog);
  return { ...tags, resource: [...(tags.instance ?? []), ...(tags.volume ?? [])] };
}

/** When a resource's tags change, its provider's default tags are not known until apply. They are taken to stay. */
function ownTags({ before, after }: Resource, side: ChangeSide): TagPair[] {
  const pairs = (values: Value): TagPair[] => [...tagsOf(values)].map(([key, value]) => [key, value.text]);
  if (side === "before") return pairs(before);
  const isDefault = ([key]: TagPair): boolean => !before.at("tags").keys.includes(key ?? "");
  return [...pairs(after), ...(after.at("tags_all").unknown ? pairs(before).filter(isDefault) : [])];
}

function instanceVolumeTags(instance: Value): TagPair[] {
  const blocks = [...instance.at("root_block_device").items, ...instance.at("ebs_block_device").items];
  return [instance.at("volume_tags"), ...blocks.map((block) => block.at("tags"))].flatMap(pairsOf);
}

function separateTag(tag: Resource, side: ChangeSide): HolderTags {
  const subject = tag.before.at("resource_id").text?.startsWith("i-") ? "instance" : "volume";
  return { [subject]: tag[side].exists ? [[tag[side].at("key").text, tag[side].at("value").text]] : [] };
}

function groupTags(group: Resource, side: ChangeSide, catalog: Catalog): HolderTags {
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
