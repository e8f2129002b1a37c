import { Option } from "commander";
import { applyRoll } from "../account/roll/apply";
import { contextToDrainIn } from "../account/roll/kubernetes";
import { planRoll } from "../account/roll/plan";
import { ROLL_VIEWS } from "../account/roll/report";
import { readRollingGroup, type RollRequest } from "../account/roll/slots";
import { printable } from "../report/terminal";
import {
  type AccountOptions,
  contextOption,
  names,
  onlyName,
  slotOption,
  withAccountOptions,
  withGroupOptions,
} from "./account-options";
import { allAre, runOnAccount } from "./account-run";
import type { Subcommand } from "./command";
import { timeOption } from "./durations";

interface Options extends AccountOptions {
  readonly cluster: string;
  readonly group: string;
  readonly slot?: readonly string[];
  readonly allowDown?: readonly string[];
  readonly context?: string;
  /** False with `--no-drain`. */
  readonly drain: boolean;
  readonly check?: string;
  readonly timeout: number;
}

export const command: Subcommand<Options> = {
  summary: "replace a group's outdated instances, one slot at a time",
  description:
    "For each outdated slot, it waits until the other slots are up and --check passes, drains the Node if there is " +
    "one, terminates the instance, and waits until the new instance is ready with the same volumes. It stops at the " +
    "first failure, and is safe to interrupt and run again. Without --yes it only prints its plan. " +
    "It exits 1 when there is a plan to confirm, or a reason not to start.",
  examples: [
    "ivol roll --cluster prod --group db",
    "ivol roll --cluster prod --group db --check ./synced --yes",
    "ivol roll --cluster prod --group db --slot b --slot c --slot a --yes",
  ],
  configure(declared) {
    withGroupOptions(declared)
      .addOption(slotOption("only this slot, in the order given"))
      .option("--check <command>", "a shell command that passes when the next slot may go down", onlyName)
      .option("--allow-down <slot>", "go on although this slot is paused or down; may be repeated", names)
      .addOption(contextOption())
      .addOption(new Option("--no-drain", "terminate Kubernetes nodes without draining them").conflicts("context"))
      .addOption(timeOption("--timeout", "how long a drain, a new instance or the check may take", "30m"))
      .option("--yes", "carry out the plan");
    return withAccountOptions(declared, ROLL_VIEWS);
  },
  run(_, options, io) {
    const { cluster, group, slot: slots = [], allowDown: allowedDown = [], check, timeout: timeoutMs } = options;
    return runOnAccount(options, io, {
      views: ROLL_VIEWS,
      async prepare(regions) {
        const inAws: RollRequest = { regions, cluster, group, slots, allowedDown, timeoutMs, kubernetes: undefined };
        const found = await readRollingGroup(inAws);
        const kubernetes = options.drain ? await contextToDrainIn(found.slots, options.context, io) : undefined;
        const run = { ...inAws, kubernetes, check, remark: (text: string) => io.remark(printable(text)) };
        const plan = await planRoll(kubernetes ? await readRollingGroup(run) : found, run);
        return { plan, apply: plan.holds.length > 0 ? undefined : () => applyRoll(plan, run) };
      },
      isDone: (roll) => roll.holds.length === 0 && allAre(roll.slots, "replaced", "current", "paused", "skipped"),
    });
  },
};
