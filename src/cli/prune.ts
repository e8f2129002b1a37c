import { applyPruning } from "../account/prune/apply";
import { planPruning } from "../account/prune/plan";
import { PRUNING_VIEWS } from "../account/prune/report";
import { openContext } from "../kubernetes/context";
import { type AccountOptions, clusterOption, contextOption, withAccountOptions } from "./account-options";
import { allAre, runOnAccount } from "./account-run";
import { type Subcommand } from "./command";

interface Options extends AccountOptions {
  readonly cluster: string;
  readonly context?: string;
}

export const command: Subcommand<Options> = {
  summary: "remove the PersistentVolumes whose disk is gone",
  description:
    "Removes the PersistentVolumes that ivol registered and whose EBS volume or instance store is gone. It also removes " +
    "their claims and waiting pods, so that the pods can start again. It keeps a claim whose volume is in the Recycle " +
    "Bin, or that waits for `ivol rebind`. It searches every region. If IAM forbids some regions, name the cluster's " +
    "with --region. Without --yes it only prints its plan. Exits 1 when there is a plan to confirm, or when it is not " +
    "certain that a disk is gone.",
  examples: ["ivol prune --cluster prod", "ivol prune --cluster prod --context prod-admin --yes"],
  configure(declared) {
    declared
      .addOption(clusterOption("the cluster").makeOptionMandatory())
      .addOption(contextOption())
      .option("--yes", "carry out the plan");
    return withAccountOptions(declared, PRUNING_VIEWS);
  },
  run(_, options, io) {
    return runOnAccount({ ...options, allRegions: true }, io, {
      views: PRUNING_VIEWS,
      async prepare(regions) {
        const [access, account] = [await openContext(options.context, io), { regions, named: options.region }];
        const plan = await planPruning(options.cluster, access, account);
        return { plan, apply: () => applyPruning(plan, access, account) };
      },
      isDone: ({ steps }) => allAre(steps, "removed", "kept"),
    });
  },
};
