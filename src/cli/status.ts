import { STATUS_VIEWS } from "../account/status/report";
import { isHealthy, readStatus } from "../account/status/status";
import { type GroupOptions, selectionOf, withAccountOptions, withSelectionOptions } from "./account-options";
import { runOnAccount } from "./account-run";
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
  run(_, options, io) {
    const request = { selection: selectionOf(options), startMs: options.stuckAfter };
    return runOnAccount(options, io, {
      views: STATUS_VIEWS,
      prepare: async (regions) => ({ plan: await readStatus(regions, request) }),
      isDone: isHealthy,
    });
  },
};
