import { InvalidArgumentError } from "commander";
import { survey } from "../account/inventory/survey";
import { applyProtection } from "../account/protect/apply";
import { leavesWork, planProtection } from "../account/protect/plan";
import { PROTECTION_VIEWS } from "../account/protect/report";
import { parseDevices } from "../aws/tags";
import {
  printReport,
  type GroupOptions,
  inRegions,
  selectionOf,
  withAccountOptions,
  withSelectionOptions,
} from "./account-options";
import { type Subcommand } from "./command";

interface Options extends GroupOptions {
  readonly device?: readonly string[];
  readonly yes?: boolean;
}

export const command: Subcommand<Options> = {
  summary: "make running instances retain their volumes, in place",
  description:
    "Sets DeleteOnTermination to false on running instances where their group says so, or for --device. " +
    "Adds missing ownership tags and the tag of a group's backup policy, and reads all back. It never sets a flag to true. " +
    "Without --yes it only prints its plan. Exits 1 when there is a plan to confirm, or an instance was not protected.",
  examples: ["ivol protect --cluster prod --yes", "ivol protect --cluster prod --group db --device /dev/xvdd --yes"],
  configure(declared) {
    withSelectionOptions(declared)
      .option("--device <device>", "retain this device, or `root`, whatever the group says; may be repeated", devices)
      .option("--yes", "carry out the plan");
    return withAccountOptions(declared, PROTECTION_VIEWS);
  },
  async run(_, options, io) {
    const [selection, named] = [selectionOf(options), options.device ?? []];
    const report = await inRegions(options, io, async (regions) => {
      const plan = planProtection(await survey(regions, selection, named.length === 0), named);
      // Protecting loses nothing, so a partial plan is carried out as far as it goes.
      return options.yes ? applyProtection(plan, regions, (text) => io.progress(text)) : plan;
    });
    return printReport(report, PROTECTION_VIEWS, leavesWork(report), options, io);
  },
};

function devices(value: string, earlier: readonly string[] = []): string[] {
  const named = parseDevices(value);
  if (named.length === 0) throw new InvalidArgumentError("Expected a device such as /dev/xvdd, or root.");
  return [...earlier, ...named];
}
