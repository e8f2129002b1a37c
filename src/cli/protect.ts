import { InvalidArgumentError } from "commander";
import { survey } from "../account/inventory/survey";
import { applyProtection } from "../account/protect/apply";
import { planProtection } from "../account/protect/plan";
import { PROTECTION_VIEWS } from "../account/protect/report";
import { parseDevices } from "../aws/tags";
import { type GroupOptions, selectionOf, withAccountOptions, withSelectionOptions } from "./account-options";
import { allAre, runOnAccount } from "./account-run";
import { type Subcommand } from "./command";

interface Options extends GroupOptions {
  readonly device?: readonly string[];
}

export const command: Subcommand<Options> = {
  summary: "make running instances retain their volumes, in place",
  description:
    "Sets DeleteOnTermination to false on running instances where their group says so, or for --device. It also adds " +
    "missing ownership tags and the tags that a group's backup policies target, and then checks that each change took " +
    "effect. It never sets a flag to true. Without --yes it only prints its plan. Exits 1 when there is a plan to " +
    "confirm, or when an instance was not protected.",
  examples: ["ivol protect --cluster prod --yes", "ivol protect --cluster prod --group db --device /dev/xvdd --yes"],
  configure(declared) {
    withSelectionOptions(declared)
      .option("--device <device>", "retain this device, or `root`, whatever the group says; may be repeated", devices)
      .option("--yes", "carry out the plan");
    return withAccountOptions(declared, PROTECTION_VIEWS);
  },
  run(_, options, io) {
    const [selection, named] = [selectionOf(options), options.device ?? []];
    return runOnAccount(options, io, {
      views: PROTECTION_VIEWS,
      async prepare(regions) {
        const plan = planProtection(await survey(regions, selection, named.length === 0), named);
        // Protecting loses nothing, so even a partial plan is carried out, as far as it goes.
        return { plan: options.yes ? await applyProtection(plan, regions, io.progress) : plan };
      },
      isDone: ({ skipped, differences, tagged, enrolled }) =>
        skipped.length === 0 && allAre([...differences, ...tagged, ...enrolled], "changed"),
    });
  },
};

function devices(value: string, earlier: readonly string[] = []): string[] {
  const named = parseDevices(value);
  if (named.length === 0) throw new InvalidArgumentError("Expected a device such as /dev/xvdd, or root.");
  return [...earlier, ...named];
}
