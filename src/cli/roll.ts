import { applyRoll } from "../account/roll/apply";
import { leavesWork, planRoll } from "../account/roll/plan";
import { ROLL_VIEWS } from "../account/roll/report";
import { lookAtSlots } from "../account/roll/slots";
import { printable } from "../report/terminal";
import { type AccountOptions, clusterOption, onlyName, withAccountOptions } from "./account-options";
import { inRegions, printReport } from "./account-run";
import type { Subcommand } from "./command";
import { timeOption } from "./durations";

interface Options extends AccountOptions {
  readonly cluster: string;
  readonly group: string;
  readonly context?: string;
  readonly check?: string;
  readonly timeout: number;
  readonly yes?: boolean;
}

export const command: Subcommand<Options> = {
  summary: "replace a group's outdated slots, one at a time",
  description:
    "For each outdated slot: drains its Node, ends its instance, waits until the new one is ready with the same volumes, " +
    "and runs --check until it passes. It stops at the first failure, and is safe to interrupt and run again. " +
    "Without --yes it only prints its plan. Exits 1 when there is a plan to confirm, or a reason not to start.",
  examples: [
    "ivol roll --cluster prod --group db",
    "ivol roll --cluster prod --group db --context prod --check ./synced --yes",
  ],
  configure(declared) {
    declared
      .addOption(clusterOption("the cluster").makeOptionMandatory())
      .requiredOption("--group <name>", "the group", onlyName)
      .option("--context <name>", "kubectl's context, to drain each Node and wait for the new one", onlyName)
      .option("--check <command>", "a shell command that passes when the next slot may go down", onlyName)
      .addOption(timeOption("--timeout", "how long a drain, a new instance or the check may take", "30m"))
      .option("--yes", "carry out the plan");
    return withAccountOptions(declared, ROLL_VIEWS);
  },
  async run(_, options, io) {
    const { cluster, group, context, check, timeout: timeoutMs } = options;
    const kubernetes = context === undefined ? undefined : { context, progress: (text: string) => io.progress(text) };
    const report = await inRegions(options, io, async (regions) => {
      const target = { regions, selection: { cluster, groups: [group] }, kubernetes, timeoutMs };
      const plan = planRoll(await lookAtSlots(target), target);
      if (!options.yes || plan.partial || plan.holds.length > 0) return plan;
      return applyRoll(plan, { ...target, check, remark: (text) => io.remark(printable(text)) });
    });
    return printReport(report, ROLL_VIEWS, leavesWork(report), options, io);
  },
};
