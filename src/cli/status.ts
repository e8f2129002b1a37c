import { STATUS_VIEWS } from "../account/status/report";
import { needsAttention, readStatus } from "../account/status/status";
import {
  type GroupOptions,
  inRegions,
  printReport,
  selectionOf,
  withAccountOptions,
  withSelectionOptions,
} from "./account-options";
import type { Subcommand } from "./command";
import { timeOption } from "./durations";

interface Options extends GroupOptions {
  readonly stuckAfter: number;
}

export const command: Subcommand<Options> = {
  summary: "say how each instance's disks are",
  description:
    "Shows the state that each instance's guest reports, whether the instance is outdated, and the slots that lack an " +
    "instance or a disk. Changes nothing. Exits 1 when something has failed or is stuck, so that it can be an alert.",
  examples: ["ivol status --cluster prod", "ivol status --cluster prod --format prometheus"],
  configure(declared) {
    withSelectionOptions(declared).addOption(
      timeOption("--stuck-after", "how long after its launch an instance may still be starting", "30m"),
    );
    return withAccountOptions(declared, STATUS_VIEWS);
  },
  async run(_, options, io) {
    const selection = selectionOf(options);
    const { status } = await inRegions(options, io, (regions) => readStatus(regions, selection, options.stuckAfter));
    return printReport(status, STATUS_VIEWS, status.instances.some(needsAttention), options, io);
  },
};
