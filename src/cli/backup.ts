import { planBackup } from "../account/backups/plan";
import { BACKUP_VIEWS } from "../account/backups/report";
import { backupReport, takeBackup } from "../account/backups/take";
import { type AccountOptions, clusterOption, nonEmpty, onlyName, withAccountOptions } from "./account-options";
import { inRegions, printReport } from "./account-run";
import { repeated, type Subcommand } from "./command";
import { timeOption } from "./durations";

interface Options extends AccountOptions {
  readonly cluster: string;
  readonly group: string;
  readonly slot?: readonly string[];
  readonly timeout: number;
  readonly yes?: boolean;
}

export const command: Subcommand<Options> = {
  summary: "snapshot a group's data volumes now",
  description:
    "Snapshots all of each instance's volumes but the root at one instant, and waits until they are complete. " +
    "For a paused slot it first waits until the volumes are detached, so that the set has the last write. " +
    "Without --yes it only prints its plan, and exits 1.",
  examples: ["ivol backup --cluster prod --group db --yes", "ivol backup --cluster prod --group db --slot a --yes"],
  configure(declared) {
    declared
      .addOption(clusterOption("the cluster").makeOptionMandatory())
      .requiredOption("--group <name>", "the group", onlyName)
      .option("--slot <name>", "only this slot; may be repeated", (name, earlier?: string[]) =>
        repeated(nonEmpty(name), earlier),
      )
      .addOption(timeOption("--timeout", "stop waiting after this long", "24h"))
      .option("--yes", "carry out the plan");
    return withAccountOptions(declared, BACKUP_VIEWS);
  },
  async run(_, options, io) {
    const { cluster, group, slot: slots = [] } = options;
    const waiting = { deadline: Date.now() + options.timeout, progress: (text: string) => io.progress(text) };
    const report = await inRegions(options, io, async (regions) => {
      const plan = await planBackup(regions, { cluster, group, slots });
      // A set that lacks a volume which was not read would pass for a whole one.
      return options.yes && !plan.partial ? takeBackup(plan, waiting) : backupReport(plan);
    });
    return printReport(report, BACKUP_VIEWS, !report.applied, options, io);
  },
};
