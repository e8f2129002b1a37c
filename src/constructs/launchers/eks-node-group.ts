import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { EksNodeGroup } from "@cdktf/provider-aws/lib/eks-node-group";
import { Fn, Token } from "cdktf";
import { defaultAmiType, TAINT_EFFECTS } from "../../aws/eks";
import { groupPath, TAG } from "../../aws/tags";
import { deviceTags } from "../../spec/device-tags";
import { DEFAULT_CAPACITY_TYPE } from "../../spec/instances/eks";
import { withMoreTags } from "../tags";
import { literalList } from "../tokens";
import { declareLaunchTemplate } from "./launch-template";
import type { Blueprint, DeclareLauncher } from "./launcher";

export const declareNodeGroup: DeclareLauncher = (blueprint) => {
  const { declarer, spec, cluster, label, tags } = blueprint;
  const { eks = {} } = spec;
  const instanceTypes = spec.mixedInstancesPolicy?.instances?.length ? spec.mixedInstancesPolicy.instances : undefined;
  const launchTemplate = declareLaunchTemplate(blueprint, {
    // EKS takes the type in one place. In the template, a new one rolls the nodes instead of replacing the group.
    instanceType: instanceTypes === undefined ? spec.machineType : undefined,
    securityGroups: securityGroups(blueprint),
    // A node group's own tags don't reach its instances. The backup's is there before any policy looks for it, so that
    // the first nodes have it, and adding a backup replaces none.
    instanceTags: withMoreTags(declarer.within("instance_tags"), tags, {
      [TAG.backupTarget]: groupPath(cluster, label),
    }),
  });
  const { minSize, maxSize } = blueprint.size;
  const nodeGroup = declarer.declare(EksNodeGroup, {
    clusterName: cluster,
    nodeGroupName: label,
    nodeRoleArn: blueprint.profile.roleArn as string,
    subnetIds: blueprint.subnets,
    amiType:
      spec.image === undefined ? (eks.amiType ?? defaultAmiType(instanceTypes?.[0] ?? spec.machineType)) : undefined,
    capacityType: eks.capacityType ?? DEFAULT_CAPACITY_TYPE,
    instanceTypes,
    launchTemplate: { id: launchTemplate.id, version: Token.asString(launchTemplate.latestVersion) },
    scalingConfig: { minSize, maxSize, desiredSize: minSize },
    labels: eks.labels,
    taint: eks.taints?.map(({ effect, ...taint }) => ({
      ...taint,
      effect: TAINT_EFFECTS[effect as keyof typeof TAINT_EFFECTS] ?? effect,
    })),
    tags: withMoreTags(declarer.within("device_tags"), tags, deviceTags(spec)),
    dependsOn: blueprint.dependsOn,
    // Otherwise each apply would terminate the nodes that an autoscaler has added.
    lifecycle: minSize === maxSize ? undefined : { ignoreChanges: ["scaling_config[0].desired_size"] },
  });
  return { launchTemplate, nodeGroup };
};

/** Where a template names security groups, EKS does not add the cluster's, without which no node can join. */
function securityGroups({ declarer, spec, cluster }: Blueprint): string[] | undefined {
  const theirs = literalList(spec.additionalSecurityGroups);
  if (!theirs?.length) return undefined;
  const { clusterSecurityGroupId } = declarer.declare(DataAwsEksCluster, { name: cluster }).vpcConfig.get(0);
  return Token.asList(Fn.concat([[clusterSecurityGroupId], theirs]));
}
