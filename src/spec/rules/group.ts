import { imageChangesByItself } from "../../aws/image";
import { TAG } from "../../aws/tags";
import { quoted } from "../../text/wording";
import type { InstanceGroupSpec } from "../group";
import { groupSize } from "../instances/defaults";
import { isNodeGroup } from "../instances/launch-kinds";
import type { Path } from "../problem";
import { ifKnown, isSet } from "../unknown-value";
import { literal, matches, shown } from "./cel";
import { COMPARES_VALUES, type Constraint, type JsonSchema, type Wording } from "./enforcement";
import { choosing, having, implies, PRESENT, without } from "./json-schema";
import { eachEbsVolume, rulesFor, theGroup } from "./rule";

/** Whether replacing an instance leaves data behind or takes a PersistentVolume away. */
export function holdsData(spec: InstanceGroupSpec): boolean {
  const hasLocalVolumes = (ifKnown(() => spec.localVolumes?.length) ?? 0) > 0;
  return (
    hasLocalVolumes ||
    eachEbsVolume(spec).some(
      ({ subject: volume }) =>
        isSet(volume, "persistentVolume") ||
        // A flag that is not known yet may turn out false.
        ifKnown(() => !volume.persistent && (volume.deleteOnTermination ?? true) === true) !== true,
    )
  );
}

/** The field that makes the instances spot, if one does. */
function spotSetting(spec: InstanceGroupSpec): Path | undefined {
  if (spec.eks?.capacityType === "SPOT") return ["eks", "capacityType"];
  const policy = spec.mixedInstancesPolicy;
  if (policy === undefined) return isSet(spec, "maxPrice") ? ["maxPrice"] : undefined;
  return (policy.onDemandAboveBase ?? 100) < 100 ? ["mixedInstancesPolicy", "onDemandAboveBase"] : undefined;
}

const RESERVED_TAG = "^([aA][wW][sS]|ivol):";

export const isReservedTag = (key: string): boolean => new RegExp(RESERVED_TAG).test(key) && key !== TAG.keep;

const FOR_OWN_ROLE = ["managedPolicyArns", "permissionsBoundary"] as const;

const minAboveMax = (min: number | string, max: number | string): Wording => ({
  message: `minSize is ${min}, above the maxSize of ${max}.`,
  fix: `Set maxSize to ${min} or more, or minSize to ${max} or less.`,
});

const reservedTag = (key: string): Wording => ({
  message: `Tags that start with aws: or ivol: are reserved; got ${key}.`,
  fix: "Choose another key.",
});

const needsOwnRole = (field: string): Wording => ({
  message: `${field} is for the role that the group creates, and with iam.profile it creates none.`,
  fix: `Remove iam.profile, or move ${field} to your own role.`,
});

const POOLED_STRATEGY = "lowest-price";

const poolsUnused = (strategy: string): Wording => ({
  message: `spotInstancePools is for the ${POOLED_STRATEGY} strategy; got ${strategy}.`,
  fix: "Remove spotInstancePools.",
});

const typeTwice = (type: string): Wording => ({ message: `${type} is listed more than once.`, fix: "Keep one." });

const ofThePolicy = (schema: JsonSchema): Constraint => ({
  schema: { properties: { mixedInstancesPolicy: { type: ["object", "null"], ...schema } } },
});

export const GROUP_RULES = rulesFor(theGroup, [
  {
    name: "min-above-max",
    summary: "minSize is at most maxSize.",
    check(spec) {
      const { minSize, maxSize } = groupSize(spec);
      return minSize <= maxSize ? undefined : { at: "minSize", ...minAboveMax(minSize, maxSize) };
    },
    cel: () => ({
      when: "has(self.minSize) && has(self.maxSize) && !has(self.slots) && self.minSize > self.maxSize",
      at: "minSize",
      message: minAboveMax(shown("self.minSize"), shown("self.maxSize")),
    }),
    json: COMPARES_VALUES,
  },
  {
    name: "reserved-tag",
    summary: `No tag key starts with aws: (in any letter case) or ivol:, apart from ${TAG.keep}.`,
    check(spec) {
      return Object.keys(spec.cloudLabels ?? {})
        .filter(isReservedTag)
        .map((key) => ({ at: ["cloudLabels", key], ...reservedTag(quoted(key)) }));
    },
    cel() {
      const isReserved = `${matches("key", RESERVED_TAG)} && key != ${literal(TAG.keep)}`;
      const message = reservedTag(shown(`self.filter(key, ${isReserved})[0]`));
      return { on: "cloudLabels", when: `self.exists(key, ${isReserved})`, message };
    },
    json() {
      const propertyNames = { anyOf: [{ not: { pattern: RESERVED_TAG } }, { const: TAG.keep }] };
      return { schema: { properties: { cloudLabels: { type: ["object", "null"], propertyNames } } } };
    },
  },
  {
    name: "own-profile",
    summary: "Policies and a boundary are given only for a role that the group creates.",
    check({ iam = {} }) {
      const field = FOR_OWN_ROLE.find((each) => isSet(iam, each));
      if (field === undefined || !isSet(iam, "profile")) return undefined;
      return { at: ["iam", field], ...needsOwnRole(field) };
    },
    cel: () =>
      FOR_OWN_ROLE.map((at) => ({
        on: "iam",
        when: `has(self.profile) && has(self.${at})`,
        at,
        message: needsOwnRole(at),
      })),
    json() {
      const { schema } = implies(having({ profile: PRESENT }), without(...FOR_OWN_ROLE));
      return { schema: { properties: { iam: { type: ["object", "null"], ...schema } } } };
    },
  },
  {
    name: "spot-pools-strategy",
    summary: `Spot pools are counted only under the ${POOLED_STRATEGY} strategy.`,
    check({ mixedInstancesPolicy: policy }) {
      const strategy = policy?.spotAllocationStrategy ?? POOLED_STRATEGY;
      if (strategy === POOLED_STRATEGY || !policy?.spotInstancePools) return undefined;
      return { at: ["mixedInstancesPolicy", "spotInstancePools"], ...poolsUnused(strategy) };
    },
    cel: () => ({
      on: "mixedInstancesPolicy",
      when:
        "has(self.spotInstancePools) && self.spotInstancePools > 0 && " +
        `has(self.spotAllocationStrategy) && self.spotAllocationStrategy != ${literal(POOLED_STRATEGY)}`,
      at: "spotInstancePools",
      message: poolsUnused(shown("self.spotAllocationStrategy")),
    }),
    json: () =>
      ofThePolicy({
        if: having({ spotInstancePools: { type: "integer", minimum: 1 } }),
        then: choosing("spotAllocationStrategy", [POOLED_STRATEGY], POOLED_STRATEGY),
      }),
  },
  {
    name: "instance-type-duplicate",
    summary: "A mixedInstancesPolicy lists each instance type once.",
    check: ({ mixedInstancesPolicy: policy }) =>
      policy?.instances?.flatMap((type, index, all) =>
        all.indexOf(type) < index ? { at: ["mixedInstancesPolicy", "instances", index], ...typeTwice(type) } : [],
      ),
    cel() {
      const isTwice = "!self.exists_one(other, other == each)";
      const message = typeTwice(shown(`self.filter(each, ${isTwice})[0]`));
      return { on: "mixedInstancesPolicy.instances", when: `self.exists(each, ${isTwice})`, message };
    },
    json: () => ofThePolicy({ properties: { instances: { type: ["array", "null"], uniqueItems: true } } }),
  },
  {
    name: "spot-with-data",
    severity: "warning",
    summary: "Spot instances hold no retained volume and no PersistentVolume.",
    check(spec) {
      const at = spotSetting(spec);
      if (at === undefined || !holdsData(spec)) return undefined;
      return {
        at,
        message: isSet(spec, "slots")
          ? "AWS takes spot instances back at any time, and can take every slot's at once."
          : "AWS takes spot instances back at any time. Each time, their volumes are deleted or left behind, and the replacement starts blank.",
        fix: "Run this group on demand, unless that is expected.",
      };
    },
  },
  {
    name: "refresh-with-changing-image",
    severity: "warning",
    summary: "A group with retained volumes or PersistentVolumes is not refreshed by an image that changes by itself.",
    check(spec) {
      const at = isSet(spec, "instanceRefresh") ? "instanceRefresh" : isNodeGroup(spec) && "image";
      if (!at || !imageChangesByItself(spec.image) || !holdsData(spec)) return undefined;
      return {
        at,
        message:
          "The image changes by itself, so any apply may replace every instance, and each starts with blank volumes.",
        fix: `Name the image by its id, or remove ${at}.`,
      };
    },
  },
]);
