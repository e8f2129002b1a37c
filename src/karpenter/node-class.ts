/** Turns a group into a Karpenter EC2NodeClass. */
import { EKS_ROOT_DEVICE } from "../aws/eks";
import { parseImage } from "../aws/image";
import { KARPENTER_API_GROUP, NODE_CLASS_KIND, RESTRICTED_TAG } from "../aws/karpenter";
import { isSubnetId } from "../aws/subnets";
import { ownershipTags } from "../aws/tags";
import { taggingContext, taggingRight } from "../bootstrap/tagging";
import { userDataFor } from "../bootstrap/user-data";
import { guestPolicy } from "../constructs/guest-policy";
import { deviceTags } from "../spec/device-tags";
import { dataVolumes, type ResolvedVolume, rootVolume } from "../spec/disks/defaults";
import type { Group, InstanceGroupSpec } from "../spec/group";
import { INSTANCE_DEFAULTS } from "../spec/instances/defaults";
import { hasErrors, type Problem } from "../spec/problem";
import { familyOf, karpenterProblems } from "./problems";

/** The nodes' IAM identity. A class names a role or an instance profile, never both. */
type NodeIdentity = { readonly role: string } | { readonly instanceProfile: string };

export interface NodeClass {
  readonly name: string;
  readonly object: object;
  readonly identity: NodeIdentity;
  /** The permissions that the guest program needs. The user adds them to the nodes' role. */
  readonly policy?: object;
}

/** The group's class, which is absent if there is an error. `all` is every group of the input, this one included. */
export function nodeClassOf(
  given: Group,
  all: readonly Group[],
  nodeRole: string | undefined,
): { readonly nodeClass?: NodeClass; readonly problems: Problem[] } {
  const found = karpenterProblems(given, all);
  if (hasErrors(found)) return { problems: found };
  // Whatever the manifest's own launch, Karpenter launches from a template, which tags the volumes.
  const group = { name: given.name, cluster: given.cluster as string, spec: { ...given.spec, launch: undefined } };
  const { name, cluster, spec } = group;
  const userData = userDataFor(spec, taggingContext(group), undefined, { isMerged: true, offersBucket: false });
  const problems = [...found, ...userData.problems];
  if (hasErrors(problems)) return { problems };

  const identity = identityOf(group, nodeRole);
  const discovered = { tags: { "karpenter.sh/discovery": cluster } };
  const tags = Object.entries({ ...ownershipTags(cluster, name), ...spec.cloudLabels, ...deviceTags(spec) });
  const object = {
    apiVersion: `${KARPENTER_API_GROUP}/v1`,
    kind: NODE_CLASS_KIND,
    metadata: { name },
    spec: {
      ...identity,
      ...imageSelection(spec),
      subnetSelectorTerms: spec.subnets?.length
        ? spec.subnets.map((subnet) => (isSubnetId(subnet) ? { id: subnet } : { tags: { Name: subnet } }))
        : [discovered],
      securityGroupSelectorTerms: [
        discovered,
        ...(spec.additionalSecurityGroups ?? []).map((id) => (id.startsWith("sg-") ? { id } : { name: id })),
      ],
      associatePublicIPAddress: spec.associatePublicIp,
      metadataOptions: {
        httpTokens: spec.instanceMetadata?.httpTokens ?? INSTANCE_DEFAULTS.httpTokens,
        httpPutResponseHopLimit:
          spec.instanceMetadata?.httpPutResponseHopLimit ?? INSTANCE_DEFAULTS.httpPutResponseHopLimit,
      },
      blockDeviceMappings: [{ ...rootVolume(spec), device: EKS_ROOT_DEVICE }, ...dataVolumes(spec)].map(mappingOf),
      tags: Object.fromEntries(tags.filter(([key]) => !RESTRICTED_TAG.test(key))),
      userData: userData.text,
    },
  };
  const needs = { cluster, group: name, tagging: taggingRight(spec), volumes: [], keys: [] };
  // The policy is written for Terraform, where an IAM variable's `${` is escaped as `$${`.
  const policy =
    userData.script === undefined
      ? undefined
      : (JSON.parse(guestPolicy(needs).replaceAll("$${", () => "${")) as object);
  return { nodeClass: { name, object, identity, policy }, problems };
}

/** By default, the role that Karpenter's installation guide creates. */
function identityOf({ cluster, spec }: Required<Group>, nodeRole: string | undefined): NodeIdentity {
  const nameIn = (arn: string): string => arn.replace(/^.*\//, "");
  if (spec.iam?.profile !== undefined) return { instanceProfile: nameIn(spec.iam.profile) };
  return { role: nameIn(spec.eks?.nodeRole ?? nodeRole ?? `KarpenterNodeRole-${cluster}`) };
}

function imageSelection(spec: InstanceGroupSpec): object {
  const amiFamily = familyOf(spec);
  if (spec.image === undefined) return { amiSelectorTerms: [{ alias: `${amiFamily.toLowerCase()}@latest` }] };
  const image = parseImage(spec.image);
  if (image.kind === "id") return { amiFamily, amiSelectorTerms: [{ id: image.id }] };
  if (image.kind === "ssm") return { amiFamily, amiSelectorTerms: [{ ssmParameter: image.parameter }] };
  return { amiFamily, amiSelectorTerms: [{ owner: image.owner, name: image.name }] };
}

/** `encrypted` and `deleteOnTermination` are always written, because Karpenter has no default for either. */
function mappingOf(volume: ResolvedVolume): object {
  return {
    deviceName: volume.device,
    ebs: {
      volumeSize: volume.size && `${volume.size}Gi`,
      volumeType: volume.type,
      iops: volume.iops,
      throughput: volume.throughput,
      snapshotID: volume.snapshotId,
      volumeInitializationRate: volume.snapshotId === undefined ? undefined : volume.initializationRate,
      encrypted: volume.encrypted,
      kmsKeyID: volume.key,
      deleteOnTermination: volume.deleteOnTermination,
    },
  };
}
