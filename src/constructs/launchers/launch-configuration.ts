import {
  LaunchConfiguration,
  type LaunchConfigurationRootBlockDevice,
} from "@cdktf/provider-aws/lib/launch-configuration";
import { type ResolvedRoot, rootVolume } from "../../spec/disks/defaults";
import { shortHash } from "../declarer";
import { launchedVolumes } from "../mappings";
import { declareScalingGroup } from "../scaling-group";
import { isToken, literal, literalList } from "../tokens";
import { metadataOptions, type DeclareLauncher } from "./launcher";

export const declareConfigurationGroup: DeclareLauncher = (blueprint) => {
  const { declarer, spec } = blueprint;
  const volumes = launchedVolumes(spec);
  // Removing the last ebs_block_device plans as no change. With the devices in the name, it forces a replacement.
  const devices = shortHash(volumes.map(({ device }) => (isToken(device) ? "token" : device)).join());
  const launchConfiguration = declarer.declare(LaunchConfiguration, {
    namePrefix: `${blueprint.label}-${devices}-`,
    imageId: blueprint.image.id as string,
    instanceType: spec.machineType as string,
    keyName: literal(spec.sshKeyName),
    iamInstanceProfile: blueprint.profile.name,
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
    enableMonitoring: spec.detailedInstanceMonitoring ?? false,
    spotPrice: spec.maxPrice,
    userDataBase64: blueprint.userData,
    lifecycle: { createBeforeDestroy: true, ...(blueprint.isRetired && { ignoreChanges: "all" }) },
  });
  const autoScalingGroup = declareScalingGroup(blueprint, { launchConfiguration: launchConfiguration.name });
  return { launchConfiguration, autoScalingGroup };
};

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
