import { basename, extname } from "node:path";
import { VOLUME_SET } from "../../spec/disks/fields";
import { API, API_VERSION, GROUP_SPEC } from "../../spec/group";
import { isRecord } from "../../text/parsed";
import { nearest } from "../../text/suggest";
import type { Dialect, Draft } from "../dialect";
import type { ManifestDocument } from "../documents";
import { envelopeProblems, identityOf, withoutNulls } from "../envelope";

export const IVOL: Dialect = {
  apiGroups: [API.group],
  owns: ({ apiVersion, kind }) => apiVersion === API_VERSION && kind === "InstanceGroup",
  meantKind: (apiVersion, kind = "") =>
    apiVersion.startsWith("ivol.dev/") ? "InstanceGroup" : nearest(kind, ["InstanceGroup"]),
  groups: (documents) => ({ drafts: documents.map(draftOf) }),
};

/** A piece of a manifest of ours, as docs show them: a `spec`, or its fields, with no apiVersion and no kind. */
export const FRAGMENT: Dialect = {
  apiGroups: [],
  owns: (document) =>
    document.kind === undefined && document.apiVersion === undefined && [document.spec, document].some(hasVolumeField),
  groups: (documents) => ({ drafts: documents.map(fragmentDraft) }),
};

function draftOf(document: ManifestDocument): Draft {
  return {
    ...identityOf(document, "ivol.dev/cluster"),
    spec: withoutNulls(GROUP_SPEC, document.value.spec ?? {}),
    problems: envelopeProblems(document.value, () => true),
    translate: (problem) => ({ ...problem, path: ["spec", ...problem.path] }),
  };
}

function fragmentDraft(document: ManifestDocument): Draft {
  const [draft, name] = [draftOf(document), nameOfFile(document.file)];
  if (hasVolumeField(document.value.spec)) return { ...draft, name: draft.name ?? name };
  const spec = withoutNulls(GROUP_SPEC, document.value);
  return { ...draft, name, cluster: undefined, spec, problems: [], translate: (problem) => problem };
}

function hasVolumeField(spec: unknown): boolean {
  const fields = [...Object.keys(VOLUME_SET.fields), "volumeMounts", "localVolumes"];
  return (
    isRecord(spec) && Object.keys(spec).some((name) => /^rootVolume/i.test(name) || nearest(name, fields) !== undefined)
  );
}

function nameOfFile(file: string): string {
  return (
    basename(file, extname(file))
      .replace(/[^A-Za-z0-9]+/g, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 63) || "fragment"
  );
}
