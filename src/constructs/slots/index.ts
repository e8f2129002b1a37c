/** A group's slots, as the sites that its launch kind then fills with Auto Scaling groups. */
import { AutoscalingGroup } from "@cdktf/provider-aws/lib/autoscaling-group";
import { LaunchConfiguration } from "@cdktf/provider-aws/lib/launch-configuration";
import { LaunchTemplate } from "@cdktf/provider-aws/lib/launch-template";
import { NetworkInterface } from "@cdktf/provider-aws/lib/network-interface";
import { conditional, dependable, Fn, type ITerraformDependable, Op, type Precondition, Token } from "cdktf";
import { TAG, type Tags } from "../../aws/tags";
import { generationTags, isKubernetesNode } from "../../spec/device-tags";
import type { Group } from "../../spec/group";
import { generationOf } from "../../spec/instances/slots";
import type { PreviousGeneration, Slot } from "../../spec/instances/types";
import { byText } from "../../text/order";
import type { Declarer } from "../declarer";
import type { LaunchSite } from "../launchers/launcher";
import { lookUpSubnet, subnetId } from "../lookups";
import { labelOf, ownTags } from "../tags";
import { allAddresses, declareInterface, declareRecord, keepInterface, type SlotInterface } from "./addresses";
import { check, isEmpty } from "./conditions";
import { type Deployed, deployedSlot } from "./deployed";
import { slotGuards } from "./guards";
import { slotSites } from "./sites";
import { declareVolumes, type PersistentDisk } from "./volumes";

export interface SlotDeclaration {
  readonly slot: Slot;
  readonly disks: readonly PersistentDisk[];
  readonly site: LaunchSite;
  readonly retiredSites: readonly LaunchSite[];
  readonly networkInterface?: SlotInterface;
  readonly dnsName?: string;
}

/** The slots in the order of their names. `dependsOn` is what must exist before their volumes. */
export function declareSlots(
  declarer: Declarer,
  group: Required<Group>,
  dependsOn: ITerraformDependable[],
): SlotDeclaration[] {
  const sorted = group.spec.slots?.toSorted((a, b) => byText(a.name, b.name)) ?? [];
  const slots = sorted.map((slot) => declareSlot(declarer, group, slot, dependsOn));
  const running = slots.flatMap(({ slot, networkInterface }) => (slot.paused ? [] : (networkInterface ?? [])));
  const dns = group.spec.stableAddress?.dns;
  if (dns && running.length > 0) declareRecord(declarer, dns, allAddresses(running));
  return slots;
}

/** What the parts of one slot share. */
interface SlotScope {
  readonly group: Required<Group>;
  readonly slot: Slot;
  readonly deployed: Deployed;
}

function declareSlot(
  groupDeclarer: Declarer,
  group: Required<Group>,
  slot: Slot,
  dependsOn: ITerraformDependable[],
): SlotDeclaration {
  const { stableAddress, launch } = group.spec;
  const declarer = groupDeclarer.within(slot.name);
  const deployed = deployedSlot(groupDeclarer, group, slot.name);
  const scope = { group, slot, deployed };
  const subnet = lookUpSubnet(declarer, slot.subnet);
  const disks = declareVolumes(declarer, { group, slot, zone: subnet.availabilityZone, dependsOn });

  const hasTemplate = launch !== "LaunchConfiguration";
  const kinds = [AutoscalingGroup, hasTemplate ? LaunchTemplate : LaunchConfiguration, NetworkInterface];
  const sites = slotSites(
    declarer,
    slot,
    kinds.map((kind) => kind.tfResourceType),
  );
  const retired = sites.retired.map(({ declarer, entry }) => retiredSite(declarer, scope, entry, subnet.id));
  const networkInterface = stableAddress && declareInterface(sites.current, group, slot, subnet.id, deployed);
  const dns = stableAddress?.dns && { ...stableAddress.dns, name: `${slot.name}.${stableAddress.dns.name}` };
  if (dns && networkInterface) declareRecord(declarer, dns, networkInterface.addresses);

  const generation = generationOf(slot);
  const size = slot.paused ? 0 : 1;
  // A retired group still has the slot's name. Without a template, only a new name replaces the group at a restore.
  const needsOwnName = generation > 1 && (retired.length > 0 || !hasTemplate);
  const site: LaunchSite = {
    ...siteOf(sites.current, scope, generation, needsOwnName),
    size: { minSize: size, maxSize: size },
    subnets: [subnet.id],
    networkInterface: networkInterface && { ids: networkInterface.ids, zone: subnet.availabilityZone },
    groupTags: groupTags(scope, networkInterface),
    restartKey: restartKey(scope, networkInterface),
    lifecycle: {
      precondition: [
        ...disks.flatMap((disk) => disk.preconditions),
        ...retired.map(({ precondition }) => precondition),
        ...slotGuards(group, slot, deployed),
      ],
      // The provider takes a final snapshot at once, attached or not. Replacing the group terminates the instance first.
      replaceTriggeredBy: disks.map(({ resource }) => `${dependable(resource)}.id`),
      // The group keeps a name of its own when the retired one is removed.
      ...(generation > 1 && hasTemplate && { ignoreChanges: ["name"] }),
    },
  };
  return { slot, disks, site, retiredSites: retired.map(({ site }) => site), networkInterface, dnsName: dns?.name };
}

function siteOf(
  declarer: Declarer,
  { group, slot }: SlotScope,
  generation: number,
  hasOwnName: boolean,
): Pick<LaunchSite, "declarer" | "label" | "name" | "tags" | "instanceTags"> {
  const label = labelOf(group.name, slot.name);
  return {
    declarer,
    label,
    name: `${label}${hasOwnName ? `_${generation}` : ""}.${group.cluster}`,
    tags: ownTags(group, slot.name),
    instanceTags: { [TAG.slot]: slot.name, ...generationTags(generation) },
  };
}

function retiredSite(
  declarer: Declarer,
  scope: SlotScope,
  { generation, subnet }: PreviousGeneration,
  currentSubnetId: string,
): { readonly site: LaunchSite; readonly precondition: Precondition } {
  const id = subnetId(declarer, subnet);
  return {
    site: {
      ...siteOf(declarer, scope, generation, generation > 1),
      size: { minSize: 0, maxSize: 0 },
      subnets: [id],
      groupTags: { [TAG.retired]: "true" },
      isRetired: true,
      // Deleting the group starts with an update, which AWS may refuse once its template's interface is gone.
      dependsOn: scope.group.spec.stableAddress && [keepInterface(declarer, id, scope.deployed)],
    },
    precondition: check(
      Op.neq(id, currentSubnetId),
      `Slot ${scope.slot.name} and its previous generation ${generation} name one subnet in two ways, ` +
        "which would count as a move. Write the subnet under previous exactly as the slot's own is written.",
    ),
  };
}

function groupTags({ group, slot }: SlotScope, networkInterface: SlotInterface | undefined): Tags {
  // In the order in which the slot left them. For a program, that is how an undo knows the last one.
  const previous = slot.previous?.map(({ generation }) => generation) ?? [];
  return {
    ...(previous.length > 0 && { [TAG.previous]: previous.join(" ") }),
    ...(isKubernetesNode(group.spec) && { [TAG.kubernetes]: "true" }),
    ...(networkInterface && {
      [TAG.address]: Token.asString(conditional(isEmpty(networkInterface.ids), "pending", "stable")),
    }),
  };
}

/** The slot's generation and interface in words. The name stands in for the group's own, which may be ignored. */
function restartKey({ group, slot }: SlotScope, networkInterface: SlotInterface | undefined): LaunchSite["restartKey"] {
  const generation = generationOf(slot);
  const words = generation === 1 ? [] : [`Generation ${generation} of ${ownTags(group, slot.name).Name}`];
  if (networkInterface === undefined) return { text: words[0] };
  const all = Token.asList(Fn.concat([words, networkInterface.ids]));
  return { text: Token.asString(conditional(isEmpty(all), Token.nullValue(), Fn.join(", ", all))) };
}
