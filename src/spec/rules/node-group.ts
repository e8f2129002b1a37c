import { BOTTLEROCKET_TYPES } from "../../aws/eks";
import { quoted } from "../../text/wording";
import type { Group, InstanceGroupSpec } from "../group";
import { runsBottlerocket } from "../instances/eks";
import { isNodeGroup } from "../instances/launch-kinds";
import { error, type Problem } from "../problem";
import type { IsToken } from "../shape";
import { deletedData } from "../deleted-data";
import { isSet } from "../unknown-value";
import { literal, matches, shown, some } from "./cel";
import type { JsonSchema, Wording } from "./enforcement";
import { eachItem, having, implies, PRESENT, without } from "./json-schema";
import { each, type RuleDefinition, rulesFor, theGroup } from "./rule";

const IN_CEL = "self.launch == 'EksNodeGroup'";
const IN_JSON = having({ launch: { const: "EksNodeGroup" } });

/** A field of the group, or of one of its objects. */
type FieldPath = readonly [string] | readonly [string, string];

function isGiven(spec: InstanceGroupSpec, [outer, inner]: FieldPath): boolean {
  const field = outer as keyof InstanceGroupSpec;
  return inner === undefined ? isSet(spec, field) : isSet((spec[field] ?? {}) as Record<string, unknown>, inner);
}

const givenInCel = (path: FieldPath): string =>
  path.map((_, index) => `has(self.${path.slice(0, index + 1).join(".")})`).join(" && ");

const within = (field: string, schema: JsonSchema): JsonSchema => ({
  properties: { [field]: { type: ["object", "null"], ...schema } },
});

const absentInJson = ([outer, inner]: FieldPath): JsonSchema =>
  inner === undefined ? without(outer) : within(outer, without(inner));

const USE_A_TEMPLATE = "Remove it, or use a launch template and join the cluster in user data.";
const USE_SPOT = "Remove it. For spot instances, set eks.capacityType to SPOT.";
const PURCHASE_OPTIONS = [
  "onDemandAllocationStrategy",
  "onDemandBase",
  "onDemandAboveBase",
  "spotAllocationStrategy",
  "spotInstancePools",
];

/** The fields that EKS keeps to itself, each with why and with what to do instead. */
const FORBIDDEN: readonly (readonly [FieldPath, string, string])[] = [
  [["slots"], "EKS starts a node's replacement before it terminates the node", USE_A_TEMPLATE],
  [["iam", "profile"], "EKS creates the instance profile", "Name your role in eks.nodeRole."],
  [["instanceRefresh"], "EKS replaces the nodes at every change", "Remove it."],
  [["suspendProcesses"], "EKS runs the Auto Scaling group", USE_A_TEMPLATE],
  [["externalLoadBalancers"], "EKS runs the Auto Scaling group", USE_A_TEMPLATE],
  [["healthCheck"], "EKS runs the Auto Scaling group", USE_A_TEMPLATE],
  [["maxPrice"], "EKS buys the instances", USE_SPOT],
  ...PURCHASE_OPTIONS.map((name) => [["mixedInstancesPolicy", name], "EKS buys the instances", USE_SPOT] as const),
];

const REFUSALS = FORBIDDEN.map(([path, why, fix]) => ({
  path,
  wording: { message: `A managed node group takes no ${path.join(".")}: ${why}.`, fix },
}));

/** A rule that a group does not have both of two fields. It is reported at the second. */
function exclusive(
  name: string,
  summary: string,
  pairs: readonly (readonly [FieldPath, FieldPath, Wording])[],
): RuleDefinition<InstanceGroupSpec> {
  return {
    name,
    summary,
    check: (spec) =>
      pairs.flatMap(([one, at, wording]) => (isGiven(spec, one) && isGiven(spec, at) ? { at, ...wording } : [])),
    cel: () =>
      pairs.map(([one, other, message]) => ({
        when: `${givenInCel(one)} && ${givenInCel(other)}`,
        at: other.join("."),
        message,
      })),
    json: () => pairs.map(([one, other]) => ({ schema: { anyOf: [absentInJson(one), absentInJson(other)] } })),
  };
}

const NO_NODE_GROUP: Wording = {
  message: "eks has the settings of a managed node group, and this group is not one.",
  fix: "Set `launch: EksNodeGroup`, or remove eks.",
};

const TWO_IMAGES: Wording = {
  message: "amiType lets EKS choose the image, and the group names one too.",
  fix: "Remove image, so that EKS also joins the nodes to the cluster, or remove amiType.",
};

const needsOwnRole = (field: string): Wording => ({
  message: `${field} is for the role that the group creates, and with eks.nodeRole it creates none.`,
  fix: `Remove eks.nodeRole, or move ${field} to your own role.`,
});

const NO_NODES: Wording = {
  message: "A managed node group's maxSize is at least 1, and by default it is minSize.",
  fix: "Set maxSize to 1 or more. With minSize: 0, a new group starts with no node.",
};

const INSTANCE_TYPES: FieldPath = ["mixedInstancesPolicy", "instances"];
const MAX_TYPES = 20;

const TOO_MANY_TYPES: Wording = {
  message: `A managed node group takes at most ${MAX_TYPES} instance types.`,
  fix: "Shorten the list.",
};

const RESERVED_LABEL = "^(kubernetes\\.io|k8s\\.io|eks\\.amazonaws\\.com)/";

const reservedLabel = (key: string): Wording => ({
  message: `EKS refuses labels under kubernetes.io/, k8s.io/ and eks.amazonaws.com/; got ${key}.`,
  fix: "Choose another key.",
});

const TOML = "application/toml";

const NO_SHELL: Wording = {
  message: "Bottlerocket has no shell to prepare disks or run a readyCheck with, and its user data is TOML.",
  fix: `Choose an AL2023 amiType, or remove every mount, PersistentVolume, readyCheck and user data part that is not ${TOML}.`,
};

/** What EKS forbids in a managed node group, and what its rolling updates do to data. */
export const NODE_GROUP_RULES = rulesFor(theGroup, [
  {
    name: "eks-without-node-group",
    summary: "Only a managed node group has eks settings.",
    check: (spec) => (isSet(spec, "eks") && !isNodeGroup(spec) ? { at: "eks", ...NO_NODE_GROUP } : undefined),
    cel: () => ({ when: `has(self.eks) && !(${IN_CEL})`, at: "eks", message: NO_NODE_GROUP }),
    json: () => implies(having({ eks: PRESENT }), IN_JSON),
  },
  {
    name: "node-group-field",
    summary:
      "A managed node group has no slots, instance profile, instance refresh, suspended process or purchase option.",
    check: (spec) =>
      REFUSALS.flatMap(({ path, wording }) =>
        isNodeGroup(spec) && isGiven(spec, path) ? { at: path, ...wording } : [],
      ),
    cel: () =>
      REFUSALS.map(({ path, wording }) => ({
        when: `${IN_CEL} && ${givenInCel(path)}`,
        at: path.join("."),
        message: wording,
      })),
    json: () => implies(IN_JSON, { allOf: REFUSALS.map(({ path }) => absentInJson(path)) }),
  },
  exclusive("node-group-image", "A managed node group names an image or an amiType, not both.", [
    [["image"], ["eks", "amiType"], TWO_IMAGES],
  ]),
  exclusive(
    "node-group-own-role",
    "Policies and a boundary are given only for a node role that the group creates.",
    ["managedPolicyArns", "permissionsBoundary"].map((field) => [
      ["eks", "nodeRole"],
      ["iam", field],
      needsOwnRole(field),
    ]),
  ),
  {
    name: "node-group-size",
    summary: "A managed node group's maxSize is at least 1.",
    check: (spec) =>
      isNodeGroup(spec) && (spec.maxSize ?? spec.minSize) === 0 ? { at: "maxSize", ...NO_NODES } : undefined,
    cel: () => ({
      when: `${IN_CEL} && (has(self.maxSize) ? self.maxSize == 0 : has(self.minSize) && self.minSize == 0)`,
      at: "maxSize",
      message: NO_NODES,
    }),
    json: () =>
      implies(IN_JSON, {
        not: {
          type: "object",
          anyOf: [
            having({ maxSize: { const: 0 } }),
            { allOf: [without("maxSize"), having({ minSize: { const: 0 } })] },
          ],
        },
      }),
  },
  {
    name: "node-group-types",
    summary: `A managed node group has at most ${MAX_TYPES} instance types.`,
    check(spec) {
      if (!isNodeGroup(spec) || (spec.mixedInstancesPolicy?.instances?.length ?? 0) <= MAX_TYPES) return undefined;
      return { at: INSTANCE_TYPES, ...TOO_MANY_TYPES };
    },
    cel: () => ({
      when: `${IN_CEL} && ${givenInCel(INSTANCE_TYPES)} && size(self.${INSTANCE_TYPES.join(".")}) > ${MAX_TYPES}`,
      at: INSTANCE_TYPES.join("."),
      message: TOO_MANY_TYPES,
    }),
    json: () =>
      implies(
        IN_JSON,
        within("mixedInstancesPolicy", { properties: { instances: { type: ["array", "null"], maxItems: MAX_TYPES } } }),
      ),
  },
  {
    name: "node-group-label",
    summary: "No node label is under a prefix that EKS reserves.",
    check: ({ eks }) =>
      Object.keys(eks?.labels ?? {})
        .filter((key) => new RegExp(RESERVED_LABEL).test(key))
        .map((key) => ({ at: ["eks", "labels", key], ...reservedLabel(key) })),
    cel() {
      const isReserved = matches("key", RESERVED_LABEL);
      const message = reservedLabel(shown(`self.filter(key, ${isReserved})[0]`));
      return { on: "eks.labels", when: `self.exists(key, ${isReserved})`, message };
    },
    json: () => ({ schema: within("eks", within("labels", { propertyNames: { not: { pattern: RESERVED_LABEL } } })) }),
  },
  {
    name: "node-group-bottlerocket",
    summary: "A Bottlerocket node group has no disk to prepare, no readyCheck, and no user data but TOML.",
    check(spec) {
      const needsShell = (): boolean =>
        isSet(spec, "readyCheck") ||
        [each("volumeMounts"), each("localVolumes")].some((scope) => scope(spec).length > 0) ||
        each("volumes")(spec).some(({ subject }) => isSet(subject, "persistentVolume")) ||
        each("additionalUserData")(spec).some(({ subject }) => subject.type !== TOML);
      return runsBottlerocket(spec) && needsShell() ? { at: ["eks", "amiType"], ...NO_SHELL } : undefined;
    },
    cel() {
      const needsShell = [
        "has(self.readyCheck)",
        ...["volumeMounts", "localVolumes"].map((list) => `(has(self.${list}) && size(self.${list}) > 0)`),
        some("self.volumes", "volume", "has(volume.persistentVolume)"),
        some("self.additionalUserData", "part", `part.type != ${literal(TOML)}`),
      ];
      const applies = `${givenInCel(["eks", "amiType"])} && self.eks.amiType in ${literal(BOTTLEROCKET_TYPES)}`;
      return { when: `${applies} && (${needsShell.join(" || ")})`, at: "eks.amiType", message: NO_SHELL };
    },
    json: () =>
      implies(having({ eks: { type: "object", ...having({ amiType: { enum: BOTTLEROCKET_TYPES } }) } }), {
        allOf: [
          without("readyCheck"),
          ...["volumeMounts", "localVolumes"].map((list) => eachItem(list, { not: {} })),
          eachItem("volumes", { type: "object", ...without("persistentVolume") }),
          eachItem("additionalUserData", { type: "object", properties: { type: { const: TOML } } }),
        ],
      }),
  },
  {
    name: "node-group-not-joined",
    severity: "warning",
    summary: "A managed node group that names an image has user data that joins the cluster.",
    check(spec) {
      if (!isNodeGroup(spec) || !isSet(spec, "image") || isSet(spec, "additionalUserData")) return undefined;
      return {
        at: "image",
        message: "With an image of your own, EKS adds no user data, so these nodes join only if the image sees to it.",
        fix: "Remove image, or join the cluster in additionalUserData.",
      };
    },
  },
  {
    name: "node-group-deletes-data",
    severity: "warning",
    summary: "Each volume of a managed node group is retained or disposable.",
    check: (spec) =>
      (isNodeGroup(spec) ? deletedData(spec) : []).map(({ at, subject, fix }) => ({
        at,
        message: `${subject} is deleted with its node, and EKS replaces every node at each change of the template.`,
        fix,
      })),
  },
]);

const MAX_NAME_LENGTH = { name: 63, cluster: 100 };

/** The names that a group may have and EKS does not take. They are outside the spec, so no rule above sees them. */
export function nodeGroupNameProblems(group: Group, isToken: IsToken = () => false): Problem[] {
  if (!isNodeGroup(group.spec ?? {})) return [];
  return (["name", "cluster"] as const).flatMap((field) => {
    const [name, most] = [group[field], MAX_NAME_LENGTH[field]];
    if (typeof name !== "string" || isToken(name) || (name.length <= most && !name.includes("."))) return [];
    const message = `EKS takes a name of at most ${most} characters, with no dot; got ${quoted(name)}.`;
    const fix = field === "name" ? "Rename the group." : "Write the name of the EKS cluster.";
    return error("node-group-name", [field], message, fix);
  });
}
