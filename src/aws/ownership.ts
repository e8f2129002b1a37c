/** What tags say about a volume, instance or group: ours, and those of kops, EKS, Karpenter and the EBS drivers. */
import { NODE_CLASS_TAG, NODE_POOL_TAG } from "./karpenter";
import { KUBERNETES_CLUSTER_TAG_PREFIX, TAG, type Tags } from "./tags";

const LEGACY_CLUSTER_TAG = "KubernetesCluster";
const KOPS_GROUP_TAG = "kops.k8s.io/instancegroup";
/** Both EKS Auto Mode and Karpenter set this. */
const AUTO_MODE_CLUSTER_TAG = "eks:eks-cluster-name";
const NODE_GROUP_CLUSTER_TAG = "eks:cluster-name";
const NODE_GROUP_TAG = "eks:nodegroup-name";
const CLUSTER_TAGS = [
  TAG.cluster,
  LEGACY_CLUSTER_TAG,
  "ebs.csi.aws.com/cluster-name",
  NODE_GROUP_CLUSTER_TAG,
  "aws:eks:cluster-name",
  AUTO_MODE_CLUSTER_TAG,
];
const GROUP_TAGS = [TAG.group, KOPS_GROUP_TAG, NODE_GROUP_TAG, NODE_POOL_TAG, "eks:kubernetes-node-pool-name"];
/** These select a group too, but reports don't call it by them. */
const ALIAS_TAGS = ["alpha.eksctl.io/nodegroup-name", NODE_CLASS_TAG];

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

/** Every name that a group goes by in its cluster. Ours may differ from that of the node group or pool that runs it. */
export function groupNamesOf(tags: Tags): string[] {
  return [...new Set([...GROUP_TAGS, ...ALIAS_TAGS].flatMap((key) => tags[key] || []))];
}

/** Of those, the names of a managed node group and of a node pool, which have no Auto Scaling group of a useful name. */
export function managedNamesOf(tags: Tags): string[] {
  return [NODE_GROUP_TAG, NODE_POOL_TAG].flatMap((key) => tags[key] || []);
}

/** The managed node group that an Auto Scaling group or an instance belongs to. */
export function nodeGroupOf(tags: Tags): { readonly cluster: string; readonly name: string } | undefined {
  const [cluster, name] = [tags[NODE_GROUP_CLUSTER_TAG], tags[NODE_GROUP_TAG]];
  return cluster && name ? { cluster, name } : undefined;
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
