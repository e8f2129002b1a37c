import {
  LaunchConfiguration,
  type LaunchConfigurationRootBlockDevice,
} from "@cdktf/provider-aws/lib/launch-configuration";
import { LaunchTemplate } from "@cdktf/provider-aws/lib/launch-template";
import { dataVolumes, DEFAULTS, type ResolvedRoot, type ResolvedVolume, rootVolume } from "../spec/defaults";
import type { InstanceGroupSpec } from "../spec/types";
import { type Declarer, shortHash } from "./declarer";
import type { Image } from "./lookups";
import { blockDeviceMapping, flagText, inheritsNoFigure } from "./mappings";
import { isToken, literal, literalList } from "./tokens";

/** What one Auto Scaling group launches its instances with. */
export interface Launch {
  readonly spec: InstanceGroupSpec;
  /** The start of its name in AWS. */
  readonly label: string;
  readonly image: Image;
  readonly profileName: string;
  /** In base64. */
  readonly userData?: string;
  readonly tags: Record<string, string>;
}

export function declareLaunchTemplate(declarer: Declarer, launch: Launch): LaunchTemplate {
  const { spec, image, tags } = launch;
  const volumes = [{ ...rootVolume(spec), device: image.rootDevice }, ...launchedVolumes(spec)];
  const postcondition = volumes.flatMap(inheritsNoFigure);
  const securityGroups = literalList(spec.additionalSecurityGroups);
  const { associatePublicIp, rootVolumeOptimization, maxPrice } = spec;
  return declarer.declare(LaunchTemplate, {
    namePrefix: `${launch.label.slice(0, 90)}-`.padStart(3, "_"),
    imageId: image.id,
    instanceType: spec.machineType,
    keyName: literal(spec.sshKeyName),
    iamInstanceProfile: { name: launch.profileName },
    metadataOptions: metadataOptions(spec),
    ebsOptimized: rootVolumeOptimization === undefined ? undefined : flagText(rootVolumeOptimization),
    blockDeviceMappings: volumes.map((volume) => blockDeviceMapping(declarer, volume)),
    // With a network interface, AWS wants the security groups on it.
    ...(associatePublicIp === undefined
      ? { vpcSecurityGroupIds: securityGroups }
      : {
          networkInterfaces: [
            { associatePublicIpAddress: flagText(associatePublicIp), deleteOnTermination: "true", securityGroups },
          ],
        }),
    instanceMarketOptions:
      maxPrice === undefined || spec.mixedInstancesPolicy !== undefined
        ? undefined
        : { marketType: "spot", spotOptions: { maxPrice } },
    userData: launch.userData,
    tagSpecifications: [{ resourceType: "volume", tags }],
    tags,
    updateDefaultVersion: true,
    lifecycle: postcondition.length > 0 ? { postcondition } : undefined,
  });
}

export function declareLaunchConfiguration(declarer: Declarer, launch: Launch): LaunchConfiguration {
  const { spec } = launch;
  const volumes = launchedVolumes(spec);
  // Removing the last ebs_block_device plans as no change. With the devices in the name, it forces a replacement.
  const devices = shortHash(volumes.map(({ device }) => (isToken(device) ? "token" : device)).join());
  return declarer.declare(LaunchConfiguration, {
    namePrefix: `${launch.label}-${devices}-`,
    imageId: launch.image.id,
    instanceType: spec.machineType as string,
    keyName: literal(spec.sshKeyName),
    iamInstanceProfile: launch.profileName,
    metadataOptions: metadataOptions(spec),
    ebsOptimized: spec.rootVolumeOptimization,
    rootBlockDevice: blockDevice(rootVolume(spec)),
    ebsBlockDevice:
      volumes.length === 0
        ? undefined
        : volumes.map((volume) => ({
            deviceName: volume.device,
            snapshotId: volume.snapshotId,
            ...blockDevice(volume),
          })),
    securityGroups: literalList(spec.additionalSecurityGroups),
    associatePublicIpAddress: spec.associatePublicIp,
    // The provider turns paid monitoring on by default here, and off in a launch template.
    enableMonitoring: false,
    spotPrice: spec.maxPrice,
    userDataBase64: launch.userData,
    lifecycle: { createBeforeDestroy: true },
  });
}

/** A persistent volume is made by Terraform and attached by the guest. */
function launchedVolumes(spec: InstanceGroupSpec): ResolvedVolume[] {
  return dataVolumes(spec).filter((volume) => !volume.persistent);
}

function blockDevice(volume: ResolvedRoot): LaunchConfigurationRootBlockDevice {
  return {
    volumeSize: volume.size,
    volumeType: volume.type,
    iops: volume.iops,
    throughput: volume.throughput,
    encrypted: volume.encrypted,
    deleteOnTermination: volume.deleteOnTermination,
  };
}

function metadataOptions({ instanceMetadata }: InstanceGroupSpec): {
  httpEndpoint: string;
  httpTokens: string;
  httpPutResponseHopLimit: number;
} {
  return {
    // For a launch configuration, the provider sends httpTokens only beside this.
    httpEndpoint: "enabled",
    httpTokens: instanceMetadata?.httpTokens ?? DEFAULTS.httpTokens,
    httpPutResponseHopLimit: instanceMetadata?.httpPutResponseHopLimit ?? DEFAULTS.httpPutResponseHopLimit,
  };
}
