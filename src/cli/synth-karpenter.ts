/** `ivol synth --as karpenter`: the file of EC2NodeClasses, and the policies that their nodes need. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { noLongerRetained, replacementWarnings } from "../karpenter/changes";
import { nodeClassOf } from "../karpenter/node-class";
import { parseDocuments } from "../manifest/documents";
import { readManifestSync } from "../manifest/files";
import type { ManifestGroup } from "../manifest/groups";
import type { LocatedProblem } from "../manifest/located-problem";
import { jsonText } from "../report/json";
import { printable } from "../report/terminal";
import { hasErrors } from "../spec/problem";
import { type UnknownRecord, valueAt } from "../text/parsed";
import { UserError } from "../text/user-error";
import { droppedGroups, refuseDrops } from "./synth-drops";

export const CLASSES_FILE = "ec2nodeclasses.yaml";
const HEADER = "# Written by `ivol synth`, which replaces this file.";

/** An IAM policy that the user must add to the nodes' role, which `synth` does not create. */
export interface NodePolicy {
  readonly group: string;
  readonly role: string | null;
  readonly instanceProfile: string | null;
  readonly document: object;
}

export function nodeClassesFile(
  groups: readonly ManifestGroup[],
  { out, nodeRole, drop }: { readonly out: string; readonly nodeRole?: string; readonly drop?: readonly string[] },
): { text?: string; problems: LocatedProblem[]; policies?: NodePolicy[] } {
  const file = join(out, CLASSES_FILE);
  const earlier = earlierClasses(file);
  const results = groups.map((group) => ({ group, ...nodeClassOf(group, groups, nodeRole) }));
  const problems = results.flatMap(({ group, nodeClass, problems }) =>
    [...problems, ...(nodeClass ? replacementWarnings(group, nodeClass, earlier.get(group.name)) : [])].map(
      group.locate,
    ),
  );
  if (hasErrors(problems)) return { problems };

  const classes = results.flatMap(({ nodeClass }) => nodeClass ?? []);
  const unretained = classes.flatMap((nodeClass) =>
    noLongerRetained(nodeClass, earlier.get(nodeClass.name)).map((device) => ({
      name: `retention:${nodeClass.name}`,
      reason:
        `Its class ${nodeClass.name} retains ${device}, but the new class would delete that volume when a node terminates. ` +
        "To keep it, set deleteOnTermination: false on the volume, or rootVolumeDeleteOnTermination: false for the root.",
    })),
  );
  const consequence = "A tool that prunes, such as Argo CD or Flux, would delete that class from the cluster.";
  refuseDrops(file, [...droppedGroups([...earlier.keys()], groups, consequence), ...unretained], drop);
  // kubectl reads YAML 1.1, in which a bare `no` or `on` is a boolean.
  const style = { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false } as const;
  return {
    text: `${HEADER}\n${classes.map(({ object }) => stringify(object, style)).join("---\n")}`,
    problems,
    policies: classes.flatMap(({ name, identity, policy }) =>
      policy ? { group: name, role: null, instanceProfile: null, ...identity, document: policy } : [],
    ),
  };
}

/** The classes in the file, by name. People give their own files this name too, so one without our header is refused. */
function earlierClasses(file: string): Map<string, UnknownRecord> {
  if (!existsSync(file)) return new Map();
  const source = readManifestSync(file);
  if (source.text.trim() !== "" && !source.text.includes(HEADER)) {
    throw new UserError(
      `${file} was not written by \`ivol synth\`, so it was not overwritten. Move the file, or pass another folder as --out.`,
    );
  }
  const { documents, problems } = parseDocuments(source);
  const [fault] = problems;
  if (fault)
    throw new UserError(
      `${file}:${fault.line} can't be read, so the file was not replaced. ${fault.message} Repair the file, or delete it.`,
    );
  return new Map(documents.map(({ value }) => [String(valueAt(value, "metadata", "name")), value]));
}

export function policyText({ group, role, instanceProfile, document }: NodePolicy): string {
  const holder = role === null ? `the role of the instance profile ${instanceProfile}` : `the role ${role}`;
  return `${printable(`For ${group}, add this policy to ${holder}:`)}\n${jsonText(document)}`;
}
