import { InvalidArgumentError } from "commander";
import { within } from "../account/poll";
import { STATUS_VIEWS } from "../account/status/report";
import { isHealthy, readStatus } from "../account/status/status";
import { printable } from "../report/terminal";
import { type GroupOptions, selectionOf, withAccountOptions, withSelectionOptions } from "./account-options";
import { runOnAccount } from "./account-run";
import type { Subcommand } from "./command";
import { time, timeOption } from "./durations";

interface Options extends GroupOptions {
  readonly stuckAfter: number;
  readonly fullAt: number;
  readonly wait?: number;
}

export const command: Subcommand<Options> = {
  summary: "show the health of instances, volumes and backups",
  description:
    "Shows the state of each slot and instance, how full each filesystem is, and the age of each volume's last backup. " +
    "It changes nothing. It exits 1 when a slot is down, a filesystem is full or read-only, a volume is impaired, a " +
    "key can't be used, or a backup or its copy is overdue or not scheduled. So it can serve as an alert.",
  examples: [
    "ivol status --cluster prod",
    "ivol status --cluster prod --group db --wait 20m",
    "ivol status --cluster prod --format prometheus",
  ],
  configure(declared) {
    withSelectionOptions(declared)
      .addOption(timeOption("--stuck-after", "how long after its launch an instance may still be starting", "30m"))
      .option("--full-at <percent>", "fail for a filesystem that is this full", percentage, 90)
      .option("--wait <time>", "wait this long for every instance to be ready, such as 20m", time);
    return withAccountOptions(declared, STATUS_VIEWS);
  },
  run(_, options, io) {
    const waiting = options.wait === undefined ? undefined : within(options.wait, (text) => io.remark(printable(text)));
    const request = {
      selection: selectionOf(options),
      startMs: options.stuckAfter,
      fullPercent: options.fullAt,
      waiting,
    };
    return runOnAccount(options, io, {
      views: STATUS_VIEWS,
      prepare: async (regions) => ({ plan: await readStatus(regions, request) }),
      isDone: isHealthy,
    });
  },
};

function percentage(text: string): number {
  if (/^([1-9]\d?|100)%?$/.test(text)) return parseInt(text);
  throw new InvalidArgumentError("Expected a percentage from 1 to 100.");
}
