import { lacksBackup } from "../account/status/backups";
import { STATUS_VIEWS } from "../account/status/report";
import { needsAttention, readStatus, withBackups } from "../account/status/status";
import { type GroupOptions, selectionOf, withAccountOptions, withSelectionOptions } from "./account-options";
import { inRegions, printReport } from "./account-run";
import type { Subcommand } from "./command";
import { timeOption } from "./durations";

interface Options extends GroupOptions {
  readonly stuckAfter: number;
}

export const command: Subcommand<Options> = {
  summary: "say how each instance's disks are",
  description:
    "Shows the state that each instance's guest reports, whether the instance is outdated, the slots that lack an " +
    "instance or a disk, and the age of each volume's last backup. Changes nothing. Exits 1 when something has failed " +
    "or is stuck, or a backup is overdue or not scheduled, so that it can be an alert.",
  examples: ["ivol status --cluster prod", "ivol status --cluster prod --format prometheus"],
  configure(declared) {
    withSelectionOptions(declared).addOption(
      timeOption("--stuck-after", "how long after its launch an instance may still be starting", "30m"),
    );
    return withAccountOptions(declared, STATUS_VIEWS);
  },
  async run(_, options, io) {
    const selection = selectionOf(options);
    const status = await inRegions(options, io, async (regions) =>
      withBackups(await readStatus(regions, selection, options.stuckAfter)),
    );
    const isAlarming = status.instances.some(needsAttention) || status.backups.some(lacksBackup);
    return printReport(status, STATUS_VIEWS, isAlarming, options, io);
  },
};
