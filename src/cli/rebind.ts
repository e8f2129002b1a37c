import { REBINDING_VIEWS } from "../account/rebind/report";
import { applyRebinding, planRebinding } from "../account/rebind/run";
import { readSuccessions } from "../account/rebind/successions";
import { openContext } from "../kubernetes/context";
import {
  type AccountOptions,
  contextOption,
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
  readonly context?: string;
  readonly timeout: number;
  readonly yes?: boolean;
}

export const command: Subcommand<Options> = {
  summary: "bind a restored slot's claims to its new volumes",
  description:
    "Run it after a restore or an undo has been applied. It finds the claims on the volumes that the slot had before, " +
    "reserves for each the new PersistentVolume of the same device, and creates the claim again. It waits for the " +
    "slot's node, and can be interrupted and run again. Without --yes it only prints its plan. " +
    "It exits 0 only when the claims are bound.",
  examples: ["ivol rebind --cluster prod --group db --slot a --yes"],
  configure(declared) {
    withGroupOptions(declared)
      .addOption(slotOption("only this slot"))
      .addOption(contextOption())
      .addOption(timeOption("--timeout", "stop waiting after this long", "30m"))
      .option("--yes", "carry out the plan");
    return withAccountOptions(declared, REBINDING_VIEWS);
  },
  run(_, options, io) {
    return runOnAccount(options, io, {
      views: REBINDING_VIEWS,
      async prepare(regions) {
        const successions = await readSuccessions(regions, options.cluster, options.group, options.slot ?? []);
        const access = await openContext(options.context, io);
        const plan = await planRebinding(successions, access);
        return { plan, apply: () => applyRebinding(plan, successions, access, Date.now() + options.timeout) };
      },
      isDone: ({ claims }) => claims.length > 0 && allAre(claims, "bound"),
    });
  },
};
