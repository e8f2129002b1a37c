import { DISKS } from "./disks/fields";
import type { DiskSpec } from "./disks/types";
import { object, text } from "./field-kinds";
import { FORMS } from "./forms";
import { EKS, type NodeGroupSettings } from "./instances/eks";
import { INSTANCE_SETTINGS, PLACEMENT } from "./instances/fields";
import type { InstanceSettings, PlacementSpec } from "./instances/types";
import { SAFEGUARDS, type Safeguards } from "./safeguards";

/** An instance group: the `spec` of a manifest, and the props of the construct. */
export interface InstanceGroupSpec extends PlacementSpec, DiskSpec, Safeguards, InstanceSettings, NodeGroupSettings {}

/** A declared group, with its identity. */
export interface Group {
  readonly name: string;
  /** Absent in a fragment, which can be checked and shown but not deployed. */
  readonly cluster?: string;
  readonly spec: InstanceGroupSpec;
}

export const API = { group: "ivol.dev", version: "v1alpha1", kind: "InstanceGroup", plural: "instancegroups" } as const;
export const API_VERSION = `${API.group}/${API.version}`;

export const GROUP_NAME = text("The group's name.", 100, { form: FORMS.name, structural: true });

/** The cluster's name ends a tag key, `kubernetes.io/cluster/NAME`, and a key holds 128 characters. */
export const CLUSTER_NAME = text("The cluster's name.", 106, { form: FORMS.name });

export const GROUP_SPEC = object<InstanceGroupSpec>("An instance group.", {
  ...PLACEMENT,
  ...DISKS,
  ...SAFEGUARDS,
  ...INSTANCE_SETTINGS,
  eks: EKS,
});
