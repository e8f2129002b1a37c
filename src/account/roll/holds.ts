/** What forbids replacing a slot's instance, whatever the other slots do. */
import { namesDevice } from "../../aws/devices";
import { parseDevices, TAG } from "../../aws/tags";
import type { InstanceVolume } from "../../cloud/records";
import { shellCommand } from "../../text/shell";
import { listed } from "../../text/wording";
import type { SurveyedMember } from "../inventory/survey";
import type { Slot } from "./slots";

/** A sentence for each reason. */
export function holdsOn({ name, member, autoScalingGroup }: Slot): string[] {
  if (member === undefined) return [];
  const { id, volumes } = member.instance;
  const lost = volumes.filter((volume) => volume.deleteOnTermination && !isDisposable(volume, member));
  const suspended = autoScalingGroup.suspendedProcesses.filter((process) => /^(Launch|Terminate)$/.test(process));
  const protect = ["ivol", "protect", "--group", autoScalingGroup.name, "--region", member.region.name];
  return [
    lost.length > 0 &&
      `Slot ${name} would lose ${listed(
        lost.map(({ device }) => device),
        "and",
      )}. Declare each disposable and apply that, ` +
        `or keep the data with \`${shellCommand([...protect, ...lost.flatMap(({ device }) => ["--device", device]), "--yes"])}\`.`,
    // AWS would end such an instance all the same.
    autoScalingGroup.protectedInstanceIds.includes(id) &&
      `Slot ${name}'s instance ${id} is protected from scale-in. Lift that first.`,
    suspended.length > 0 &&
      `Slot ${name}'s Auto Scaling group has suspended ${listed(suspended, "and")}. Resume that first.`,
  ].filter((hold) => hold !== false);
}

function isDisposable(volume: InstanceVolume, { autoScalingGroup }: SurveyedMember): boolean {
  return parseDevices(autoScalingGroup?.tags[TAG.disposable] ?? "").some((device) => namesDevice(device, volume));
}
