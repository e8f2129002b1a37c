import type { IncomingMessage } from "node:http";
import { Agent, request as httpsRequest } from "node:https";
import { parseAllDocuments } from "yaml";
import { eventually } from "./servers";

/** A client certificate and its key in PEM, or a bearer token. */
export type Credentials = { cert: string; key: string } | { token: string };

const PATCH_TYPES = {
  json: "application/json-patch+json",
  merge: "application/merge-patch+json",
  apply: "application/apply-patch+yaml",
};

function contentType(method: string, path: string, body: unknown) {
  if (method !== "PATCH") return "application/json";
  if (Array.isArray(body)) return PATCH_TYPES.json;
  return path.includes("fieldManager=") ? PATCH_TYPES.apply : PATCH_TYPES.merge;
}

/** A small client of the Kubernetes API, which keeps its connections open. */
export function kubernetesClient(url: string, ca: string, admin: Credentials) {
  // An idle connection is closed before the server would close it, which could happen just as it is used again.
  const agent = new Agent({ keepAlive: true, timeout: 30_000, ca });

  /**
   * Any status is an answer. A string body is sent as it is. A PATCH is a JSON patch if the body is an array,
   * a server-side apply if the path has `fieldManager=`, and otherwise a merge patch.
   */
  async function request(method: string, path: string, body?: unknown, as: Credentials = admin) {
    const headers = {
      "content-type": contentType(method, path, body),
      ...("token" in as && { authorization: `Bearer ${as.token}` }),
    };
    const options = { method, agent, headers, ...("cert" in as && { cert: as.cert, key: as.key }) };
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      httpsRequest(url + path, options, resolve)
        .on("error", reject)
        .end(body === undefined || typeof body === "string" ? body : JSON.stringify(body)),
    );
    const text = Buffer.concat(await response.toArray()).toString();
    const status = response.statusCode!;
    return {
      status,
      ok: status < 300,
      body: response.headers["content-type"]?.includes("json") ? JSON.parse(text) : text,
      warnings: response.headersDistinct.warning ?? [],
    };
  }

  /** As `request`, but returns the body, and throws on a refusal. */
  async function must(method: string, path: string, body?: unknown, as?: Credentials) {
    const answer = await request(method, path, body, as);
    if (!answer.ok) throw new Error(`${method} ${path}: ${answer.status} ${answer.body.message ?? answer.body}`);
    return answer.body;
  }

  const kinds = new Map<string, { name: string; namespaced: boolean }>();

  /** Where objects like this one are created. It waits for the kind of a new CRD to be served. */
  async function collectionOf({ apiVersion, kind, metadata }) {
    const group = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
    const discover = async () =>
      (await must("GET", group)).resources.find((resource) => resource.kind === kind && !resource.name.includes("/"));
    const key = `${group}/${kind}`;
    if (!kinds.has(key)) kinds.set(key, await eventually(`the kind ${key}`, discover, 30));
    const { name, namespaced } = kinds.get(key)!;
    return `${group}${namespaced ? `/namespaces/${metadata?.namespace ?? "default"}` : ""}/${name}`;
  }

  /** Applies objects, or the documents of a YAML text, in order. An unknown field is an error. */
  async function apply(manifest: string | object, { dryRun = false, as = admin } = {}) {
    const objects =
      typeof manifest === "string" ? parseAllDocuments(manifest).map((document) => document.toJS()) : [manifest].flat();
    const query = `fieldManager=test&force=true&fieldValidation=Strict${dryRun ? "&dryRun=All" : ""}`;
    const applied: Awaited<ReturnType<typeof must>>[] = [];
    for (const object of objects.filter(Boolean)) {
      applied.push(await must("PATCH", `${await collectionOf(object)}/${object.metadata.name}?${query}`, object, as));
    }
    return applied;
  }

  return { request, must, get: (path: string) => must("GET", path), collectionOf, apply, close: () => agent.destroy() };
}
