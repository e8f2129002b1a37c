import { API_VERSION } from "../spec/group";
import { error, type Problem, warning } from "../spec/problem";
import type { UnknownRecord } from "../text/parsed";
import { nearest } from "../text/suggest";
import { listed, quoted } from "../text/wording";
import { DIALECTS } from "./dialects";
import { IVOL } from "./dialects/ivol";
import { KOPS, KOPS_API_VERSIONS } from "./dialects/kops";

/** The problem of a document that is so nearly one that we read that skipping it would be an accident. */
export function nearMiss(document: UnknownRecord): Problem | undefined {
  const version = typeof document.apiVersion === "string" ? document.apiVersion : "";
  if (document.kind === "InstanceGroup") return wrongApiVersion(document, version);
  if (
    isForeign(
      version,
      DIALECTS.flatMap(({ apiGroups }) => apiGroups),
    )
  )
    return undefined;
  // The key may be what is misspelt.
  const written = document.kind ?? Object.entries(document).find(([key]) => nearest(key, ["kind"]))?.[1];
  const kind = typeof written === "string" ? written.normalize("NFKC") : undefined;
  const meant = DIALECTS.map((dialect) => dialect.meantKind?.(version, kind)).find((each) => each !== undefined);
  if (meant === undefined) return undefined;
  return error(
    "kind",
    ["kind"],
    `Expected the kind ${meant}; got ${quoted(document.kind)}.`,
    `Write \`kind: ${meant}\`.`,
  );
}

function isForeign(apiVersion: string, known: readonly string[]): boolean {
  const [group = ""] = apiVersion.split("/");
  return group.includes(".") && !/ivol|kops/i.test(group) && nearest(group, known) === undefined;
}

function wrongApiVersion(document: UnknownRecord, version: string): Problem {
  const found = quoted(document.apiVersion);
  // Other projects have a kind of this name, under an API group of their own.
  if (isForeign(version, [...IVOL.apiGroups, ...KOPS.apiGroups])) {
    const message = `This InstanceGroup is of ${found}, not ours or kops's, so it is skipped.`;
    return warning("api-version", ["apiVersion"], message, `If it is meant to be deployed, use ${API_VERSION}.`);
  }
  const fix = `Use ${listed([API_VERSION, ...KOPS_API_VERSIONS.slice(0, 2)], "or")}.`;
  return error("api-version", ["apiVersion"], `Expected an apiVersion of ours or of kops; got ${found}.`, fix);
}
