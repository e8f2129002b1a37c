/** For each of a slot's current volumes, the volumes that stood at its device before. */
import { atDevice } from "../../aws/devices";
import type { Region } from "../../cloud/records";
import { CallFailed, UserError } from "../../text/user-error";
import { backupsOf, readSnapshots } from "../slots/backups";
import { missingDevices } from "../slots/condition";
import { onlyRegion, readGroups, slotsNamed } from "../slots/read";
import type { DeployedVolume } from "../slots/parts";

export interface Succession {
  readonly region: string;
  readonly volume: DeployedVolume;
  readonly former: ReadonlySet<string>;
}

export async function readSuccessions(
  regions: readonly Region[],
  cluster: string,
  group: string,
  names: readonly string[],
): Promise<Succession[]> {
  const reading = await readGroups(regions, { cluster, groups: [group] });
  if (reading.partial) throw new CallFailed(reading.failures.join(" "));
  const slots = slotsNamed(reading.slots, names, group);
  const region = onlyRegion(
    slots.map(({ api }) => api),
    group,
  );
  if (region === undefined) throw new UserError(`The group ${group} has no slots.`);
  const broken = slots.find((slot) => slot.autoScalingGroup === undefined || missingDevices(slot).length > 0);
  if (broken) throw new UserError(`Slot ${broken.name} is down: ${broken.condition.reason}. Finish the apply first.`);
  const snapshots = await readSnapshots(region, cluster, group, slots);
  // Only its snapshots tell of a volume that is deleted. One that exists without the slot's tags has another use by now.
  const existing = new Set((await region.volumes(snapshots.map(({ volumeId }) => volumeId))).map(({ id }) => id));
  return slots.flatMap((slot) => {
    const deleted = backupsOf(slot, snapshots)
      .flatMap((backup) => backup.snapshots)
      .flatMap(({ volumeId: id, device }) => (existing.has(id) ? [] : { id, device }));
    const earlier = [...slot.previous, ...slot.strays, ...deleted];
    return slot.volumes.map((volume) => {
      const former = earlier.filter((each) => atDevice([each], volume.device)).map(({ id }) => id);
      return { region: region.name, volume, former: new Set(former) };
    });
  });
}
