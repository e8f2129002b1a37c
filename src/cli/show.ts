import { jsonText } from "../report/json";
import { groupsText, summarise } from "../show/groups";
import { EXIT, formatOption, type Subcommand } from "./command";
import { FILES_ARGUMENT, problemsJson, readGroups, remarkOn } from "./manifest-input";

export const command: Subcommand<{ readonly format: string }> = {
  summary: "list each group's volumes, and what termination does",
  description: "Lists each group's volumes with their defaults filled in. Exits 1 if a manifest is invalid.",
  examples: ["ivol show groups.yaml", "kops get ig -o yaml | ivol show - --format json"],
  configure: (declared) => declared.argument(...FILES_ARGUMENT).addOption(formatOption("json")),

  async run(paths, { format }, io) {
    const manifests = await readGroups(paths, io);
    const isValid = remarkOn(manifests.problems, io);
    // Some of the groups could pass for all of them.
    const groups = isValid ? manifests.groups.map(summarise) : [];
    if (format === "json") io.print(jsonText({ groups, problems: problemsJson(manifests.problems) }));
    else if (isValid) io.print(groupsText(groups, io));
    return isValid ? EXIT.nothingFound : EXIT.found;
  },
};
