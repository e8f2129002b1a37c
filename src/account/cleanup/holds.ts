/** What keeps `cleanup` from deleting a volume. The plan asks, and each step that acts on the plan asks again. */
import { clustersOf, hasNodesOnDemand, isKept, isKubernetesVolume, isShared } from "../../aws/ownership";
import { TAG } from "../../aws/tags";
import type { EbsVolume } from "../../cloud/records";
import { type Evidence, isDetached } from "../inventory/fates";
import { kopsOwner } from "../inventory/fleet";
import { declaredRole, type Holdings, slotRoleOf } from "../inventory/holdings";

interface HoldSubject {
  readonly volume: EbsVolume;
  readonly fleet: Holdings;
  readonly evidence: Evidence;
  /** The volume's clusters: those of its tags, and the one being cleaned up. */
  readonly clusters: readonly string[];
}

interface HoldRule {
  readonly name: string;
  readonly because: string;
  /** Someone chose this hold, so it is nothing to act on. */
  readonly intended?: boolean;
  /** Naming the volume by its id lifts this hold. */
  readonly unlessNamed?: boolean;
  applies(candidate: HoldSubject): boolean;
}

const RULES = [
  {
    name: "attached",
    because: "attached to an instance",
    applies: ({ volume, fleet }) => !isDetached(volume) || fleet.attachedVolumeIds.has(volume.id),
  },
  { name: "keep", because: `tagged ${TAG.keep}`, intended: true, applies: ({ volume }) => isKept(volume.tags) },
  { name: "shared", because: "tagged as shared", intended: true, applies: ({ volume }) => isShared(volume.tags) },
  {
    name: "slot",
    because: "the volume of a waiting or paused slot",
    intended: true,
    applies: ({ volume, fleet }) => declaredRole(volume, fleet) === "current",
  },
  {
    name: "previous",
    because: "kept from before a restore. To delete it, remove its entry from the slot's `previous`, and apply",
    intended: true,
    applies: ({ volume, fleet }) => declaredRole(volume, fleet) === "previous",
  },
  {
    name: "persistent-volume",
    because: "named by a PersistentVolume",
    applies: ({ volume, evidence }) => evidence.persistentVolumes.has(volume.id),
  },
  {
    name: "unavailable",
    because: "being created, or in error",
    applies: ({ volume }) => volume.state !== "available",
  },
  {
    // Between two applies a slot can be without its group, and Terraform still counts on the volume.
    name: "slot-without-group",
    because: "tagged for a slot, so Terraform may still hold it",
    unlessNamed: true,
    applies: ({ volume, fleet }) => TAG.slot in volume.tags && !slotRoleOf(volume, fleet)?.slot.autoScalingGroup,
  },
  {
    name: "slot-not-up",
    because: "tagged for a slot that is not up, so it is not certain which volume the slot uses",
    unlessNamed: true,
    applies: ({ volume, fleet }) => (slotRoleOf(volume, fleet)?.slot.state ?? "up") !== "up",
  },
  {
    name: "other-cluster",
    because: "tagged for another cluster too",
    unlessNamed: true,
    applies: ({ clusters, evidence }) => clusters.some((cluster) => cluster !== evidence.cluster),
  },
  {
    name: "live-cluster",
    because: "its cluster still has instances",
    unlessNamed: true,
    applies: ({ clusters, fleet }) => clusters.some((cluster) => fleet.clustersWithInstances.has(cluster)),
  },
  {
    name: "kops-cluster",
    because: "its kops cluster still has groups",
    unlessNamed: true,
    applies: ({ volume, fleet }) => kopsOwner(fleet, volume.tags) !== undefined,
  },
  {
    // Scaled to zero, a cluster has no instance, and every volume of a bound claim is detached.
    name: "idle-cluster",
    because: "created for a claim, and its cluster still has groups",
    unlessNamed: true,
    applies: ({ volume, clusters, fleet }) =>
      isKubernetesVolume(volume.tags) && clusters.some((cluster) => fleet.clustersWithGroups.has(cluster)),
  },
  {
    // Such a cluster shows nothing in EC2 while no pod runs, so only its PersistentVolumes tell what it still needs.
    name: "on-demand-cluster",
    because:
      "created for a claim in EKS Auto Mode, which may be running with no instance, and no --volumes shows otherwise",
    unlessNamed: true,
    applies: ({ volume: { tags }, evidence }) =>
      isKubernetesVolume(tags) && hasNodesOnDemand(tags) && evidence.persistentVolumes.size === 0,
  },
] as const satisfies readonly HoldRule[];

export type Hold = (typeof RULES)[number]["name"];

export function holdOn(volume: EbsVolume, fleet: Holdings, evidence: Evidence, namedById: boolean): Hold | null {
  const clusters = [...clustersOf(volume.tags), ...(evidence.cluster === undefined ? [] : [evidence.cluster])];
  const holds = (rule: HoldRule): boolean =>
    !(namedById && rule.unlessNamed) && rule.applies({ volume, fleet, evidence, clusters });
  return RULES.find(holds)?.name ?? null;
}

export const HOLDS: readonly (Omit<HoldRule, "applies"> & { readonly name: Hold })[] = RULES;
