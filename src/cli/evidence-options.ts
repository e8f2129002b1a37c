/** The files that tell `audit` and `cleanup` what the account can't. */
import type { Command } from "commander";
import { livePrices } from "../account/files/price-cache";
import { parsePrices, PRICE_FILE } from "../account/files/price-table";
import { parseSavedAudit, SAVED_AUDIT, type SavedAudit } from "../account/files/saved-audit";
import type { Evidence, SavedVolume } from "../account/inventory/fates";
import { PriceBook } from "../account/inventory/price-book";
import { LIST_PRICES } from "../aws/prices";
import type { Region } from "../cloud/records";
import { readSource } from "../input/read";
import { KUBERNETES_LIST } from "../kubernetes/list";
import { parsePersistentVolumes } from "../kubernetes/persistent-volumes";
import { printable } from "../report/terminal";
import { UserError } from "../text/user-error";
import { listed } from "../text/wording";
import { type AccountOptions, nonEmpty } from "./account-options";
import type { Io } from "./command";

export interface EvidenceOptions extends Omit<AccountOptions, "profile"> {
  readonly since?: string;
  readonly volumes?: readonly string[];
  readonly prices?: string;
}

export function withEvidenceOptions(command: Command): Command {
  const files = (path: string, earlier: readonly string[] = []): string[] => [...earlier, nonEmpty(path)];
  return command
    .option("--since <file>", "a saved audit, which records whose the untagged volumes are", nonEmpty)
    .option("--volumes <file>", "the output of `kubectl get pv -o json`; may be repeated", files)
    .option("--prices <file>", "a price table, or `live` for each region's own", nonEmpty);
}

/** Reads the files. A saved audit also gives the cluster and the regions, where the options do not. */
export async function readEvidence(
  options: EvidenceOptions,
  io: Io,
): Promise<{ evidence: Evidence; region: readonly string[] | undefined }> {
  const { since, volumes = [], prices } = options;
  if ([since, ...volumes, prices].filter((path) => path === "-").length > 1) {
    throw new UserError("Only one file can come from standard input.");
  }
  const saved = since === undefined ? undefined : await readSavedAudit(since, io);
  const cluster = options.cluster ?? saved?.cluster;
  if (saved && saved.cluster !== cluster) {
    throw new UserError(`${since} is an audit of the cluster ${saved.cluster}, not of ${cluster}.`);
  }
  const persistentVolumes = new Map<string, string>();
  for (const path of volumes) {
    const found = parsePersistentVolumes(await readSource(path, KUBERNETES_LIST, io.stdin));
    for (const [id, persistentVolume] of found) persistentVolumes.set(id, persistentVolume);
  }
  return {
    evidence: {
      cluster,
      saved: new Map(saved?.volumes.map((volume) => [volume.id, volume])),
      savedAt: saved?.at,
      savedPath: since,
      persistentVolumes,
      prices: prices === undefined ? new PriceBook() : await readPrices(prices, io),
    },
    region: options.region ?? saved?.regions,
  };
}

/** Another account may have a cluster of the same name. With none `wanted`, any will do. */
export async function refuseOtherAccount([region]: readonly Region[], wanted: readonly string[]): Promise<void> {
  if (region === undefined || wanted.length === 0) return;
  const actual = await region.account();
  if (wanted.includes(actual)) return;
  throw new UserError(
    `The credentials are for the account ${actual}, not ${listed(wanted, "or")}. Pass a --profile for that one.`,
  );
}

/** Empty for a saved audit that records no account. */
export function accountsOf(saved: Iterable<SavedVolume>): string[] {
  return [...new Set([...saved].flatMap(({ account }) => account ?? []))];
}

export async function readSavedAudit(path: string, io: Io): Promise<SavedAudit> {
  return parseSavedAudit(await readSource(path, SAVED_AUDIT, io.stdin));
}

async function readPrices(path: string, io: Io): Promise<PriceBook> {
  if (path === "live") {
    return new PriceBook(LIST_PRICES, (region) =>
      livePrices(region, (text) => io.remark(`warning: ${printable(text)}`)),
    );
  }
  return new PriceBook(parsePrices(await readSource(path, PRICE_FILE, io.stdin)));
}
