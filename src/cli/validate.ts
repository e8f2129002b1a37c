import { DIALECTS } from "../manifest/dialects";
import { expectGroups, readSources } from "../manifest/files";
import { hasOtherToolsInput, readFleets } from "../manifest/fleets";
import { inInputOrder, ownedBy, parseManifests } from "../manifest/groups";
import { jsonText } from "../report/json";
import { wrapped } from "../report/terminal";
import { hasErrors } from "../spec/problem";
import { counted, listed } from "../text/wording";
import { EXIT, formatOption, type Subcommand } from "./command";
import { FILES_ARGUMENT, problemCounts, problemsJson, problemsText } from "./manifest-input";

export const command: Subcommand<{ readonly format: string }> = {
  summary: "check manifests against EBS's limits and the safety rules",
  description:
    "Checks instance groups, EC2NodeClasses, eksctl's node groups, MetalK8s Volumes, and the mount options of PersistentVolumes and StorageClasses. " +
    "Exits 1 on an error; warnings alone exit 0.",
  examples: ["ivol validate groups.yaml", "kops get -o yaml | ivol validate - --format json"],
  configure: (declared) => declared.argument(...FILES_ARGUMENT).addOption(formatOption("json")),

  async run(paths, { format }, io) {
    const sources = await readSources(paths, io.stdin);
    const manifests = parseManifests(sources);
    const { documents } = manifests;
    const others = documents.filter(({ value }) => DIALECTS.some((each) => each.check && each.owns(value))).length;
    const fleets = readFleets(documents);
    const found = [
      ...(others > 0 || hasOtherToolsInput(manifests) ? manifests : expectGroups(manifests, sources)).problems,
      ...fleets.problems,
      ...DIALECTS.flatMap((dialect) => dialect.check?.(ownedBy(dialect, documents), documents) ?? []),
    ];
    // A class is checked on its own, and again for each node that uses it.
    const distinct = new Map(found.map((each) => [JSON.stringify([each.file, each.line, each.path, each.rule]), each]));
    const problems = inInputOrder([...distinct.values()], sources);

    const passedOver = DIALECTS.flatMap((dialect) =>
      ownedBy(dialect, documents).filter(({ value }) => dialect.passesOver?.(value)),
    ).length;
    const checked = { groups: manifests.groups.length + fleets.groups.length, storageObjects: others - passedOver };
    const unchecked = { storageObjects: passedOver, otherDocuments: manifests.skipped };
    if (format === "json") {
      io.print(jsonText({ problems: problemsJson(problems), unchecked }));
    } else {
      if (problems.length > 0) io.print(`${problemsText(problems, io)}\n`);
      const read = amounts([checked.groups, "group", ""], [checked.storageObjects, "storage object", ""]) || "nothing";
      const unread = amounts(
        [unchecked.storageObjects, "storage object", " whose driver or filesystem ivol does not know"],
        [unchecked.otherDocuments, "document", " of another kind"],
      );
      io.print(`${hasErrors(problems) ? "" : `Checked ${read}: `}${problemCounts(problems)}.`);
      if (unread !== "" && !hasErrors(problems)) io.print(wrapped(`Not checked: ${unread}.`, io.columns));
    }
    return hasErrors(problems) ? EXIT.found : EXIT.nothingFound;
  },
};

/** `2 groups and 1 storage object`, without what there is none of. */
function amounts(...parts: (readonly [count: number, noun: string, qualifier: string])[]): string {
  return listed(
    parts.flatMap(([count, noun, qualifier]) => (count > 0 ? counted(count, noun) + qualifier : [])),
    "and",
  );
}
