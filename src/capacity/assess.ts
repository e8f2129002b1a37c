import { byText } from "../text/order";
import { nearest } from "../text/suggest";
import { UserError } from "../text/user-error";
import { counted, listed } from "../text/wording";
import type { PoolCapacity } from "./arithmetic";
import type { ClusterStorage } from "./inventory";
import { type LocalCapacity, localCapacities } from "./local";
import { isBelow, type Minimum } from "./minimum";
import { type Ceph, measurePools, type CapacityMethod } from "./pools";
import { type Reservation, reservations } from "./reservations";

export interface Assessment {
  readonly method: CapacityMethod;
  readonly pools: readonly AssessedPool[];
  readonly local: readonly LocalCapacity[];
  readonly unmapped: readonly Unmapped[];
  readonly notes: readonly string[];
}

/** The parts of a pool's reserved bytes that no bound claim holds. */
interface Parts {
  pendingBytes: bigint;
  releasedBytes: bigint;
  unclaimedBytes: bigint;
}

export interface AssessedPool extends PoolCapacity, Readonly<Parts> {
  readonly status: "ok" | "low" | "over-committed";
}

/** A volume or claim that is counted nowhere else. */
export interface Unmapped {
  readonly kind: Reservation["kind"];
  readonly name: string;
  readonly storageClass: string | null;
  readonly pool: string | null;
  readonly sizeBytes: bigint;
  readonly reason: "no-pool" | "pool-not-reported" | "no-local-volume" | "lost";
}

export interface AssessmentInput {
  readonly inventory: ClusterStorage;
  readonly ceph?: Ceph;
  readonly poolsByClass: ReadonlyMap<string, string>;
  readonly minimum?: Minimum;
}

export function assess({ inventory, ceph, poolsByClass, minimum }: AssessmentInput): Assessment {
  const promised = reservations(inventory, poolsByClass);
  const sums = new Map(ceph?.df.pools.map(({ name }) => [name, { reservedBytes: 0n, parts: noParts() }]));
  checkNames(poolsByClass, [...sums.keys()], inventory, promised);
  if (ceph?.df.pools.length === 0 && (minimum || promised.some(({ pool }) => pool !== undefined))) {
    throw new UserError("Ceph's report has no pools, so nothing can be checked. Is it cut off, or another cluster's?");
  }
  const unmapped: Unmapped[] = [];
  for (const reservation of promised) {
    const { state, bytes, pool } = reservation;
    const sum = pool === undefined ? undefined : sums.get(pool);
    if (sum === undefined || state === "lost") unmapped.push(explainUnmapped(reservation, inventory));
    else {
      sum.reservedBytes += bytes;
      if (state !== "bound") sum.parts[`${state}Bytes`] += bytes;
    }
  }
  const measured = ceph && measurePools(ceph, (pool) => sums.get(pool)?.reservedBytes ?? 0n);
  const { local, wiped } = localCapacities(
    [...inventory.volumes.values()].filter((volume) => volume.isLocal && !poolsByClass.has(volume.storageClass ?? "")),
    [...inventory.nodes.values()],
  );
  return {
    method: ceph?.method ?? "max-avail",
    pools: (measured?.pools ?? []).map((pool) => ({
      ...pool,
      ...(sums.get(pool.name)?.parts ?? noParts()),
      status: pool.availableBytes < 0n ? "over-committed" : minimum && isBelow(pool, minimum) ? "low" : "ok",
    })),
    local,
    unmapped: unmapped.sort((a, b) => byText(a.kind, b.kind) || byText(a.name, b.name)),
    notes: [...(measured?.notes ?? []), ...gapsIn(inventory, local, wiped)],
  };
}

function noParts(): Parts {
  return { pendingBytes: 0n, releasedBytes: 0n, unclaimedBytes: 0n };
}

/** A slip in `--pool` would leave claims uncounted, and the pool looking emptier than it is. */
function checkNames(
  poolsByClass: ReadonlyMap<string, string>,
  pools: readonly string[],
  inventory: ClusterStorage,
  promised: readonly Reservation[],
): void {
  if (poolsByClass.size === 0) return;
  const classes = new Set([...inventory.classes.keys(), ...promised.flatMap((each) => each.storageClass ?? [])]);
  for (const [storageClass, pool] of poolsByClass) {
    const option = `--pool ${storageClass}=${pool}`;
    if (!pools.includes(pool)) throw new UserError(`${option}: Ceph has no pool ${pool}. ${hint(pool, pools)}`);
    // In an empty cluster no claim can be missed.
    if (classes.size > 0 && !classes.has(storageClass)) {
      throw new UserError(`${option}: there is no storage class ${storageClass}. ${hint(storageClass, [...classes])}`);
    }
  }
}

function hint(name: string, known: readonly string[]): string {
  const meant = nearest(name, known);
  if (meant !== undefined) return `Did you mean ${meant}?`;
  return known.length === 0 ? "There is none at all." : `Use ${listed(known.toSorted(), "or")}.`;
}

function explainUnmapped(reservation: Reservation, { classes }: ClusterStorage): Unmapped {
  const { kind, name, storageClass = null, pool = null, state, bytes } = reservation;
  const waitsForLocal = state === "pending" && classes.get(storageClass ?? "")?.isLocal;
  const reason = state === "lost" ? "lost" : pool ? "pool-not-reported" : waitsForLocal ? "no-local-volume" : "no-pool";
  return { kind, name, storageClass, pool, sizeBytes: bytes, reason };
}

/** What the list leaves out, where that changes the answer. */
function gapsIn({ volumes, claims, nodes }: ClusterStorage, local: readonly LocalCapacity[], wiped: number): string[] {
  const notes: string[] = [];
  if (claims.size === 0 && [...volumes.values()].some((volume) => volume.state === "bound")) {
    notes.push("The list has no claims, so pending ones are not counted. Add `pvc -A` to `kubectl get`.");
  }
  if (volumes.size === 0 && [...claims.values()].some((claim) => claim.phase === "Bound")) {
    notes.push("The list has no volumes, so released ones are not counted. Add `pv` to `kubectl get`.");
  }
  const unplaced = local.reduce((sum, row) => sum + (row.node === null ? row.volumes : 0), 0);
  if (unplaced > 0) {
    const cause =
      nodes.size === 0
        ? "the list has no nodes. Add `nodes` to `kubectl get`"
        : "no single node matches the affinity. If the node is gone, its free space can't be claimed";
    notes.push(`The node of ${counted(unplaced, "local volume")} is unknown: ${cause}.`);
  }
  if (wiped > 0) {
    notes.push(`Not counted: ${counted(wiped, "volume")} on instance store that no node has. See \`ivol prune\`.`);
  }
  return notes;
}
