import { AMI_TYPES, TAINT_EFFECTS } from "../../aws/eks";
import type { NodeGroupDefinition } from "../../cloud/definition-records";
import type { LiveGroup } from "./find";
import { type Import, pruned } from "./imported";
import { carriedTags, omissions } from "./omissions";
import { volumeFields } from "./volumes";

const NOT_ADOPTED =
  "Deploying the manifest creates a new group, with blank volumes. It does not take over the running group, nor its " +
  "scaling policies, schedules and hooks.";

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

  const spec = {
    ...(nodeGroup ? nodeGroupFields(group, nodeGroup, note) : scalingGroupFields(group)),
    subnets: definition.subnets.toSorted(),
    additionalSecurityGroups: launch.securityGroups,
    associatePublicIp: launch.associatePublicIp,
    sshKeyName: launch.sshKeyName || undefined,
    instanceMetadata: { httpTokens: launch.httpTokens, httpPutResponseHopLimit: launch.hopLimit },
    detailedInstanceMonitoring: launch.detailedMonitoring || undefined,
    cloudLabels: carriedTags(group),
    rootVolumeOptimization: launch.ebsOptimized || undefined,
    ...volumeFields(group, note),
  };
  notes.push(...omissions(group), NOT_ADOPTED);
  return { metadata: pruned({ name, labels: { "ivol.dev/cluster": cluster } }), spec: pruned(spec), notes };
}

const imageOf = ({ definition }: LiveGroup): string | undefined => definition.launch.image?.replace(/^resolve:/, "");

function scalingGroupFields(group: LiveGroup): object {
  const { minSize, maxSize, mixedInstancesPolicy, maxPrice, launch, ...balancing } = group.definition;
  return {
    launch: group.launch.source.kind === "configuration" ? "LaunchConfiguration" : undefined,
    image: imageOf(group),
    machineType: launch.machineType,
    minSize,
    maxSize,
    mixedInstancesPolicy,
    maxPrice: maxPrice ?? (launch.maxPrice || undefined),
    externalLoadBalancers: [
      ...balancing.targetGroupArns.toSorted().map((targetGroupArn) => ({ targetGroupArn })),
      ...balancing.loadBalancerNames.toSorted().map((loadBalancerName) => ({ loadBalancerName })),
    ],
    healthCheck: balancing.healthCheck,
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
