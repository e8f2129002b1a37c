/** What replacing a slot's instance does to its disks, and what forbids it whatever the other slots do. */
import { namesDevice } from "../../aws/devices";
import { hasInstanceStore } from "../../aws/instance-store";
import { isKubernetesVolume } from "../../aws/ownership";
import { parseDevices, TAG } from "../../aws/tags";
import type { InstanceVolume } from "../../cloud/records";
import { shellCommand } from "../../text/shell";
import { listed } from "../../text/wording";
import { keyFaults } from "../slots/keys";
import type { RollingSlot } from "./slots";

const devicesOf = (volumes: readonly InstanceVolume[]): string[] => volumes.map(({ device }) => device);

/** A sentence for each reason. */
export function holdsOn({ name, region, member, autoScalingGroup: group }: RollingSlot): string[] {
  if (member === undefined || group === undefined) return [];
  const { id, volumes } = member.instance;
  const disposable = parseDevices(group.tags[TAG.disposable] ?? "");
  const lost = devicesOf(
    volumes.filter((each) => each.deleteOnTermination && !disposable.some((device) => namesDevice(device, each))),
  );
  const suspended = group.suspendedProcesses.filter((process) => /^(Launch|Terminate)$/.test(process));
  const flags = lost.flatMap((device) => ["--device", device]);
  const protect = shellCommand(["ivol", "protect", "--group", group.name, "--region", region, ...flags, "--yes"]);
  return [
    lost.length > 0 &&
      `Slot ${name} would lose ${listed(lost, "and")}. Declare each disposable and apply that, ` +
        `or keep the data with \`${protect}\`.`,
    // AWS would terminate such an instance all the same.
    group.protectedInstanceIds.includes(id) &&
      `Slot ${name}'s instance ${id} is protected from scale-in. Remove that protection first.`,
    suspended.length > 0 &&
      `Slot ${name}'s Auto Scaling group has suspended ${listed(suspended, "and")}. Resume that first.`,
  ].filter((hold) => hold !== false);
}

/** The next instance could not attach a volume whose key can't be used, or start from one. */
export async function keyHolds(slots: readonly RollingSlot[]): Promise<string[]> {
  const volumes = slots.flatMap(
    ({ name, member }) => member?.instance.volumes.map((volume) => ({ ...volume, name })) ?? [],
  );
  const faults = slots[0] && (await keyFaults(slots[0].api, volumes));
  return volumes.flatMap(({ name, device, keyId }) =>
    faults?.has(keyId) ? `Slot ${name} would not get ${device} back, because ${faults.get(keyId)}.` : [],
  );
}

/** A sentence for each kind of disk that the slot's next instance does not get. */
export function wipedBy({ name, member, volumes: persistent }: RollingSlot): string[] {
  const { volumes = [], type = "" } = member?.instance ?? {};
  const deleted = volumes.flatMap(({ deleteOnTermination, root, device }) =>
    deleteOnTermination ? (root ? "its root volume" : device) : [],
  );
  const wiped = [...deleted, ...(hasInstanceStore(type) ? ["its instance store"] : [])];
  const retained = volumes.filter(
    (each) =>
      !each.deleteOnTermination && !persistent.some(({ id }) => id === each.id) && !isKubernetesVolume(each.tags),
  );
  return [
    wiped.length > 0 && `Slot ${name} loses what is on ${listed(wiped, "and")}.`,
    retained.length > 0 &&
      `Slot ${name} leaves ${listed(devicesOf(retained), "and")} behind, retained and billed, and starts blank there.`,
  ].filter((sentence) => sentence !== false);
}
