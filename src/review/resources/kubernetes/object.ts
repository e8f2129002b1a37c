import { parseYaml } from "../../../input/yaml";
import { memoize } from "../../../text/memoize";
import { groupedBy } from "../../../text/order";
import { isDestroyed, type Plan, type Resource } from "../../plan/plan";
import { Value } from "../../plan/value";

/** A Kubernetes object, whichever provider and resource type declare it. */
export interface KubernetesObject {
  readonly resource: Resource;
  /** `undefined` if its YAML can't be read. */
  readonly kind: string | undefined;
  readonly name: string | undefined;
  readonly namespace: string;
  readonly before: Value;
  /** `before` as it was declared, without what the server has filled in. */
  readonly written: Value;
  readonly after: Value;
}

/** The kubernetes provider's own resource types, each of which also has a `_v1` twin. */
const KIND_OF_TYPE = new Map([
  ["kubernetes_persistent_volume_claim", "PersistentVolumeClaim"],
  ["kubernetes_persistent_volume", "PersistentVolume"],
  ["kubernetes_stateful_set", "StatefulSet"],
  ["kubernetes_storage_class", "StorageClass"],
  ["kubernetes_namespace", "Namespace"],
]);

export const OBJECT_TYPES = [
  ...[...KIND_OF_TYPE.keys()].flatMap((type) => [type, `${type}_v1`]),
  "kubernetes_manifest",
  "kubectl_manifest",
];

/** The provider's names that are more than Kubernetes's in snake case. */
const PROVIDER_NAMES = new Map([
  ["provisioner", "storage_provisioner"],
  ["volumeClaimTemplates", "volume_claim_template"],
]);

/** A field by Kubernetes's names, from a manifest or from the provider's blocks. */
export function field(object: Value, ...names: readonly string[]): Value {
  return names.reduce((value, name) => {
    const holder = value.hasItems ? value.at(0) : value;
    if (holder.at(name).exists) return holder.at(name);
    return holder.at(providerName(name));
  }, object);
}

function providerName(name: string): string {
  return PROVIDER_NAMES.get(name) ?? name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
}

/** The objects that a resource declares: one, or the items of a `List`. */
export const objectsOf = memoize((resource: Resource): KubernetesObject[] => {
  // What the server returned has the defaults that the manifest leaves out.
  const stored = resource.before.at("object");
  const [written, after] = [bodyOf(resource, resource.before), bodyOf(resource, resource.after)];
  if (!isList(written) && !isList(after))
    return [objectOf(resource, stored.at("kind").exists ? stored : written, written, after)];
  const successors = new Map(itemsOf(after).map((item) => [identityOf(item), item]));
  return itemsOf(written).map((item) => {
    const next = after.unknown ? after : successors.get(identityOf(item));
    const isDropped = next === undefined && (resource.action === "update" || resource.action === "replace");
    return objectOf(isDropped ? { ...resource, action: "delete" } : resource, item, item, next ?? Value.NONE);
  });
});

function objectOf(resource: Resource, before: Value, written: Value, after: Value): KubernetesObject {
  const namespace = resource.before.at("override_namespace").text ?? field(before, "metadata", "namespace").text;
  return {
    resource,
    kind: KIND_OF_TYPE.get(resource.type.replace(/_v1$/, "")) ?? before.at("kind").text,
    name: field(before, "metadata", "name").text,
    namespace: namespace ?? "default",
    before,
    written,
    after,
  };
}

function isList(body: Value): boolean {
  return (body.at("kind").text?.endsWith("List") ?? false) && body.at("items").hasItems;
}

function itemsOf(body: Value): Value[] {
  return isList(body) ? body.at("items").items.flatMap(itemsOf) : [body];
}

function identityOf(item: Value): string {
  const metadata = item.at("metadata");
  return JSON.stringify([item.at("kind").text, metadata.at("namespace").text ?? "default", metadata.at("name").text]);
}

/** The fields of an object's spec that change, or may, by Kubernetes's names, less the `settled` ones. */
export function otherSpecChanges({ written, after }: KubernetesObject, settled: readonly string[]): string[] {
  const [old, next] = [written, after].map((body) =>
    body.at("spec").hasItems ? body.block("spec") : body.at("spec"),
  ) as [Value, Value];
  const known = new Set(settled.flatMap((name) => [name, providerName(name)]));
  return next.keysBeside(old).filter((name) => !known.has(name) && next.at(name).differsFrom(old.at(name)) !== false);
}

function bodyOf({ type }: Resource, values: Value): Value {
  if (type === "kubernetes_manifest") return values.at("manifest");
  if (type !== "kubectl_manifest") return values;
  // The provider marks the body as sensitive, and offers it again with its secrets taken out.
  const text = values.at("yaml_body_parsed").text ? values.at("yaml_body_parsed") : values.at("yaml_body");
  const documents = yamlDocuments(text.text ?? "");
  return text.unknown ? text : text.holding(documents?.length === 1 ? documents[0] : undefined);
}

/** The documents that are not empty; `undefined` if one can't be read, or holds itself through an alias. */
export function yamlDocuments(text: string): unknown[] | undefined {
  const values = parseYaml(text).map((document) => ("value" in document ? document.value : undefined));
  try {
    JSON.stringify(values);
  } catch {
    return undefined;
  }
  return values.includes(undefined) ? undefined : values.filter((value) => value !== null);
}

const INDEX_KEYS = {
  name: ({ name }: KubernetesObject) => name,
  namespace: ({ namespace }: KubernetesObject) => namespace,
};

const objectsIn = memoize((plan: Plan) => {
  const existing = plan.resources.filter(({ type, action }) => action !== "create" && OBJECT_TYPES.includes(type));
  const byKind = groupedBy(existing.flatMap(objectsOf), ({ kind }) => kind);
  return memoize((kind) => memoize((by: keyof typeof INDEX_KEYS) => groupedBy(byKind.get(kind) ?? [], INDEX_KEYS[by])));
});

/** The existing objects of a kind in the same plan, by name or namespace. Another plan may be for another cluster. */
export function objectsBeside(
  { resource }: KubernetesObject,
  kind: string,
  by: keyof typeof INDEX_KEYS = "name",
): ReadonlyMap<string | undefined, KubernetesObject[]> {
  return objectsIn(resource.plan)(kind)(by);
}

/** Whether applying the plan deletes the object from its cluster. */
export function isDeleted({ resource }: KubernetesObject): boolean {
  return isDestroyed(resource) && !resource.before.at("apply_only").flag;
}
