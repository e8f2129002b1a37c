import { DescribeLaunchConfigurationsCommand } from "@aws-sdk/client-auto-scaling";
import { DescribeImagesCommand, DescribeLaunchTemplateVersionsCommand, type Image } from "@aws-sdk/client-ec2";
import { UserError } from "../text/user-error";
import { attempt, type Clients } from "./clients";
import type { ResolvedLaunch, LaunchSource, Mapping, Region } from "./records";

/** What the mappings of images, templates and launch configurations have in common. */
interface StatedMapping {
  readonly DeviceName?: string;
  readonly NoDevice?: string | boolean;
  readonly Ebs?: { readonly DeleteOnTermination?: boolean; readonly VolumeSize?: number; readonly VolumeType?: string };
}

/** A launch source as it is written, before its image is laid under it. */
interface StatedLaunch {
  readonly source: LaunchSource;
  readonly imageId?: string;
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
      // A `resolve:ssm:` image is chosen only at launch.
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

async function readTemplate(clients: Clients, source: LaunchSource & { kind: "template" }): Promise<StatedLaunch> {
  const which = source.id ? { LaunchTemplateId: source.id } : { LaunchTemplateName: source.name };
  const { LaunchTemplateVersions: [found] = [] } = await attempt(clients, "ec2:DescribeLaunchTemplateVersions", () =>
    clients.ec2.send(new DescribeLaunchTemplateVersionsCommand({ ...which, Versions: [source.version] })),
  );
  if (found === undefined) {
    throw new UserError(
      `${clients.region}: the template ${source.name ?? source.id} has no version ${source.version}.`,
    );
  }
  return {
    source: { ...source, id: found.LaunchTemplateId, version: String(found.VersionNumber) },
    imageId: found.LaunchTemplateData?.ImageId,
    mappings: found.LaunchTemplateData?.BlockDeviceMappings ?? [],
  };
}

async function readConfiguration(
  clients: Clients,
  source: LaunchSource & { kind: "configuration" },
): Promise<StatedLaunch> {
  const { LaunchConfigurations: [found] = [] } = await attempt(
    clients,
    "autoscaling:DescribeLaunchConfigurations",
    () =>
      clients.autoScaling.send(new DescribeLaunchConfigurationsCommand({ LaunchConfigurationNames: [source.name] })),
  );
  if (found === undefined) throw new UserError(`${clients.region}: the launch configuration ${source.name} is gone.`);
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

function overImage({ source, mappings }: StatedLaunch, image: Image | undefined): ResolvedLaunch {
  const devices = new Map<string, Mapping>();
  for (const { DeviceName: device = "", NoDevice, Ebs } of [...(image?.BlockDeviceMappings ?? []), ...mappings]) {
    const under = devices.get(device);
    if (Ebs === undefined || NoDevice === true || NoDevice === "") devices.delete(device);
    else {
      devices.set(device, {
        device,
        deleteOnTermination: Ebs.DeleteOnTermination ?? under?.deleteOnTermination ?? null,
        sizeGiB: Ebs.VolumeSize ?? under?.sizeGiB ?? null,
        type: Ebs.VolumeType ?? under?.type ?? null,
      });
    }
  }
  return { source, rootDevice: image?.RootDeviceName ?? null, mappings: [...devices.values()] };
}
