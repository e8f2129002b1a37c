import { survey } from "../account/inventory/survey";
import { applyResizing } from "../account/resize/apply";
import { planResizing } from "../account/resize/plan";
import { RESIZING_VIEWS } from "../account/resize/report";
import { type GroupOptions, selectionOf, withAccountOptions, withSelectionOptions } from "./account-options";
import { allAre, runOnAccount } from "./account-run";
import type { Subcommand } from "./command";

export const command: Subcommand<GroupOptions> = {
  summary: "bring running volumes up to their template's size, IOPS, throughput and type",
  description:
    "A changed template reaches only new instances. This modifies the running ones' volumes in place. It never shrinks " +
    "one, and leaves slots' persistent volumes to Terraform. Without --yes it only prints its plan and the added cost. " +
    "Exits 1 when there is a plan to confirm, or a volume has to wait for an earlier modification.",
  examples: ["ivol resize --cluster prod", "ivol resize --cluster prod --group db --yes"],
  configure: (declared) =>
    withAccountOptions(withSelectionOptions(declared).option("--yes", "carry out the plan"), RESIZING_VIEWS),
  run(_, options, io) {
    const selection = selectionOf(options);
    return runOnAccount(options, io, {
      views: RESIZING_VIEWS,
      async prepare(regions) {
        const plan = await planResizing(await survey(regions, selection, true));
        return { plan, apply: () => applyResizing(plan, regions, io.remark) };
      },
      isDone: ({ volumes }) => allAre(volumes, "changed", "gone"),
    });
  },
};
