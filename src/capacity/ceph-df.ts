import type { InputKind, Source } from "../input/read";
import { isRecord, valueAt } from "../text/parsed";
import { UserError } from "../text/user-error";
import type { Redundancy } from "./arithmetic";
import { readDfTable } from "./ceph-df-table";
import { cephBytes, type CephDf, cephJson, type DfPool, refuseWrongReport, REPORTS } from "./ceph-reports";

export const CEPH_REPORT: InputKind = { noun: "a report from Ceph", maxMegabytes: 16 };

/** Reads `ceph df` or `ceph df detail`, as JSON or as the text table. */
export function readCephDf(source: Source): CephDf {
  const json = cephJson(source, "df");
  const report = json === undefined ? readDfTable(source) : readDfJson(json, source.name);
  if (report === undefined) return refuseWrongReport(source, "df");
  const names = new Set<string>();
  for (const { name } of report.pools) {
    if (names.has(name)) throw new UserError(`${source.name} lists the pool ${name} twice. Keep only one report.`);
    names.add(name);
  }
  return report;
}

function readDfJson(json: unknown, file: string): CephDf | undefined {
  const pools = valueAt(json, "pools");
  if (!Array.isArray(pools) || pools.some((pool) => valueAt(pool, "pool_name") !== undefined)) return undefined;
  const total = (field: string): bigint | undefined => cephBytes(valueAt(json, "stats", field), file, `stats.${field}`);
  // The oldest releases give the cluster's figures in KiB.
  const freeKib = total("total_avail");
  return {
    rawFreeBytes: total("total_avail_bytes") ?? (freeKib === undefined ? undefined : freeKib * 1024n),
    rounded: false,
    pools: pools.map((pool, index) => readPool(pool, file, `pools[${index}]`)),
  };
}

function readPool(pool: unknown, file: string, path: string): DfPool {
  const [name, stats] = [valueAt(pool, "name"), valueAt(pool, "stats")];
  const missing = (field: string): UserError =>
    new UserError(`${file}: ${path} has no ${field}. Expected the output of \`${REPORTS.df.command}\`.`);
  if (typeof name !== "string") throw missing("name");
  if (!isRecord(stats)) throw missing("stats");
  const bytes = (field: string): bigint | undefined => cephBytes(stats[field], file, `${field} of the pool ${name}`);
  // Since Nautilus `bytes_used` includes the replicas. Before it there is no `stored`, and it does not.
  const storedBytes = bytes("stored") ?? bytes("bytes_used");
  if (storedBytes === undefined) throw missing("stats.stored or stats.bytes_used");
  const [maxAvailBytes, storedRaw, availRaw] = [bytes("max_avail"), bytes("stored_raw"), bytes("avail_raw")];
  return {
    name,
    storedBytes,
    maxAvailBytes,
    quotaBytes: bytes("quota_bytes"),
    redundancy: redundancyOf(availRaw, maxAvailBytes) ?? redundancyOf(bytes("raw_bytes_used"), storedBytes),
    raw:
      storedRaw === undefined || availRaw === undefined ? undefined : { storedBytes: storedRaw, availBytes: availRaw },
  };
}

/** The small fraction behind two figures that Ceph divided in single precision, if there is one. */
function redundancyOf(rawBytes: bigint | undefined, dataBytes: bigint | undefined): Redundancy | undefined {
  if (!rawBytes || !dataBytes) return undefined;
  const ratio = Number(rawBytes) / Number(dataBytes);
  for (let data = 1; data <= 32; data++) {
    const raw = Math.round(ratio * data);
    if (raw >= data && Math.abs(raw / data - ratio) < 1e-5) return { raw, data };
  }
  return undefined;
}
