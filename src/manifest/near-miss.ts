import { API_VERSION } from "../spec/group";
import { error, type Problem, warning } from "../spec/problem";
import type { UnknownRecord } from "../text/parsed";
import { nearest } from "../text/suggest";
import { listed, quoted } from "../text/wording";
import type { Dialect } from "./dialect";
import { DIALECTS } from "./dialects";
import { IVOL } from "./dialects/ivol";
import { KOPS, KOPS_API_VERSIONS } from "./dialects/kops";
import { wrongKind } from "./envelope";

/** Reports a document whose kind or apiVersion looks like a misspelling of one that ivol reads, so that it is not skipped. */
export function nearMiss(document: UnknownRecord): Problem | undefined {
  const version = typeof document.apiVersion === "string" ? document.apiVersion : "";
  if (document.kind === "InstanceGroup") return wrongApiVersion(document, version);
  if (isOfAnotherProject(version, DIALECTS)) return undefined;
  // The key `kind` may itself be misspelt.
  const written = document.kind ?? Object.entries(document).find(([key]) => nearest(key, ["kind"]))?.[1];
  const kind = typeof written === "string" ? written.normalize("NFKC") : undefined;
  const meant = DIALECTS.map((dialect) => dialect.meantKind?.(version, kind)).find((each) => each !== undefined);
  return meant === undefined ? undefined : wrongKind(meant, document.kind);
}

function isOfAnotherProject(apiVersion: string, dialects: readonly Dialect[]): boolean {
  const known = dialects.flatMap(({ apiGroups }) => apiGroups);
  const [group = ""] = apiVersion.split("/");
  return group.includes(".") && !/ivol|kops/i.test(group) && nearest(group, known) === undefined;
}

function wrongApiVersion(document: UnknownRecord, version: string): Problem {
  const found = quoted(document.apiVersion);
  // Other projects have a kind of this name, under an API group of their own.
  if (isOfAnotherProject(version, [IVOL, KOPS])) {
    const message = `This InstanceGroup has the apiVersion ${found}, which is neither ivol's nor kops's, so it is skipped.`;
    return warning("api-version", ["apiVersion"], message, `If it is meant to be deployed, use ${API_VERSION}.`);
  }
  const fix = `Use ${listed([API_VERSION, ...KOPS_API_VERSIONS.slice(0, 2)], "or")}.`;
  return error("api-version", ["apiVersion"], `Expected an apiVersion of ivol or of kops; got ${found}.`, fix);
}
