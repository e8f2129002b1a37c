import type { AutoscalingGroup } from "@cdktf/provider-aws/lib/autoscaling-group";
import type { DlmLifecyclePolicy } from "@cdktf/provider-aws/lib/dlm-lifecycle-policy";
import type { EksNodeGroup } from "@cdktf/provider-aws/lib/eks-node-group";
import type { IamInstanceProfile } from "@cdktf/provider-aws/lib/iam-instance-profile";
import type { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import type { LaunchConfiguration } from "@cdktf/provider-aws/lib/launch-configuration";
import type { LaunchTemplate } from "@cdktf/provider-aws/lib/launch-template";
import type { RbinRule } from "@cdktf/provider-aws/lib/rbin-rule";
import { dependable, type ITerraformDependable, type TerraformProvider, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { readManifestsSync } from "../manifest/files";
import type { ManifestGroup } from "../manifest/groups";
import { CLUSTER_NAME, type Group, GROUP_SPEC, type InstanceGroupSpec } from "../spec/group";
import { error, type Problem } from "../spec/problem";
import { UserError } from "../text/user-error";
import { listed } from "../text/wording";
import { addedTagProblems, addTags, backupTagWarnings, tagCountProblems } from "./added-tags";
import { Declarer } from "./declarer";
import { checkProps } from "./group-check";
import { declareGroup, type GroupResources, replaceUserData } from "./group-resources";
import { declareAddedPolicy, type PolicyStatement } from "./instance-profile";
import type { Launcher } from "./launchers/launcher";
import { inConstruct, type Locate, reportProblems, throwErrors } from "./problems";
import { type SlotResources, slotResources } from "./slots/resources";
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
  /**
   * What must exist before the group's volumes and instances, such as a NAT gateway's route.
   * @default - only what the props refer to
   */
  readonly dependsOn?: ITerraformDependable[];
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
  /**
   * What must exist before the group's volumes and instances, such as a NAT gateway's route.
   * @default - only what the props refer to
   */
  readonly dependsOn?: ITerraformDependable[];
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
  /** The slots in the order of their names. Empty in a group without slots. */
  readonly slots: readonly SlotResources[];
  /** Every Auto Scaling group that may run instances: one, or one for each slot. Empty in a node group. */
  readonly autoScalingGroups: readonly AutoscalingGroup[];
  /** Every launch template: one, or one for each slot. Empty under `launch: "LaunchConfiguration"`. */
  readonly launchTemplates: readonly LaunchTemplate[];
  /** Present only under `launch: "EksNodeGroup"`. */
  readonly nodeGroup?: EksNodeGroup;
  /** The instances' role. Absent with `iam.profile` or `eks.nodeRole`. */
  readonly role?: IamRole;
  /** Absent with `iam.profile`, and in a node group, where EKS creates it. */
  readonly instanceProfile?: IamInstanceProfile;
  /** The IAM policy that the guest bootstrap needs, in JSON, to attach to a role of your own. Absent if it needs none. */
  readonly guestPolicy?: string;
  /** The Data Lifecycle Manager policy of `backup.every`. Absent without `backup`. */
  readonly backupPolicy?: DlmLifecyclePolicy;
  /** That policy, followed by those of `backup.weekly` and `backup.monthly`. */
  readonly backupPolicies: readonly DlmLifecyclePolicy[];
  /** The role that takes and copies the backups. Absent without `backup`, and with `backup.role`. */
  readonly backupRole?: IamRole;
  /** The Recycle Bin rule. Absent without `undelete`. */
  readonly recycleBinRule?: RbinRule;

  private readonly group: Required<Group>;
  private readonly declarer: Declarer;
  private readonly resources: GroupResources;
  private readonly addedCommands: string[] = [];
  private readonly addedStatements: PolicyStatement[] = [];
  private readonly addedTags: Record<string, string> = {};
  private tagAdditions = 0;

  /** @throws {@link InvalidGroupError} with every error in the props. */
  constructor(scope: Construct, id: string, props: InstanceGroupProps) {
    super(scope, id);
    const { name = id, cluster, provider, dependsOn = [], ...spec } = props;
    const locate = origins.get(props) ?? inConstruct(this);
    const report = (problems: Problem[]): void => reportProblems(this, problems.map(locate));
    report([...checkProps({ name, cluster, spec }), ...this.claimName(name)]);

    this.group = { name, cluster: typedTokens(CLUSTER_NAME, cluster), spec: typedTokens(GROUP_SPEC, spec) };
    this.declarer = Declarer.forGroup(this, name, provider);
    this.resources = declareGroup(this.declarer, this.group, dependsOn, report);
    report(tagCountProblems(this, "cloudLabels"));

    const { running, profile, policy, backupPolicies, backupRole, recycleBinRule } = this.resources;
    this.name = name;
    this.cluster = this.group.cluster;
    this.slots = running.flatMap(({ slot, launcher }) => (slot ? [slotResources(slot, launcher)] : []));
    this.autoScalingGroups = running.flatMap(({ launcher }) => launcher.autoScalingGroup ?? []);
    this.launchTemplates = running.flatMap(({ launcher }) => launcher.launchTemplate ?? []);
    this.nodeGroup = running[0]?.launcher.nodeGroup;
    this.role = profile.role;
    this.instanceProfile = profile.instanceProfile;
    this.guestPolicy = policy;
    this.backupPolicy = backupPolicies[0];
    this.backupPolicies = backupPolicies;
    this.backupRole = backupRole;
    this.recycleBinRule = recycleBinRule;
  }

  /** The Auto Scaling group. With slots this throws: use {@link autoScalingGroups} or {@link slot}. */
  get autoScalingGroup(): AutoscalingGroup {
    const { autoScalingGroup } = this.onlyLauncher("an Auto Scaling group", "autoScalingGroups");
    if (autoScalingGroup !== undefined) return autoScalingGroup;
    throw new UserError(`EKS creates the Auto Scaling group of ${this.name}. Use nodeGroup.`);
  }

  /** Absent under `launch: "LaunchConfiguration"`. With slots this throws: use {@link launchTemplates} or {@link slot}. */
  get launchTemplate(): LaunchTemplate | undefined {
    if (this.launchTemplates.length === 0) return undefined;
    return this.onlyLauncher("a launch template", "launchTemplates").launchTemplate;
  }

  /** Present only under `launch: "LaunchConfiguration"`. With slots this throws: use {@link slots} or {@link slot}. */
  get launchConfiguration(): LaunchConfiguration | undefined {
    if (this.launchTemplates.length > 0) return undefined;
    return this.onlyLauncher("a launch configuration", "slots").launchConfiguration;
  }

  /** The resources of one slot. */
  slot(name: string): SlotResources {
    const found = this.slots.find((slot) => slot.name === name);
    if (found !== undefined) return found;
    const names = this.slots.map((slot) => slot.name).join(", ");
    throw new UserError(`${this.name} has no slot ${name}. Its slots are: ${names || "none"}.`);
  }

  /** Tags every resource of the group, its instances and their volumes. Backups copy their volume's tags. */
  addTags(tags: Record<string, string>): void {
    this.refuse(addedTagProblems(tags));
    addTags(this, this.declarer.within(`added_tags_${++this.tagAdditions}`), tags);
    this.refuse(tagCountProblems(this, "addTags"));
    Object.assign(this.addedTags, tags);
    reportProblems(this, backupTagWarnings(this.group.spec, this.addedTags).map(inConstruct(this)));
  }

  /** Adds lines to a bash script that runs once on each instance, after the guest bootstrap and `additionalUserData`. */
  addUserData(...commands: string[]): void {
    this.addedCommands.push(...commands);
    const content = ["#!/bin/bash", ...this.addedCommands, ""].join("\n");
    // cloud-init runs scripts in the order of their names.
    const added = { name: "zz-added.sh", type: "text/x-shellscript", content };
    const parts = [...(this.group.spec.additionalUserData ?? []), added];
    this.refuse(checkProps({ ...this.group, spec: { ...this.group.spec, additionalUserData: parts } }));
    replaceUserData(this.group, this.resources, parts, (problems) => this.refuse(problems));
  }

  /** Gives the instances' role one more permission, which is in place before the first instance boots. */
  addToRolePolicy(statement: PolicyStatement): void {
    if (this.role === undefined) {
      throw new UserError(`${this.name} uses a role of your own, so it has no policy to add to. Add it to that role.`);
    }
    this.addedStatements.push(statement);
    const policy = declareAddedPolicy(this.declarer.within("added_policy"), this.role, this.addedStatements);
    for (const group of this.nodeGroup ? [this.nodeGroup] : this.autoScalingGroups) {
      if (this.addedStatements.length === 1) group.dependsOn = [...(group.dependsOn ?? []), dependable(policy)];
    }
  }

  private onlyLauncher(noun: string, plural: string): Launcher {
    const [only] = this.resources.running;
    if (only !== undefined && this.slots.length === 0) return only.launcher;
    throw new UserError(`${this.name} has ${noun} for each slot. Use slot(name), or ${plural} for all of them.`);
  }

  /** Throws the errors. The constructor has given the warnings. */
  private refuse(problems: Problem[]): void {
    throwErrors(problems.map(inConstruct(this)));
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
