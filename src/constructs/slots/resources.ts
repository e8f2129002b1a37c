import { Fn } from "cdktf";
import type { SlotDeclaration } from ".";
import type { Launcher, ScalingResources } from "../launchers/launcher";

/** One slot of a group, as a program sees it. */
export interface SlotResources extends ScalingResources {
  readonly name: string;
  /** The slot's private IP. Present under `stableAddress`, and empty text until a running slot has taken its address. */
  readonly address?: string;
  /** The id of the network interface that has that address. */
  readonly networkInterfaceId?: string;
  /** The slot's DNS name. Present under `stableAddress.dns`. */
  readonly dnsName?: string;
}

export function slotResources(
  { slot, disks, networkInterface, dnsName }: SlotDeclaration,
  launcher: Launcher,
): SlotResources {
  return {
    ...(launcher as Omit<ScalingResources, "volumes">),
    name: slot.name,
    volumes: Object.fromEntries(disks.map(({ device, resource }) => [device, resource])),
    address: networkInterface && Fn.join("", networkInterface.addresses),
    networkInterfaceId: networkInterface && Fn.join("", networkInterface.ids),
    dnsName,
  };
}
