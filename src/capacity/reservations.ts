import { byText } from "../text/order";
import { larger } from "./arithmetic";
import type { Claim, ClusterStorage, ListedVolume } from "./inventory";

/** Space that Kubernetes has promised: a volume with its claim, or a claim that has no volume. */
export interface Reservation {
  readonly kind: "PersistentVolume" | "PersistentVolumeClaim";
  readonly name: string;
  readonly storageClass: string | undefined;
  readonly state: ListedVolume["state"] | "pending" | "lost";
  readonly bytes: bigint;
  readonly pool: string | undefined;
}

/** Each promise once, with the pool that it names. Local volumes are left out, unless their class is given a pool. */
export function reservations(inventory: ClusterStorage, poolsByClass: ReadonlyMap<string, string>): Reservation[] {
  const { volumes, claims, classes } = inventory;
  const fallback = defaultClass(inventory);
  const poolOf = (storageClass = "", own?: string): string | undefined =>
    poolsByClass.get(storageClass) ?? own ?? classes.get(storageClass)?.pool;
  const found: Reservation[] = [];
  const served = new Set<Claim>();
  let claimsByVolume: Map<string, Claim> | undefined;

  for (const volume of volumes.values()) {
    const claim =
      volume.claim === undefined
        ? (claimsByVolume ??= claimsOfUnmarkedVolumes(inventory)).get(volume.name)
        : claims.get(volume.claim);
    const isServed = claim !== undefined && serves(volume, claim);
    if (isServed) served.add(claim);
    if (volume.isLocal && !poolsByClass.has(volume.storageClass ?? "")) continue;
    const storageClass = volume.storageClass ?? (isServed ? claim.storageClass || undefined : undefined);
    found.push({
      kind: "PersistentVolume",
      name: volume.name,
      storageClass,
      state: isServed ? "bound" : volume.state,
      bytes: isServed ? larger(volume.bytes, claim.bytes) : volume.bytes,
      pool: poolOf(storageClass, volume.pool),
    });
  }
  for (const claim of claims.values()) {
    if (served.has(claim)) continue;
    const state = claim.phase === "Bound" ? "bound" : claim.phase === "Lost" ? "lost" : "pending";
    const storageClass = (claim.storageClass ?? (state === "pending" ? fallback : undefined)) || undefined;
    const { name, bytes } = claim;
    found.push({ kind: "PersistentVolumeClaim", name, storageClass, state, bytes, pool: poolOf(storageClass) });
  }
  return found;
}

/** A released volume still names its claim, and a new claim may have taken that name. */
function serves(volume: ListedVolume, claim: Claim): boolean {
  if (volume.claimUid && claim.uid && volume.claimUid !== claim.uid) return false;
  if (claim.volume !== undefined) return claim.volume === volume.name;
  return volume.state !== "released";
}

/** Claims that name a volume which names no claim yet. Of several, only one can get it. */
function claimsOfUnmarkedVolumes({ volumes, claims }: ClusterStorage): Map<string, Claim> {
  const found = new Map<string, Claim>();
  for (const claim of claims.values()) {
    const volume = claim.volume === undefined ? undefined : volumes.get(claim.volume);
    if (volume === undefined || volume.claim !== undefined) continue;
    const rival = found.get(volume.name);
    if (rival === undefined || claim.name < rival.name) found.set(volume.name, claim);
  }
  return found;
}

/** Of several defaults, Kubernetes takes the newest, and of those the first by name. */
function defaultClass({ classes }: ClusterStorage): string | undefined {
  return [...classes.values()]
    .filter((each) => each.defaultSince !== undefined)
    .sort((a, b) => byText(b.defaultSince, a.defaultSince) || byText(a.name, b.name))[0]?.name;
}
