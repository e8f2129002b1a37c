import { InvalidArgumentError, Option } from "commander";
import { Document, isMap, visit } from "yaml";
import { findGroup } from "../account/import/find";
import { importGroup } from "../account/import/group";
import type { Import } from "../account/import/imported";
import { removedBlocks, STATE_FILE } from "../account/import/removed-blocks";
import { findServers } from "../account/import/servers";
import { importServers } from "../account/import/slots";
import { INSTANCE_ID } from "../aws/identifiers";
import { readSource } from "../input/read";
import { parseManifests } from "../manifest/groups";
import { printable, wrapped } from "../report/terminal";
import { API, API_VERSION } from "../spec/group";
import { UserError } from "../text/user-error";
import { type AccountOptions, clusterOption, names, nonEmpty, onlyName, withRegionOptions } from "./account-options";
import { inRegions } from "./account-run";
import { EXIT, type ExitCode, type Io, type Subcommand } from "./command";
import { remarkOn } from "./manifest-input";

interface Options extends AccountOptions {
  readonly group?: string;
  readonly instance?: readonly string[];
  readonly removedBlocks?: string;
}

export const command: Subcommand<Options> = {
  summary: "print a manifest for existing servers or an existing group",
  description:
    "With --instance, prints a manifest with one paused slot for each instance, which takes over that instance's " +
    "data volumes. With --group alone, prints an Auto Scaling group or a node group as a manifest. It lists on " +
    "standard error what it could not carry over. It never prints user data, and changes nothing. " +
    "Exits 1 if the manifest needs an edit before it is valid.",
  examples: [
    "ivol import --instance i-0a1b i-2c3d --cluster prod --group db > db.yaml",
    "ivol import --instance i-0a1b i-2c3d --removed-blocks state.json",
    "ivol import --group db-asg --cluster prod > db.yaml",
  ],
  configure: (declared) =>
    withRegionOptions(
      declared
        .option("--instance <id...>", "the instances that become slots, in this order", instanceIds)
        .option(
          "--group <name>",
          "the Auto Scaling group or node group; with --instance, the new group's name",
          onlyName,
        )
        .addOption(clusterOption("the group's cluster; for an existing group, by default the one that its tags name"))
        .addOption(
          new Option(
            "--removed-blocks <file>",
            "instead of a manifest, print the blocks that take the instances' volumes out of this Terraform state or plan",
          ).argParser(nonEmpty),
        ),
    ),

  async run(_, options, io) {
    const { instance: ids, group, cluster, removedBlocks: stateFile } = options;
    if (ids === undefined) {
      if (stateFile !== undefined) throw new UserError("--removed-blocks needs the servers' ids, with --instance.");
      if (group === undefined) throw new UserError("Name servers with --instance, or an existing group with --group.");
      return printImport(
        importGroup(await inRegions(options, io, (regions) => findGroup(regions, group, cluster))),
        io,
      );
    }
    if (stateFile !== undefined) {
      const state = await readSource(stateFile, STATE_FILE, io.stdin);
      const { text, notes } = removedBlocks(state, await inRegions(options, io, (each) => findServers(each, ids)));
      io.print(printableLines(text));
      for (const note of notes) io.remark(wrapped(note, io.columns));
      return EXIT.nothingFound;
    }
    if (group === undefined || cluster === undefined) {
      throw new UserError("--instance needs --cluster and --group, the names that the new group will have.");
    }
    const servers = await inRegions(options, io, (regions) => findServers(regions, ids));
    return printImport(importServers(servers, cluster, group), io);
  },
};

function instanceIds(value: string, earlier?: readonly string[]): string[] {
  if (INSTANCE_ID.test(value)) return names(value, earlier);
  throw new InvalidArgumentError("Expected an instance id such as i-0123456789abcdef0.");
}

function printImport(imported: Import, io: Io): ExitCode {
  const { notes, commands = [] } = imported;
  const text = manifestText(imported);
  io.print(text);
  const isValid = remarkOn(parseManifests([{ name: "the manifest", text }]).problems, io);
  for (const note of notes) io.remark(wrapped(note, io.columns));
  if (commands.length > 0) io.remark("\nTerminating these servers would delete data volumes. Retain them first:");
  for (const line of commands) io.remark(`  ${printable(line)}`);
  return isValid ? EXIT.nothingFound : EXIT.found;
}

const printableLines = (text: string): string => text.split("\n").map(printable).join("\n");

function manifestText({ metadata, spec, comments = [] }: Import): string {
  // kubectl reads YAML 1.1, in which a bare `no` is false. This package reads 1.2, in which a bare `0o17` is 15.
  const manifest = { apiVersion: API_VERSION, kind: API.kind, metadata, spec };
  const document = new Document(manifest, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value === "string" && !/^[a-z/][\w./:@-]*$/i.test(scalar.value)) scalar.type = "QUOTE_DOUBLE";
    },
  });
  for (const { path, text } of comments) {
    const mapping = document.getIn(["spec", ...path]);
    if (isMap(mapping)) mapping.comment = ` ${text}`;
  }
  // Between double quotes, YAML reads the escapes that `printable` writes.
  return printableLines(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }).trimEnd());
}
