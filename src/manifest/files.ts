import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type ByteStream, fileError, type InputKind, readSource, readSourceSync, type Source } from "../input/read";
import { error, hasErrors } from "../spec/problem";
import { byText } from "../text/order";
import { UserError } from "../text/user-error";
import { type Manifests, type ManifestSource, parseManifests } from "./groups";

const MANIFEST: InputKind = { noun: "a manifest", maxMegabytes: 16 };

/** Reads files, folders and `-`. */
export async function readSources(paths: readonly string[], stdin: ByteStream): Promise<ManifestSource[]> {
  const sources: ManifestSource[] = [];
  for (const file of manifestFiles(paths)) sources.push(marked(await readSource(file, MANIFEST, stdin), paths));
  return sources;
}

export const readManifestSync = (file: string): Source => readSourceSync(file, MANIFEST);

/** For constructs, which can't wait. Input with no group is a problem. */
export function readManifestsSync(paths: readonly string[]): Manifests {
  const sources = manifestFiles(paths).map((file) => marked(readManifestSync(file), paths));
  return expectGroups(parseManifests(sources), sources);
}

/** Words without which a file declares nothing that we read. */
const OURS =
  /InstanceGroup|EC2NodeClass|ClusterConfig|metalk8s|kops\.k8s\.io|kind:\W*(StorageClass|PersistentVolume)\b|rootVolume|deleteOnTermination|device:\W*dev\//i;

/** A folder of manifests may also hold a Helm chart, whose templates are not YAML yet and whose values are not ours. */
function marked(source: Source, named: readonly string[]): ManifestSource {
  const { name, text } = source;
  const isOfChart = text.includes("{{") || existsSync(join(dirname(name), "Chart.yaml"));
  return { ...source, isForeign: !named.includes(name) && isOfChart && !OURS.test(text) };
}

/** Adds an error if the input holds no group and nothing says why: deploying it would destroy every group. */
export function expectGroups(manifests: Manifests, sources: readonly Source[]): Manifests {
  if (manifests.groups.length > 0 || hasErrors(manifests.problems)) return manifests;
  const message = `There is no InstanceGroup in ${sources.length === 1 ? "this file" : `any of these ${sources.length} files`}.`;
  const fix =
    "A group has `apiVersion: ivol.dev/v1alpha1`, or kops's, and `kind: InstanceGroup`. Only `validate` and `show` read an EC2NodeClass or eksctl's node groups.";
  const problem = { ...error("no-groups", [], message, fix), file: sources[0]?.name ?? "", line: 1, column: 1 };
  return { ...manifests, problems: [...manifests.problems, problem] };
}

/** The files that the paths name: each once, however often it is named. */
function manifestFiles(paths: readonly string[]): string[] {
  const files = paths.flatMap((path) => {
    try {
      if (path === "-" || !statSync(path).isDirectory()) return [path];
      const found = filesBelow(path);
      if (found.length > 0) return found;
      throw new UserError(`The folder ${path} has no .yaml, .yml or .json file. Check the path.`);
    } catch (fault) {
      throw fileError(fault, "read", path);
    }
  });
  return [...new Map(files.map((file) => [resolve(file), file])).values()];
}

/** Hidden entries and the output of tools are passed over. Links to folders are not followed, so there is no loop. */
function filesBelow(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !/^\.|^node_modules$|^cdktf\.out$|\.tf\.json$/.test(name))
    .sort((a, b) => byText(a.name, b.name))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? filesBelow(path) : /\.(ya?ml|json)$/i.test(entry.name) ? [path] : [];
    });
}
