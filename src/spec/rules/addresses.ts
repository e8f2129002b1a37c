import { DEFAULT_LAUNCH } from "../instances/launch-kinds";
import { isSet } from "../unknown-value";
import { shown } from "./cel";
import { COMPARES_VALUES, type Wording } from "./enforcement";
import { choosing, exactlyOneOf, having, implies, PRESENT, without } from "./json-schema";
import { each, earlierTwin, type RuleSet, rulesFor, theGroup } from "./rule";

const eachSlot = each("slots");
const HAS_STABLE_ADDRESS = having({ stableAddress: PRESENT });

const NEEDS_SLOTS: Wording = {
  message: "A stable address belongs to a slot, and only a launch template can give it to the slot's instance.",
  fix: "List slots and use `launch: LaunchTemplate`, or remove stableAddress.",
};

const NO_PUBLIC_IP: Wording = {
  message: "The network interface of a stable address gets no public IP.",
  fix: "Remove associatePublicIp, and reach AWS through a NAT gateway or VPC endpoints. Or remove stableAddress.",
};

const NOT_STABLE: Wording = {
  message: "privateIp is a slot's stable address, and this group has none.",
  fix: "Add `stableAddress: {}` to the group, or remove privateIp.",
};

const ipTwice = (address: string): Wording => ({
  message: `${address} is the privateIp of two slots.`,
  fix: "Give each slot its own.",
});

const NOT_ONE_BALANCER: Wording = {
  message: "A load balancer has exactly one of targetGroupArn and loadBalancerName.",
  fix: "Give each its own item in the list.",
};

/** How clients reach a group's instances: stable addresses and load balancers. */
export const ADDRESS_RULES: readonly RuleSet[] = [
  rulesFor(theGroup, [
    {
      name: "stable-address-needs-slots",
      summary: "A group with stableAddress has slots and a launch template.",
      check(spec) {
        if (!isSet(spec, "stableAddress")) return undefined;
        const isPossible = isSet(spec, "slots") && (spec.launch ?? DEFAULT_LAUNCH) === "LaunchTemplate";
        return isPossible ? undefined : { at: "stableAddress", ...NEEDS_SLOTS };
      },
      cel: () => ({
        when: "has(self.stableAddress) && (!has(self.slots) || self.launch != 'LaunchTemplate')",
        at: "stableAddress",
        message: NEEDS_SLOTS,
      }),
      json: () =>
        implies(HAS_STABLE_ADDRESS, {
          allOf: [having({ slots: PRESENT }), choosing("launch", ["LaunchTemplate"], DEFAULT_LAUNCH)],
        }),
    },
    {
      name: "stable-address-with-public-ip",
      summary: "A group with stableAddress has no associatePublicIp.",
      check: (spec) =>
        isSet(spec, "stableAddress") && isSet(spec, "associatePublicIp")
          ? { at: "associatePublicIp", ...NO_PUBLIC_IP }
          : undefined,
      cel: () => ({
        when: "has(self.stableAddress) && has(self.associatePublicIp)",
        at: "associatePublicIp",
        message: NO_PUBLIC_IP,
      }),
      json: () => implies(HAS_STABLE_ADDRESS, without("associatePublicIp")),
    },
  ]),
  rulesFor(eachSlot, [
    {
      name: "private-ip-needs-stable-address",
      summary: "A slot with a privateIp is in a group with stableAddress.",
      check: (slot, { spec }) =>
        isSet(slot, "privateIp") && !isSet(spec, "stableAddress") ? { at: "privateIp", ...NOT_STABLE } : undefined,
      cel: () => ({ given: "!has(spec.stableAddress)", when: "has(self.privateIp)", message: NOT_STABLE }),
      json: () => ({ given: without("stableAddress"), schema: without("privateIp") }),
    },
    {
      name: "private-ip-duplicate",
      summary: "No two slots have the same privateIp.",
      check: ({ privateIp }, site) =>
        earlierTwin(eachSlot, site, (slot) => slot.privateIp) && { at: "privateIp", ...ipTwice(`${privateIp}`) },
      cel: () => ({
        when: "has(self.privateIp) && !spec.slots.exists_one(other, has(other.privateIp) && other.privateIp == self.privateIp)",
        message: ipTwice(shown("self.privateIp")),
      }),
      json: COMPARES_VALUES,
    },
  ]),
  rulesFor(each("externalLoadBalancers"), [
    {
      name: "load-balancer-kind",
      summary: NOT_ONE_BALANCER.message,
      check: (balancer) =>
        isSet(balancer, "targetGroupArn") === isSet(balancer, "loadBalancerName") ? NOT_ONE_BALANCER : undefined,
      cel: () => ({ when: "has(self.targetGroupArn) == has(self.loadBalancerName)", message: NOT_ONE_BALANCER }),
      json: () => ({ schema: exactlyOneOf(["targetGroupArn", "loadBalancerName"]) }),
    },
  ]),
];
