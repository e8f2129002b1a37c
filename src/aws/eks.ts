/** What is true of EKS's managed node groups, and of the images that EKS and Karpenter choose. */

/** Windows is left out: it has no cloud-init, and its nodes join by other means. */
export const AMI_TYPES = [
  "AL2023_x86_64_STANDARD",
  "AL2023_x86_64_NVIDIA",
  "AL2023_x86_64_NEURON",
  "AL2023_ARM_64_STANDARD",
  "AL2023_ARM_64_NVIDIA",
  "AL2_x86_64",
  "AL2_x86_64_GPU",
  "AL2_ARM_64",
  "BOTTLEROCKET_x86_64",
  "BOTTLEROCKET_x86_64_FIPS",
  "BOTTLEROCKET_x86_64_NVIDIA",
  "BOTTLEROCKET_ARM_64",
  "BOTTLEROCKET_ARM_64_FIPS",
  "BOTTLEROCKET_ARM_64_NVIDIA",
] as const;

export type AmiType = (typeof AMI_TYPES)[number];

export const BOTTLEROCKET_TYPES: readonly string[] = AMI_TYPES.filter((type) => type.startsWith("BOTTLEROCKET"));

/** The root of every one of {@link AMI_TYPES}. */
export const EKS_ROOT_DEVICE = "/dev/xvda";

/** Bottlerocket keeps its containers and their images here. */
export const CONTAINER_DEVICE = "/dev/xvdb";

/** Amazon Linux 2023, for the processor of an instance type. A `g` after the generation marks Graviton. */
export function defaultAmiType(machineType = ""): AmiType {
  return /^(a1\.|[a-z]+\d+g)/.test(machineType) ? "AL2023_ARM_64_STANDARD" : "AL2023_x86_64_STANDARD";
}

/** Each effect of a taint as Kubernetes spells it, and as EKS does. */
export const TAINT_EFFECTS = {
  NoSchedule: "NO_SCHEDULE",
  PreferNoSchedule: "PREFER_NO_SCHEDULE",
  NoExecute: "NO_EXECUTE",
} as const;

/** The AWS managed policies with which a node can join its cluster, give its pods addresses, and pull images. */
export const NODE_POLICIES = [
  "AmazonEKSWorkerNodePolicy",
  "AmazonEKS_CNI_Policy",
  "AmazonEC2ContainerRegistryPullOnly",
] as const;
