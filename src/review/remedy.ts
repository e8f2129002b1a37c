import { ROOT, TAG } from "../aws/tags";
import { shellCommand } from "../text/shell";
import type { Disk } from "./disks/disk";
import type { Remedy } from "./finding";
import type { PlannedGroup } from "./groups/group";
import type { Resource } from "./plan/plan";

/** The command that makes a group's running instances keep a disk. None if it would print a sensitive name. */
export function protectGroup(
  group: PlannedGroup,
  disk: Disk,
  namesRegion: boolean,
  advice: string,
): Remedy | undefined {
  const device = disk.root ? ROOT : disk.device.shown.text;
  return remedy([...protect(group), "--device", device, ...region(group.resource, namesRegion), "--yes"], advice);
}

/** The command that gives a group's running instances the tag that its backup policy selects. */
export function protectBackups(group: PlannedGroup, namesRegion: boolean): Remedy | undefined {
  const words = [...protect(group), ...region(group.resource, namesRegion), "--yes"];
  return remedy(words, "To have them backed up, run this after the apply");
}

function protect(group: PlannedGroup): (string | undefined)[] {
  const own = group.kind.identity?.(group.resource.before);
  const cluster = (own?.cluster ?? group.tags.get(TAG.cluster))?.shown.text;
  const name = (own?.name ?? group.tags.get(TAG.group))?.shown.text;
  const owner = cluster && name ? ["--cluster", cluster, "--group", name] : ["--group", group.name.shown.text];
  return ["ivol", "protect", ...owner];
}

/** The same for one instance, which is in no group. */
export function protectInstance(instance: Resource, disk: Disk, namesRegion: boolean): Remedy | undefined {
  const device = disk.device.shown.text;
  const mapping = device && `DeviceName=${device},Ebs={DeleteOnTermination=false}`;
  const target = ["--instance-id", instance.before.at("id").shown.text, ...region(instance, namesRegion)];
  return remedy(
    ["aws", "ec2", "modify-instance-attribute", ...target, "--block-device-mappings", mapping],
    "To keep it, run this first, then plan again",
  );
}

export function snapshotVolume(volume: Resource, namesRegion: boolean): Remedy | undefined {
  return remedy(
    ["aws", "ec2", "create-snapshot", "--volume-id", volume.before.at("id").shown.text, ...region(volume, namesRegion)],
    "To keep a copy, stop what writes to it, then run this first",
  );
}

export function auditCluster(cluster: Resource, namesRegion: boolean): Remedy | undefined {
  return remedy(
    ["ivol", "audit", "--cluster", cluster.before.at("name").shown.text, ...region(cluster, namesRegion)],
    "To list them, and what they cost, run this afterwards",
  );
}

function region(resource: Resource, isNamed: boolean): string[] {
  const { region: name } = resource;
  return isNamed && name !== undefined ? ["--region", name] : [];
}

function remedy(words: readonly (string | undefined)[], advice: string): Remedy | undefined {
  return words.every((word) => word !== undefined) ? { advice, command: shellCommand(words) } : undefined;
}
