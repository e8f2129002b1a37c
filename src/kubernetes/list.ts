import { jsonStart, printedJson, refuseFailure } from "../input/printed-json";
import type { InputKind, Source } from "../input/read";
import { isRecord, type UnknownRecord, valueAt } from "../text/parsed";
import { UserError } from "../text/user-error";

/** Just under the longest string that Node can hold. */
export const KUBERNETES_LIST: InputKind = { noun: "a list of Kubernetes objects", maxMegabytes: 500 };

/** Parsing YAML takes about a hundred times its size in memory. */
const MAX_YAML_MEGABYTES = 16;
const YAML_START = /^(?:---|(?:- )?(?:apiVersion|kind|items|metadata|spec):)/m;
/** What kubectl writes to standard error, and the prompt or Markdown fence that people copy along. */
const REMARK = /^(?:Warning:|[IWE]\d{4} |No resources found|\$ |```).*/gm;

/**
 * The objects in the output of `kubectl get -o json` or `-o yaml`: lists or single objects, in one document or
 * several. Each has a `kind`; nothing else of it is checked. Messages name `command` as the way to get a good file.
 */
export async function kubernetesObjects(source: Source, command: string): Promise<UnknownRecord[]> {
  const refuse = (fault: string): never => {
    throw new UserError(`${source.name} ${fault}. Expected the output of \`${command}\`.`);
  };
  if (!/\S/.test(source.text)) refuse("is empty");
  const documents = isJson(source.text) ? printedJson(source) : await yamlDocuments(source, refuse);
  if (documents.length === 0) refuse("holds no document");
  const objects: UnknownRecord[] = [];
  for (const document of documents) collect(document, objects, refuse);
  return objects;
}

/** YAML may hold a line of JSON, in the annotation that `kubectl apply` leaves. */
function isJson(text: string): boolean {
  const start = jsonStart(text);
  return start >= 0 && !YAML_START.test(text.slice(0, start));
}

async function yamlDocuments(source: Source, refuse: (fault: string) => never): Promise<unknown[]> {
  const { name, text } = source;
  if (/^(?:--- )?(?:RAW STORAGE|GLOBAL|POOLS)(?::| ---)/m.test(text)) refuse("is a report from Ceph");
  refuseFailure(source);
  if (!YAML_START.test(text))
    refuse(/^(?:NAMESPACE +)?NAME {2}/m.test(text) ? "is kubectl's table" : "has no Kubernetes object in JSON or YAML");
  if (text.length > MAX_YAML_MEGABYTES * 2 ** 20) {
    refuse(`is larger than ${MAX_YAML_MEGABYTES} MB, the limit for YAML; JSON may be far larger`);
  }
  const { parseAllDocuments } = await import("yaml");
  const withoutRemarks = text.replace(/\r\n?/g, "\n").replace(REMARK, "");
  return parseAllDocuments(withoutRemarks, { merge: true, logLevel: "silent" }).flatMap((document) => {
    const [error] = document.errors;
    if (error !== undefined) {
      const cause = error.message.replace(/ at line \d[^]*/, "");
      const advice = error.code === "DUPLICATE_KEY" ? "Put `---` between documents." : "Is it cut off, or edited?";
      throw new UserError(`${name}:${error.linePos?.[0].line ?? 1}: this is not valid YAML (${cause}). ${advice}`);
    }
    try {
      const value: unknown = document.toJS();
      return value === null ? [] : [value];
    } catch (fault) {
      return refuse(`is not valid YAML (${(fault as Error).message})`);
    }
  });
}

function collect(document: unknown, objects: UnknownRecord[], refuse: (fault: string) => never): void {
  const kind = valueAt(document, "kind");
  const isList = typeof kind === "string" && kind.endsWith("List");
  // `jq .items` leaves a bare array, and the API server has `null` for an empty list.
  const items = isList ? valueAt(document, "items") : Array.isArray(document) ? document : [document];
  if (items !== null && !Array.isArray(items)) return refuse("has a list without `items`");
  if (valueAt(document, "metadata", "continue")) refuse("is only one page of a longer list");
  // The API server's own lists name their items' kind once, in their own.
  const itemKind = isList ? kind.slice(0, -"List".length) : "";
  for (const item of (items ?? []) as unknown[]) {
    if (!isRecord(item)) return refuse("holds something that is not a Kubernetes object");
    if (item.kind === "Status" && item.status === "Failure") refuse(`is an error: ${String(item.message)}`);
    if (typeof item.kind === "string" && item.items === undefined) objects.push(item);
    else if (item.kind === "List") collect(item, objects, refuse);
    else if (itemKind !== "") objects.push({ ...item, kind: itemKind });
    else refuse(whyNoObject(item));
  }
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
