import { existsSync, statSync } from "node:fs";
import { InvalidArgumentError, Option } from "commander";
import { type Audit, audit, hasFindings } from "../account/audit/audit";
import { auditRegion, type RegionAudit } from "../account/audit/region";
import { AUDIT_VIEWS } from "../account/audit/report";
import { lossByReplacing, type SavedAudit } from "../account/files/saved-audit";
import { replaceFile } from "../input/write";
import { printable } from "../report/terminal";
import { UserError } from "../text/user-error";
import { clusterOption, names, nonEmpty, roleOption, withAccountOptions } from "./account-options";
import { dialogue, printReport, reportingFailedCall } from "./account-run";
import { type Io, type Subcommand } from "./command";
import { type EvidenceOptions, readEvidence, readSavedAudit, withEvidenceOptions } from "./evidence-options";

interface Options extends EvidenceOptions {
  readonly save?: string;
  readonly byTag?: readonly string[];
  readonly profile?: readonly string[];
  readonly org?: boolean;
  readonly role?: string;
  readonly parallel: number;
}

export const command: Subcommand<Options> = {
  summary: "list what a teardown will keep, or has left behind, and its cost",
  description:
    "Lists a cluster's volumes, snapshots and backups with their cost. Before a teardown it shows what would be left, " +
    "and afterwards it prints the commands that delete it. Without --cluster, it lists everything that serves no " +
    "running instance, by owner. It changes nothing. Exits 1 when a volume is retained, or when one that should " +
    "exist is gone.",
  examples: [
    "ivol audit --cluster prod --save before.json",
    "ivol audit --cluster prod --since before.json",
    "ivol audit --all-regions --prices live --by-tag team --format csv",
    "ivol audit --org --role ivol-audit --all-regions --format html > audit.html",
  ],
  configure(declared) {
    declared
      .addOption(clusterOption("the cluster"))
      .option("--save <file>", "save this audit, to pass to --since later", nonEmpty)
      .option("--by-tag <key>", "sum the costs by this tag; may be repeated", names)
      .option("--org", "every active account of the organisation")
      .addOption(roleOption("with --org, the role to assume in each account"))
      .option("--parallel <regions>", "the most regions to read at once", parseParallel, 32);
    const profiles = new Option("--profile <name>", "AWS profile; may be repeated").argParser(names);
    return withAccountOptions(withEvidenceOptions(declared), AUDIT_VIEWS, profiles);
  },
  async run(_, options, io) {
    const { evidence, region: regions } = await readEvidence(options, io);
    checkOptions(options, evidence.cluster);
    const { profile: profiles = [], allRegions, role, parallel } = options;
    const request = { evidence, tagKeys: options.byTag ?? [] };
    return reportingFailedCall({ format: options.format, region: regions }, io, async () => {
      const { readAccounts } = await import("../cloud/accounts");
      const readings = await readAccounts(
        { profiles, role, regions, allRegions, parallel, ...dialogue(io) },
        (region, { id }) => auditRegion(region, id, request),
      );
      const report = audit(readings, request, new Date());
      const exitCode = printReport(report, AUDIT_VIEWS, hasFindings(report), options, io);
      const audited = readings.flatMap((reading) => reading.regions);
      if (options.save !== undefined) await save(report, audited, options.save, io);
      return exitCode;
    });
  },
};

function checkOptions({ save, org, role, profile = [] }: Options, cluster: string | undefined): void {
  if (save === "-") throw new UserError("--save needs a file. For standard output, use --format json.");
  if (save !== undefined && cluster === undefined) throw new UserError("--save needs --cluster.");
  if (org && role === undefined) throw new UserError("--org needs --role NAME, the role to assume in each account.");
  if (!org && role !== undefined)
    throw new UserError("--role needs --org. For one account, use a --profile with that role.");
  if (org && profile.length > 1) throw new UserError("--org takes one --profile: that of the management account.");
}

function parseParallel(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 200) return Number(text);
  throw new InvalidArgumentError("Expected a whole number from 1 to 200.");
}

async function save(report: Audit, regions: readonly RegionAudit[], path: string, io: Io): Promise<void> {
  if (report.partial) return io.remark(`${printable(path)} was not written, because the audit is partial.`);
  const earlier = await auditToReplace(path, io);
  const loss = earlier && lossByReplacing(earlier, regions);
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
