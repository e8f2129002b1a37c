/** Tags that a program adds to a group after it is declared, and AWS's limit on their number. */
import { AutoscalingGroup, type AutoscalingGroupTag } from "@cdktf/provider-aws/lib/autoscaling-group";
import { LaunchTemplate, type LaunchTemplateTagSpecifications } from "@cdktf/provider-aws/lib/launch-template";
import { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import type { Tags } from "../aws/tags";
import { checkSpec } from "../spec/check";
import type { InstanceGroupSpec } from "../spec/group";
import { error, type Problem } from "../spec/problem";
import type { Declarer } from "./declarer";
import { tagBlocks } from "./scaling-group";
import { literalTags, withMoreTags } from "./tags";
import { isToken } from "./tokens";

const MAX_TAGS = 50;

type Taggable = TerraformResource & { tags: Tags; readonly tagsInput?: Tags };

const resourcesOf = (group: Construct): TerraformResource[] =>
  group.node.children.filter((child) => TerraformResource.isTerraformResource(child));

/** The guest program's object is left out, because S3 allows only 10 tags on an object. */
const isTaggable = (resource: TerraformResource): resource is Taggable =>
  "tagsInput" in resource && resource.terraformResourceType !== "aws_s3_object";

const blocksOf = (group: AutoscalingGroup): AutoscalingGroupTag[] => group.tagInput as AutoscalingGroupTag[];

/** Added tags obey the rules of `cloudLabels`, and may not replace a tag that the group is found by. */
export function addedTagProblems(tags: Tags): Problem[] {
  if (isToken(tags)) {
    const message = "addTags takes a plain object, whose values may be tokens; got a Terraform token.";
    return [error("token-not-allowed", ["addTags"], message, "Give the token as cloudLabels instead.")];
  }
  const problems = checkSpec({ cloudLabels: tags }, { isToken });
  if (Object.hasOwn(tags ?? {}, "Name")) {
    const message = "The Recycle Bin rule finds the group's volumes by their Name.";
    problems.push(error("reserved-tag", ["cloudLabels", "Name"], message, "Set Name in cloudLabels instead."));
  }
  return problems.map((problem) => ({ ...problem, path: ["addTags", ...problem.path.slice(1)] }));
}

/** A backup adds tags to its volume's, so the warning about too many `cloudLabels` counts the added tags too. */
export function backupTagWarnings({ backup, cloudLabels }: InstanceGroupSpec, added: Tags): Problem[] {
  const all = { ...(isToken(cloudLabels) ? {} : cloudLabels), ...added };
  return checkSpec({ backup, cloudLabels: all }, { isToken })
    .filter(({ rule }) => rule === "backup-too-many-tags")
    .map((problem) => ({ ...problem, path: ["addTags"] }));
}

/** Adds the tags to each resource of the group, and to the instances and volumes that those launch. */
export function addTags(group: Construct, declarer: Declarer, tags: Tags): void {
  const added = literalTags(tags);
  const merged = (own: Tags = {}): Tags => withMoreTags(declarer, own, added);
  for (const resource of resourcesOf(group)) {
    if (isTaggable(resource)) resource.tags = merged(resource.tagsInput);
    if (resource instanceof AutoscalingGroup) {
      const others = blocksOf(resource).filter(({ key }) => !Object.hasOwn(added, key));
      resource.putTag([...others, ...tagBlocks(added, true)]);
    }
    if (resource instanceof LaunchTemplate) {
      const specifications = resource.tagSpecificationsInput as LaunchTemplateTagSpecifications[];
      resource.putTagSpecifications(specifications.map((each) => ({ ...each, tags: merged(each.tags) })));
    }
  }
}

/** AWS would refuse the resource only halfway through the apply. `field` is where the user can remove some. */
export function tagCountProblems(group: Construct, field: string): Problem[] {
  const counts = resourcesOf(group).map((resource) => {
    if (resource instanceof AutoscalingGroup) return blocksOf(resource).length;
    const tags = isTaggable(resource) ? resource.tagsInput : undefined;
    return tags === undefined || isToken(tags) ? 0 : Object.keys(tags).length;
  });
  const most = Math.max(...counts);
  if (most <= MAX_TAGS) return [];
  const message = `AWS allows ${MAX_TAGS} tags on a resource. With the group's own, one would have ${most}.`;
  return [error("too-many-tags", [field], message, `Remove ${most - MAX_TAGS} of yours.`)];
}
