import { applyPruning } from "../account/prune/apply";
import { leavesWork, planPruning } from "../account/prune/plan";
import { PRUNING_VIEWS } from "../account/prune/report";
import {
  type AccountOptions,
  clusterOption,
  inRegions,
  onlyName,
  printReport,
  withAccountOptions,
} from "./account-options";
import { type Subcommand } from "./command";

interface Options extends AccountOptions {
  readonly cluster: string;
  readonly context?: string;
  readonly yes?: boolean;
}

export const command: Subcommand<Options> = {
  summary: "remove the PersistentVolumes whose disk is gone",
  description:
    "Removes ivol's PersistentVolumes whose EBS volume or instance store is gone, with their claims and waiting " +
    "pods, so that the pods can start again. It searches every region; with --region, a policy may forbid the " +
    "others. Without --yes it only prints its plan. Exits 1 when there is a plan to confirm, or a disk's " +
    "fate is unknown.",
  examples: ["ivol prune --cluster prod", "ivol prune --cluster prod --context prod-admin --yes"],
  configure(declared) {
    declared
      .addOption(clusterOption("the cluster").makeOptionMandatory())
      .option("--context <name>", "kubectl's context", onlyName)
      .option("--yes", "carry out the plan");
    return withAccountOptions(declared, PRUNING_VIEWS);
  },
  async run(_, options, io) {
    const access = { context: options.context, progress: (text: string) => io.progress(text) };
    const report = await inRegions({ ...options, allRegions: true }, io, async (regions) => {
      const account = { regions, named: options.region };
      const plan = await planPruning(options.cluster, access, account);
      return options.yes && !plan.partial ? applyPruning(plan, access, account) : plan;
    });
    return printReport(report, PRUNING_VIEWS, leavesWork(report), options, io);
  },
};
