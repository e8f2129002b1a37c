import { InvalidArgumentError } from "commander";
import { survey } from "../account/inventory/survey";
import { applyProtection } from "../account/protect/apply";
import { planProtection } from "../account/protect/plan";
import { protectionSections } from "../account/protect/report";
import { reportAsJson, sectionsAsText } from "../account/sections";
import { parseDevices } from "../aws/tags";
import {
  conclude,
  type GroupOptions,
  inRegions,
  selectionOf,
  withAccountOptions,
  withSelectionOptions,
} from "./account-options";
import { formatOption, type Subcommand } from "./command";

interface Options extends GroupOptions {
  readonly device?: readonly string[];
  readonly yes?: boolean;
}

export const command: Subcommand<Options> = {
  summary: "make running instances retain their volumes, in place",
  description:
    "Sets DeleteOnTermination to false on running instances where their group says so, or for --device. " +
    "Adds missing ownership tags, and reads both back. It never sets a flag to true. " +
    "Without --yes it only prints its plan. Exits 1 when there is a plan to confirm, or an instance ended first.",
  examples: ["ivol protect --cluster prod --yes", "ivol protect --cluster prod --group db --device /dev/xvdd --yes"],
  configure(declared) {
    withSelectionOptions(declared)
      .option("--device <device>", "retain this device, or `root`, whatever the group says; may be repeated", devices)
      .option("--yes", "carry out the plan");
    return withAccountOptions(declared).addOption(formatOption("json"));
  },
  async run(_, options, io) {
    const [selection, named] = [selectionOf(options), options.device ?? []];
    const report = await inRegions(options, io, async (regions) => {
      const found = await survey(regions, selection, named.length === 0);
      const plan = planProtection(found, named);
      // Protecting loses nothing, so a partial plan is carried out as far as it goes.
      return options.yes ? applyProtection(plan, found.members, (text) => io.progress(text)) : plan;
    });
    io.print(options.format === "json" ? reportAsJson(report) : sectionsAsText(protectionSections(report), io));
    const isOpen =
      report.differences.some(({ outcome }) => outcome !== "changed") ||
      report.tagged.some(({ outcome }) => outcome === "planned");
    return conclude(report, isOpen, options, io);
  },
};

function devices(value: string, earlier: readonly string[] = []): string[] {
  const named = parseDevices(value);
  if (named.length === 0) throw new InvalidArgumentError("Expected a device such as /dev/xvdd, or root.");
  return [...earlier, ...named];
}
