import { DIALECTS } from "../manifest/dialects";
import { expectGroups, readSources } from "../manifest/files";
import { inInputOrder, ownedBy, parseManifests } from "../manifest/groups";
import { jsonText } from "../report/json";
import { hasErrors } from "../spec/problem";
import { counted, listed } from "../text/wording";
import { EXIT, formatOption, type Subcommand } from "./command";
import { FILES_ARGUMENT, problemCounts, problemsJson, problemsText } from "./manifest-input";

export const command: Subcommand<{ readonly format: string }> = {
  summary: "check manifests against the limits and rules",
  description:
    "Checks instance groups, MetalK8s Volumes, and the mount options of PersistentVolumes and StorageClasses. " +
    "Exits 1 on an error; warnings alone exit 0.",
  examples: ["ivol validate groups.yaml", "kops get -o yaml | ivol validate - --format json"],
  configure: (declared) => declared.argument(...FILES_ARGUMENT).addOption(formatOption("json")),

  async run(paths, { format }, io) {
    const sources = await readSources(paths, io.stdin);
    const manifests = parseManifests(sources);
    const { documents } = manifests;
    const others = documents.filter(({ value }) => DIALECTS.some((each) => each.check && each.owns(value))).length;
    const found = [
      ...(others > 0 ? manifests : expectGroups(manifests, sources)).problems,
      ...DIALECTS.flatMap((dialect) => dialect.check?.(ownedBy(dialect, documents), documents) ?? []),
    ];
    // A class is checked on its own, and again for each node that uses it.
    const distinct = new Map(found.map((each) => [JSON.stringify([each.file, each.line, each.path, each.rule]), each]));
    const problems = inInputOrder([...distinct.values()], sources);

    if (format === "json") {
      io.print(jsonText({ problems: problemsJson(problems) }));
    } else {
      const groups = manifests.groups.length;
      const checked = [
        ...(groups > 0 ? [counted(groups, "group")] : []),
        ...(others > 0 ? [counted(others, "storage object")] : []),
      ];
      if (problems.length > 0) io.print(`${problemsText(problems, io)}\n`);
      io.print(
        hasErrors(problems)
          ? `${problemCounts(problems)}.`
          : `Checked ${listed(checked, "and")}: ${problemCounts(problems)}.`,
      );
    }
    return hasErrors(problems) ? EXIT.found : EXIT.nothingFound;
  },
};
