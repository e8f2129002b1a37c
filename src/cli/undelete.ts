import { UNDELETION_VIEWS } from "../account/undelete/report";
import { applyUndeletion, planUndeletion } from "../account/undelete/undelete";
import { VOLUME_ID } from "../aws/identifiers";
import { UserError } from "../text/user-error";
import { type AccountOptions, nonEmpty, withAccountOptions } from "./account-options";
import { allAre, runOnAccount } from "./account-run";
import type { Subcommand } from "./command";
import { accountsOf, readSavedAudit, refuseOtherAccount } from "./evidence-options";

interface Options extends AccountOptions {
  readonly since?: string;
}

export const command: Subcommand<Options> = {
  summary: "list the Recycle Bin, or take deleted volumes back out of it",
  description:
    "With no id, lists the volumes that a rule such as a group's `undelete` has kept. With ids and --yes, restores " +
    "them, and says how to put each into a slot. Exits 1 when there is a plan to confirm.",
  examples: ["ivol undelete --since audit.json", "ivol undelete vol-0123456789abcdef0 --yes"],
  configure(declared) {
    declared
      .argument("[volume-id...]", "the volumes to restore")
      .option("--since <file>", "a saved audit, which records whose the volumes were", nonEmpty)
      .option("--yes", "carry out the plan");
    return withAccountOptions(declared, UNDELETION_VIEWS);
  },
  async run(ids, options, io) {
    const malformed = ids.find((id) => !VOLUME_ID.test(id));
    if (malformed !== undefined) throw new UserError(`"${malformed}" is not a volume id like vol-0123456789abcdef0.`);
    if (options.yes && ids.length === 0)
      throw new UserError("Name the volumes to restore. `ivol undelete` lists them.");
    const saved = options.since === undefined ? undefined : await readSavedAudit(options.since, io);
    return runOnAccount({ ...options, region: options.region ?? saved?.regions }, io, {
      views: UNDELETION_VIEWS,
      async prepare(regions) {
        await refuseOtherAccount(regions, accountsOf(saved?.volumes ?? []));
        const plan = await planUndeletion(regions, [...new Set(ids)], saved);
        return { plan, apply: () => applyUndeletion(plan, regions, io.remark) };
      },
      isDone: ({ volumes }) => allAre(volumes, "in-bin", "restored", "exists"),
    });
  },
};
