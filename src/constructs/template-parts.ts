import { ownershipTags, type Tags } from "../aws/tags";
import { taggingRight } from "../bootstrap/tagging";
import { deviceTags } from "../spec/device-tags";
import type { Group } from "../spec/group";
import type { UserDataPart } from "../spec/instances/types";
import type { Problem } from "../spec/problem";
import type { Declarer } from "./declarer";
import { guestPolicy } from "./guest-policy";
import { withCloudLabels, withMoreTags } from "./tags";
import { literal } from "./tokens";
import { groupUserData, inBase64 } from "./user-data";

interface TemplateParts {
  readonly volumeTags: Tags;
  readonly tagSpecifications: { readonly resourceType: string; readonly tags: Tags }[];
  readonly groupTags: Tags;
  readonly userData?: string;
  readonly userDataParts: UserDataPart[];
  readonly guestPolicy?: string;
}

/** What a group would put into its own launch template beside the mappings. `refuse` is given what only shows now. */
export function templateParts(
  declarer: Declarer,
  group: Required<Group>,
  refuse: (problems: Problem[]) => void,
): TemplateParts {
  const { name, cluster, spec } = group;
  const { text, script, guestParts, problems } = groupUserData(group, undefined, undefined, {
    isMerged: false,
    offersBucket: false,
  });
  refuse(problems);
  const tags = withCloudLabels(declarer, ownershipTags(cluster, name), spec.cloudLabels);
  return {
    volumeTags: tags,
    tagSpecifications: ["instance", "volume"].map((resourceType) => ({ resourceType, tags })),
    groupTags: withMoreTags(declarer.within("device_tags"), tags, deviceTags(spec)),
    userData: inBase64(declarer, text),
    userDataParts: [...guestParts, ...(spec.additionalUserData ?? [])].map((part) => ({
      name: literal(part.name),
      type: part.type,
      content: literal(part.content),
    })),
    guestPolicy: script && guestPolicy({ cluster, group: name, tagging: taggingRight(spec), volumes: [], keys: [] }),
  };
}
