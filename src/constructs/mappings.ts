import type { LaunchTemplateBlockDeviceMappings } from "@cdktf/provider-aws/lib/launch-template";
import { type Postcondition, Token } from "cdktf";
import type { ResolvedVolume } from "../spec/defaults";
import type { Resolvable } from "../spec/types";
import type { Declarer } from "./declarer";
import { keyArn } from "./lookups";
import { isToken } from "./tokens";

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

/**
 * For a figure that a mapping leaves out, the provider keeps what the mapping at that position had before, and offers
 * no way to clear it: an st1 volume that takes a gp3's place gets its IOPS, and no instance can launch.
 */
export function inheritsNoFigure(volume: ResolvedVolume, position: number): Postcondition[] {
  const figures = { volume_size: volume.size, iops: volume.iops, throughput: volume.throughput };
  const omitted = Object.entries(figures).flatMap(([name, value]) => (value === undefined ? [name] : []));
  if (omitted.length === 0 || isToken(volume.type)) return [];
  const isUnset = (name: string): string => `coalesce(self.block_device_mappings[${position}].ebs[0].${name}, 0) == 0`;
  return [
    {
      condition: `\${${omitted.map(isUnset).join(" && ")}}`,
      errorMessage:
        `${volume.device} would keep the ${omitted.join(" or ")} of the mapping that was in its place, which the provider ` +
        "can't clear. Run `ivol protect` for this group, then plan with -replace for this launch template.",
    },
  ];
}
