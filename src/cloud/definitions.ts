import { type AutoScalingGroup, DescribeAutoScalingGroupsCommand } from "@aws-sdk/client-auto-scaling";
import { UserError } from "../text/user-error";
import { attempt, type Clients } from "./clients";
import type { GroupDefinition, LaunchSettings, NodeGroupDefinition } from "./definition-records";
import { describeConfiguration, describeTemplateVersion } from "./launches";
import type { LaunchSource, Region } from "./records";
import { required } from "./replies";
import { readServer } from "./servers";
import { toTags } from "./translate";

/** All that a group is set up with. The user data goes no further than this file: only whether there is any. */
export function definitionsIn(clients: Clients): Pick<Region, "definition" | "nodeGroup" | "server"> {
  return {
    server: (instanceId) => readServer(clients, instanceId),
    async definition(name, source) {
      const { AutoScalingGroups: [group] = [] } = await attempt(clients, "autoscaling:DescribeAutoScalingGroups", () =>
        clients.autoScaling.send(new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name] })),
      );
      if (group === undefined) throw new UserError(`${clients.region}: the Auto Scaling group ${name} is gone.`);
      const launch = await (source.kind === "template"
        ? ofTemplate(clients, source)
        : ofConfiguration(clients, source));
      return { ...ofGroup(group), launch };
    },
    nodeGroup: (cluster, name) => readNodeGroup(clients, cluster, name),
  };
}

/** Whether a reply's field says anything: AWS lists much that is empty or switched off. */
function isStated(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).some(isStated) : Boolean(value);
}

const stated = (fields: object): string[] =>
  Object.entries(fields).flatMap(([name, value]) => (isStated(value) ? name : []));

function ofGroup(group: AutoScalingGroup): Omit<GroupDefinition, "launch"> {
  const { LaunchTemplate: { Overrides = [] } = {}, InstancesDistribution: shares } = group.MixedInstancesPolicy ?? {};
  const { PlacementGroup, MaxInstanceLifetime, WarmPoolConfiguration } = group;
  const { CapacityRebalance, NewInstancesProtectedFromScaleIn, EnabledMetrics, InstanceMaintenancePolicy } = group;
  const healthChecks = group.HealthCheckType?.split(",").map((type) => type.trim()) ?? [];
  return {
    minSize: group.MinSize ?? 0,
    maxSize: group.MaxSize ?? 0,
    subnets: group.VPCZoneIdentifier?.split(",").flatMap((subnet) => subnet.trim() || []) ?? [],
    propagatedTags: toTags(group.Tags?.filter(({ PropagateAtLaunch }) => PropagateAtLaunch)),
    mixedInstancesPolicy: group.MixedInstancesPolicy && {
      instances: Overrides.flatMap(({ InstanceType }) => InstanceType ?? []),
      onDemandAllocationStrategy: shares?.OnDemandAllocationStrategy,
      onDemandBase: shares?.OnDemandBaseCapacity,
      onDemandAboveBase: shares?.OnDemandPercentageAboveBaseCapacity,
      spotAllocationStrategy: shares?.SpotAllocationStrategy,
      spotInstancePools: shares?.SpotInstancePools,
    },
    targetGroupArns: group.TargetGroupARNs ?? [],
    loadBalancerNames: group.LoadBalancerNames ?? [],
    healthCheck: { type: healthChecks.includes("ELB") ? "ELB" : undefined, gracePeriod: group.HealthCheckGracePeriod },
    maxPrice: shares?.SpotMaxPrice || undefined,
    others: stated({
      ...{ PlacementGroup, MaxInstanceLifetime, WarmPoolConfiguration },
      ...{ CapacityRebalance, NewInstancesProtectedFromScaleIn, EnabledMetrics, InstanceMaintenancePolicy },
      // Such as `EBS` and `VPC_LATTICE`.
      HealthCheckType: healthChecks.filter((type) => type !== "EC2" && type !== "ELB"),
      TerminationPolicies: group.TerminationPolicies?.filter((policy) => policy !== "Default"),
      Overrides: Overrides.map((each) => ({ ...each, InstanceType: undefined })),
    }),
  };
}

async function ofTemplate(clients: Clients, source: LaunchSource & { kind: "template" }): Promise<LaunchSettings> {
  const { LaunchTemplateData: data = {} } = await describeTemplateVersion(clients, source);
  const { ImageId, InstanceType, KeyName, IamInstanceProfile, MetadataOptions, EbsOptimized, UserData, ...more } = data;
  const { SecurityGroupIds, NetworkInterfaces = [], TagSpecifications = [], BlockDeviceMappings = [], ...rest } = more;
  const [{ Groups, AssociatePublicIpAddress, ...first } = {}, ...interfaces] = NetworkInterfaces;
  const maxPrice = rest.InstanceMarketOptions?.SpotOptions?.MaxPrice;
  const tagged = TagSpecifications.filter(
    ({ ResourceType }) => ResourceType === "instance" || ResourceType === "volume",
  );
  return {
    image: ImageId,
    machineType: InstanceType,
    sshKeyName: KeyName,
    profile: IamInstanceProfile?.Arn ?? IamInstanceProfile?.Name,
    securityGroups: [...(SecurityGroupIds ?? []), ...(Groups ?? [])],
    associatePublicIp: AssociatePublicIpAddress,
    httpTokens: MetadataOptions?.HttpTokens,
    hopLimit: MetadataOptions?.HttpPutResponseHopLimit,
    ebsOptimized: EbsOptimized,
    detailedMonitoring: rest.Monitoring?.Enabled,
    maxPrice,
    tags: toTags(tagged.flatMap(({ Tags = [] }) => Tags)),
    hasUserData: Boolean(UserData),
    others: stated({
      ...rest,
      Monitoring: undefined,
      HttpEndpoint: MetadataOptions?.HttpEndpoint === "disabled",
      InstanceMetadataTags: MetadataOptions?.InstanceMetadataTags === "enabled",
      InstanceMarketOptions: !maxPrice && rest.InstanceMarketOptions,
      NetworkInterfaces: [{ ...first, DeleteOnTermination: undefined }, ...interfaces],
      VolumeInitializationRate: BlockDeviceMappings.map(({ Ebs }) => Ebs?.VolumeInitializationRate),
      ...mappingsWithoutEbs(BlockDeviceMappings),
    }),
  };
}

async function ofConfiguration(
  clients: Clients,
  source: LaunchSource & { kind: "configuration" },
): Promise<LaunchSettings> {
  const found = await describeConfiguration(clients, source);
  const { PlacementTenancy, KernelId, RamdiskId, BlockDeviceMappings = [] } = found;
  return {
    image: found.ImageId,
    machineType: found.InstanceType,
    sshKeyName: found.KeyName,
    profile: found.IamInstanceProfile,
    securityGroups: found.SecurityGroups ?? [],
    associatePublicIp: found.AssociatePublicIpAddress,
    httpTokens: found.MetadataOptions?.HttpTokens,
    hopLimit: found.MetadataOptions?.HttpPutResponseHopLimit,
    ebsOptimized: found.EbsOptimized,
    detailedMonitoring: found.InstanceMonitoring?.Enabled,
    maxPrice: found.SpotPrice,
    tags: {},
    hasUserData: Boolean(found.UserData),
    others: stated({
      PlacementTenancy,
      KernelId,
      RamdiskId,
      ...mappingsWithoutEbs(BlockDeviceMappings),
    }),
  };
}

/** Those that map instance store, or suppress a device of the image. */
function mappingsWithoutEbs(mappings: readonly { readonly DeviceName?: string; readonly Ebs?: object }[]): object {
  return Object.fromEntries(mappings.map(({ DeviceName, Ebs }) => [`the mapping of ${DeviceName}`, Ebs === undefined]));
}

async function readNodeGroup(
  clients: Clients,
  clusterName: string,
  nodegroupName: string,
): Promise<NodeGroupDefinition> {
  const { DescribeNodegroupCommand, EKSClient } = await import("@aws-sdk/client-eks");
  const eks = new EKSClient(clients.settings);
  return attempt(clients, "eks:DescribeNodegroup", async () => {
    const nodegroup = required(
      await eks.send(new DescribeNodegroupCommand({ clusterName, nodegroupName })),
      "nodegroup",
    );
    const { amiType, capacityType, labels = {}, taints = [], nodeRole, remoteAccess, nodeRepairConfig } = nodegroup;
    return {
      amiType,
      capacityType,
      labels,
      tags: nodegroup.tags ?? {},
      taints: taints.map(({ key, value, effect }) => ({ key, value, effect })),
      nodeRole,
      minSize: nodegroup.scalingConfig?.minSize,
      maxSize: nodegroup.scalingConfig?.maxSize,
      hasOwnTemplate: nodegroup.launchTemplate !== undefined,
      others: stated({
        remoteAccess,
        nodeRepairConfig,
        // One node at a time is what a new group gets too.
        updateConfig: nodegroup.updateConfig?.maxUnavailable !== 1 && nodegroup.updateConfig,
      }),
    };
  }).finally(() => eks.destroy());
}
