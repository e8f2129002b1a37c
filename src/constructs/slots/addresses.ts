/** Stable addresses: a network interface for each slot, and Route 53 records for those. */
import { NetworkInterface } from "@cdktf/provider-aws/lib/network-interface";
import { Route53Record } from "@cdktf/provider-aws/lib/route53-record";
import { conditional, Fn, Op, ref, TerraformCount, type TerraformResourceLifecycle, Token } from "cdktf";
import { TAG } from "../../aws/tags";
import type { Group } from "../../spec/group";
import type { Slot, StableDns } from "../../spec/instances/types";
import type { Declarer } from "../declarer";
import { ownTags, withCloudLabels } from "../tags";
import { literalList } from "../tokens";
import { allOf, check, isEmpty, PAUSE_FIRST, selfHas } from "./conditions";
import type { Deployed } from "./deployed";

/** Lists of one item, or of none while the slot has not taken its address. */
export interface SlotInterface {
  readonly ids: string[];
  readonly addresses: string[];
}

/** Short, because a move to another zone changes the address behind a name. */
const TTL_SECONDS = 30;

const oneIf = (condition: unknown): TerraformCount => TerraformCount.of(Token.asNumber(conditional(condition, 1, 0)));

/**
 * An Auto Scaling group has to be replaced to take an interface. So that adding `stableAddress` terminates no instance,
 * a slot gets its interface only when it is new or paused, and keeps it from then on.
 */
export function declareInterface(
  declarer: Declarer,
  group: Required<Group>,
  slot: Slot,
  subnetId: string,
  { interfaces, scalingGroups }: Deployed,
): SlotInterface {
  const isDue = slot.paused ? true : Op.or(isEmpty(scalingGroups.all()), Op.not(isEmpty(interfaces.all())));
  const resource = declarer.declare(NetworkInterface, {
    count: oneIf(isDue),
    subnetId,
    privateIps: slot.privateIp === undefined ? undefined : [slot.privateIp],
    securityGroups: unlessEmpty(literalList(group.spec.additionalSecurityGroups)),
    tags: withCloudLabels(
      declarer.within("network_interface"),
      { ...ownTags(group, slot.name), [TAG.slot]: slot.name },
      group.spec.cloudLabels,
    ),
    lifecycle: slot.paused ? undefined : keepsAddress(slot, subnetId),
  });
  const each = (attribute: string): string[] =>
    Token.asList(ref(`${resource.terraformResourceType}.${declarer.address}[*].${attribute}`, resource.cdktfStack));
  return { ids: each("id"), addresses: each("private_ip") };
}

/** An interface with no security group gets the VPC's default one, which an empty list would then try to remove. */
function unlessEmpty(ids: string[] | undefined): string[] | undefined {
  return ids && Token.asList(conditional(isEmpty(ids), Token.nullValue(), Fn.tolist(ids)));
}

function keepsAddress({ name, privateIp }: Slot, subnetId: string): TerraformResourceLifecycle {
  const isSame = allOf(selfHas("subnet_id", subnetId), privateIp && selfHas("private_ip", privateIp));
  const message = `A new subnet or privateIp would terminate the instance of slot ${name}. ${PAUSE_FIRST}`;
  return { ignoreChanges: ["subnet_id", "private_ips"], postcondition: [check(isSame, message)] };
}

/** Keeps the interface, if there is one, that a slot has in a subnet which it has left. */
export function keepInterface(declarer: Declarer, subnetId: string, { interfaces }: Deployed): NetworkInterface {
  const ofSubnet = declarer.within("interface_subnet").indirect(subnetId);
  const found = interfaces.where(`interfaces_${declarer.address}`, "subnet-id", [ofSubnet]);
  return declarer.declare(NetworkInterface, {
    count: oneIf(Op.not(isEmpty(found))),
    subnetId,
    lifecycle: { ignoreChanges: "all" },
  });
}

/** An A record, which exists only while it has an address to give. */
export function declareRecord(declarer: Declarer, { zoneId, name }: StableDns, addresses: string[]): void {
  const count = oneIf(Op.not(isEmpty(addresses)));
  declarer.declare(Route53Record, { count, zoneId, name, type: "A", ttl: TTL_SECONDS, records: addresses });
}

export const allAddresses = (interfaces: readonly SlotInterface[]): string[] =>
  Token.asList(Fn.concat(interfaces.map(({ addresses }) => addresses)));
