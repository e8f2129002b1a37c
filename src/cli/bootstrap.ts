import { Option } from "commander";
import { clusterManifest } from "../bootstrap/cluster";
import { guestScript } from "../bootstrap/script";
import { taggingContext } from "../bootstrap/tagging";
import { metalk8sHosts } from "../manifest/dialects/metalk8s";
import { expectGroups, readSources } from "../manifest/files";
import { inInputOrder, parseManifests } from "../manifest/groups";
import type { Group } from "../spec/group";
import { UserError } from "../text/user-error";
import { listed, quoted } from "../text/wording";
import { EXIT, type Subcommand } from "./command";
import { FILES_ARGUMENT, remarkOn } from "./manifest-input";

interface Options {
  readonly group?: string;
  readonly node?: string;
  readonly kubernetes?: boolean;
}

export const command: Subcommand<Options> = {
  summary: "print the script that prepares a host's disks",
  description:
    "Prints the guest script of a group, or of a node's MetalK8s Volumes, to run as root on any Linux host. " +
    "Exits 1 if a manifest is invalid.",
  examples: [
    "ivol bootstrap groups.yaml --group db > prepare-disks.sh",
    "ivol bootstrap volumes.yaml classes.yaml --node node-1",
    "ivol bootstrap groups.yaml --kubernetes > cluster.yaml",
  ],
  configure: (declared) =>
    declared
      .argument(...FILES_ARGUMENT)
      .option("--group <name>", "the group, if there are several")
      .addOption(new Option("--node <name>", "the node whose MetalK8s Volumes to prepare").conflicts("group"))
      .option("--kubernetes", "print what the cluster needs instead: classes, RBAC and the admission policy"),

  async run(paths, { group, node, kubernetes }, io) {
    const sources = await readSources(paths, io.stdin);
    const manifests = parseManifests(sources);
    const allHosts = metalk8sHosts(manifests.documents);
    const hosts = allHosts.filter((host) => group === undefined && host.node === (node ?? host.node));
    // A Volume that names no node could be this node's.
    const problems = [
      ...(allHosts.length > 0 ? manifests : expectGroups(manifests, sources)).problems,
      ...allHosts.flatMap((host) => (host.node === "" || hosts.includes(host) ? host.problems : [])),
    ];
    if (!remarkOn(inInputOrder(problems, sources), io)) return EXIT.found;

    const nodes = allHosts.map((host): Group => ({ name: host.node, spec: host.spec }));
    const chosen = [
      ...(node === undefined ? named(manifests.groups, "group", group) : []),
      ...(group === undefined ? named(nodes, "node", node) : []),
    ];
    io.print((kubernetes ? clusterManifest(chosen) : scriptOf(onlyOne(chosen, nodes), nodes)).trimEnd());
    return EXIT.nothingFound;
  },
};

function named(candidates: readonly Group[], noun: "group" | "node", name: string | undefined): readonly Group[] {
  const found = candidates.filter((candidate) => candidate.name === (name ?? candidate.name));
  if (name === undefined || found.length > 0) return found;
  const names = candidates.map((candidate) => candidate.name).join(", ") || "none";
  throw new UserError(`The input has no ${noun} ${quoted(name)}. Its ${noun}s are: ${names}.`);
}

function onlyOne(chosen: readonly Group[], nodes: readonly Group[]): Group {
  if (chosen.length === 1 && chosen[0] !== undefined) return chosen[0];
  const flags = chosen.map((each) => `${nodes.includes(each) ? "--node" : "--group"} ${each.name}`);
  throw new UserError(`A script is for one group or node. Choose ${listed(flags, "or")}.`);
}

function scriptOf(group: Group, nodes: readonly Group[]): string {
  const { name, spec } = group;
  if (spec.volumes?.some((volume) => volume.persistent)) {
    throw new UserError(
      `${name} has persistent volumes, whose ids only Terraform knows. Each slot's script is in its instance's user data.`,
    );
  }
  // The script is not user data, so it holds the whole program, whatever its size and `guest.bucket`.
  const script = guestScript(spec, nodes.includes(group) ? { tagVolumes: false } : taggingContext(group));
  return script ?? `#!/bin/sh\n# ${name} has no disk to prepare and none to tag.`;
}
