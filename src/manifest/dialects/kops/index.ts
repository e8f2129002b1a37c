import { lacksInstanceStore } from "../../../aws/instance-store";
import { isSubnetId } from "../../../aws/subnets";
import type { ObjectField } from "../../../spec/field-kinds";
import { GROUP_SPEC } from "../../../spec/group";
import { error, formatPath, type Path, type Problem, unknownField, warning } from "../../../spec/problem";
import { suggestField } from "../../../spec/suggest-field";
import { isRecord, type UnknownRecord, valueAt } from "../../../text/parsed";
import { nearest } from "../../../text/suggest";
import { listed, quoted } from "../../../text/wording";
import type { Dialect, Draft } from "../../dialect";
import type { ManifestDocument } from "../../documents";
import { envelopeProblems, identityOf, isAboutVolumes, withoutNulls } from "../../envelope";
import type { LocatedProblem } from "../../located-problem";
import { kopsCluster, type KopsCluster } from "./cluster";
import { applySilentFixes } from "./silent-fixes";

export const KOPS_API_VERSIONS = [
  "kops.k8s.io/v1alpha2",
  "kops.k8s.io/v1alpha3",
  "kops/v1alpha2",
  "v1alpha2",
  "v1alpha3",
];

/** The fields of v1alpha3's `rootVolume`. */
const NESTED_ROOT = [
  "size",
  "type",
  "iops",
  "throughput",
  "encryption",
  "encryptionKey",
  "optimization",
  "deleteOnTermination",
];
const flatName = (nested: string): string => `rootVolume${nested.charAt(0).toUpperCase()}${nested.slice(1)}`;

/** kops has `taints` of its own, which are no slip for those under `eks`. */
const KOPS_SPEC: ObjectField = {
  ...GROUP_SPEC,
  fields: Object.fromEntries(Object.entries(GROUP_SPEC.fields).filter(([name]) => name !== "eks")),
};

/** Where kops has more fields than we do. Within a volume or a mount it has none, so there any other is an error. */
const OPEN_OBJECTS = ["iam", "instanceMetadata", "mixedInstancesPolicy"];

const CAVEAT =
  "A kops manifest brings no step to join a cluster: kops adds its own at deploy time. These instances boot with " +
  "their disks and join nothing, unless additionalUserData does it.";

const KARPENTER = warning(
  "kops-karpenter",
  ["spec", "manager"],
  "Karpenter launches this group's instances, with no Auto Scaling group, so it is skipped.",
  "Declare its volumes in Karpenter's EC2NodeClass.",
);

/** kops's InstanceGroups, each with what its Cluster document adds if that is among the input. */
export const KOPS: Dialect = {
  apiGroups: ["kops.k8s.io"],
  owns: ({ apiVersion, kind }) =>
    KOPS_API_VERSIONS.includes(apiVersion as string) && (kind === "InstanceGroup" || kind === "Cluster"),
  meantKind(apiVersion, kind) {
    if (!KOPS_API_VERSIONS.includes(apiVersion)) return undefined;
    return kind === undefined ? "InstanceGroup" : nearest(kind, ["Cluster"]);
  },
  groups(documents, defaultCluster) {
    const clusters = documents.flatMap(({ value }) => (value.kind === "Cluster" ? [kopsCluster(value)] : []));
    const groups = documents.filter(({ value }) => value.kind === "InstanceGroup");
    const [drafts, skipped]: [KopsDraft[], LocatedProblem[]] = [[], []];
    for (const document of groups) {
      const cluster = clusterOf(document, clusters);
      const reason = reasonToSkip(document, cluster);
      if (reason === undefined) drafts.push(draftOf(document, cluster, defaultCluster));
      else skipped.push(document.locate(reason));
    }
    return { drafts, notes: [...skipped, ...ignoredFields(drafts)] };
  },
};

function clusterOf(document: ManifestDocument, clusters: readonly KopsCluster[]): KopsCluster | undefined {
  const { cluster: label } = identityOf(document, "kops.k8s.io/cluster");
  return label === undefined && clusters.length === 1 ? clusters[0] : clusters.find(({ name }) => name === label);
}

function reasonToSkip({ value }: ManifestDocument, cluster: KopsCluster | undefined): Problem | undefined {
  if (cluster !== undefined && cluster.cloud.toLowerCase() !== "aws") {
    const message = `This group's cluster runs on ${quoted(cluster.cloud)} and has no EBS volumes, so the group is skipped.`;
    return warning("kops-other-cloud", ["metadata", "name"], message, "ivol reads only groups on AWS.");
  }
  return valueAt(value, "spec", "manager") === "Karpenter" ? KARPENTER : undefined;
}

/** `ignored` has the paths, from the document, of the fields that are outside our job. */
type KopsDraft = Draft & { readonly ignored: readonly Path[] };

/** One warning for the whole input, at the first field that was ignored. */
function ignoredFields(drafts: readonly KopsDraft[]): LocatedProblem[] {
  const first = drafts.find(({ ignored }) => ignored.length > 0);
  const names = new Set(drafts.flatMap(({ ignored }) => ignored.map((path) => formatPath(path.slice(1)))));
  const message = `These kops fields are ignored: ${listed([...names].sort(), "and")}.`;
  const fix = "If the instances depend on one, arrange for it yourself.";
  return first ? [first.document.locate(warning("kops-ignored", first.ignored[0] ?? [], message, fix))] : [];
}

function draftOf(document: ManifestDocument, cluster: KopsCluster | undefined, defaultCluster?: string): KopsDraft {
  const { value } = document;
  const { cluster: label, ...named } = identityOf(document, "kops.k8s.io/cluster");
  const identity = { ...named, cluster: label ?? cluster?.name, region: cluster?.region, caveat: CAVEAT };
  const { flat, nested, problems: rootProblems } = flattenRoot(withV1alpha2Names(value.spec ?? {}));
  const spec = withoutNulls(GROUP_SPEC, flat);
  const translate = (problem: Problem): Problem => inKopsTerms(problem, nested, spec);
  const problems = envelopeProblems(value, isAboutVolumes);
  if (!isRecord(spec)) return { ...identity, spec, ignored: [], problems, translate };

  const ignored = [
    ...dropForeignFields(spec, KOPS_SPEC, ["spec"]),
    ...OPEN_OBJECTS.flatMap((name) =>
      dropForeignFields(spec[name], GROUP_SPEC.fields[name] as ObjectField, ["spec", name]),
    ),
  ];
  const found = [
    ...rootProblems,
    ...applySilentFixes(spec),
    ...resolveSubnets(spec, identity.cluster ?? defaultCluster, cluster),
    ...(cluster === undefined ? [] : inheritFromCluster(spec, cluster)),
  ];
  fillInKopsDefaults(spec);
  return { ...identity, spec, ignored, problems: [...problems, ...found.map(translate)], translate };
}

function inKopsTerms(problem: Problem, nested: ReadonlyMap<unknown, string>, spec: unknown): Problem {
  const [first, ...rest] = problem.path;
  const inRoot = nested.get(first);
  const path = inRoot === undefined ? ["spec", ...problem.path] : ["spec", "rootVolume", inRoot, ...rest];
  if (problem.rule !== "mount-without-volume") return { ...problem, path };
  const types = [valueAt(spec, "mixedInstancesPolicy", "instances") ?? valueAt(spec, "machineType")].flat();
  const fix =
    types.length > 0 && types.every((type) => typeof type === "string" && lacksInstanceStore(type))
      ? `${problem.fix} There is no instance store on ${listed(types as string[], "or")}.`
      : `That is fine for an instance-store disk. Otherwise: ${problem.fix}`;
  return { ...problem, path, severity: "warning", fix };
}

/** v1alpha3 writes three initialisms in capitals. */
function withV1alpha2Names(spec: unknown): unknown {
  if (!isRecord(spec)) return spec;
  const { associatePublicIP, rootVolumeIOPS, ...rest } = spec;
  const balancers = spec.externalLoadBalancers;
  const externalLoadBalancers = Array.isArray(balancers) ? balancers.map(withTargetGroupArn) : balancers;
  return { associatePublicIp: associatePublicIP, rootVolumeIops: rootVolumeIOPS, ...rest, externalLoadBalancers };
}

function withTargetGroupArn(balancer: unknown): unknown {
  if (!isRecord(balancer)) return balancer;
  const { targetGroupARN, ...rest } = balancer;
  return { targetGroupArn: targetGroupARN, ...rest };
}

/** `nested` leads from each flat name back to the one that was written. */
function flattenRoot(spec: unknown): { flat: unknown; nested: Map<string, string>; problems: Problem[] } {
  const nested = new Map<string, string>();
  const problems: Problem[] = [];
  if (!isRecord(spec) || !(isRecord(spec.rootVolume) || spec.rootVolume === null))
    return { flat: spec, nested, problems };
  const { rootVolume, ...flat } = spec;
  for (const [name, value] of Object.entries(rootVolume ?? {})) {
    const path = ["rootVolume", name];
    if (!NESTED_ROOT.includes(name)) {
      const known = Object.fromEntries(NESTED_ROOT.map((each) => [each, GROUP_SPEC]));
      const fix =
        suggestField(name, { ...GROUP_SPEC, fields: known }) ?? `The fields here are ${listed(NESTED_ROOT, "and")}.`;
      problems.push(unknownField(path, fix));
    } else if (flat[flatName(name)] !== undefined) {
      problems.push(error("duplicate-key", path, `This is also set as ${flatName(name)}.`, "Remove one of the two."));
    } else {
      flat[flatName(name)] = value;
      nested.set(flatName(name), name);
    }
  }
  return { flat, nested, problems };
}

/** Removes the fields that are outside our job. A near miss of one of ours stays, for the checks to refuse. */
function dropForeignFields(holder: unknown, field: ObjectField, path: Path): Path[] {
  if (!isRecord(holder)) return [];
  const isForeign = (name: string): boolean =>
    !Object.hasOwn(field.fields, name) && !isAboutVolumes(name) && suggestField(name, field) === undefined;
  return Object.keys(holder)
    .filter(isForeign)
    .map((name) => {
      delete holder[name];
      return [...path, name];
    });
}

/** kops lists subnets by their names in the Cluster document. One with no id there has the Name tag `SUBNET.CLUSTER`. */
function resolveSubnets(spec: UnknownRecord, clusterName: unknown, cluster: KopsCluster | undefined): Problem[] {
  if (!Array.isArray(spec.subnets)) return [];
  const problems: Problem[] = [];
  spec.subnets = spec.subnets.map((name: unknown, index) => {
    if (typeof name !== "string" || (!cluster?.subnets.has(name) && isSubnetId(name))) return name;
    if (cluster !== undefined && cluster.subnets.size > 0 && !cluster.subnets.has(name)) {
      const names = [...cluster.subnets.keys()];
      const fix = `Use ${nearest(name, names) ?? listed(names, "or")}, or add it to the Cluster.`;
      problems.push(
        error("kops-subnet", ["subnets", index], `The Cluster document has no subnet ${quoted(name)}.`, fix),
      );
    }
    return cluster?.subnets.get(name) ?? (typeof clusterName === "string" ? `${name}.${clusterName}` : name);
  });
  return problems;
}

function fillInKopsDefaults(spec: UnknownRecord): void {
  if (spec.slots === undefined) {
    const size = (spec.role ?? "Node") === "Node" ? 2 : 1;
    spec.minSize ??= typeof spec.maxSize === "number" ? Math.max(0, Math.min(size, spec.maxSize)) : size;
    spec.maxSize ??= typeof spec.minSize === "number" ? Math.max(size, spec.minSize) : size;
  }
  for (const volume of Array.isArray(spec.volumes) ? spec.volumes.filter(isRecord) : []) {
    if (volume.persistent !== true && volume.deleteOnTermination === undefined) volume.deleteOnTermination = true;
  }
  // Old manifests list several types here, of which kops launches the first.
  if (typeof spec.machineType === "string") spec.machineType = spec.machineType.split(",")[0]?.trim();
}

function inheritFromCluster(spec: UnknownRecord, cluster: KopsCluster): Problem[] {
  const { cloudLabels = {}, iam = {} } = spec;
  const { permissionsBoundary } = cluster;
  if (isRecord(cloudLabels)) spec.cloudLabels = { ...cluster.cloudLabels, ...cloudLabels };
  spec.sshKeyName ??= cluster.sshKeyName;
  if (permissionsBoundary === undefined || !isRecord(iam) || (iam.profile ?? iam.permissionsBoundary) !== undefined)
    return [];
  if (/^arn:[-a-z]+:iam::\w+:policy\//.test(permissionsBoundary)) {
    spec.iam = { ...iam, permissionsBoundary };
    return [];
  }
  const message = `The Cluster's permissionsBoundary is not a policy's ARN, so this group's role gets none; got ${quoted(permissionsBoundary)}.`;
  return [warning("kops-ignored", ["iam"], message, "Write it like arn:aws:iam::111122223333:policy/name.")];
}
