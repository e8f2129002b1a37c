import type { PlacementSpec } from "./types";

/** What an omitted field of the instances means. */
export const INSTANCE_DEFAULTS = {
  role: "Node",
  httpTokens: "required",
  httpPutResponseHopLimit: 1,
  minHealthyPercentage: 90,
} as const;

export function groupSize(spec: PlacementSpec): { readonly minSize: number; readonly maxSize: number } {
  if (spec.slots !== undefined) {
    const running = spec.slots.filter((slot) => !slot.paused).length;
    return { minSize: running, maxSize: running };
  }
  const minSize = spec.minSize ?? (spec.maxSize === 0 ? 0 : 1);
  return { minSize, maxSize: spec.maxSize ?? minSize };
}
