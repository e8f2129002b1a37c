/** What the manifest of a live group lacks, and what would be different in a group that is deployed from it. */
import { KUBERNETES_CLUSTER_TAG_PREFIX, TAG, type Tags } from "../../aws/tags";
import { counted, listed } from "../../text/wording";
import type { LiveGroup } from "./find";

/** The tags that AWS, EKS or a deploy sets again, and those by which eksctl would take the new group for its own. */
const NOT_CARRIED = /^(aws|eks|ivol):|^(alpha\.)?eksctl\./i;

export function usersOwn(tags: Tags, cluster: string | undefined): Tags {
  return Object.fromEntries(
    Object.entries(tags).filter(
      ([key, value]) =>
        key === TAG.keep ||
        !(NOT_CARRIED.test(key) || (key === KUBERNETES_CLUSTER_TAG_PREFIX + cluster && value === "owned")),
    ),
  );
}

/** `cloudLabels` reach instances and volumes, so they are taken from the tags that do so now. */
export const carriedTags = ({ definition, cluster }: LiveGroup): Tags =>
  usersOwn({ ...definition.propagatedTags, ...definition.launch.tags }, cluster);

const OMISSIONS: readonly ((group: LiveGroup) => string | false)[] = [
  ({ scalingGroup, nodeGroup }) =>
    TAG.group in (nodeGroup ?? scalingGroup).tags &&
    "This package declared the group's disks. Mounts, PersistentVolumes, backup and undelete can't be read back, and " +
      "deploying this manifest in place of that declaration removes them.",
  ({ definition }) =>
    definition.launch.httpTokens === undefined &&
    "The group leaves IMDSv1 to the image and the account. A manifest turns it off.",
  ({ definition, nodeGroup }) =>
    definition.launch.hasUserData &&
    nodeGroup?.hasOwnTemplate !== false &&
    "The user data is left out, since it may hold secrets. Copy what is yours into additionalUserData.",
  ({ definition, nodeGroup }) =>
    Boolean(nodeGroup ?? definition.launch.profile) &&
    `${nodeGroup ? "eks.nodeRole" : "iam.profile"} is the running group's. Remove it if it will be deleted with that ` +
      "group, as eksctl's is, and the new group creates its own. Otherwise attach the guest's policy to it.",
  ({ definition: { targetGroupArns, loadBalancerNames }, nodeGroup }) =>
    targetGroupArns.length + loadBalancerNames.length > 0 &&
    (nodeGroup
      ? "The node group's load balancers are left out, since its Auto Scaling group belongs to EKS."
      : "externalLoadBalancers sends traffic to the new group as soon as its instances pass their health check. " +
        "Remove it until they hold your data."),
  groupsOwnTags,
  fewerInstances,
  ({ nodeGroup, name }) =>
    nodeGroup !== undefined &&
    `EKS refuses a second node group called ${name}. To deploy one beside it, change metadata.name.`,
  ({ definition, nodeGroup }) => {
    // A node group's Auto Scaling group has EKS's settings, which the next one gets again.
    const others = [...(nodeGroup ?? definition).others, ...definition.launch.others];
    return others.length > 0 && `A manifest has no field for ${listed(others, "and")}.`;
  },
];

export const omissions = (group: LiveGroup): string[] => OMISSIONS.flatMap((omission) => omission(group) || []);

function groupsOwnTags(group: LiveGroup): string | false {
  const carried = carriedTags(group);
  const keys = Object.entries(usersOwn({ ...group.scalingGroup.tags, ...group.nodeGroup?.tags }, group.cluster))
    .filter(([key, value]) => carried[key] !== value)
    .map(([key]) => key);
  return (
    keys.length > 0 &&
    `The group's tags that don't reach its instances are left out: ${listed(keys, "and")}. In cloudLabels they would.`
  );
}

function fewerInstances({ scalingGroup: { desiredCapacity }, definition, nodeGroup }: LiveGroup): string | false {
  const minSize = nodeGroup?.minSize ?? definition.minSize;
  return (
    desiredCapacity > minSize &&
    `The group is set to ${counted(desiredCapacity, "instance")}, and a new one starts with its minSize, ${minSize}.`
  );
}
