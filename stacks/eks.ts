import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { EksAccessEntry } from "@cdktf/provider-aws/lib/eks-access-entry";
import { InstanceGroup } from "cdktf-instance-volumes";
import type { Construct } from "constructs";
import { ExampleStack } from "./example-stack";

const NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"];

/** Nodes that join the existing EKS cluster named in `TF_VAR_cluster`, each with a raw disk as a PersistentVolume. */
export class EksStack extends ExampleStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    const eks = new DataAwsEksCluster(this, "eks", { name: this.cluster });
    const nodeConfig = [
      "apiVersion: node.eks.aws/v1alpha1",
      "kind: NodeConfig",
      "spec:",
      "  cluster:",
      `    name: ${this.cluster}`,
      `    apiServerEndpoint: ${eks.endpoint}`,
      `    certificateAuthority: ${eks.certificateAuthority.get(0).data}`,
      `    cidr: ${eks.kubernetesNetworkConfig.get(0).serviceIpv4Cidr}`,
    ];
    const { role } = new InstanceGroup(this, "storage", {
      cluster: this.cluster,
      image: `ssm:/aws/service/eks/optimized-ami/${eks.version}/amazon-linux-2023/x86_64/standard/recommended/image_id`,
      machineType: "m6i.xlarge",
      subnets: eks.vpcConfig.get(0).subnetIds,
      additionalSecurityGroups: [eks.vpcConfig.get(0).clusterSecurityGroupId],
      minSize: 3,
      maxSize: 3,
      iam: { managedPolicyArns: NODE_POLICIES.map((name) => `arn:aws:iam::aws:policy/${name}`) },
      additionalUserData: [{ name: "nodeadm.yaml", type: "application/node.eks.aws", content: nodeConfig.join("\n") }],
      volumes: [{ device: "/dev/xvdd", size: 500, deleteOnTermination: false, persistentVolume: { mode: "Block" } }],
    });
    // This puts the nodes into system:nodes, the group that may register PersistentVolumes.
    if (role) new EksAccessEntry(this, "nodes", { clusterName: eks.name, principalArn: role.arn, type: "EC2_LINUX" });
  }
}
