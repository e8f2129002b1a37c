import type { LaunchTemplateBlockDeviceMappings } from "@cdktf/provider-aws/lib/launch-template";
import { type IResolvable, Token } from "cdktf";
import type { ResolvedVolume } from "../spec/defaults";
import type { Resolvable } from "../spec/types";
import type { Declarer } from "./declarer";
import { keyArn } from "./lookups";

/** A flag as the provider's bindings type it. */
export function flag<Absent extends undefined = never>(
  value: boolean | Resolvable | Absent,
): boolean | IResolvable | Absent {
  return value as boolean | IResolvable | Absent;
}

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
      encrypted: flagText(volume.encrypted),
      kmsKeyId: keyArn(declarer, volume.key),
      deleteOnTermination: flagText(volume.deleteOnTermination),
    },
  };
}
