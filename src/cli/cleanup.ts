import { InvalidArgumentError, Option } from "commander";
import { applyCleanup } from "../account/cleanup/apply";
import { hasOpenSteps, planCleanup } from "../account/cleanup/plan";
import { CLEANUP_VIEWS } from "../account/cleanup/report";
import type { CleanupRequest } from "../account/cleanup/request";
import type { Evidence } from "../account/inventory/fates";
import { SNAPSHOT_ID, VOLUME_ID } from "../aws/identifiers";
import { UserError } from "../text/user-error";
import { clusterOption, groupOption, type GroupOptions, withAccountOptions } from "./account-options";
import { runOnAccount } from "./account-run";
import { type Subcommand } from "./command";
import { age, timeOption } from "./durations";
import {
  accountsOf,
  type EvidenceOptions,
  readEvidence,
  refuseOtherAccount,
  withEvidenceOptions,
} from "./evidence-options";

interface Options extends EvidenceOptions, GroupOptions {
  readonly account?: string;
  readonly olderThan?: number;
  /** False with `--no-snapshot`. */
  readonly snapshot: boolean;
  readonly snapshots?: boolean;
  readonly backups?: boolean;
  readonly includeNewest?: boolean;
  readonly includeShared?: boolean;
  readonly timeout: number;
}

export const command: Subcommand<Options> = {
  summary: "delete retained volumes, old backups or snapshots",
  description:
    "Deletes the volumes that an audit calls retained, each after a completed safety snapshot. With --backups, deletes " +
    "the backups that no policy will expire, but keeps the newest of each slot and volume. Without --yes it only prints its plan. " +
    "It is safe to interrupt and run again. Exits 1 when there is a plan to confirm, or when it skipped a volume " +
    "or a named snapshot that you did not mark to be kept.",
  examples: [
    "ivol cleanup --cluster prod",
    "ivol cleanup --cluster prod --group db --older-than 30d --yes",
    "ivol cleanup vol-0123456789abcdef0 --yes",
    "ivol cleanup snap-0123456789abcdef0 --yes",
    "ivol cleanup --cluster prod --backups --older-than 30d --yes",
    "ivol cleanup --cluster prod --snapshots --older-than 90d --yes",
  ],
  configure(declared) {
    declared
      .argument("[id...]", "only these volumes, even if their cluster still runs; or these snapshots")
      .addOption(clusterOption("the cluster"))
      .addOption(groupOption("only this group"))
      .option("--older-than <age>", "only those created this long ago: 12h, 30d, 8w", age)
      .option("--no-snapshot", "delete volumes without taking a safety snapshot first")
      .addOption(
        new Option("--snapshots", "delete the safety snapshots that cleanup took, not volumes").conflicts("snapshot"),
      )
      .addOption(
        new Option("--backups", "delete the backups that no policy will expire, not volumes").conflicts([
          "snapshot",
          "snapshots",
        ]),
      )
      .option(
        "--include-newest",
        "also delete the newest backup of a slot or a volume, which may be the last copy of its data",
      )
      .option("--include-shared", "also delete snapshots that are shared with other accounts")
      .addOption(timeOption("--timeout", "stop waiting for snapshots after this long", "24h"))
      .option("--account <id>", "stop unless the credentials are for this account", parseAccount)
      .option("--yes", "carry out the plan");
    return withAccountOptions(withEvidenceOptions(declared), CLEANUP_VIEWS);
  },
  async run(ids, options, io) {
    const { evidence, region } = await readEvidence(options, io);
    const request = requestOf(ids, options, evidence);
    return runOnAccount({ ...options, region }, io, {
      views: CLEANUP_VIEWS,
      async prepare(regions) {
        await refuseOtherAccount(regions, options.account ? [options.account] : accountsOf(evidence.saved.values()));
        const plan = await planCleanup(regions, request);
        return { plan, apply: () => applyCleanup(plan, regions, io) };
      },
      isDone: (cleanup) => !hasOpenSteps(cleanup),
    });
  },
};

function parseAccount(text: string): string {
  if (/^\d{12}$/.test(text)) return text;
  throw new InvalidArgumentError("Expected the twelve digits of an account's id.");
}

function requestOf(ids: readonly string[], options: Options, evidence: Evidence): CleanupRequest {
  const malformed = ids.find((id) => !VOLUME_ID.test(id) && !SNAPSHOT_ID.test(id));
  if (malformed !== undefined) {
    throw new UserError(
      `"${malformed}" is not a volume id like vol-0123456789abcdef0, nor a snapshot's. For a cluster, use --cluster.`,
    );
  }
  if (evidence.cluster === undefined && ids.length === 0) {
    throw new UserError("Name a cluster with --cluster, or volumes by id, or snapshots. `ivol audit` lists them.");
  }
  const [volumeIds = [], snapshotIds = []] = [VOLUME_ID, SNAPSHOT_ID].map((form) =>
    [...new Set(ids)].filter((id) => form.test(id)),
  );
  if (volumeIds.length > 0 && snapshotIds.length > 0) {
    throw new UserError("Name volumes or snapshots, not both: a snapshot may be all that is left of a volume.");
  }
  if (options.backups && ids.length > 0) throw new UserError("--backups takes --cluster, and no ids.");
  if (options.includeNewest && !options.backups && snapshotIds.length === 0) {
    throw new UserError("--include-newest needs --backups, or the ids of snapshots.");
  }
  const subject = options.backups ? "backups" : options.snapshots || snapshotIds.length > 0 ? "snapshots" : "volumes";
  if (options.includeShared && subject === "volumes") {
    throw new UserError("--include-shared needs --backups, --snapshots, or the ids of snapshots.");
  }
  if (options.snapshots && snapshotIds.length === 0 && options.olderThan === undefined) {
    throw new UserError("--snapshots needs an age, such as --older-than 90d.");
  }
  return {
    evidence,
    volumeIds,
    snapshotIds,
    groups: options.group ?? [],
    createdBy: options.olderThan ? Date.now() - options.olderThan : Infinity,
    subject,
    includeShared: options.includeShared === true,
    includeNewest: options.includeNewest === true,
    takeSnapshots: options.snapshot,
    timeoutMs: options.timeout,
  };
}
