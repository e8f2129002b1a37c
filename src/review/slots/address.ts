/** A slot's stable address is a network interface. Peers and clients may know the slot by it. */
import { difference } from "../disks/differences";
import { UNSEEN } from "../disks/disk";
import { type Finding, finding, type Kind } from "../finding";
import { isDestroyed, type Resource, willExist } from "../plan/plan";
import { Value } from "../plan/value";
import type { Context, Reader } from "../reader";
import { type PlannedSlot, slotOf } from "./slot";

export const networkInterfaceReader: Reader = {
  types: ["aws_network_interface"],
  isUnread: (resource, { catalog }) => isDestroyed(resource) && slotOf(resource, catalog) === undefined,
  findings,
};

function findings(resource: Resource, { catalog }: Context): Finding[] {
  const slot = resource.before.exists ? slotOf(resource, catalog) : undefined;
  if (slot === undefined) return [];
  const { label, group } = slot;
  const report = (kind: Kind, next: Value, explanation: string): Finding[] => {
    const differences = [difference("privateIp", addressIn(resource.before), next)];
    return [
      finding(resource, UNSEEN, { kind, topic: "address", subject: "resource", count: null, differences, explanation }),
    ];
  };
  const isInUse = resource === interfaceOf(slot, group.before) || group.before === undefined;
  if (!isInUse || group.after === undefined) {
    const explanation = `The plan releases ${isInUse ? "the" : "a previous"} address of ${label}.`;
    return resource.action === "delete" ? report("change", Value.NONE, explanation) : [];
  }
  const successor = interfaceOf(slot, group.after);
  if (successor === undefined || !willExist(successor)) {
    return report(
      "disruption",
      Value.NONE,
      `The plan releases the stable address of ${label}, which goes on without one.`,
    );
  }
  const next = addressIn(successor.after);
  if (next.text === addressIn(resource.before).text) return [];
  // A move always changes the address, and a stated privateIp is what the user asks for.
  const isAskedFor = successor !== resource || !next.unknown;
  const explanation = `The stable address of ${label} changes. Its DNS name follows, if it has one. Update what holds the old address.`;
  return report(isAskedFor ? "change" : "disruption", next, explanation);
}

/** The constructs give a slot's group and its interface in one subnet the same name. */
function interfaceOf({ resources }: PlannedSlot, group: Resource | undefined): Resource | undefined {
  return resources.find(({ type, name }) => type === "aws_network_interface" && name === group?.name);
}

function addressIn(values: Value): Value {
  const [primary, stated] = [values.at("private_ip"), values.at("private_ips").at(0)];
  return primary.text === undefined && stated.text !== undefined ? stated : primary;
}
