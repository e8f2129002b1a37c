import { Option } from "commander";
import { BACKUP_LIST_VIEWS, listBackups } from "../account/backups/list";
import { planBackup } from "../account/backups/plan";
import { BACKUP_VIEWS } from "../account/backups/report";
import { backupReport, takeBackup } from "../account/backups/take";
import { within } from "../account/poll";
import { type AccountOptions, slotOption, withAccountOptions, withGroupOptions } from "./account-options";
import { runOnAccount } from "./account-run";
import type { Subcommand } from "./command";
import { timeOption } from "./durations";

interface Options extends AccountOptions {
  readonly cluster: string;
  readonly group: string;
  readonly slot?: readonly string[];
  readonly list?: boolean;
  readonly timeout: number;
}

export const command: Subcommand<Options> = {
  summary: "back up a group's data volumes now, or list its backups",
  description:
    "Snapshots all of each instance's volumes except the root at one instant, and waits until the snapshots are " +
    "complete. For a paused slot it first waits until the volumes are detached, so that the backup has the last write. " +
    "It exits 0 only when every slot has a backup that `ivol restore` would accept. " +
    "Without --yes it prints its plan and exits 1. With --list, it exits 1 when no backup can be restored.",
  examples: [
    "ivol backup --cluster prod --group db --yes",
    "ivol backup --cluster prod --group db --slot a --yes",
    "ivol backup --cluster prod --group db --list",
  ],
  configure(declared) {
    withGroupOptions(declared)
      .addOption(slotOption("only this slot"))
      .addOption(new Option("--list", "list the backups, newest first, and take none").conflicts("yes"))
      .addOption(timeOption("--timeout", "stop waiting after this long", "24h"))
      .option("--yes", "carry out the plan");
    return withAccountOptions(declared, BACKUP_VIEWS);
  },
  run(_, options, io) {
    const request = { cluster: options.cluster, group: options.group, slots: options.slot ?? [] };
    if (options.list) {
      return runOnAccount(options, io, {
        views: BACKUP_LIST_VIEWS,
        prepare: async (regions) => ({ plan: await listBackups(regions, request) }),
        isDone: ({ backups }) => backups.some(({ restorable }) => restorable),
      });
    }
    return runOnAccount(options, io, {
      views: BACKUP_VIEWS,
      async prepare(regions) {
        const plan = await planBackup(regions, request);
        return { plan: backupReport(plan), apply: () => takeBackup(plan, within(options.timeout, io.progress)) };
      },
      isDone: ({ applied }) => applied,
    });
  },
};
