import { arn } from "../disks/fields";
import { choice, type Fields, flag, integer, type IntegerField, list, map, object, text } from "../field-kinds";
import { FORMS } from "../forms";
import { INSTANCE_DEFAULTS } from "./defaults";
import { DEFAULT_LAUNCH, LAUNCH_KINDS } from "./launch-kinds";
import { SLOTS, STABLE_ADDRESS, subnet } from "./slots";
import type * as Spec from "./types";

const count = (description: string): IntegerField => integer(description, 0, 1_000_000);
const machineType = text("The instance type.", 64, { form: FORMS.machineType });

const userDataPart = object<Spec.UserDataPart>(
  "One MIME part.",
  {
    name: text("A file name for the part.", 255, { form: FORMS.fileName }),
    type: text("Its MIME type.", 127, { form: FORMS.mimeType, structural: true }),
    content: text("Its text.", 16_384),
  },
  ["name", "type", "content"],
);

const iam = object<Spec.IamOptions>("The instance profile. By default one is created, with the fewest permissions.", {
  profile: arn("The name or ARN of an instance profile of your own."),
  managedPolicyArns: list("Policies to attach to the role that is created.", 20, arn("A policy's ARN.")),
  permissionsBoundary: arn("The permissions boundary of the role that is created."),
  tagUntaggedVolumes: flag("Under a launch configuration, let instances tag any volume that has no owner.", {
    structural: true,
  }),
});

const guest = object<Spec.GuestOptions>(
  "How the guest bootstrap reaches the instances. By default, in the user data.",
  {
    bucket: text("An S3 bucket in the group's region, to keep the program in.", 63, { form: FORMS.bucket }),
  },
);

const instanceMetadata = object<Spec.InstanceMetadata>("Settings of the instance metadata service.", {
  httpTokens: choice("Whether IMDSv2 is required.", ["required", "optional"], {
    default: INSTANCE_DEFAULTS.httpTokens,
  }),
  httpPutResponseHopLimit: integer("How many hops a token may travel.", 1, 64, {
    default: INSTANCE_DEFAULTS.httpPutResponseHopLimit,
  }),
});

const mixedInstancesPolicy = object<Spec.MixedInstancesPolicy>("Several instance types, and a share of spot.", {
  instances: list("Instance types, in order of preference.", 40, machineType),
  onDemandAllocationStrategy: choice("How on-demand types are chosen.", ["prioritized", "lowest-price"]),
  onDemandBase: count("How many instances are always on demand."),
  onDemandAboveBase: integer("The percentage of the rest that is on demand: 100 by default.", 0, 100),
  spotAllocationStrategy: choice("How spot pools are chosen.", [
    "lowest-price",
    "capacity-optimized",
    "capacity-optimized-prioritized",
    "price-capacity-optimized",
  ]),
  spotInstancePools: integer("How many pools the lowest-price strategy spreads over.", 0, 20),
});

const instanceRefresh = object<Spec.InstanceRefresh>("Replace the instances when what they launch with changes.", {
  minHealthyPercentage: integer("The percentage that stays in service.", 0, 100, {
    default: INSTANCE_DEFAULTS.minHealthyPercentage,
  }),
  instanceWarmup: count("Seconds until a new instance counts as ready."),
});

const scalingProcess = choice("An Auto Scaling process.", [
  "AZRebalance",
  "AddToLoadBalancer",
  "AlarmNotification",
  "HealthCheck",
  "InstanceRefresh",
  "Launch",
  "ReplaceUnhealthy",
  "ScheduledActions",
  "Terminate",
]);

const loadBalancer = object<Spec.ExternalLoadBalancer>("A target group or a Classic Load Balancer.", {
  targetGroupArn: { ...arn("The ARN of a target group."), form: FORMS.targetGroupArn },
  loadBalancerName: text("The name of a Classic Load Balancer.", 32, { form: FORMS.name }),
});

const healthCheck = object<Spec.HealthCheck>("When Auto Scaling replaces an instance as unhealthy.", {
  type: choice("EC2 (the default) uses the status checks. ELB also uses the load balancers' checks.", ["EC2", "ELB"]),
  gracePeriod: count("Seconds after a launch before the first check counts: 300 by default."),
});

export const PLACEMENT: Fields<Spec.PlacementSpec> = {
  launch: choice("What launches the instances.", Object.keys(LAUNCH_KINDS), {
    default: DEFAULT_LAUNCH,
    structural: true,
  }),
  role: text("The kops role, which decides the default root size.", 63, {
    default: INSTANCE_DEFAULTS.role,
    structural: true,
  }),
  image: text("An image id, owner/name, or ssm:/parameter.", 2048, { form: FORMS.image }),
  machineType,
  minSize: count("The fewest instances: 1 by default."),
  maxSize: count("The most instances: minSize by default."),
  subnets: list("Where instances run.", 64, subnet),
  slots: SLOTS,
  stableAddress: STABLE_ADDRESS,
  externalLoadBalancers: list("Load balancers that the instances are registered with.", 50, loadBalancer),
};

export const INSTANCE_SETTINGS: Fields<Spec.InstanceSettings> = {
  additionalSecurityGroups: list("Security groups. By default, the VPC's own.", 16, text("A security group id.", 255)),
  additionalUserData: list("Your own user data, which runs after the guest bootstrap.", 16, userDataPart),
  guest,
  readyCheck: text("A shell command. The instance is ready only while it passes.", 1024),
  // A resource holds 50 tags. The rest are for ours and for those that AWS's tools add.
  cloudLabels: map(
    "Tags for the group, its instances and their volumes.",
    42,
    text("A tag's key.", 128),
    text("A tag's value.", 256, { mayBeEmpty: true }),
  ),
  iam,
  instanceMetadata,
  mixedInstancesPolicy,
  maxPrice: text("The highest hourly spot price. Alone, it makes every instance spot.", 16, { form: FORMS.price }),
  sshKeyName: text("The name of an EC2 key pair.", 255),
  associatePublicIp: flag("Whether instances get a public address. By default, as the subnet has it."),
  suspendProcesses: list("Auto Scaling processes to suspend.", 9, scalingProcess),
  instanceRefresh,
  healthCheck,
  detailedInstanceMonitoring: flag("Whether EC2 sends metrics every minute, which is billed: false by default."),
};
