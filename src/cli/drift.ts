import { findDrift } from "../account/drift/drift";
import { DRIFT_VIEWS } from "../account/drift/report";
import { survey } from "../account/inventory/survey";
import { type GroupOptions, selectionOf, withAccountOptions, withSelectionOptions } from "./account-options";
import { runOnAccount } from "./account-run";
import { type Subcommand } from "./command";

export const command: Subcommand<GroupOptions> = {
  summary: "compare running instances with what their group would launch now",
  description:
    "An instance keeps the volumes and flags that it was launched with, and Terraform does not see them. " +
    "This compares each instance with its group's template or launch configuration, and names outdated slots. " +
    "Changes nothing. Exits 1 on a difference.",
  examples: ["ivol drift --cluster prod", "ivol drift --cluster prod --group db --format json"],
  configure: (declared) => withAccountOptions(withSelectionOptions(declared), DRIFT_VIEWS),
  run(_, options, io) {
    const selection = selectionOf(options);
    return runOnAccount(options, io, {
      views: DRIFT_VIEWS,
      prepare: async (regions) => ({ plan: findDrift(await survey(regions, selection, true)) }),
      isDone: ({ differences }) => differences.length === 0,
    });
  },
};
