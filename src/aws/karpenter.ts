/** What is true of Karpenter's EC2NodeClass, for what writes one, reads one or reviews one. */
import { CONTAINER_DEVICE, EKS_ROOT_DEVICE } from "./eks";

export const KARPENTER_API_GROUP = "karpenter.k8s.aws";
export const NODE_CLASS_KIND = "EC2NodeClass";

/** On an instance and its volumes: the class and the pool that it came from. */
export const NODE_CLASS_TAG = "karpenter.k8s.aws/ec2nodeclass";
export const NODE_POOL_TAG = "karpenter.sh/nodepool";

/** The tags that Karpenter sets itself, and that its CRD refuses in a class. */
export const RESTRICTED_TAG =
  /^kubernetes\.io\/cluster|^(eks:eks-cluster-name|karpenter\.sh\/node(pool|claim)|karpenter\.k8s\.aws\/ec2nodeclass)$/;

export const KARPENTER_VOLUME_TYPES: readonly string[] = ["gp3", "gp2", "io1", "io2", "st1", "sc1", "standard"];
export const KARPENTER_MAX_GIB = 59_000;

/** For each family of images, the size in GiB of each volume that a class with no mappings gets. The root is first. */
const DEFAULT_SIZES: readonly (readonly [RegExp, Readonly<Record<string, number>>])[] = [
  [/^al2(023)?$/i, { [EKS_ROOT_DEVICE]: 20 }],
  [/^bottlerocket$/i, { [EKS_ROOT_DEVICE]: 4, [CONTAINER_DEVICE]: 20 }],
  [/^windows/i, { "/dev/sda1": 50 }],
  [/^ubuntu$/i, { "/dev/sda1": 20 }],
];

export interface DefaultMapping {
  readonly deviceName: string;
  readonly ebs: { readonly volumeSize: string; readonly volumeType: string; readonly encrypted: boolean };
}

/** A family is `amiFamily`, or the start of an alias. Karpenter has no defaults for `Custom`. */
export function defaultMappings(family: string | undefined): DefaultMapping[] {
  const sizes = DEFAULT_SIZES.find(([name]) => name.test(family ?? ""))?.[1] ?? {};
  return Object.entries(sizes).map(([deviceName, size]) => ({
    deviceName,
    ebs: { volumeSize: `${size}Gi`, volumeType: "gp3", encrypted: true },
  }));
}

/** Karpenter rounds a `volumeSize` up to whole GiB. */
export const wholeGiB = (bytes: bigint): number => Math.ceil(Number(bytes) / 2 ** 30);
