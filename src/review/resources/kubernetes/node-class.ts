/** Karpenter's nodes are in no plan. It replaces them when their EC2NodeClass or their NodePool changes. */
import { isRootDevice } from "../../../aws/devices";
import { CONTAINER_DEVICE } from "../../../aws/eks";
import { defaultMappings, NODE_CLASS_KIND, wholeGiB } from "../../../aws/karpenter";
import { formatDevices, ROOT, TAG } from "../../../aws/tags";
import { quantityBytes } from "../../../kubernetes/quantity";
import { listed } from "../../../text/wording";
import { type Disk, IMAGE_ROOT, UNSEEN } from "../../disks/disk";
import type { Finding } from "../../finding";
import { newlyDisposable } from "../../groups/disposable";
import type { GroupKind, PlannedGroup, Termination } from "../../groups/group";
import type { PlannedLaunch } from "../../groups/launch";
import { redirections } from "../../groups/launch-changes";
import { groupLosses } from "../../groups/losses";
import { endsAll, mayEnd } from "../../groups/termination";
import { destructionOf } from "../../plan/destruction";
import { Value } from "../../plan/value";
import type { Context, Lookup } from "../../reader";
import { field, isDeleted, type KubernetesObject, objectsBeside, otherSpecChanges } from "./object";

/** A node that a new selector still matches stays. */
const SELECTORS = /SelectorTerms$/;
const HARMLESS = ["ipPrefixCount"];
/** The fields of a pool that are read here, and those that only decide whether and where new nodes are launched. */
const SETTLED_IN_POOL = ["template", "replicas", "limits", "weight"];
const MAPPINGS = "blockDeviceMappings";

/** What the findings about a group's losses ask of its kind. Karpenter decides the rest. */
const KIND: GroupKind = {
  type: NODE_CLASS_KIND,
  scalingGroupName: () => Value.NONE,
  sizes: () => ({ desired: Value.NONE, min: Value.NONE, max: Value.NONE }),
  attributes: { read: [], harmless: {}, doubtful: [] },
  endings: [],
  instanceTypes: () => [],
  rollsOut: () => true,
  isManaged: true,
};

export function isKarpenters({ kind, before }: KubernetesObject): boolean {
  return (
    kind === NODE_CLASS_KIND || (kind === "NodePool" && /^karpenter\.sh\//.test(before.at("apiVersion").text ?? ""))
  );
}

export function karpenterFindings(object: KubernetesObject, context: Context): Finding[] {
  const group = nodesOf(object);
  if (group === undefined) return [];
  const isEdited = object.kind === NODE_CLASS_KIND && object.resource.action !== "delete" && !object.after.unknown;
  return [
    ...groupLosses(group, context),
    ...(isEdited ? redirections(group, context) : []),
    ...(isEdited ? newlyDisposable(object.resource, group, disposableIn(object.after.at("spec"))) : []),
  ];
}

export function karpenterLookup(object: KubernetesObject): Lookup | undefined {
  const group = nodesOf(object);
  const by = object.kind === NODE_CLASS_KIND ? "nodeClasses" : "nodePools";
  return group?.termination && { by, key: object.name, cluster: group.tags.get(TAG.cluster)?.text, expected: null };
}

function nodesOf(object: KubernetesObject): PlannedGroup | undefined {
  const { resource } = object;
  const nodeClass = object.kind === NODE_CLASS_KIND ? object : classOf(object);
  const termination = terminationOf(object);
  // The class's own findings are about all its nodes.
  if (nodeClass !== object && (termination === undefined || (nodeClass && terminationOf(nodeClass)?.certain)))
    return undefined;
  const spec = nodeClass?.before.at("spec") ?? Value.NONE;
  const before = nodeClass ? launchOf(spec) : { gap: "Its EC2NodeClass is outside the plan." };
  const after = nodeClass === object ? launchOf(object.after.at("spec")) : before;
  const tags = spec.at("tags");
  return {
    resource,
    kind: KIND,
    name: Value.NONE,
    capacity: nodeClass === object ? null : (field(object.before, "spec", "replicas").shown.number ?? null),
    launches: [
      { before, after: resource.action === "delete" ? undefined : after, redirected: true, pointer: undefined },
    ],
    tags: new Map([...tags.keys.map((key) => [key, tags.at(key)] as const), [TAG.disposable, disposableIn(spec)]]),
    termination,
  };
}

function classOf(pool: KubernetesObject): KubernetesObject | undefined {
  const name = field(pool.before, "spec", "template", "spec", "nodeClassRef", "name").text;
  return objectsBeside(pool, NODE_CLASS_KIND).get(name)?.[0];
}

function terminationOf(object: KubernetesObject): Termination | undefined {
  const { resource, kind } = object;
  const isPool = kind !== NODE_CLASS_KIND;
  if (isDeleted(object)) {
    const cause = `${destructionOf(resource, kind as string)}, which ${isPool ? "terminates" : "can't go before"} its nodes`;
    return { ...endsAll(cause), replaces: resource.action === "replace" };
  }
  if (resource.action !== "update" && resource.action !== "replace") return undefined;
  const drift = driftOf(object);
  if (!isPool || drift?.certain) return drift;
  const [scaleIn, doubts] = [scaleInOf(object), otherSpecChanges(object, SETTLED_IN_POOL)];
  const doubt =
    drift ??
    (doubts.length > 0
      ? mayEnd(`With the change of ${listed(doubts, "and")}, Karpenter may terminate nodes`)
      : undefined);
  return scaleIn && doubt && scaleIn.survivors !== 0 ? { ...scaleIn, survivors: null } : (scaleIn ?? doubt);
}

/** A static pool runs as many nodes as its `replicas`. */
function scaleInOf({ written, after }: KubernetesObject): Termination | undefined {
  const [old, next] = [written, after].map((body) => field(body, "spec", "replicas")) as [Value, Value];
  if (next.differsFrom(old) === false || (next.number ?? NaN) >= (old.number ?? NaN)) return undefined;
  if (old.shown.number === undefined || next.shown.number === undefined)
    return mayEnd("The pool's replicas change, so Karpenter may terminate nodes", false);
  const cause = `The pool scales in from ${old.number} to ${next.number}`;
  return { cause, certain: true, survivors: next.shown.number, replaces: false };
}

/** Karpenter replaces the nodes that no longer match their class, or their pool's template. */
function driftOf(object: KubernetesObject): Termination | undefined {
  const { kind } = object;
  const isPool = kind !== NODE_CLASS_KIND;
  const part = (body: Value): Value => (isPool ? field(body, "spec", "template") : body.at("spec"));
  const [old, next] = [part(object.written), part(object.after)];
  if (next.unknown || (old.exists && !next.exists)) return mayEnd(`Karpenter may replace the nodes of this ${kind}`);
  const changes = next
    .keysBeside(old)
    .filter((name) => !HARMLESS.includes(name))
    .map((name) => ({
      name,
      differs: (name === MAPPINGS ? mappingsDiffer : valuesDiffer)(old.at(name), next.at(name)),
    }))
    .filter(({ differs }) => differs !== false);
  if (changes.length === 0) return undefined;
  // A pool's new requirements, like a class's new selectors, end only the nodes that no longer meet them.
  const isSure = isPool
    ? next.differsFrom(old, ["requirements"]) === true
    : changes.some(({ name, differs }) => differs && !SELECTORS.test(name));
  const what = isPool
    ? "the template"
    : listed(
        changes.map(({ name }) => name),
        "and",
      );
  return isSure
    ? endsAll(`With the change of ${what}, Karpenter replaces every node`)
    : mayEnd(`With the change of ${what}, Karpenter may replace nodes`);
}

const valuesDiffer = (old: Value, next: Value): boolean | undefined => next.differsFrom(old);

/** Karpenter takes the mappings as a set. */
function mappingsDiffer(old: Value, next: Value): boolean | undefined {
  const isIn = (list: Value, each: Value): boolean => list.items.some((other) => each.differsFrom(other) === false);
  const isSame =
    !next.unknown && next.items.every((each) => isIn(old, each)) && old.items.every((each) => isIn(next, each));
  return isSame ? false : next.differsFrom(old);
}

const familyOf = (spec: Value): string | undefined =>
  spec.at("amiFamily").text ?? spec.at("amiSelectorTerms").at(0).at("alias").text?.split("@")[0];

/** A node that still runs has the class's present flags, or Karpenter would have replaced it. */
function launchOf(spec: Value): PlannedLaunch {
  const written = spec.at(MAPPINGS);
  const mappings = (written.hasItems ? written : new Value(defaultMappings(familyOf(spec)))).items;
  if (!spec.exists || written.unknown || mappings.some((mapping) => mapping.at("deviceName").unknown)) {
    return { gap: "The devices of its EC2NodeClass are not known until apply." };
  }
  const onEbs = mappings.filter((mapping) => mapping.at("ebs").exists);
  // An image has one root. Where two names could be it, neither may pass for a disposable one.
  const roots = onEbs.filter((mapping) => isRootDevice(mapping.at("deviceName").text ?? ""));
  const disks = onEbs.map((mapping) => diskOf(mapping, roots.length === 1 && roots[0] === mapping));
  return { disks: disks.some(({ root }) => root) ? disks : [IMAGE_ROOT, ...disks], firstVersion: true };
}

function diskOf(mapping: Value, root: boolean): Disk {
  const ebs = mapping.at("ebs");
  const size = ebs.at("volumeSize");
  const bytes = quantityBytes(size.text ?? "");
  return {
    ...UNSEEN,
    device: mapping.at("deviceName"),
    root,
    deleteOnTermination: ebs.at("deleteOnTermination"),
    size: bytes === undefined ? size : size.holding(wholeGiB(bytes)),
    type: ebs.at("volumeType"),
    iops: ebs.at("iops"),
    throughput: ebs.at("throughput"),
    encrypted: ebs.at("encrypted"),
    kmsKeyId: ebs.at("kmsKeyID"),
    snapshotId: ebs.at("snapshotID"),
  };
}

/** Without the tag, a node's own disks are the disposable ones: the root, and the kubelet's unless it is retained. */
function disposableIn(spec: Value): Value {
  const tags = spec.at("tags");
  if (tags.at(TAG.disposable).unknown || tags.keys.includes(TAG.disposable)) return tags.at(TAG.disposable);
  const mappings = spec.at(MAPPINGS).items;
  const devices = (matches: (mapping: Value) => boolean): string[] =>
    mappings.filter(matches).flatMap((mapping) => mapping.at("deviceName").text ?? []);
  const retained = devices((mapping) => mapping.at("ebs").at("deleteOnTermination").flag === false);
  const kubelets = [
    ...devices((mapping) => mapping.at("rootVolume").flag === true),
    ...(/^bottlerocket$/i.test(familyOf(spec) ?? "") ? [CONTAINER_DEVICE] : []),
  ];
  return new Value(formatDevices([ROOT, ...kubelets.filter((device) => !retained.includes(device))]));
}
