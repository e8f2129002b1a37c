import { expectGroups, readSources } from "../manifest/files";
import { hasOtherToolsInput, readFleets } from "../manifest/fleets";
import { inInputOrder, parseManifests } from "../manifest/groups";
import { jsonText } from "../report/json";
import { groupsText, summarise, summariseStated } from "../show/groups";
import { EXIT, formatOption, type Subcommand } from "./command";
import { FILES_ARGUMENT, problemsJson, remarkOn } from "./manifest-input";

export const command: Subcommand<{ readonly format: string }> = {
  summary: "list each group's volumes, and what happens to them at termination",
  description:
    "Lists each group's volumes with their defaults filled in, also those of an EC2NodeClass and of eksctl's node groups. " +
    "Exits 1 if a manifest is invalid.",
  examples: ["ivol show groups.yaml", "kops get ig -o yaml | ivol show - --format json"],
  configure: (declared) => declared.argument(...FILES_ARGUMENT).addOption(formatOption("json")),

  async run(paths, { format }, io) {
    const sources = await readSources(paths, io.stdin);
    const manifests = parseManifests(sources);
    const fleets = readFleets(manifests.documents);
    const own = hasOtherToolsInput(manifests) ? manifests : expectGroups(manifests, sources);
    const problems = inInputOrder([...own.problems, ...fleets.problems], sources);
    const isValid = remarkOn(problems, io);
    // Some of the groups could pass for all of them.
    const groups = isValid ? [...manifests.groups.map(summarise), ...fleets.groups.map(summariseStated)] : [];
    if (format === "json") io.print(jsonText({ groups, problems: problemsJson(problems) }));
    else if (isValid)
      io.print(groups.length > 0 ? groupsText(groups, io) : "There is no group with EBS volumes to list.");
    return isValid ? EXIT.nothingFound : EXIT.found;
  },
};
