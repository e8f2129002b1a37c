import { withPlainLines } from "../input/decode";
import { positionsIn } from "../input/position";
import { printedJson, startsWithJson } from "../input/printed-json";
import type { InputKind, Source } from "../input/read";
import { isFailure, isRemark, refuseFailure, unreadLine } from "../input/remarks";
import { parseYaml } from "../input/yaml";
import { MAX_DEPTH } from "../input/yaml/document";
import { isRecord, type UnknownRecord, valueAt } from "../text/parsed";
import { UserError } from "../text/user-error";
import { quoted } from "../text/wording";

/** Just under the longest string that Node can hold. */
export const KUBERNETES_LIST: InputKind = { noun: "a list of Kubernetes objects", maxMegabytes: 500 };

/** Parsing YAML takes about 25 times its size in memory. */
const MAX_YAML_MEGABYTES = 16;
const YAML_START = /^(?:---(?! [A-Z ]+ ---)|(?:- )?(?:apiVersion|kind|items|metadata|spec):)/m;
/** How a line that is not indented starts in a Kubernetes object or list. */
const YAML_LINE = /^(?:---|\.\.\.|[-#%{}[\]]|["']?[a-z]\w*["']? *:)/i;
/** Other kinds are passed over, so a misspelling of one of these, or its short name, would hide its object. */
const KINDS_READ = { PersistentVolume: "pv", PersistentVolumeClaim: "pvc", StorageClass: "sc", Node: "no" };
const LIST_FIELDS = ["apiVersion", "kind", "metadata", "items"];

/**
 * The objects in the output of `kubectl get -o json` or `-o yaml`: lists or single objects, in one document or
 * several. Each has a `kind`; nothing else of it is checked. Messages name `command` as the way to get a good file.
 */
export function kubernetesObjects(source: Source, command: string): UnknownRecord[] {
  const refuse = (fault: string): never => {
    throw new UserError(`${source.name} ${fault}. Expected the output of \`${command}\`.`);
  };
  if (!/\S/.test(source.text)) refuse("is empty");
  const documents = isYaml(source.text) ? yamlDocuments(source, refuse) : printedJson(source);
  if (documents.length === 0) refuse(whyNoDocument(source));
  const objects: UnknownRecord[] = [];
  for (const document of documents) collect(document, objects, refuse);
  for (const kind of new Set(objects.map((object) => String(object.kind)))) {
    const letters = kind.normalize("NFKC").replace(/\W/g, "").toLowerCase();
    const [meant = kind] =
      Object.entries(KINDS_READ).find(([name, short]) => [name.toLowerCase(), short].includes(letters)) ?? [];
    if (meant !== kind) refuse(`has the kind ${quoted(kind)}, where \`${meant}\` belongs`);
  }
  return objects;
}

/** YAML may hold a line of JSON, in the annotation that `kubectl apply` leaves. */
function isYaml(text: string): boolean {
  return !startsWithJson(text) && YAML_START.test(withPlainLines(text));
}

function whyNoDocument(source: Source): string {
  const { text } = source;
  refuseFailure(source);
  if (/^(?:--- )?(?:RAW STORAGE|GLOBAL|POOLS)(?::| ---)/m.test(text)) return "is a report from Ceph";
  if (/^(?:NAMESPACE +)?NAME {2}/m.test(text)) return "is kubectl's table";
  return YAML_START.test(text) ? "holds no document" : "has no Kubernetes object in JSON or YAML";
}

function yamlDocuments({ name, text: saved }: Source, refuse: (fault: string) => never): unknown[] {
  if (saved.length > MAX_YAML_MEGABYTES * 2 ** 20) {
    refuse(`is larger than ${MAX_YAML_MEGABYTES} MB, the limit for YAML; JSON may be far larger`);
  }
  const source = { name, text: withPlainLines(saved) };
  // YAML would take many a log line for one more field.
  const text = source.text.replace(/^[^\s-].*/gm, (line, offset: number) => {
    if (isRemark(line)) return "";
    if (YAML_LINE.test(line) && (line.startsWith("#") || !isFailure(line))) return line;
    throw unreadLine(source, offset);
  });
  return parseYaml(text).flatMap((document) => {
    if ("value" in document) return document.value === null ? [] : [document.value];
    const { kind, reason, offset } = document.fault;
    const advice = kind === "duplicate-key" ? "Put `---` between documents." : "Is it cut off, or edited?";
    throw new UserError(`${name}:${positionsIn(text)(offset).line}: this can't be read as YAML (${reason}). ${advice}`);
  });
}

function collect(document: unknown, objects: UnknownRecord[], refuse: (fault: string) => never, depth = 0): void {
  if (depth > MAX_DEPTH) refuse(`has lists within lists more than ${MAX_DEPTH} deep`);
  const kind = valueAt(document, "kind");
  const isList = typeof kind === "string" && kind.endsWith("List");
  // `jq .items` leaves a bare array, and the API server has `null` for an empty list.
  const items = isList ? valueAt(document, "items") : Array.isArray(document) ? document : [document];
  if (items !== null && !Array.isArray(items)) return refuse("has a list without `items`");
  if (valueAt(document, "metadata", "continue")) refuse("is only one page of a longer list");
  const unread = isRecord(document)
    ? Object.keys(document).find((field) => isUnread(document, field, isList))
    : undefined;
  if (unread !== undefined) refuse(`has a field ${quoted(unread)}, which Kubernetes does not put there`);
  // The API server's own lists name their items' kind once, in their own.
  const itemKind = isList ? kind.slice(0, -"List".length) : "";
  for (const item of (items ?? []) as unknown[]) {
    if (!isRecord(item)) return refuse("holds something that is not a Kubernetes object");
    if (item.kind === "Status" && item.status === "Failure") refuse(`is an error: ${String(item.message)}`);
    if (typeof item.kind === "string" && item.items === undefined) objects.push(item);
    else if (item.kind === "List") collect(item, objects, refuse, depth + 1);
    else if (itemKind !== "") objects.push({ ...item, kind: itemKind });
    else refuse(whyNoObject(item));
  }
}

/** Behind a log prefix such as `stdout: `, a second list is valid YAML: one more field of the document before it. */
function isUnread(document: UnknownRecord, field: string, isList: boolean): boolean {
  if (isList) return !LIST_FIELDS.includes(field);
  const [inner] = field === "items" ? [] : [document[field]].flat();
  if (typeof inner === "string") return /"(?:items|spec)"/.test(inner);
  return (valueAt(inner, "items") ?? valueAt(inner, "spec")) !== undefined;
}

function whyNoObject(item: UnknownRecord): string {
  const { kind } = item;
  if ("items" in item && typeof kind === "string" && !"List".startsWith(kind)) {
    return `has \`items\` under the kind ${JSON.stringify(kind.slice(0, 60))}, where \`List\` belongs`;
  }
  // kubectl sorts keys, so a list's `kind` follows its items. Cut-off YAML is often valid, and this is its only sign.
  if ("items" in item) return "is cut off: `kind: List` is missing after its items";
  if ("pools" in item || "pool_name" in item) return "is a report from Ceph";
  return "holds an object with no `kind`";
}
