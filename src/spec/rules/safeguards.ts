import { launchKindOf } from "../instances/launch-kinds";
import { isSet } from "../unknown-value";
import { shown } from "./cel";
import { COMPARES_VALUES, type Wording } from "./enforcement";
import { rulesFor, theGroup } from "./rule";

/** Of a snapshot's 50 tags, up to thirteen are ours on its volume, and the policy adds four. */
const MAX_LABELS_ON_BACKUPS = 33;

const keyElsewhere = (region: string): Wording => ({
  message: `A copy is encrypted in the region that it goes to, and this key is not in ${region}.`,
  fix: "Name a key of that region, or remove key to use the account's EBS key there.",
});

export const SAFEGUARD_RULES = rulesFor(theGroup, [
  {
    name: "copy-key-region",
    summary: "The key of a backup's copies is in their region.",
    check({ backup }) {
      const copy = backup?.copy;
      if (copy?.key === undefined || copy.key.includes(`:kms:${copy.region}:`)) return undefined;
      return { at: ["backup", "copy", "key"], ...keyElsewhere(copy.region) };
    },
    cel: () => ({
      on: "backup.copy",
      when: "has(self.key) && !self.key.contains(':kms:' + self.region + ':')",
      at: "key",
      message: keyElsewhere(shown("self.region")),
    }),
    json: COMPARES_VALUES,
  },
  {
    name: "backup-without-volumes",
    severity: "warning",
    summary: "A group with a backup has a volume beside the root.",
    check(spec) {
      if (!isSet(spec, "backup") || (spec.volumes?.length ?? 0) > 0) return undefined;
      return {
        at: "backup",
        message: "A backup leaves out the root, and this group has no other volume.",
        fix: "Put the data on one of `volumes`, or remove backup.",
      };
    },
  },
  {
    name: "backup-too-many-tags",
    severity: "warning",
    summary: `A group with a backup has at most ${MAX_LABELS_ON_BACKUPS} cloudLabels.`,
    check(spec) {
      const count = Object.keys(spec.cloudLabels ?? {}).length;
      if (!isSet(spec, "backup") || count <= MAX_LABELS_ON_BACKUPS) return undefined;
      return {
        at: "cloudLabels",
        message: `A snapshot takes its volume's tags, and with ${count} cloudLabels it may pass the limit of 50 and fail.`,
        fix: `Keep ${MAX_LABELS_ON_BACKUPS} or fewer.`,
      };
    },
  },
  {
    name: "undelete-untagged",
    severity: "warning",
    summary: "The volumes of a group with undelete get the tags that its rule finds them by.",
    check(spec) {
      const { tagsVolumes, noun } = launchKindOf(spec);
      if (!isSet(spec, "undelete") || tagsVolumes || spec.iam?.tagUntaggedVolumes) return undefined;
      return {
        at: "undelete",
        message: `The Recycle Bin finds volumes by their tags, and those of a ${noun} start with none.`,
        fix: "Run `ivol protect` after each launch, or set iam.tagUntaggedVolumes.",
      };
    },
  },
]);
