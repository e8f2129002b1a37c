/** A slot as its tags show it in one region. */
import { attachmentPoint, compareDevices } from "../../aws/devices";
import { TAG, type Tags } from "../../aws/tags";
import type { AutoScalingGroup, EbsVolume, Region } from "../../cloud/records";
import { groupedBy } from "../../text/order";
import { CallFailed, UserError } from "../../text/user-error";
import { listed } from "../../text/wording";
import { slotKey } from "../inventory/fleet";
import { type BackupSet, backupSets } from "./sets";

export interface SlotName {
  readonly cluster: string;
  readonly group: string;
  readonly slot: string;
}

export interface SlotVolume extends EbsVolume {
  readonly device: string;
}

export interface SlotHistory {
  readonly region: Region;
  /** Absent for a slot that is removed, or not made yet. */
  readonly autoScalingGroup: AutoScalingGroup | undefined;
  readonly volumes: readonly SlotVolume[];
  /** The newest first. */
  readonly sets: readonly BackupSet[];
  /** The ids of all the region's volumes. */
  readonly existing: ReadonlySet<string>;
}

/** The persistent volumes of the slot that has these tags, in the order of their devices. */
export function volumesOfSlot(volumes: readonly EbsVolume[], slotTags: Tags): SlotVolume[] {
  const key = slotKey(slotTags);
  return volumes
    .flatMap((volume) => {
      const device = volume.tags[TAG.device];
      return device !== undefined && TAG.slot in volume.tags && slotKey(volume.tags) === key
        ? { ...volume, device }
        : [];
    })
    .sort((a, b) => compareDevices(a.device, b.device));
}

/** A slot's old volume comes back from the Recycle Bin with its tags, and only Terraform knows which one is in use. */
export function refuseTwins(volumes: readonly SlotVolume[]): void {
  const twins = [...groupedBy(volumes, ({ device }) => attachmentPoint(device)).values()].find(
    ({ length }) => length > 1,
  );
  if (twins === undefined) return;
  const [ids, { device, tags }] = [twins.map(({ id }) => id), twins[0]!];
  throw new UserError(
    `${listed(ids, "and")} are each tagged as ${device} of slot ${tags[TAG.slot]}. ` +
      `Finish the apply if one is under way. Otherwise take ${TAG.slot} off the one that Terraform's state does not name.`,
  );
}

/** Where a set has one of the slot's present volumes, any other that is tagged as that device was only a visitor. */
function withoutVisitors(set: BackupSet, volumes: readonly SlotVolume[]): BackupSet {
  const inSet = volumes.filter(({ id }) => set.snapshots.some(({ volumeId }) => volumeId === id));
  const snapshots = set.snapshots.filter(({ volumeId, device }) =>
    inSet.every((own) => own.id === volumeId || attachmentPoint(own.device) !== attachmentPoint(device ?? "")),
  );
  return { ...set, snapshots };
}

/** Reads a slot's volumes and backups, from the one region that has any of them. */
export async function readSlot(regions: readonly Region[], { cluster, group, slot }: SlotName): Promise<SlotHistory> {
  const tags = { [TAG.cluster]: cluster, [TAG.group]: group, [TAG.slot]: slot };
  const inRegion = async (region: Region): Promise<SlotHistory> => {
    const { groups, volumes, snapshots, failures } = await region.inventory(["groups", "volumes", "snapshots"]);
    if (failures.length > 0) throw new CallFailed(failures.join(" "));
    const own = volumesOfSlot(volumes, tags);
    const ownIds = new Set(own.map(({ id }) => id));
    // A set from before the cluster was renamed is known by its volumes.
    const isOwn = (set: BackupSet): boolean =>
      set.group === group && (set.cluster === cluster || set.snapshots.some(({ volumeId }) => ownIds.has(volumeId)));
    // A set has all that its instance had attached, which may include another slot's volume.
    const ofSlot = snapshots.filter((each) => each.tags[TAG.group] === group && each.tags[TAG.slot] === slot);
    return {
      region,
      autoScalingGroup: groups.find((each) => slotKey(each.tags) === slotKey(tags)),
      volumes: own,
      sets: backupSets(ofSlot)
        .filter(isOwn)
        .map((set) => withoutVisitors(set, own)),
      existing: new Set(volumes.map(({ id }) => id)),
    };
  };
  const found = (await Promise.all(regions.map(inRegion))).filter(
    ({ autoScalingGroup, volumes, sets }) => autoScalingGroup !== undefined || volumes.length + sets.length > 0,
  );
  const what = `slot ${slot} of ${group} in the cluster ${cluster}`;
  if (found[0] === undefined) {
    const names = regions.map(({ name }) => name);
    throw new UserError(`Nothing in ${listed(names, "or")} is of ${what}. Check the names, --region and --profile.`);
  }
  if (found.length > 1) {
    const names = found.map(({ region }) => region.name);
    throw new UserError(`There is a ${what} in ${listed(names, "and")}. Choose one with --region.`);
  }
  refuseTwins(found[0].volumes);
  return found[0];
}
