import { existsSync, statSync } from "node:fs";
import { type Audit, audit, hasFindings } from "../account/audit/audit";
import { AUDIT_VIEWS } from "../account/audit/report";
import type { SavedAudit } from "../account/files/saved-audit";
import type { Inventory } from "../cloud/records";
import { replaceFile } from "../input/write";
import { printable } from "../report/terminal";
import { UserError } from "../text/user-error";
import { clusterOption, printReport, inRegions, nonEmpty, withAccountOptions } from "./account-options";
import { type Io, type Subcommand } from "./command";
import { type EvidenceOptions, readEvidence, readSavedAudit, withEvidenceOptions } from "./evidence-options";

interface Options extends EvidenceOptions {
  readonly save?: string;
}

export const command: Subcommand<Options> = {
  summary: "list what a teardown will keep, or has left behind, and its cost",
  description:
    "Lists a cluster's volumes and snapshots: before a teardown with the fate of each, after it with what they cost. " +
    "With no cluster, lists every detached volume by owner. Changes nothing in the account. " +
    "Exits 1 when a volume is retained, or one that should exist is gone.",
  examples: [
    "ivol audit --cluster prod --save before.json",
    "ivol audit --cluster prod --since before.json",
    "ivol audit --all-regions --format csv",
  ],
  configure(declared) {
    declared
      .addOption(clusterOption("the cluster"))
      .option("--save <file>", "record this audit, for --since", nonEmpty);
    return withAccountOptions(withEvidenceOptions(declared), AUDIT_VIEWS);
  },
  async run(_, options, io) {
    const { evidence, account } = await readEvidence(options, io);
    if (options.save === "-") throw new UserError("--save needs a file. For standard output, use --format json.");
    if (options.save !== undefined && evidence.cluster === undefined) throw new UserError("--save needs --cluster.");
    const inventories = await inRegions(account, io, (regions) =>
      Promise.all(regions.map((region) => region.inventory(["volumes", "instances", "groups", "snapshots"]))),
    );
    const report = audit(inventories, evidence, new Date());
    const exitCode = printReport(report, AUDIT_VIEWS, hasFindings(report), options, io);
    if (options.save !== undefined) await save(report, inventories, options.save, io);
    return exitCode;
  },
};

async function save(report: Audit, inventories: readonly Inventory[], path: string, io: Io): Promise<void> {
  if (report.partial) return io.remark(`${printable(path)} was not written, because the audit is partial.`);
  const { lossByReplacing } = await import("../account/files/saved-audit");
  const earlier = await auditToReplace(path, io);
  const loss = earlier && lossByReplacing(earlier, report.volumes, inventories);
  if (loss) throw new UserError(`${path} was not replaced: ${loss}, or save to another file.`);
  replaceFile(path, `${AUDIT_VIEWS.json(report)}\n`);
}

/** A file that is damaged, newer or no audit may be the only record of something, so it is never replaced. */
async function auditToReplace(path: string, io: Io): Promise<SavedAudit | undefined> {
  if (!existsSync(path)) return undefined;
  try {
    const file = statSync(path);
    if (!file.isFile()) throw new UserError("it is not a file.");
    return file.size === 0 ? undefined : await readSavedAudit(path, io);
  } catch (error) {
    throw new UserError(`${path} was not replaced: ${(error as Error).message} Save to another file.`);
  }
}
