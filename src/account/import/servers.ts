/** Finds the instances that `import --instance` names, and refuses those that can't become the slots of one group. */
import { attachmentPoint, compareDevices } from "../../aws/devices";
import { TAG } from "../../aws/tags";
import type { Region, Server, ServerVolume } from "../../cloud/records";
import { UserError } from "../../text/user-error";
import { listed } from "../../text/wording";

export async function findServers(regions: readonly Region[], ids: readonly string[]): Promise<Server[]> {
  const servers: Server[] = [];
  for (const id of ids) {
    const server = (await Promise.all(regions.map((region) => region.server(id)))).find(Boolean);
    if (server === undefined) {
      const names = regions.map(({ name }) => name);
      throw new UserError(`Found no instance ${id} in ${listed(names, "or")}. Check the id, --region and --profile.`);
    }
    servers.push(server);
  }
  const obstacles = [...servers.flatMap(obstaclesOf), ...servers.flatMap((each) => differences(servers[0]!, each))];
  if (obstacles.length > 0) throw new UserError(obstacles.join(" "));
  return servers;
}

/** Every volume but the root, in the order of their devices. */
export function dataVolumesOf({ volumes, rootDevice }: Server): ServerVolume[] {
  return volumes.filter(({ device }) => device !== rootDevice).sort((a, b) => compareDevices(a.device, b.device));
}

function obstaclesOf(server: Server): string[] {
  const { id, autoScalingGroup } = server;
  const volumes = dataVolumesOf(server);
  if (autoScalingGroup !== null) {
    return [`${id} belongs to the Auto Scaling group ${autoScalingGroup}, which would replace it. Use --group alone.`];
  }
  if (volumes.length === 0) {
    return [`${id} has only a root volume, which a slot can't take over. Move its data to a volume of its own first.`];
  }
  return volumes.flatMap(({ id: volumeId, multiAttach, tags }) => {
    if (multiAttach) return `${volumeId} of ${id} has Multi-Attach enabled, and a slot's volume has one instance.`;
    if (!(TAG.slot in tags)) return [];
    return `${volumeId} of ${id} already belongs to slot ${tags[TAG.slot]}. Use the manifest that declares that slot.`;
  });
}

/** A group declares each device once for all its slots, and has one set of security groups. */
function differences(first: Server, other: Server): string[] {
  const layoutOf = (server: Server, name: (device: string) => string): string =>
    dataVolumesOf(server)
      .map(({ device, type }) => `${name(device)} (${type})`)
      .join(", ") || "none";
  const fix = "Import them as separate groups";
  if (first.region !== other.region || first.vpc !== other.vpc) {
    return [`${first.id} and ${other.id} are in different VPCs, and a group has one. ${fix}.`];
  }
  if (layoutOf(first, attachmentPoint) === layoutOf(other, attachmentPoint)) return [];
  return [
    `The slots of a group have the same devices and volume types, but ${first.id} has ${layoutOf(first, String)} and ` +
      `${other.id} has ${layoutOf(other, String)}. ${fix}, or change their volumes to match.`,
  ];
}
