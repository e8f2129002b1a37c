/** What tags say about a volume, instance or group: ours, and those of kops, EKS, Karpenter and the EBS drivers. */
import { KUBERNETES_CLUSTER_TAG_PREFIX, TAG, type Tags } from "./tags";

const LEGACY_CLUSTER_TAG = "KubernetesCluster";
const KOPS_GROUP_TAG = "kops.k8s.io/instancegroup";
/** Both EKS Auto Mode and Karpenter set this. */
const AUTO_MODE_CLUSTER_TAG = "eks:eks-cluster-name";
const KARPENTER_GROUP_TAG = "karpenter.sh/nodepool";
const CLUSTER_TAGS = [
  TAG.cluster,
  LEGACY_CLUSTER_TAG,
  "ebs.csi.aws.com/cluster-name",
  "eks:cluster-name",
  "aws:eks:cluster-name",
  AUTO_MODE_CLUSTER_TAG,
];
const GROUP_TAGS = [
  TAG.group,
  KOPS_GROUP_TAG,
  "eks:nodegroup-name",
  KARPENTER_GROUP_TAG,
  "eks:kubernetes-node-pool-name",
];

const hasKey = (tags: Tags, pattern: RegExp): boolean => Object.keys(tags).some((key) => pattern.test(key));

/** Every cluster that the tags name, whether it owns or shares. */
export function clustersOf(tags: Tags): string[] {
  const byKey = Object.keys(tags)
    .filter((key) => key.startsWith(KUBERNETES_CLUSTER_TAG_PREFIX))
    .map((key) => key.slice(KUBERNETES_CLUSTER_TAG_PREFIX.length));
  return [...new Set([...CLUSTER_TAGS.map((key) => tags[key] ?? ""), ...byKey])].filter((name) => name !== "");
}

export function groupOf(tags: Tags): string | undefined {
  return GROUP_TAGS.map((key) => tags[key]).find(Boolean);
}

export function isShared(tags: Tags): boolean {
  return Object.entries(tags).some(
    ([key, value]) => key.startsWith(KUBERNETES_CLUSTER_TAG_PREFIX) && value.trim().toLowerCase() === "shared",
  );
}

/** People type `ivol:keep` by hand, so it counts in any letter case and with any value. */
export function isKept(tags: Tags): boolean {
  return Object.keys(tags).some((key) => key.trim().toLowerCase() === TAG.keep);
}

/** Whether a volume was made for a claim, by the CSI driver or the driver before it. */
export function isKubernetesVolume(tags: Tags): boolean {
  return hasKey(tags, /^(kubernetes\.io\/created-for\/|ebs\.csi\.aws\.com\/cluster|CSIVolumeName$)/);
}

export function isEtcdVolume(tags: Tags): boolean {
  return hasKey(tags, /^k8s\.io\/etcd\//);
}

/** Whether kops made an instance or a group. One of ours may carry kops's tags over from its manifest. */
export function isMadeByKops(tags: Tags): boolean {
  return tags[TAG.group] === undefined && (KOPS_GROUP_TAG in tags || hasKey(tags, /^k8s\.io\/role\//));
}

/** Whether `kops delete cluster` would delete a volume with these tags. */
export function kopsWouldDelete(tags: Tags, cluster: string): boolean {
  const claim = tags[KUBERNETES_CLUSTER_TAG_PREFIX + cluster];
  return claim === undefined ? tags[LEGACY_CLUSTER_TAG] === cluster : claim !== "shared";
}

/** Whether the tags are of a cluster that makes its nodes on demand, and so can live with no instance and no group. */
export function hasNodesOnDemand(tags: Tags): boolean {
  return AUTO_MODE_CLUSTER_TAG in tags;
}
