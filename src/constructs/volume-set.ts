import type { LaunchTemplateBlockDeviceMappings } from "@cdktf/provider-aws/lib/launch-template";
import type { TerraformProvider } from "cdktf";
import { Construct } from "constructs";
import { attachmentPoint } from "../aws/devices";
import { checkSpec } from "../spec/check";
import { dataVolumes, rootVolume } from "../spec/disks/defaults";
import { VOLUME, VOLUME_SET } from "../spec/disks/fields";
import type { VolumeSetSpec } from "../spec/disks/types";
import { type ListField, object, text } from "../spec/field-kinds";
import { GROUP_SPEC } from "../spec/group";
import { error, type Problem } from "../spec/problem";
import { Declarer } from "./declarer";
import { lookUpImage } from "./lookups";
import { blockDeviceMapping } from "./mappings";
import { inConstruct, reportProblems } from "./problems";
import { isToken, literal, typedTokens } from "./tokens";

export interface VolumeSetProps extends VolumeSetSpec {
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
   * The AWS provider, in a stack that has several.
   * @default - the one without an alias
   */
  readonly provider?: TerraformProvider;
}

/** The fields that need a group's tags, slots or user data. Accepting them here would promise what nothing then does. */
const GROUP_ONLY = ["adopt", "disposable", "finalSnapshot", "persistent", "persistentVolume"];

const OWN_FIELDS = Object.entries(VOLUME.fields).filter(([name]) => !GROUP_ONLY.includes(name));

const PROPS = object(VOLUME_SET.description, {
  ...VOLUME_SET.fields,
  volumes: {
    ...(VOLUME_SET.fields.volumes as ListField),
    items: { ...VOLUME, fields: Object.fromEntries(OWN_FIELDS) },
  },
  image: GROUP_SPEC.fields.image,
  rootDeviceName: text("The root's device name.", 32),
});

/** Checked block device mappings, for a launch template that you already have. */
export class VolumeSet extends Construct {
  /** For the `blockDeviceMappings` of a `LaunchTemplate`: the root, then the other volumes in the order of their devices. */
  readonly blockDeviceMappings: LaunchTemplateBlockDeviceMappings[];

  constructor(scope: Construct, id: string, props: VolumeSetProps) {
    super(scope, id);
    const { provider, ...given } = props;
    const problems = [...checkSpec(given, { isToken, fields: PROPS }), ...rootProblems(props)];
    reportProblems(this, problems.map(inConstruct(this)));

    const spec = typedTokens(PROPS, given);
    // A VolumeSet declares data sources only, whose addresses are free to change, so the construct's path may name them.
    const declarer = Declarer.forGroup(this, `${this.node.path}/volumes`, provider);
    const device = literal(spec.rootDeviceName) ?? (spec.image && lookUpImage(declarer, spec.image).rootDevice);
    const volumes = [...(device ? [{ ...rootVolume(spec), device }] : []), ...dataVolumes(spec)];
    this.blockDeviceMappings = volumes.map((volume) => blockDeviceMapping(declarer, volume));
  }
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
