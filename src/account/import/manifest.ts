import { AMI_TYPES, TAINT_EFFECTS } from "../../aws/eks";
import { KUBERNETES_CLUSTER_TAG_PREFIX, TAG } from "../../aws/tags";
import type { NodeGroupDefinition } from "../../cloud/definition-records";
import { isRecord } from "../../text/parsed";
import { listed } from "../../text/wording";
import type { LiveGroup } from "./find";
import { volumeFields } from "./volumes";

export interface Import {
  readonly metadata: object;
  readonly spec: object;
  /** What the manifest does not carry over, or carries over on an assumption. */
  readonly notes: readonly string[];
}

/** The tags that AWS, EKS or a deploy sets again, and those by which eksctl would take the new group for its own. */
const NOT_CARRIED = /^(aws|eks|ivol):|^(alpha\.)?eksctl\./i;

export function importGroup(group: LiveGroup): Import {
  const { cluster, definition, nodeGroup } = group;
  const { launch } = definition;
  const notes: string[] = [];
  const note = (text: string): void => void notes.push(text);
  const name =
    group.name
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[\W_]+/, "")
      .slice(0, 100) || "imported";
  if (name !== group.name) note(`A manifest can't have the name ${group.name}, so the group is called ${name}.`);
  if (cluster === undefined) note("No tag names a cluster, and a deploy needs one. Run this again with --cluster.");

  const tags = Object.entries({ ...definition.propagatedTags, ...launch.tags }).filter(
    ([key, value]) =>
      key === TAG.keep ||
      !(NOT_CARRIED.test(key) || (key === KUBERNETES_CLUSTER_TAG_PREFIX + cluster && value === "owned")),
  );
  const spec = {
    ...(nodeGroup ? nodeGroupFields(group, nodeGroup, note) : scalingGroupFields(group)),
    subnets: definition.subnets,
    additionalSecurityGroups: launch.securityGroups,
    associatePublicIp: launch.associatePublicIp,
    sshKeyName: launch.sshKeyName || undefined,
    instanceMetadata: { httpTokens: launch.httpTokens, httpPutResponseHopLimit: launch.hopLimit },
    cloudLabels: Object.fromEntries(tags),
    rootVolumeOptimization: launch.ebsOptimized || undefined,
    ...volumeFields(group, note),
  };
  if (launch.httpTokens === undefined)
    note("The group leaves IMDSv1 to the image and the account. A manifest turns it off.");
  if (launch.hasUserData && nodeGroup?.hasOwnTemplate !== false) {
    note("The user data is left out, since it may hold secrets. Copy what is yours into additionalUserData.");
  }
  if (nodeGroup ?? launch.profile) {
    note(
      `${nodeGroup ? "eks.nodeRole" : "iam.profile"} is the running group's. Remove it if it will be deleted with that ` +
        "group, as eksctl's is, and the new group makes its own. Otherwise attach the guest's policy to it.",
    );
  }
  // A node group's Auto Scaling group has EKS's settings, which the next one gets again.
  const others = [...(nodeGroup ?? definition).others, ...launch.others];
  if (others.length > 0) note(`A manifest has no field for ${listed(others, "and")}.`);
  return { metadata: pruned({ name, labels: { "ivol.dev/cluster": cluster } }), spec: pruned(spec), notes };
}

const imageOf = ({ definition }: LiveGroup): string | undefined => definition.launch.image?.replace(/^resolve:/, "");

function scalingGroupFields(group: LiveGroup): object {
  const { minSize, maxSize, mixedInstancesPolicy, maxPrice, launch } = group.definition;
  return {
    launch: group.launch.source.kind === "configuration" ? "LaunchConfiguration" : undefined,
    image: imageOf(group),
    machineType: launch.machineType,
    minSize,
    maxSize,
    mixedInstancesPolicy,
    maxPrice: maxPrice ?? (launch.maxPrice || undefined),
    suspendProcesses: group.scalingGroup.suspendedProcesses,
    iam: { profile: launch.profile || undefined },
  };
}

function nodeGroupFields(group: LiveGroup, nodeGroup: NodeGroupDefinition, note: (text: string) => void): object {
  const { amiType, capacityType, labels, taints, nodeRole, minSize, maxSize } = nodeGroup;
  const { mixedInstancesPolicy, launch } = group.definition;
  const [machineType = launch.machineType, ...others] = mixedInstancesPolicy?.instances ?? [];
  const isChosenByEks = AMI_TYPES.some((each) => each === amiType);
  if (!isChosenByEks && amiType !== "CUSTOM")
    note(`A manifest has no amiType ${amiType}, so it names the present image.`);
  const spelt = (effect?: string): string | undefined =>
    Object.entries(TAINT_EFFECTS).find(([, inEks]) => inEks === effect)?.[0] ?? effect;
  return {
    launch: "EksNodeGroup",
    image: isChosenByEks ? undefined : imageOf(group),
    ...(others.length > 0 ? { mixedInstancesPolicy: { instances: [machineType, ...others] } } : { machineType }),
    minSize,
    maxSize,
    eks: {
      amiType: isChosenByEks ? amiType : undefined,
      capacityType,
      labels,
      taints: taints.map((taint) => ({ ...taint, effect: spelt(taint.effect) })),
      nodeRole,
    },
  };
}

/** A copy without what says nothing. */
function pruned(fields: object): object {
  const says = (value: unknown): boolean =>
    value != null && (typeof value !== "object" || Object.keys(value).length > 0);
  const within = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(within) : isRecord(value) ? pruned(value) : value;
  return Object.fromEntries(
    Object.entries(fields)
      .map(([name, value]) => [name, within(value)] as const)
      .filter(([, value]) => says(value)),
  );
}
