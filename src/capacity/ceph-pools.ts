import type { Source } from "../input/read";
import { valueAt } from "../text/parsed";
import { UserError } from "../text/user-error";
import { quoted } from "../text/wording";
import type { Redundancy } from "./arithmetic";
import { cephBytes, cephJson, refuseWrongReport, REPORTS } from "./ceph-reports";

const ERASURE_CODED = 3;
const DEFAULT_STRIPE_UNIT = 4096;

/** How a pool lays its data out. */
export interface PoolLayout {
  readonly name: string;
  readonly redundancy: Redundancy;
  readonly erasureCoded: boolean;
  readonly crushRule?: number;
  /** 0 is no quota. */
  readonly quotaBytes?: bigint;
}

/** Reads `ceph osd pool ls detail -f json`, or `ceph osd dump -f json`, which holds the same list. */
export function readCephPools(source: Source): PoolLayout[] {
  const json = cephJson(source, "pools");
  const pools = Array.isArray(json) ? (json as unknown[]) : valueAt(json, "pools");
  if (!Array.isArray(pools) || pools.some((pool) => typeof valueAt(pool, "pool_name") !== "string")) {
    return refuseWrongReport(source, "pools");
  }
  return pools.map((pool) => readLayout(pool, source.name));
}

function readLayout(pool: unknown, file: string): PoolLayout {
  const name = valueAt(pool, "pool_name") as string;
  const whole = (field: string): number | undefined => {
    const value = valueAt(pool, field);
    if (value === undefined || (Number.isSafeInteger(value) && (value as number) >= 0)) return value as number;
    throw new UserError(`${file}: ${field} of the pool ${name} is ${quoted(value)}; expected a whole number.`);
  };
  const size = whole("size");
  if (!size)
    throw new UserError(`${file}: the pool ${name} has no size. Expected the output of \`${REPORTS.pools.command}\`.`);
  const type = valueAt(pool, "type");
  const erasureCoded = type === ERASURE_CODED || type === "erasure";
  return {
    name,
    redundancy: { raw: size, data: erasureCoded ? dataChunks(size, whole("min_size"), whole("stripe_width")) : 1 },
    erasureCoded,
    crushRule: whole("crush_rule") ?? whole("crush_ruleset"),
    quotaBytes: cephBytes(valueAt(pool, "quota_max_bytes"), file, `quota_max_bytes of the pool ${name}`),
  };
}

/**
 * The k of a k+m pool, which the list does not state. A stripe is k units wide, and `min_size` is k + 1 by default,
 * or k where m is 1.
 */
function dataChunks(size: number, minSize = size, stripeWidth = 0): number {
  const units = stripeWidth / DEFAULT_STRIPE_UNIT;
  return Number.isInteger(units) && units >= 1 && units < size && units <= minSize ? units : Math.max(1, minSize - 1);
}
