import { Option } from "commander";
import { applyCleanup } from "../account/cleanup/apply";
import { type CleanupRequest, leavesWork, planCleanup } from "../account/cleanup/plan";
import { CLEANUP_VIEWS } from "../account/cleanup/report";
import type { Evidence } from "../account/inventory/fates";
import { VOLUME_ID } from "../aws/identifiers";
import type { Listing } from "../cloud/records";
import { UserError } from "../text/user-error";
import {
  clusterOption,
  printReport,
  groupOption,
  type GroupOptions,
  inRegions,
  withAccountOptions,
} from "./account-options";
import { type Subcommand } from "./command";
import { age, timeOption } from "./durations";
import { type EvidenceOptions, readEvidence, withEvidenceOptions } from "./evidence-options";

interface Options extends EvidenceOptions, GroupOptions {
  readonly olderThan?: number;
  /** False with `--no-snapshot`. */
  readonly snapshot: boolean;
  readonly snapshots?: boolean;
  readonly timeout: number;
  readonly yes?: boolean;
}

export const command: Subcommand<Options> = {
  summary: "delete retained volumes, after a snapshot of each",
  description:
    "Deletes the volumes that an audit calls retained, each after a completed snapshot. " +
    "Without --yes it only prints its plan. It is safe to interrupt and run again. " +
    "Exits 1 when there is a plan to confirm, or a volume was skipped for a reason that nobody chose.",
  examples: [
    "ivol cleanup --cluster prod",
    "ivol cleanup --cluster prod --group db --older-than 30d --yes",
    "ivol cleanup vol-0123456789abcdef0 --yes",
    "ivol cleanup --cluster prod --snapshots --older-than 90d --yes",
  ],
  configure(declared) {
    declared
      .argument("[volume-id...]", "only these volumes, even if their cluster still runs")
      .addOption(clusterOption("the cluster"))
      .addOption(groupOption("only this group"))
      .option("--older-than <age>", "only those created this long ago: 12h, 30d, 8w", age)
      .option("--no-snapshot", "delete without taking a snapshot first")
      .addOption(new Option("--snapshots", "delete the snapshots that cleanup took, not volumes").conflicts("snapshot"))
      .addOption(timeOption("--timeout", "stop waiting for snapshots after this long", "24h"))
      .option("--yes", "carry out the plan");
    return withAccountOptions(withEvidenceOptions(declared), CLEANUP_VIEWS);
  },
  async run(volumeIds, options, io) {
    const { evidence, account } = await readEvidence(options, io);
    const request = requestOf(volumeIds, options, evidence);
    const listings: Listing[] = options.snapshots ? ["snapshots"] : ["volumes", "instances", "groups", "snapshots"];
    const report = await inRegions(account, io, async (regions) => {
      const inventories = await Promise.all(regions.map((region) => region.inventory(listings)));
      const plan = planCleanup(inventories, request, new Date());
      return options.yes && !plan.partial ? applyCleanup(plan, regions, io) : plan;
    });
    return printReport(report, CLEANUP_VIEWS, leavesWork(report), options, io);
  },
};

function requestOf(volumeIds: readonly string[], options: Options, evidence: Evidence): CleanupRequest {
  const malformed = volumeIds.find((id) => !VOLUME_ID.test(id));
  if (malformed !== undefined) {
    throw new UserError(`"${malformed}" is not a volume id like vol-0123456789abcdef0. For a cluster, use --cluster.`);
  }
  if (evidence.cluster === undefined && volumeIds.length === 0) {
    throw new UserError("Name a cluster with --cluster, or volumes by id. `ivol audit` lists both.");
  }
  if (options.snapshots && options.olderThan === undefined) {
    throw new UserError("--snapshots needs an age, such as --older-than 90d.");
  }
  return {
    evidence,
    volumeIds: [...new Set(volumeIds)],
    groups: options.group ?? [],
    olderThanMs: options.olderThan,
    target: options.snapshots ? "snapshots" : "volumes",
    takeSnapshots: options.snapshot,
    timeoutMs: options.timeout,
  };
}
