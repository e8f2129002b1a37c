/** What `ivol backup` would snapshot: a set for each slot, and for each instance that is in none. */
import { groupOf } from "../../aws/ownership";
import { TAG, type Tags } from "../../aws/tags";
import type { AutoScalingGroup, LiveInstance, Region } from "../../cloud/records";
import { sortedBy } from "../../text/order";
import { UserError } from "../../text/user-error";
import { counted, listed } from "../../text/wording";
import { type Coverage, coverage } from "../inventory/coverage";
import { survey } from "../inventory/survey";
import { refuseTwins, volumesOfSlot } from "./slot";

export interface BackupRequest {
  readonly cluster: string;
  readonly group: string;
  /** With none, all. */
  readonly slots: readonly string[];
}

export interface SourceVolume {
  readonly id: string;
  readonly device: string;
  readonly sizeGiB: number | null;
  readonly tags: Tags;
}

/** What one set is taken of. */
export interface Source {
  readonly region: Region;
  readonly cluster: string;
  readonly group: string;
  readonly slot: string | null;
  /** For a slot, its Auto Scaling group. */
  readonly slotGroup: AutoScalingGroup | undefined;
  /** `null` for a slot that is paused, or between two instances. */
  readonly instanceId: string | null;
  readonly volumes: readonly SourceVolume[];
}

export interface BackupPlan extends Coverage {
  readonly sources: readonly Source[];
}

export async function planBackup(regions: readonly Region[], request: BackupRequest): Promise<BackupPlan> {
  const { cluster, group } = request;
  const found = await survey(regions, { cluster, groups: [group] }, false);
  const failures = [...found.failures];
  const slotGroups = found.groups.filter(({ autoScalingGroup }) => TAG.slot in autoScalingGroup.tags);
  const sources: Source[] = found.members
    .filter(({ slot }) => slot === null)
    .map(({ region, instance, ...member }) => {
      const owner = { region, cluster, group: member.group ?? group, slot: null, slotGroup: undefined };
      return { ...owner, instanceId: instance.id, volumes: dataVolumes(instance) };
    });
  for (const region of new Set(slotGroups.map((each) => each.region))) {
    const inventory = await region.inventory(["volumes"]);
    failures.push(...inventory.failures);
    for (const { autoScalingGroup: slotGroup } of slotGroups.filter((each) => each.region === region)) {
      const { tags, desiredCapacity, instanceIds } = slotGroup;
      const member = found.members.find(({ instance }) => instanceIds.includes(instance.id));
      const instance = desiredCapacity === 0 ? undefined : member?.instance;
      const persistent = volumesOfSlot(inventory.volumes, tags);
      const launched = dataVolumes(instance).filter(({ id }) => !persistent.some((volume) => volume.id === id));
      const owner = { region, cluster, group: groupOf(tags) ?? group, slot: tags[TAG.slot] ?? null, slotGroup };
      if (isChosen(request, owner.slot)) refuseTwins(persistent);
      sources.push({ ...owner, instanceId: instance?.id ?? null, volumes: [...persistent, ...launched] });
    }
  }
  const passedOver = slotGroups.length > 0 ? 0 : found.inTransition.length;
  const notes = passedOver > 0 ? [`Not backed up: ${counted(passedOver, "instance")} starting or ending.`] : [];
  const read = coverage(found.inventories, notes, failures);
  if (!read.partial) refuseUnknownSlots(request, sources);
  const chosen = sources.filter(({ slot, volumes }) => isChosen(request, slot) && volumes.length > 0);
  if (!read.partial && chosen.length === 0) {
    throw new UserError(`There is nothing to back up: ${group} has no volume but its instances' roots, if any.`);
  }
  return { ...read, sources: sortedBy(chosen, ({ region, slot, instanceId }) => [region.name, slot, instanceId]) };
}

function isChosen({ slots }: BackupRequest, slot: string | null): boolean {
  return slots.length === 0 || slots.includes(slot ?? "");
}

function dataVolumes(instance: LiveInstance | undefined): SourceVolume[] {
  return instance?.volumes.filter(({ root }) => !root) ?? [];
}

function refuseUnknownSlots({ group, slots }: BackupRequest, sources: readonly Source[]): void {
  const known = sources.flatMap(({ slot }) => slot ?? []).sort();
  const unknown = slots.find((slot) => !known.includes(slot));
  if (unknown !== undefined)
    throw new UserError(`${group} has no slot ${unknown}. It has ${listed(known, "and") || "none"}.`);
}
