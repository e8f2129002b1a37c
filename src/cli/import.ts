import { Option } from "commander";
import { stringify } from "yaml";
import { findGroup } from "../account/import/find";
import { importGroup } from "../account/import/manifest";
import { parseManifests } from "../manifest/groups";
import { wrapped } from "../report/terminal";
import { API, API_VERSION } from "../spec/group";
import { type AccountOptions, clusterOption, inRegions, onlyName, withRegionOptions } from "./account-options";
import { EXIT, type Subcommand } from "./command";
import { remarkOn } from "./manifest-input";

const NOT_ADOPTED =
  "Deploying the manifest makes a new group, with blank volumes. It does not take over the running one, nor its " +
  "scaling policies, schedules and hooks.";

export const command: Subcommand<AccountOptions & { readonly group: string }> = {
  summary: "print the manifest of a live Auto Scaling group or node group",
  description:
    "Prints a live group as a manifest, and on standard error what it could not carry over. It never prints user " +
    "data, and changes nothing. Exits 1 if the manifest needs mending before it is valid.",
  examples: ["ivol import --group db-asg --cluster prod > db.yaml", "ivol import --group workers | ivol show -"],
  configure: (declared) =>
    withRegionOptions(
      declared
        .addOption(
          new Option("--group <name>", "an Auto Scaling group or a node group")
            .argParser(onlyName)
            .makeOptionMandatory(),
        )
        .addOption(clusterOption("the group's cluster; by default, the one that its tags name")),
    ),

  async run(_, options, io) {
    const group = await inRegions(options, io, (regions) => findGroup(regions, options.group, options.cluster));
    const { metadata, spec, notes } = importGroup(group);
    // kubectl reads YAML 1.1, in which a bare `no` or `on` is a flag.
    const text = stringify(
      { apiVersion: API_VERSION, kind: API.kind, metadata, spec },
      { version: "1.1", lineWidth: 0 },
    );
    io.print(text.trimEnd());
    const isValid = remarkOn(parseManifests([{ name: "the manifest", text }]).problems, io);
    for (const note of [...notes, NOT_ADOPTED]) io.remark(wrapped(note, io.columns));
    return isValid ? EXIT.nothingFound : EXIT.found;
  },
};
