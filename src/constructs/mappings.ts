import type { LaunchTemplateBlockDeviceMappings } from "@cdktf/provider-aws/lib/launch-template";
import { Token } from "cdktf";
import { dataVolumes, type ResolvedVolume } from "../spec/disks/defaults";
import type { Resolvable } from "../spec/field-kinds";
import type { InstanceGroupSpec } from "../spec/group";
import type { Declarer } from "./declarer";
import { keyArn } from "./lookups";

/** A launch template keeps its flags as text, because there they have a third value: not set. */
export function flagText(value: boolean | Resolvable): string {
  return typeof value === "boolean" ? String(value) : Token.asString(value);
}

/** Both flags are always stated: left out of a launch template, AWS takes them from the image. */
export function blockDeviceMapping(declarer: Declarer, volume: ResolvedVolume): LaunchTemplateBlockDeviceMappings {
  return {
    deviceName: volume.device,
    ebs: {
      volumeSize: volume.size,
      volumeType: volume.type,
      iops: volume.iops,
      throughput: volume.throughput,
      snapshotId: volume.snapshotId,
      volumeInitializationRate: volume.snapshotId === undefined ? undefined : volume.initializationRate,
      encrypted: flagText(volume.encrypted),
      kmsKeyId: keyArn(declarer, volume.key),
      deleteOnTermination: flagText(volume.deleteOnTermination),
    },
  };
}

/** The volumes that are made with an instance. A persistent one is created by Terraform and attached by the guest. */
export function launchedVolumes(spec: InstanceGroupSpec): ResolvedVolume[] {
  return dataVolumes(spec).filter((volume) => !volume.persistent);
}
