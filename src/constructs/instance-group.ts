import type { AutoscalingGroup } from "@cdktf/provider-aws/lib/autoscaling-group";
import type { EksNodeGroup } from "@cdktf/provider-aws/lib/eks-node-group";
import type { IamInstanceProfile } from "@cdktf/provider-aws/lib/iam-instance-profile";
import type { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import type { LaunchConfiguration } from "@cdktf/provider-aws/lib/launch-configuration";
import type { LaunchTemplate } from "@cdktf/provider-aws/lib/launch-template";
import { type TerraformProvider, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { readManifestsSync } from "../manifest/files";
import type { ManifestGroup } from "../manifest/groups";
import { CLUSTER_NAME, type Group, GROUP_SPEC, type InstanceGroupSpec } from "../spec/group";
import { error, type Problem } from "../spec/problem";
import { UserError } from "../text/user-error";
import { listed } from "../text/wording";
import { Declarer } from "./declarer";
import { checkProps } from "./group-check";
import { declareGroup, type GroupResources } from "./group-resources";
import { inConstruct, type Locate, reportProblems, throwErrors } from "./problems";
import type { ScalingResources } from "./launchers/launcher";
import { typedTokens } from "./tokens";

export interface InstanceGroupProps extends InstanceGroupSpec {
  /**
   * The cluster's name. It goes into the tags by which `ivol audit` finds the group's volumes, and into the Auto Scaling
   * group's name, so changing it replaces the group and its instances.
   */
  readonly cluster: string;
  /**
   * The group's name. Terraform addresses are made from it, so changing it replaces the group.
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The AWS provider, in a stack that has several.
   * @default - the one without an alias
   */
  readonly provider?: TerraformProvider;
}

/** Values that replace a manifest's, field by field. Unlike the manifest's, they may be Terraform tokens. */
export interface ManifestOverrides extends InstanceGroupSpec {
  /**
   * The cluster's name.
   * @default - the manifest's
   */
  readonly cluster?: string;
  /**
   * The AWS provider, in a stack that has several.
   * @default - the one without an alias
   */
  readonly provider?: TerraformProvider;
}

/** For props that were read from a manifest, the way back to its lines. */
const origins = new WeakMap<object, Locate>();

const groupsByStack = new WeakMap<TerraformStack, Map<string, InstanceGroup>>();

/** An Auto Scaling group or a managed node group with its EBS volumes, and the user data that prepares them. */
export class InstanceGroup extends Construct {
  /** The group called `id` in a manifest file or folder, or its only group. */
  static fromManifest(scope: Construct, id: string, path: string, overrides: ManifestOverrides = {}): InstanceGroup {
    const groups = readGroups(scope, path);
    const chosen = groups.length === 1 ? groups : groups.filter((group) => group.name === id);
    if (chosen.length === 1 && chosen[0] !== undefined) return fromManifestGroup(scope, id, chosen[0], overrides);
    const names = groups.map((group) => group.name);
    throw new UserError(
      `${path} has the groups ${listed(names, "and")}. Use the name of one as the id, or allFromManifest.`,
    );
  }

  /** Every group in a manifest file or folder, each with its name as its id. A function gives each its own overrides. */
  static allFromManifest(
    scope: Construct,
    path: string,
    overrides: ManifestOverrides | ((group: Group) => ManifestOverrides) = {},
  ): InstanceGroup[] {
    return readGroups(scope, path).map((group) =>
      fromManifestGroup(scope, group.name, group, typeof overrides === "function" ? overrides(group) : overrides),
    );
  }

  readonly name: string;
  readonly cluster: string;
  /** Absent under `launch: "LaunchConfiguration"`, and with slots, where each has its own. */
  readonly launchTemplate?: LaunchTemplate;
  /** Present only under `launch: "LaunchConfiguration"`, without slots. */
  readonly launchConfiguration?: LaunchConfiguration;
  /** Present only under `launch: "EksNodeGroup"`. */
  readonly nodeGroup?: EksNodeGroup;
  /** Absent with `iam.profile` or `eks.nodeRole`. */
  readonly role?: IamRole;
  /** Absent with `iam.profile`, and in a node group, where EKS makes it. */
  readonly instanceProfile?: IamInstanceProfile;
  /** The IAM policy that the guest bootstrap needs, in JSON, to attach to a role of your own. Absent if it needs none. */
  readonly guestPolicy?: string;

  private readonly scaling: GroupResources["scaling"];

  constructor(scope: Construct, id: string, props: InstanceGroupProps) {
    super(scope, id);
    const { name = id, cluster, provider, ...spec } = props;
    const locate = origins.get(props) ?? inConstruct(this);
    const report = (problems: Problem[]): void => reportProblems(this, problems.map(locate));
    report([...checkProps({ name, cluster, spec }), ...this.claimName(name)]);

    const group = { name, cluster: typedTokens(CLUSTER_NAME, cluster), spec: typedTokens(GROUP_SPEC, spec) };
    const { profile, policy, scaling } = declareGroup(Declarer.forGroup(this, name, provider), group, report);
    this.name = name;
    this.cluster = group.cluster;
    this.launchTemplate = scaling.get(undefined)?.launchTemplate;
    this.launchConfiguration = scaling.get(undefined)?.launchConfiguration;
    this.nodeGroup = scaling.get(undefined)?.nodeGroup;
    this.role = profile.role;
    this.instanceProfile = profile.instanceProfile;
    this.guestPolicy = policy;
    this.scaling = scaling;
  }

  /** The Auto Scaling group. With slots there is one for each: use {@link slot}. */
  get autoScalingGroup(): AutoscalingGroup {
    const whole = this.scaling.get(undefined)?.autoScalingGroup;
    if (whole !== undefined) return whole;
    if (this.nodeGroup) throw new UserError(`EKS makes the Auto Scaling group of ${this.name}. Use nodeGroup.`);
    throw new UserError(`${this.name} has an Auto Scaling group for each slot. Use slot(name).`);
  }

  /** The resources of one slot. */
  slot(name: string): ScalingResources {
    const found = this.scaling.get(name);
    if (found?.autoScalingGroup !== undefined) return { ...found, autoScalingGroup: found.autoScalingGroup };
    const names = [...this.scaling.keys()].filter((each) => each !== undefined);
    throw new UserError(`${this.name} has no slot ${name}. Its slots are: ${names.join(", ") || "none"}.`);
  }

  /** cdktf would merge two resources with one address without a word. */
  private claimName(name: string): Problem[] {
    const stack = TerraformStack.of(this);
    const groups = groupsByStack.get(stack) ?? new Map<string, InstanceGroup>();
    const other = groups.get(name);
    groupsByStack.set(stack, groups.set(name, other ?? this));
    if (other === undefined) return [];
    const message = `${other.node.path} is also a group called ${name}, and Terraform addresses are made from the name.`;
    const fix = "Rename one of them, or give each cluster a stack of its own.";
    return [error("group-duplicate", ["name"], message, fix)];
  }
}

export function fromManifestGroup(
  scope: Construct,
  id: string,
  group: ManifestGroup,
  overrides: ManifestOverrides,
): InstanceGroup {
  const given = Object.fromEntries(Object.entries(overrides).filter(([, value]) => value !== undefined));
  const props = { name: group.name, cluster: group.cluster as string, ...group.spec, ...given };
  origins.set(props, (problem) =>
    Object.hasOwn(given, problem.path[0] ?? "") ? inConstruct(scope)(problem) : group.locate(problem),
  );
  return new InstanceGroup(scope, id, props);
}

function readGroups(scope: Construct, path: string): readonly ManifestGroup[] {
  const { groups, problems, notes } = readManifestsSync([path]);
  throwErrors(problems);
  // The other warnings come from the rules, which each group applies again with its overrides.
  reportProblems(scope, notes);
  return groups;
}
