/** A manifest with one paused slot for each server, which takes over that server's data volumes. */
import type { Tags } from "../../aws/tags";
import { volumeType } from "../../aws/volume-types";
import type { Server, ServerVolume } from "../../cloud/records";
import { shellCommand } from "../../text/shell";
import { listed } from "../../text/wording";
import { type Import, pruned } from "./imported";
import { usersOwn } from "./omissions";
import { dataVolumesOf } from "./servers";

type Note = (text: string) => void;

const NOT_CARRIED =
  "The root volumes and the user data are not carried over: a slot starts from the image, with a new root. Install " +
  "your software in the image or in additionalUserData, and say in volumeMounts where each volume is mounted.";

export function importServers(servers: readonly Server[], cluster: string, name: string): Import {
  const notes = [NOT_CARRIED];
  const note: Note = (text) => void notes.push(text);
  const cloudLabels = sharedTags(servers, cluster, note);
  // The servers have the same devices, so the volumes at one index are at one device.
  const atIndex = (index: number): ServerVolume[] => servers.map((server) => dataVolumesOf(server)[index]!);
  const volumes = dataVolumesOf(servers[0]!).map((_, index) => groupVolume(atIndex(index), note));
  const slots = servers.map((server, index) => ({
    name: slotName(index),
    subnet: server.subnet,
    paused: true,
    volumes: dataVolumesOf(server).map(({ id, tags }, at) => ({
      device: volumes[at]!.device,
      volumeId: id,
      tags: Object.fromEntries(Object.entries(usersOwn(tags, cluster)).filter(([key, v]) => cloudLabels[key] !== v)),
    })),
  }));
  const settings = pruned({ ...instanceSettings(servers, note), cloudLabels });
  notes.push(...servers.flatMap(unreachableBy));
  return {
    metadata: { name, labels: { "ivol.dev/cluster": cluster } },
    // A stable address gets no automatic public IP, which these servers may need to reach the EC2 API.
    spec: { ...settings, ...(keepsAddresses(servers) && { stableAddress: {} }), ...pruned({ slots, volumes }) },
    comments: servers.map(({ id, privateIp }, index) => ({
      path: ["slots", index],
      text: keepsAddresses(servers) ? `privateIp: ${privateIp} # free once ${id} is terminated` : `Replaces ${id}.`,
    })),
    notes,
    commands: servers.flatMap(retainCommand),
  };
}

const keepsAddresses = (servers: readonly Server[]): boolean => !servers.some(({ hasPublicIp }) => hasPublicIp);

/** `a` to `z`, then `s27` onwards. */
const slotName = (index: number): string => "abcdefghijklmnopqrstuvwxyz"[index] ?? `s${index + 1}`;

/** The group's declaration of one device. Where the volumes differ it takes the largest figure, so that none is lowered. */
function groupVolume(volumes: readonly ServerVolume[], note: Note): { device: string } & Record<string, unknown> {
  const { device, type, keyId } = volumes[0]!;
  const largest = (field: "sizeGiB" | "iops" | "throughput", unit: string): number => {
    const most = Math.max(...volumes.map((volume) => volume[field] ?? 0));
    for (const { id, [field]: own } of volumes.filter((volume) => volume[field] !== most)) {
      note(`The apply raises ${id} from ${own} to ${most} ${unit}, since ${device} is the same in every slot.`);
    }
    return most;
  };
  const hasOneKey = volumes.every((volume) => volume.keyId === keyId);
  if (!hasOneKey) {
    note(`The volumes at ${device} differ in their KMS key. Each keeps its own; a new one gets the account's default.`);
  }
  return {
    device: device.replace(/^(\/dev\/)?/, "/dev/"),
    size: largest("sizeGiB", "GiB"),
    type,
    // EC2 also reports IOPS for types such as gp2, on which they can't be set.
    iops: volumeType(type)?.iops && largest("iops", "IOPS"),
    throughput: volumeType(type)?.throughput && largest("throughput", "MiB/s"),
    encrypted: volumes.some(({ encrypted }) => encrypted),
    key: hasOneKey ? keyId : undefined,
    persistent: true,
    adopt: true,
  };
}

function instanceSettings(servers: readonly Server[], note: Note): object {
  const first = servers[0]!;
  const ofFirst = <Value>(field: string, valueOf: (server: Server) => Value): Value => {
    const others = servers.filter((server) => valueOf(server) !== valueOf(first)).map(({ id }) => id);
    if (others.length > 0) note(`${field} is that of ${first.id}. It is different on ${listed(others, "and")}.`);
    return valueOf(first);
  };
  // The union of the security groups would open each slot to what only one server accepted.
  const isShared = (id: string): boolean => servers.every(({ securityGroups }) => securityGroups.includes(id));
  const unshared = [...new Set(servers.flatMap(({ securityGroups }) => securityGroups.filter((id) => !isShared(id))))];
  if (unshared.length > 0)
    note(`Security groups that only some servers have are left out: ${listed(unshared, "and")}.`);
  const profiles = [...new Set(servers.flatMap(({ profile }) => profile ?? []))];
  if (profiles.length > 0) {
    note(
      `The group gets a role of its own, which may attach its volumes, instead of ${listed(profiles, "and")}. ` +
        "Name the policies that your software needs in iam.managedPolicyArns.",
    );
  }
  const roots = servers.flatMap(({ volumes, rootDevice }) => volumes.filter(({ device }) => device === rootDevice));
  return {
    image: ofFirst("image", ({ imageId }) => imageId),
    machineType: ofFirst("machineType", ({ type }) => type),
    sshKeyName: ofFirst("sshKeyName", ({ sshKeyName }) => sshKeyName || undefined),
    detailedInstanceMonitoring: servers.some(({ detailedMonitoring }) => detailedMonitoring) || undefined,
    additionalSecurityGroups: first.securityGroups.filter(isShared).sort(),
    associatePublicIp: !keepsAddresses(servers) || undefined,
    rootVolumeSize: Math.max(0, ...roots.map(({ sizeGiB }) => sizeGiB)) || undefined,
  };
}

/** The instances' tags on which all servers agree. `Name` is left to the group, which names each slot. */
function sharedTags(servers: readonly Server[], cluster: string, note: Note): Tags {
  const all = servers.flatMap(({ tags }) => Object.entries(usersOwn(tags, cluster)));
  const isShared = ([key, value]: [string, string]): boolean =>
    key !== "Name" && servers.every(({ tags }) => tags[key] === value);
  const leftOut = [...new Set(all.filter((tag) => !isShared(tag)).map(([key]) => key))];
  if (leftOut.length > 0) note(`These tags of the instances are not carried over: ${listed(leftOut, "and")}.`);
  return Object.fromEntries(all.filter(isShared));
}

/** The addresses of a server that its slot will not have. */
function unreachableBy({ id, hasPublicIp, interfaces }: Server): string[] {
  return [
    hasPublicIp &&
      `${id} has a public IP, which its slot does not keep. To keep its private IP instead, replace ` +
        "associatePublicIp with `stableAddress: {}`, in a subnet that reaches the EC2 API without a public IP.",
    interfaces > 1 && `${id} has ${interfaces} network interfaces, and a slot has one.`,
  ].filter((text) => text !== false);
}

/** The command that keeps a server's data volumes if it is terminated before they have moved. */
function retainCommand(server: Server): string[] {
  const mappings = dataVolumesOf(server)
    .filter(({ deleteOnTermination }) => deleteOnTermination)
    .map(({ device }) => ({ DeviceName: device, Ebs: { DeleteOnTermination: false } }));
  if (mappings.length === 0) return [];
  const subject = ["--region", server.region, "--instance-id", server.id];
  const change = ["--block-device-mappings", JSON.stringify(mappings)];
  return [shellCommand(["aws", "ec2", "modify-instance-attribute", ...subject, ...change])];
}
