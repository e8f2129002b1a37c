import { existsSync, statSync } from "node:fs";
import { type Audit, audit, hasFindings } from "../account/audit/audit";
import { AUDIT_VIEWS } from "../account/audit/report";
import type { Inventory } from "../cloud/records";
import { replaceFile } from "../input/write";
import { printable } from "../report/terminal";
import { UserError } from "../text/user-error";
import { counted } from "../text/wording";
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
  const { knownOnlyTo } = await import("../account/files/saved-audit");
  const exists = existsSync(path) && statSync(path).isFile();
  const earlier = exists ? await readSavedAudit(path, io).catch(() => undefined) : undefined;
  const forgotten = earlier ? knownOnlyTo(earlier, report.volumes, inventories) : [];
  if (forgotten.length > 0) {
    throw new UserError(
      `${path} was not replaced: it is the only record of ${counted(forgotten.length, "untagged volume")}, ` +
        `such as ${forgotten[0]}. Pass it as --since too, or save to another file.`,
    );
  }
  replaceFile(path, `${AUDIT_VIEWS.json(report)}\n`);
}
