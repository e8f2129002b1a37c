import type {
  LaunchTemplateBlockDeviceMappings,
  LaunchTemplateTagSpecifications,
} from "@cdktf/provider-aws/lib/launch-template";
import type { TerraformProvider } from "cdktf";
import { Construct } from "constructs";
import { attachmentPoint } from "../aws/devices";
import type { Tags } from "../aws/tags";
import { checkSpec } from "../spec/check";
import { dataVolumes, rootVolume } from "../spec/disks/defaults";
import { VOLUME, VOLUME_SET } from "../spec/disks/fields";
import type { VolumeSetSpec } from "../spec/disks/types";
import { type ListField, object, text } from "../spec/field-kinds";
import { CLUSTER_NAME, GROUP_NAME, GROUP_SPEC, type InstanceGroupSpec } from "../spec/group";
import type { UserDataPart } from "../spec/instances/types";
import { error, type Path, type Problem } from "../spec/problem";
import { checkShape } from "../spec/shape";
import { isRecord } from "../text/parsed";
import { Declarer } from "./declarer";
import { lookUpImage } from "./lookups";
import { blockDeviceMapping } from "./mappings";
import { inConstruct, reportProblems } from "./problems";
import { templateParts } from "./template-parts";
import { isToken, literal, typedTokens } from "./tokens";

/** The fields that take effect through tags or user data, which only a set with a cluster has. */
const NEED_CLUSTER = ["volumeMounts", "localVolumes", "storageClasses", "cloudLabels", "additionalUserData"] as const;
const VOLUMES_NEED_CLUSTER = ["adopt", "disposable", "persistentVolume"];

/** The fields of a volume that need slots. Accepting them here would promise what nothing then does. */
const GROUP_ONLY = ["finalSnapshot", "persistent"];

export interface VolumeSetProps extends VolumeSetSpec, Pick<InstanceGroupSpec, (typeof NEED_CLUSTER)[number]> {
  /**
   * The launch template's image, which knows the root's device name: an id, `owner/name` or `ssm:/parameter`.
   * @default - `rootDeviceName` says it; with neither, the root is left as the image has it
   */
  readonly image?: string;
  /**
   * The root's device name. With a wrong one, AWS silently adds a second volume.
   * @default - the image's
   */
  readonly rootDeviceName?: string;
  /**
   * The cluster's name. With it the set also has tags, user data and a policy.
   * @default - the set has only mappings
   */
  readonly cluster?: string;
  /**
   * The group's name in the tags.
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The AWS provider, in a stack that has several.
   * @default - the one without an alias
   */
  readonly provider?: TerraformProvider;
}

/** The fields of a group that a set takes too. */
export const VOLUME_SET_FIELDS: readonly string[] = [...Object.keys(VOLUME_SET.fields), ...NEED_CLUSTER, "image"];

const OWN_FIELDS = Object.entries(VOLUME.fields).filter(([name]) => !GROUP_ONLY.includes(name));

const PROPS = object(VOLUME_SET.description, {
  ...Object.fromEntries(Object.entries(GROUP_SPEC.fields).filter(([name]) => VOLUME_SET_FIELDS.includes(name))),
  volumes: {
    ...(VOLUME_SET.fields.volumes as ListField),
    items: { ...VOLUME, fields: Object.fromEntries(OWN_FIELDS) },
  },
  rootDeviceName: text("The root's device name.", 32),
  cluster: CLUSTER_NAME,
});

/** Checked disks, with their tags and their guest bootstrap, for a launch template that you already have. */
export class VolumeSet extends Construct {
  /** For the `blockDeviceMappings` of a `LaunchTemplate`: the root, then the other volumes in the order of their devices. */
  readonly blockDeviceMappings: LaunchTemplateBlockDeviceMappings[];
  /** What says whose a volume or an instance is. Like all that follows, it is empty without a `cluster`. */
  readonly volumeTags: Tags = {};
  /** The same, for the `tagSpecifications` of a `LaunchTemplate`. */
  readonly tagSpecifications: LaunchTemplateTagSpecifications[] = [];
  /** For the Auto Scaling group or node group. They tell `ivol review` which volumes are disposable. */
  readonly groupTags: Tags = {};
  /** For the `userData` of a `LaunchTemplate`, in base64. Absent if there is nothing to run. */
  readonly userData?: string;
  /** The parts of that user data, to merge with your own. The guest bootstrap is the first. */
  readonly userDataParts: UserDataPart[] = [];
  /** The IAM policy that the guest bootstrap needs, in JSON, to attach to the instances' role. Absent if it needs none. */
  readonly guestPolicy?: string;

  constructor(scope: Construct, id: string, props: VolumeSetProps) {
    super(scope, id);
    const { provider, name = id, ...given } = props;
    const report = (problems: Problem[]): void => reportProblems(this, problems.map(inConstruct(this)));
    report([
      ...checkSpec(given, { isToken, fields: PROPS }),
      ...rootProblems(props),
      ...(props.cluster === undefined
        ? clusterProblems(props)
        : checkShape(GROUP_NAME, name, ["name"], isToken).problems),
    ]);

    const { cluster, rootDeviceName, ...spec } = typedTokens(PROPS, given);
    // A VolumeSet declares data sources and locals only, whose addresses are free to change, so its path may name them.
    const declarer = Declarer.forGroup(this, `${this.node.path}/volumes`, provider);
    const device = literal(rootDeviceName) ?? (spec.image && lookUpImage(declarer, spec.image).rootDevice);
    const volumes = [...(device ? [{ ...rootVolume(spec), device }] : []), ...dataVolumes(spec)];
    this.blockDeviceMappings = volumes.map((volume) => blockDeviceMapping(declarer, volume));
    if (cluster !== undefined) Object.assign(this, templateParts(declarer, { name, cluster, spec }, report));
  }
}

function clusterProblems(props: VolumeSetProps): Problem[] {
  const volumes: readonly unknown[] = Array.isArray(props.volumes) ? props.volumes : [];
  const paths: Path[] = [
    ...NEED_CLUSTER.flatMap((field) => (props[field] === undefined ? [] : [[field]])),
    ...volumes.flatMap((volume, index) =>
      VOLUMES_NEED_CLUSTER.flatMap((field) => (isRecord(volume) && volume[field] ? [["volumes", index, field]] : [])),
    ),
  ];
  const fix = "Set cluster, and give your template the set's tagSpecifications and userData.";
  return paths.map((path) => error("needed-to-deploy", path, `Mappings alone can't carry ${path.at(-1)}.`, fix));
}

function rootProblems(props: VolumeSetProps): Problem[] {
  const { image, rootDeviceName, volumes } = props;
  if (typeof rootDeviceName === "string" && Array.isArray(volumes)) {
    const index = volumes.findIndex(
      (volume) => attachmentPoint(String(volume?.device)) === attachmentPoint(rootDeviceName),
    );
    if (index < 0) return [];
    const message = `${rootDeviceName} is where the root volume is attached.`;
    return [error("device-is-root", ["volumes", index, "device"], message, "Choose another device.")];
  }
  const [field] =
    Object.entries(props).find(([name, value]) => name.startsWith("rootVolume") && value !== undefined) ?? [];
  if (field === undefined || image !== undefined || rootDeviceName !== undefined) return [];
  const message = "Only the image knows the root's device name.";
  return [error("needed-to-deploy", [field], message, "Set image, or rootDeviceName.")];
}
