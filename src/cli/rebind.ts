import { readSlot, type SlotName } from "../account/backups/slot";
import { REBINDING_VIEWS } from "../account/rebind/report";
import { runRebinding } from "../account/rebind/run";
import { type AccountOptions, clusterOption, onlyName, withAccountOptions } from "./account-options";
import { inRegions, printReport } from "./account-run";
import type { Subcommand } from "./command";
import { timeOption } from "./durations";

interface Options extends Omit<AccountOptions, "cluster">, SlotName {
  readonly context?: string;
  readonly timeout: number;
  readonly yes?: boolean;
}

export const command: Subcommand<Options> = {
  summary: "bind a restored slot's claims to its new volumes",
  description:
    "After a restore is applied, finds the claims on the slot's former disks, reserves for each the PersistentVolume " +
    "of its own device, and makes the claim again. It waits for the slot's node, and can be interrupted and run again. " +
    "Without --yes it only prints its plan. Exits 1 when there is a plan to confirm.",
  examples: ["ivol rebind --cluster prod --group db --slot a --yes"],
  configure(declared) {
    declared
      .addOption(clusterOption("the cluster").makeOptionMandatory())
      .requiredOption("--group <name>", "the group", onlyName)
      .requiredOption("--slot <name>", "the slot", onlyName)
      .option("--context <name>", "kubectl's context", onlyName)
      .addOption(timeOption("--timeout", "stop waiting after this long", "30m"))
      .option("--yes", "carry out the plan");
    return withAccountOptions(declared, REBINDING_VIEWS);
  },
  async run(_, options, io) {
    const history = await inRegions(options, io, (regions) => readSlot(regions, options));
    const access = { context: options.context, progress: (text: string) => io.progress(text) };
    const report = await runRebinding(history, access, options.yes ? Date.now() + options.timeout : undefined);
    return printReport(report, REBINDING_VIEWS, !report.applied && report.claims.length > 0, options, io);
  },
};
