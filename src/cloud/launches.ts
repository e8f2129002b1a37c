import { DescribeLaunchConfigurationsCommand, type LaunchConfiguration } from "@aws-sdk/client-auto-scaling";
import {
  DescribeImagesCommand,
  DescribeLaunchTemplateVersionsCommand,
  type Image,
  type LaunchTemplateVersion,
} from "@aws-sdk/client-ec2";
import { volumeType } from "../aws/volume-types";
import { UserError } from "../text/user-error";
import { attempt, type Clients } from "./clients";
import type { ResolvedLaunch, LaunchSource, Mapping, Region } from "./records";

/** What the mappings of images, templates and launch configurations have in common. */
interface StatedMapping {
  readonly DeviceName?: string;
  readonly NoDevice?: string | boolean;
  readonly Ebs?: {
    readonly DeleteOnTermination?: boolean;
    readonly VolumeSize?: number;
    readonly VolumeType?: string;
    readonly Iops?: number;
    readonly Throughput?: number;
    readonly Encrypted?: boolean;
    readonly KmsKeyId?: string;
    readonly SnapshotId?: string;
  };
}

/** A launch source as it is written, before its image is laid under it. */
interface StatedLaunch {
  readonly source: LaunchSource;
  readonly imageId?: string;
  readonly failure?: string;
  readonly mappings: readonly StatedMapping[];
}

/** Each source and each image is read once, however many instances ask. */
export function launchesIn(clients: Clients): Pick<Region, "launch"> {
  const image = memoized((id: string) => readImage(clients, id));
  return {
    launch: memoized(async (source: LaunchSource) => {
      const stated = await (source.kind === "template"
        ? readTemplate(clients, source)
        : readConfiguration(clients, source));
      return overImage(stated, stated.imageId?.startsWith("ami-") ? await image(stated.imageId) : undefined);
    }),
  };
}

function memoized<Key, Value>(read: (key: Key) => Promise<Value>): (key: Key) => Promise<Value> {
  const known = new Map<string, Promise<Value>>();
  return (key) => {
    const value = known.get(JSON.stringify(key)) ?? read(key);
    known.set(JSON.stringify(key), value);
    return value;
  };
}

type Template = LaunchSource & { kind: "template" };

/** Resolving a `resolve:ssm:` image takes a right of its own, so only a template that has one is asked to. */
async function readTemplate(clients: Clients, source: Template): Promise<StatedLaunch> {
  const stated = await readVersion(clients, source);
  if (!stated.imageId?.startsWith("resolve:ssm:")) return stated;
  return readVersion(clients, source, true).catch(({ message }: Error) => ({
    ...stated,
    failure: `${message} The image ${stated.imageId} is unknown: reading it may also need ssm:GetParameters.`,
  }));
}

export async function describeTemplateVersion(
  clients: Clients,
  source: Template,
  ResolveAlias?: true,
): Promise<LaunchTemplateVersion> {
  const which = source.id ? { LaunchTemplateId: source.id } : { LaunchTemplateName: source.name };
  const { LaunchTemplateVersions: [found] = [] } = await attempt(clients, "ec2:DescribeLaunchTemplateVersions", () =>
    clients.ec2.send(new DescribeLaunchTemplateVersionsCommand({ ...which, Versions: [source.version], ResolveAlias })),
  );
  if (found === undefined) {
    throw new UserError(
      `${clients.region}: the template ${source.name ?? source.id} has no version ${source.version}.`,
    );
  }
  return found;
}

async function readVersion(clients: Clients, source: Template, resolveAlias?: true): Promise<StatedLaunch> {
  const found = await describeTemplateVersion(clients, source, resolveAlias);
  return {
    source: { ...source, id: found.LaunchTemplateId, version: String(found.VersionNumber) },
    imageId: found.LaunchTemplateData?.ImageId,
    mappings: found.LaunchTemplateData?.BlockDeviceMappings ?? [],
  };
}

type Configuration = LaunchSource & { kind: "configuration" };

export async function describeConfiguration(clients: Clients, source: Configuration): Promise<LaunchConfiguration> {
  const { LaunchConfigurations: [found] = [] } = await attempt(
    clients,
    "autoscaling:DescribeLaunchConfigurations",
    () =>
      clients.autoScaling.send(new DescribeLaunchConfigurationsCommand({ LaunchConfigurationNames: [source.name] })),
  );
  if (found === undefined) throw new UserError(`${clients.region}: the launch configuration ${source.name} is gone.`);
  return found;
}

async function readConfiguration(clients: Clients, source: Configuration): Promise<StatedLaunch> {
  const found = await describeConfiguration(clients, source);
  return {
    source,
    imageId: found.ImageId,
    // In a launch configuration an omitted flag means true, whatever the image says.
    mappings: (found.BlockDeviceMappings ?? []).map(({ Ebs, ...mapping }) => ({
      ...mapping,
      Ebs: Ebs && { ...Ebs, DeleteOnTermination: Ebs.DeleteOnTermination ?? true },
    })),
  };
}

/** Gives nothing for an image that is deregistered or no longer shared. */
async function readImage(clients: Clients, id: string): Promise<Image | undefined> {
  const Filters = [{ Name: "image-id", Values: [id] }];
  const { Images = [] } = await attempt(clients, "ec2:DescribeImages", () =>
    clients.ec2.send(new DescribeImagesCommand({ Filters, IncludeDeprecated: true })),
  );
  return Images[0];
}

function overImage({ source, imageId, failure, mappings }: StatedLaunch, image: Image | undefined): ResolvedLaunch {
  const devices = new Map<string, Mapping>();
  // An image's snapshots and keys are its owner's, and come with the image.
  const ofImage = (image?.BlockDeviceMappings ?? []).map(({ Ebs, ...mapping }) => ({
    ...mapping,
    Ebs: Ebs && { ...Ebs, SnapshotId: undefined, KmsKeyId: undefined },
  }));
  for (const { DeviceName: device = "", NoDevice, Ebs } of [...ofImage, ...mappings]) {
    if (Ebs === undefined || NoDevice === true || NoDevice === "") devices.delete(device);
    else devices.set(device, overMapping(device, Ebs, devices.get(device), image !== undefined));
  }
  return {
    source,
    imageId: imageId?.startsWith("ami-") ? imageId : null,
    failure,
    rootDevice: image?.RootDeviceName ?? null,
    mappings: [...devices.values()],
  };
}

function overMapping(
  device: string,
  ebs: NonNullable<StatedMapping["Ebs"]>,
  under: Mapping | undefined,
  seesImage: boolean,
): Mapping {
  const type = ebs.VolumeType ?? under?.type ?? null;
  const inherited = under?.type === type ? under : undefined;
  const figure = (name: "iops" | "throughput", stated: number | undefined): number | null => {
    const limits = volumeType(type ?? "")?.[name];
    if (limits === undefined) return null;
    // An image that can't be seen may state a figure, so the type's baseline is not assumed then.
    return stated ?? inherited?.[name] ?? (seesImage ? limits.baseline : undefined) ?? null;
  };
  return {
    device,
    deleteOnTermination: ebs.DeleteOnTermination ?? under?.deleteOnTermination ?? null,
    sizeGiB: ebs.VolumeSize ?? under?.sizeGiB ?? null,
    type,
    iops: figure("iops", ebs.Iops),
    throughput: figure("throughput", ebs.Throughput),
    encrypted: ebs.Encrypted ?? under?.encrypted,
    key: ebs.KmsKeyId || undefined,
    snapshotId: ebs.SnapshotId || undefined,
  };
}
