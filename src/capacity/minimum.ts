import { quantityBytes } from "../kubernetes/quantity";
import type { PoolCapacity } from "./arithmetic";

/** The least that a pool should have available: a size, or a share of its total. */
export type Minimum = { readonly text: string } & ({ readonly bytes: bigint } | { readonly basisPoints: bigint });

/** Reads `100Gi`, `100 GiB` as the report prints it, or `12.5%`. Undefined for anything else. */
export function readMinimum(text: string): Minimum | undefined {
  if (/^\d+(?:\.\d{1,2})?%$/.test(text)) {
    const percent = parseFloat(text);
    return percent <= 100 ? { text, basisPoints: BigInt(Math.round(percent * 100)) } : undefined;
  }
  // To Kubernetes `500m` is half a byte. Here it can only be a slip for `500M`, and would turn the check off.
  const bytes = /[num]B?$/.test(text) ? undefined : quantityBytes(text.replace(/(?<=\d) ?([kKMGTPE]i?)?B$/, "$1"));
  return bytes === undefined ? undefined : { text, bytes };
}

export function isBelow({ availableBytes, totalBytes }: PoolCapacity, minimum: Minimum): boolean {
  return "bytes" in minimum
    ? availableBytes < minimum.bytes
    : availableBytes * 10_000n < totalBytes * minimum.basisPoints;
}
